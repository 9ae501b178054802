"""Recognising a phrase or a sentence wherever it stands, by a key of its words."""

import numpy as np

from slf_app.compute.kernel import kernel
from slf_app.compute.keys import KeyIndex, pair_keys
from slf_app.documents.spans import longest_wins
from slf_app.tokens.batch import Batch, Spans
from slf_app.tokens.words import DIGIT, classes_of

LONGEST_PHRASE = 20


def phrase_keys(words: np.ndarray, spans: Spans) -> np.ndarray:
    """One key for each span, from a key for each token."""
    keys, going, size = np.zeros(len(spans), np.uint64), np.arange(len(spans)), 0
    while len(going):
        keys[going] = pair_keys(keys[going], words[spans.starts[going] + size])
        size += 1
        going = going[spans.starts[going] + size < spans.ends[going]]
    return keys


def occurrences(batch: Batch, words: np.ndarray, phrases: np.ndarray, longest: int) -> Spans:
    """Wherever one of these phrases stands, with its number as the label. They may overlap."""
    index, limits = KeyIndex(phrases), batch.bounds[1:].repeat(batch.lengths)
    starts, keys = np.arange(len(words)), np.zeros(len(words), np.uint64)
    found = [np.zeros((3, 0), np.int64)]
    for size in range(1, min(longest, LONGEST_PHRASE) + 1):
        fits = starts + size <= limits[starts]
        starts = starts[fits]
        keys = pair_keys(keys[fits], words[starts + size - 1])
        numbers = index.find(keys)
        found.append(np.stack([starts, starts + size, numbers])[:, numbers >= 0])
    return Spans(*np.concatenate(found, axis=1))


def without_overlaps(spans: Spans) -> np.ndarray:
    """The numbers of the spans that stay, in the text's order."""
    return np.array(longest_wins(spans.starts.tolist(), spans.ends.tolist()), np.int64)


def totals(values: np.ndarray, spans: Spans) -> np.ndarray:
    """The sum of the tokens' values in each span."""
    sums = np.append(0, np.cumsum(values, dtype=float))
    return sums[spans.ends] - sums[spans.starts]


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
