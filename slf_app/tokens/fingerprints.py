"""Recognising a sentence wherever it stands, however it is tokenised, cased or punctuated."""

import numpy as np

from slf_app.compute.kernel import kernel
from slf_app.tokens.batch import Batch
from slf_app.tokens.words import DIGIT, classes_of

_BASE = np.uint64(0x9E3779B97F4A7C15)


@kernel
def _fingerprints(
    chars: np.ndarray,
    counts: np.ndarray,
    word_bounds: np.ndarray,
    ids: np.ndarray,
    bounds: np.ndarray,
) -> np.ndarray:
    # A polynomial hash, since that of a sentence can be put together from those of its words.
    hashes = np.zeros(len(word_bounds) - 1, np.uint64)
    powers = np.ones(len(word_bounds) - 1, np.uint64)
    for word in range(len(hashes)):
        for position in range(word_bounds[word], word_bounds[word + 1]):
            if counts[position]:
                hashes[word] = hashes[word] * _BASE + np.uint64(chars[position])
                powers[word] *= _BASE
    prints = np.zeros(len(bounds) - 1, np.uint64)
    for sentence in range(len(prints)):
        for word in ids[bounds[sentence] : bounds[sentence + 1]]:
            prints[sentence] = prints[sentence] * powers[word] + hashes[word]
    return prints


def sentence_fingerprints(batch: Batch) -> np.ndarray:
    """A key for each sentence's letters and digits; 0 for a sentence with none."""
    types = batch.words.types.lowered()
    counts = classes_of(types.chars) <= DIGIT
    return _fingerprints(types.chars, counts, types.bounds, batch.words.ids, batch.bounds)
