"""What someone said of a stretch of text, and what follows from many such answers.

Nothing here depends on where sentences end, so a split or a join changes nobody's labels.
"""

import json
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import Literal, Self

from slf_app.documents.corpus import Sentence
from slf_app.documents.spans import CharacterSpan, Stretch, in_order

AnswerStatus = Literal["new", "accepted", "skipped", "flagged", "disputed", "edited"]
"""An answer that is only `edited` leaves the status as it was."""
_SPAN_FIELDS = ("spans", "offered", "pending")
_MOST_PRESSING_FIRST: tuple[AnswerStatus, ...] = ("disputed", "flagged", "new", "skipped")

OWNER = 1
SETTLED = 0
"""Each annotator has a layer of answers under their id. This layer is the corpus's own."""


@dataclass(frozen=True)
class Answer:
    """For its labels, it replaces every earlier span that touches its stretch."""

    start: int
    end: int
    status: AnswerStatus = "new"
    labels: frozenset[str] = frozenset()
    """Those that were looked for. Of any other, it says nothing."""
    spans: tuple[CharacterSpan, ...] = ()
    """They may nest and overlap, and reach beyond the stretch."""
    cuts: tuple[int, ...] = ()
    """Where the annotator cut words into parts."""
    offered: tuple[CharacterSpan, ...] = ()
    """The suggestions that they were shown."""
    pending: tuple[CharacterSpan, ...] = ()
    """The suggestions that they have neither accepted nor deleted."""
    parts: tuple[Stretch, ...] = ()
    """Of a sentence that is not accepted alike throughout: the parts that are, and for what."""

    @classmethod
    def from_stored(
        cls, start: int, end: int, status: AnswerStatus, content: str, names: Mapping[int, str]
    ) -> Self:
        values = json.loads(content)
        spans, offered, pending = (
            tuple(CharacterSpan(first, last, names[at]) for first, last, at in values.get(name, ()))
            for name in _SPAN_FIELDS
        )
        labels = frozenset(names[each] for each in values.get("labels", ()))
        cuts = tuple(values.get("cuts", ()))
        parts = tuple(
            Stretch(first, last, frozenset(names[each] for each in known))
            for first, last, known in values.get("parts", ())
        )
        return cls(start, end, status, labels, spans, cuts, offered, pending, parts)

    def content(self, ids: Mapping[str, int], names: Mapping[int, str]) -> str:
        """As it is stored, with ids in place of the labels' names. It is for each label that was
        merged into one of its own, so that an undone merge brings back no span that it deleted."""

        def numbered(labels: frozenset[str] | None) -> list[int]:
            return sorted(number for number, name in names.items() if name in (labels or ()))

        values = {
            "labels": numbered(self.labels),
            "parts": [(each.start, each.end, numbered(each.labels)) for each in self.parts],
            "cuts": self.cuts,
            **{
                name: [(each.start, each.end, ids[each.label]) for each in getattr(self, name)]
                for name in _SPAN_FIELDS
            },
        }
        return json.dumps(
            {name: each for name, each in values.items() if each}, separators=(",", ":")
        )

    @property
    def reach(self) -> tuple[int, int]:
        """The stretch, and as far beyond it as its spans and suggestions go."""
        edges = [edge for each in (*self.spans, *self.offered) for edge in each[:2]]
        return min([self.start, *edges]), max([self.end, *edges])

    @property
    def accepted_parts(self) -> tuple[Stretch, ...]:
        is_whole = self.status == "accepted" and not self.parts
        return (Stretch(self.start, self.end, self.labels),) if is_whole else self.parts

    def within(self, start: int, end: int) -> "Answer":
        """What it says of a part of its stretch."""
        cuts = tuple(each for each in self.cuts if start <= each <= end)
        part = Answer(start, end, self.status, self.labels, cuts=cuts)
        spans, offered, pending = (part.touching(getattr(self, name)) for name in _SPAN_FIELDS)
        return replace(part, spans=spans, offered=offered, pending=pending)

    def touches(self, other: "CharacterSpan | Answer | Sentence") -> bool:
        return other.start < self.end and self.start < other.end

    def touching(self, spans: Iterable[CharacterSpan]) -> tuple[CharacterSpan, ...]:
        return in_order(filter(self.touches, set(spans)))

    def leaves(self, earlier: Iterable[CharacterSpan]) -> list[CharacterSpan]:
        """Those that it does not replace."""
        return [each for each in earlier if not (each.label in self.labels and self.touches(each))]


def answer_in(row: sqlite3.Row, names: Mapping[int, str]) -> Answer:
    return Answer.from_stored(row["start"], row["stop"], row["status"], row["answer"], names)


def _replayed(given: Sequence[Answer], pieces: Sequence[Answer]) -> list[Answer]:
    """For each piece of the text, what one layer's answers come to."""
    spans = offered = pending = list[CharacterSpan]()
    cuts, pieces = list[int](), list(pieces)
    for answer in given:
        spans = [*answer.leaves(spans), *answer.spans]
        offered = [*answer.leaves(offered), *answer.offered]
        pending = [*answer.leaves(pending), *answer.pending]
        cuts = [*(each for each in cuts if not answer.start < each < answer.end), *answer.cuts]
        for at, piece in enumerate(pieces):
            if answer.status != "edited" and answer.touches(piece):
                known = piece.labels | answer.labels if answer.status == "accepted" else frozenset()
                pieces[at] = Answer(piece.start, piece.end, answer.status, known)
    return [
        replace(
            piece,
            spans=piece.touching(spans),
            cuts=tuple(sorted(each for each in cuts if piece.start <= each < piece.end)),
            offered=piece.touching(offered),
            pending=piece.touching(pending),
        )
        for piece in pieces
    ]


def by_layer(
    said: Mapping[int, Sequence[Answer]], sentences: Sequence[Sentence]
) -> dict[int, list[Answer]]:
    """Each layer's view of the same pieces: the text between the answers' edges. Answers come
    oldest first, and the sentences only tell where there are tokens. `SETTLED` has the rulings."""
    edges = {sentences[0].start, sentences[-1].end}
    edges.update(edge for each in chain(*said.values()) for edge in (each.start, each.end))
    pieces = [Answer(start, end) for start, end in pairwise(sorted(edges))]
    pieces = [each for each in pieces if any(tokens_in(each, sentence) for sentence in sentences)]
    return {layer: _replayed(said.get(layer, ()), pieces) for layer in {SETTLED, *said}}


def tokens_in(answer: Answer, sentence: Sentence) -> range:
    return range(*sentence.token_range(answer.start, answer.end))


def is_ruling(piece: Answer) -> bool:
    """Of a piece of the rulings' layer. One that is `disputed` there has only been begun."""
    return piece.status in ("accepted", "flagged")


def _support(span: CharacterSpan, accepted: Sequence[Sequence[Answer]]) -> float:
    """The share that has the span, of the annotators who looked for its label at any part of it."""
    votes = []
    for pieces in accepted:
        near = [each for each in pieces if each.touches(span)]
        if any(span in each.spans or span.label in each.labels for each in near):
            votes.append(span in near[0].spans)
    return sum(votes) / len(votes)


def settled(layers: Mapping[int, Sequence[Answer]], by_majority: bool = False) -> list[Answer]:
    """For each piece, its ruling, or else what the annotators agree on."""
    given = [pieces for layer, pieces in layers.items() if layer != SETTLED]
    accepted = [[each for each in pieces if each.status == "accepted"] for pieces in given]
    rulings = list(filter(is_ruling, layers[SETTLED]))
    support = {
        span: _support(span, accepted)
        for span in {span for each in chain(*accepted) for span in each.spans}
        if not any(each.touches(span) for each in rulings)
    }
    kept = [span for span, share in support.items() if share == 1 or (by_majority and share > 0.5)]
    kept += [span for each in rulings for span in each.spans]
    contested = [span for span, share in support.items() if share < 1 and not by_majority]

    def settle(ruling: Answer, *answers: Answer) -> Answer:
        if is_ruling(ruling):
            return ruling
        cuts = tuple(sorted({cut for each in (ruling, *answers) for cut in each.cuts}))
        piece = Answer(ruling.start, ruling.end, spans=ruling.touching(kept), cuts=cuts)
        if known := [each.labels for each in answers if each.status == "accepted"]:
            if not any(map(piece.touches, contested)):
                return replace(piece, status="accepted", labels=frozenset(chain(*known)))
            spans = ruling.spans if ruling.status == "disputed" else piece.spans
            return replace(piece, status="disputed", spans=spans)
        if flagged := [set(each.spans) for each in answers if each.status == "flagged"]:
            shared = piece.touching([*kept, *set.intersection(*flagged)])
            return replace(piece, status="flagged", spans=shared)
        return replace(piece, spans=piece.touching([*kept, *ruling.spans]))

    return [settle(*each) for each in zip(layers[SETTLED], *given, strict=True)]


def on_sentence(pieces: Iterable[Answer], sentence: Sentence) -> Answer:
    """A sentence is accepted once all of it is. Its accepted parts count before that."""
    parts = [each for each in pieces if tokens_in(each, sentence)]
    whole = Answer(sentence.start, sentence.end)
    statuses = {
        "new" if each.status == "accepted" and not each.labels else each.status for each in parts
    }
    spans, offered, pending = (
        whole.touching(span for each in parts for span in getattr(each, name))
        for name in _SPAN_FIELDS
    )
    is_alike = len({(each.status, each.labels) for each in parts}) == 1
    accepted = [] if is_alike else [e for e in parts if e.status == "accepted" and e.labels]
    return replace(
        whole,
        status=next((each for each in _MOST_PRESSING_FIRST if each in statuses), "accepted"),
        labels=frozenset.intersection(*(each.labels for each in parts)),
        spans=spans,
        cuts=tuple(cut for each in parts for cut in each.cuts if whole.start < cut < whole.end),
        offered=offered,
        pending=pending,
        parts=tuple(
            Stretch(max(each.start, whole.start), min(each.end, whole.end), each.labels)
            for each in accepted
        ),
    )
