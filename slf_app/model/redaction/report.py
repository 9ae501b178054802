"""What a redaction hid, what it left, and what it did not read."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from slf_app.errors import InputError, quote
from slf_app.formats.alterations import SKIPPED, UNREAD, Alteration, omissions_in_words

_KEPT = 1000
_SAID = 30


class Leftover(NamedTuple):
    text: str
    label: str
    record: str
    part: str
    """A field, or the file's name."""
    line: int = 0
    """From 1, in a text that has several."""

    def in_words(self) -> str:
        place = [self.record, self.part, f"line {self.line}" if self.line else ""]
        return f"{', '.join(filter(None, place))}: {quote(self.text)} {self.label}"


def _listed(names: Iterable[str]) -> str:
    *first, last = [*map(quote, islice(names, _SAID + 1))]
    return ", ".join([*first, "and more" if len(first) == _SAID else last])


@dataclass
class RedactionReport:
    files: int = 0
    records: int = 0
    hidden: Counter[str] = field(default_factory=Counter)
    """The places of each label."""
    left: list[Leftover] = field(default_factory=list)
    """The first of those that `left_count` counts."""
    left_count: int = 0
    unread: dict[str, bool] = field(default_factory=dict)
    """The fields that were passed on as they came, and whether each looks like text."""
    dropped: set[str] = field(default_factory=set)
    """The fields that were left out, as lists of spans or tokens."""
    omissions: list[Alteration] = field(default_factory=list)

    def leave(self, leftover: Leftover) -> None:
        self.left_count += 1
        if len(self.left) < _KEPT:
            self.left.append(leftover)

    def pass_on(self, path: str, is_text: bool) -> None:
        if path in self.unread or len(self.unread) < _KEPT * (1 + is_text):
            self.unread[path] = is_text

    def hidden_in_words(self) -> str:
        if not self.hidden:
            return (
                "Nothing was hidden. Check that the model and the text column are the right ones."
            )
        by_label = ", ".join(f"{label} {count:,}" for label, count in self.hidden.most_common())
        return f"Places hidden: {self.hidden.total():,} ({by_label})."

    def left_in_words(self) -> Iterator[str]:
        if self.left:
            yield f"Hidden in one place, but STILL THERE in another: {self.left_count:,}"
        yield from (f"  {each.in_words()}" for each in self.left[:_SAID])
        if self.left_count > _SAID:
            parts = dict.fromkeys(each.part for each in self.left[_SAID:] if each.part)
            named = ", ".join(islice(parts, 9))
            yield f"  and {self.left_count - _SAID:,} more" + f", also in {named}" * bool(named)

    def unread_in_words(self) -> Iterator[str]:
        if texts := [path for path, is_text in self.unread.items() if is_text]:
            yield f"The text in {_listed(texts)} was NOT redacted."

    def fields_in_words(self) -> Iterator[str]:
        if others := [path for path, is_text in self.unread.items() if not is_text]:
            yield f"Fields passed on unchanged: {_listed(others)}."
        if self.dropped:
            yield f"Left out, since they may quote the old text: {_listed(sorted(self.dropped))}."

    def warnings(self) -> list[str]:
        """Of what has been passed on. What was left out is among the omissions."""
        return [*filter(None, ["\n".join(self.left_in_words()), *self.unread_in_words()])]

    def insist(self) -> None:
        """Refuses a result in which anything is left, or was not read."""
        missed = [each for each in self.omissions if each.kind in (UNREAD, SKIPPED)]
        if faults := [*self.warnings(), *omissions_in_words(missed)]:
            advice = ["If a word that is still there is harmless, name it with --allow."]
            lines = ["The strict check failed, so there is no result.", *faults]
            raise InputError("\n".join(lines + advice * bool(self.left)))
