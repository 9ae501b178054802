"""What stands before each token. One small number holds a text's whole layout."""

from collections.abc import Sequence

import numpy as np

from slf_app.compute.kernel import plain_kernel
from slf_app.compute.ragged import lengths_to_bounds
from slf_app.documents.corpus import Document
from slf_app.tokens.words import text_to_chars

GLUED, SPACED, NEW_LINE, NEW_PARAGRAPH, NEW_DOCUMENT = range(5)
_BLANK, _RETURN, _LINE_FEED = map(ord, " \r\n")
_BREAKS = np.zeros(0x202B, np.uint8)  # how many lines each character ends
_BREAKS[text_to_chars("\n\r\x85\u2028")], _BREAKS[text_to_chars("\f\u2029")] = 1, 2


@plain_kernel
def write_gaps(chars: np.ndarray, starts: np.ndarray, ends: np.ndarray, gaps: np.ndarray) -> None:
    """For tokens of one text, in order. The first one's gap is left as it is."""
    for token in range(1, len(starts)):
        breaks, end = 0, ends[token - 1]
        for position in range(end, starts[token]):
            char = chars[np.uintp(position)]
            if char != _BLANK:
                breaks += _BREAKS[min(char, len(_BREAKS) - 1)]
                breaks -= char == _RETURN and chars[position + 1] == _LINE_FEED
        gaps[token] = SPACED + min(breaks, 2) if starts[token] > end else GLUED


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
    write_gaps(chars, starts, starts + lengths, gaps := np.empty(len(starts), np.uint8))
    gaps[lengths_to_bounds(sizes)[:-1][sizes > 0]] = NEW_DOCUMENT
    return gaps
