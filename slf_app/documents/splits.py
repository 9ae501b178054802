"""Dividing a corpus at random: by document where there are enough, so that none is on two sides."""

from collections.abc import Sequence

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
    parts = assign_parts(sampling_units(corpus), shares, seed)
    return [corpus.select(np.flatnonzero(parts == part).tolist()) for part in range(len(shares))]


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
