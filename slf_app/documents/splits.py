"""Dividing a corpus at random: by document where there are enough, so that none is on two sides."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from slf_app.documents.corpus import Corpus

ENOUGH_DOCUMENTS = 20


def sampling_units(corpus: Corpus) -> np.ndarray:
    """For each sentence, the number of the unit that it is drawn with."""
    sizes = [len(document.sentences) for document in corpus.documents if document.sentences]
    if len(sizes) >= ENOUGH_DOCUMENTS and max(sizes) <= sum(sizes) / 5:
        return np.arange(len(sizes)).repeat(sizes)
    return np.arange(sum(sizes))


def assign_parts(units: np.ndarray, shares: Sequence[float], seed: int) -> np.ndarray:
    """For each sentence, the part that it falls into. Parts get about their share of sentences."""
    _, numbers, sizes = np.unique(units, return_inverse=True, return_counts=True)
    order = np.random.default_rng(seed).permutation(len(sizes))
    middles = (np.cumsum(sizes[order]) - sizes[order] / 2) / len(units)
    parts = np.empty(len(sizes), np.int64)
    parts[order] = np.searchsorted(np.cumsum(shares) / sum(shares), middles)
    return parts[numbers]


def split(corpus: Corpus, shares: Sequence[float], seed: int = 0) -> list[Corpus]:
    """Documents stay whole, since their offsets must still fit the source. Each part gets about
    its share of the sentences, and at least one document if there are enough."""
    sizes = np.array([max(len(each.cut or ()), 1) for each in corpus.documents])
    parts = assign_parts(np.arange(len(sizes)).repeat(sizes), shares, seed)[sizes.cumsum() - 1]
    for empty in np.setdiff1d(np.arange(len(shares)), parts):
        if len(spare := np.flatnonzero(np.bincount(parts)[parts] > 1)):
            parts[spare[sizes[spare].argmin()]] = empty
    return [
        replace(corpus, documents=tuple(compress(corpus.documents, parts == part)))
        for part in range(len(shares))
    ]


def budget(
    corpus: Corpus, sentences: int | None, seed: int = 0, documents: int | None = None
) -> tuple[Corpus, Corpus]:
    """What keeps its labels, and the rest, to serve as raw text: so many random documents, and of
    those so many random sentences."""
    rng, kept = np.random.default_rng(seed), np.arange(len(corpus.sentences))
    if documents:
        sizes = [len(document.sentences) for document in corpus.documents]
        chosen = rng.permutation(len(sizes))[:documents]
        kept = kept[np.isin(np.arange(len(sizes)).repeat(sizes), chosen)]
    kept = rng.permutation(kept)[:sentences]
    rest = np.setdiff1d(np.arange(len(corpus.sentences)), kept)
    return corpus.select(kept.tolist()), corpus.select(rest.tolist())
