"""Spans, stretches and edits of a text, in characters. All are half-open."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

Range = tuple[int, int]

_INVISIBLE = "\0\u200b\ufeff"


class CharacterSpan(NamedTuple):
    """Labelled characters of a document."""

    start: int
    end: int
    label: str
    confidence: float | None = None


class Stretch(NamedTuple):
    """Characters that have been annotated: only there does a missing span mean "none"."""

    start: int
    end: int
    labels: frozenset[str] | None = None
    """Those that were looked for. None is every label."""

    def is_for(self, label: str | None) -> bool:
        """None asks whether it is for every label."""
        return self.labels is None or label in self.labels

    def only_for(self, labels: frozenset[str]) -> "Stretch":
        return self._replace(labels=labels if self.labels is None else self.labels & labels)


EVERYWHERE = (Stretch(0, 2**53),)
"""All of any text, for every label."""


def outside(stretches: Iterable[Stretch], holes: Iterable[tuple[int, int]]) -> tuple[Stretch, ...]:
    """What is left of the stretches once these parts are no longer annotated."""
    ordered, left = sorted(holes), []
    for start, end, labels in stretches:
        for first, last in (hole for hole in ordered if hole[0] < end):
            left.append(Stretch(start, first, labels))
            start = max(start, last)
        left.append(Stretch(start, end, labels))
    return tuple(
        sorted((each for each in left if each.start < each.end), key=lambda each: each[:2])
    )


def in_order(spans: Iterable[CharacterSpan]) -> tuple[CharacterSpan, ...]:
    """By their starts, with a span before those inside it."""
    return tuple(sorted(spans, key=lambda span: (span.start, -span.end, span.label)))


def any_overlap(ordered: Sequence[CharacterSpan]) -> bool:
    """Of spans that are sorted by their starts."""
    return any(before.end > after.start for before, after in pairwise(ordered))


def touches_any(span: CharacterSpan, parts: Sequence[Range]) -> bool:
    """The parts are in order, and do not overlap."""
    before = bisect_left(parts, (span.end,))
    return before > 0 and parts[before - 1][1] > span.start


def longest_wins(starts: Sequence[int], ends: Sequence[int]) -> list[int]:
    """The numbers of the ranges that stay where none may overlap, in the text's order. The longer
    of two wins, then the one that starts first, and then the one that is listed first."""
    taken, kept = bytearray(max(ends, default=0)), []
    for number in sorted(range(len(starts)), key=lambda at: (starts[at] - ends[at], starts[at])):
        start, end = starts[number], ends[number]
        if not (taken[start] or taken[end - 1]):  # longer ones came first, so the edges tell
            taken[start:end] = b"\1" * (end - start)
            kept.append(number)
    return sorted(kept, key=starts.__getitem__)


class Edit(NamedTuple):
    """Characters of a document, and what is to stand in their place."""

    start: int
    end: int
    replacement: str


def spliced(text: str, edits: Iterable[Edit]) -> str:
    """The edits are in order, and do not overlap."""
    pieces, position = list[str](), 0
    for start, end, replacement in edits:
        pieces += [text[position:start], replacement]
        position = end
    return "".join([*pieces, text[position:]])


def trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    """Without the white space at its edges."""

    def is_blank(position: int) -> bool:
        return text[position].isspace() or text[position] in _INVISIBLE

    while start < end and is_blank(start):
        start += 1
    while start < end and is_blank(end - 1):
        end -= 1
    return start, end


def solid(text: str) -> str:
    """Equal for one text however it is spaced or cut, so that offsets can be carried over."""
    for invisible in _INVISIBLE:
        text = text.replace(invisible, "")
    return "".join(text.split())


def wording(text: str) -> str:
    """Equal for one text however it is spaced, cased or punctuated, so that a repeat is known."""
    return "".join(filter(str.isalnum, text.casefold()))
