"""What someone said of a stretch of text, and what follows from several such answers."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from itertools import chain
from typing import Literal, NamedTuple, Self

from slf_app.documents.corpus import Sentence
from slf_app.documents.edits import cut_at, token_spans
from slf_app.documents.spans import CharacterSpan
from slf_app.errors import InputError

Status = Literal["new", "accepted", "skipped", "flagged", "disputed"]
Spans = tuple[CharacterSpan, ...]
_SPAN_FIELDS = ("spans", "offered", "pending")

OWNER = 1
SETTLED = 0
"""Each annotator has a layer of answers under their id. This layer is the corpus's own."""


@dataclass(frozen=True)
class Answer:
    """Offsets count the document's characters, so an answer outlives splits and joins."""

    status: Status = "new"
    spans: Spans = ()
    cuts: tuple[int, ...] = ()
    """Where the annotator cut words into parts."""
    offered: Spans = ()
    """The suggestions that they were shown."""
    pending: Spans = ()
    """The suggestions that they have neither accepted nor deleted."""

    @classmethod
    def from_row(cls, status: Status, content: str) -> Self:
        values = json.loads(content)
        spans, offered, pending = (
            tuple(CharacterSpan(*each) for each in values.get(name, ())) for name in _SPAN_FIELDS
        )
        return cls(status, spans, tuple(values.get("cuts", ())), offered, pending)

    def to_row(self) -> tuple[Status, str]:
        values = {name: value for name, value in vars(self).items() if value and name != "status"}
        return self.status, json.dumps(values)

    def on(self, sentence: Sentence) -> Sentence:
        """The sentence as this annotator cut and labelled it."""
        cut = cut_at(sentence, self.cuts)
        return replace(cut, spans=token_spans(cut, self.spans))

    def renamed(self, names: Mapping[str, str]) -> "Answer":
        spans, offered, pending = (
            tuple(each._replace(label=names.get(each.label, each.label)) for each in some)
            for some in (self.spans, self.offered, self.pending)
        )
        return replace(self, spans=spans, offered=offered, pending=pending)

    def limited_to(self, offsets: Set[int]) -> "Answer":
        if any((each.start in offsets) != (each.end - 1 in offsets) for each in self.spans):
            raise InputError("That would part a span between two sentences.")
        spans, offered, pending = (
            tuple(each for each in some if each.start in offsets and each.end - 1 in offsets)
            for some in (self.spans, self.offered, self.pending)
        )
        cuts = tuple(each for each in self.cuts if each in offsets)
        return Answer(self.status, spans, cuts, offered, pending)


class Said(NamedTuple):
    """An answer, and the stretch that it was given on."""

    start: int
    end: int
    answer: Answer


def _all_cuts(answers: Iterable[Answer]) -> tuple[int, ...]:
    return tuple(sorted({cut for each in answers for cut in each.cuts}))


def _status_of_parts(statuses: Set[Status]) -> Status:
    if len(statuses) == 1:
        return next(iter(statuses))
    return "flagged" if statuses & {"accepted", "flagged"} else "new"


def current(newest_first: Iterable[Said], sentence: Sentence) -> Answer:
    """For each character of the sentence, the last that was said of it. A sentence of which only
    a part was accepted is flagged."""
    unsaid = {
        offset
        for token, start in enumerate(sentence.starts)
        for offset in range(start, sentence.end_of(token))
    }
    parts = []
    for start, end, answer in newest_first:
        if said := {offset for offset in unsaid if start <= offset < end}:
            parts.append(answer.limited_to(said))
            unsaid -= said
    if unsaid:
        parts.append(Answer())
    spans, offered, pending = (
        tuple(sorted(chain.from_iterable(getattr(each, name) for each in parts)))
        for name in _SPAN_FIELDS
    )
    status = _status_of_parts({each.status for each in parts})
    return Answer(status, spans, _all_cuts(parts), offered, pending)


def voted(answers: Sequence[Answer], votes: int, status: Status) -> Answer:
    """The spans that at least so many of the answers have."""
    counts = Counter(span for each in answers for span in each.spans)
    spans = tuple(sorted(span for span, count in counts.items() if count >= votes))
    return Answer(status, spans, _all_cuts(answers))


def settled(answers: Sequence[Answer], ruling: Answer) -> Answer:
    """The ruling, or else what the annotators agree on."""
    if ruling.status in ("accepted", "flagged"):
        return ruling
    accepted = [each for each in answers if each.status == "accepted"]
    if not accepted:
        flagged = [each for each in answers if each.status == "flagged"]
        return voted(flagged, len(flagged), "flagged") if flagged else replace(ruling, status="new")
    if len({each.spans for each in accepted}) == 1:
        return voted(accepted, len(accepted), "accepted")
    if ruling.status == "disputed":  # begun, but not yet accepted
        return replace(ruling, cuts=_all_cuts([ruling, *accepted]))
    return voted(accepted, len(accepted), "disputed")
