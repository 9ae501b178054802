"""What stands before each token. One small number holds a text's whole layout."""

from collections.abc import Sequence

import numpy as np

from slf_app.compute.kernel import kernel
from slf_app.compute.ragged import lengths_to_bounds
from slf_app.documents.corpus import Document
from slf_app.tokens.words import text_to_chars

GLUED, SPACED, NEW_LINE, NEW_PARAGRAPH, NEW_DOCUMENT = range(5)


@kernel
def gaps_before(chars: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """For tokens of one text, in order."""
    gaps = np.full(len(starts), NEW_DOCUMENT, np.uint8)
    for token in range(1, len(starts)):
        breaks = 0
        for position in range(ends[token - 1], starts[token]):
            char = chars[position]
            if char in (10, 0x85, 0x2028) or (char == 13 and chars[position + 1] != 10):
                breaks += 1
            elif char in (12, 0x2029):
                breaks += 2
        gaps[token] = SPACED + min(breaks, 2) if starts[token] > ends[token - 1] else GLUED
    return gaps


def sentence_gaps(bounds: np.ndarray) -> np.ndarray:
    """Where nothing is known but sentences: each is a document, with spaces between its tokens."""
    gaps = np.full(bounds[-1], SPACED, np.uint8)
    gaps[bounds[:-1]] = NEW_DOCUMENT
    return gaps


def gaps_in(documents: Sequence[Document], lengths: np.ndarray) -> np.ndarray:
    """`lengths` are those of the documents' tokens."""
    chars = text_to_chars("".join([*(each.text for each in documents), " "]))
    sizes = np.array([sum(len(s.starts) for s in each.sentences) for each in documents], np.int64)
    shifts = lengths_to_bounds(np.array([len(each.text) for each in documents]))[:-1]
    own = [start for each in documents for sentence in each.sentences for start in sentence.starts]
    starts = (np.array(own, np.int64) + shifts.repeat(sizes)).clip(0, len(chars) - 1)
    gaps = gaps_before(chars, starts, starts + lengths)
    gaps[lengths_to_bounds(sizes)[:-1][sizes > 0]] = NEW_DOCUMENT
    return gaps
