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


def budget(corpus: Corpus, sentences: int, seed: int = 0) -> tuple[Corpus, Corpus]:
    """So many random sentences to keep their labels, and the rest, to serve as raw text."""
    order = np.random.default_rng(seed).permutation(len(corpus.sentences)).tolist()
    return corpus.select(order[:sentences]), corpus.select(order[sentences:])
