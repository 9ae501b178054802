"""Regular expressions over a batch. RE2 runs them in linear time, whoever wrote them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np
import re2

from slf_app.compute.ragged import gather, lengths_to_bounds
from slf_app.errors import quote
from slf_app.tokens.batch import Batch, Spans

MOST_PATTERNS = 200
LONGEST_MATCH = 1_000
"""In bytes. One search is linear, but one for each match is so only if each looks no further."""

# By gap. No pattern matches a byte that is not UTF-8, so no match runs into the next document.
_SEPARATORS = [b"", b" ", b"\n", b"\n\n", b"\n\xff\n"]
_WHOLE_INPUT_ESCAPE = re.compile(r"(?<!\\)(?:\\\\)*\\[AzC]")


@lru_cache(MOST_PATTERNS)
def compiled(pattern: str) -> Any:
    """Raises ValueError for one that cannot serve as a rule."""
    options = re2.Options()
    options.log_errors = False
    try:
        expression = re2.compile(f"(?m){pattern}".encode(), options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace").replace("(?m)", "")
        raise ValueError(
            f"the pattern {quote(pattern)} is not valid RE2 ({cause}). RE2 has no look-around "
            "or back-references; to mark part of a match, write (?P<span>...) around that part."
        ) from None
    if _WHOLE_INPUT_ESCAPE.search(pattern):
        raise ValueError(rf"the pattern {quote(pattern)} has \A, \z or \C. Use ^, $ or a dot.")
    if expression.fullmatch(b""):
        raise ValueError(f"the pattern {quote(pattern)} matches an empty text. Use + for *.")
    return expression


def _matches(expression: Any, text: bytes) -> Iterator[tuple[int, int]]:
    group, position = expression.groupindex.get(b"span", 0), 0
    while position < len(text):
        found = expression.search(text, position, position + 2 * LONGEST_MATCH)
        if found is None or found.start() >= position + LONGEST_MATCH:
            position += LONGEST_MATCH  # a later match may be cut short, so it is sought again
        else:
            yield found.span(group)
            position = max(found.end(), found.start() + 1)


@dataclass(frozen=True, eq=False)
class BatchText:
    """A batch's text put together again in UTF-8, and where each token starts and ends in it."""

    text: bytes
    starts: np.ndarray
    ends: np.ndarray

    @classmethod
    def of(cls, batch: Batch) -> Self:
        words = [each.encode(errors="surrogatepass") for each in batch.words.types.strings]
        pieces = [*_SEPARATORS, *words]
        edges = lengths_to_bounds(np.fromiter(map(len, pieces), np.int64, len(pieces)))
        order = np.full(2 * batch.token_count + 1, len(_SEPARATORS) - 1)
        order[:-1:2], order[1::2] = batch.gaps, batch.words.ids + len(_SEPARATORS)
        flat = np.frombuffer(bytearray().join(pieces), np.uint8)
        places = lengths_to_bounds(np.diff(edges)[order])
        text = gather(flat, edges[order], edges[order + 1]).tobytes()
        return cls(text, places[1:-1:2].copy(), places[2::2].copy())

    def find(self, pattern: str, widen: bool) -> Spans:
        """The tokens that each match touches; unless `widen`, only those wholly inside it."""
        found = [each for each in _matches(compiled(pattern), self.text) if each[0] < each[1]]
        starts, ends = np.array(found, np.int64).reshape(-1, 2).T
        if widen:
            firsts, lasts = self.ends.searchsorted(starts, "right"), self.starts.searchsorted(ends)
        else:
            firsts, lasts = self.starts.searchsorted(starts), self.ends.searchsorted(ends, "right")
        return Spans(firsts, lasts, np.zeros_like(firsts)).take(firsts < lasts)
