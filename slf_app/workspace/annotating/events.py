"""What the editor reports. An event is applied or refused once, however often it is sent."""

import sqlite3
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, Field

from slf_app.documents.edits import cut_at, joined, split_at
from slf_app.documents.spans import CharacterSpan
from slf_app.errors import InputError
from slf_app.workspace.annotating import sentences
from slf_app.workspace.annotating.annotations import cut_for
from slf_app.workspace.annotating.answers import SETTLED, Answer, AnswerStatus
from slf_app.workspace.annotating.history import Change
from slf_app.workspace.annotating.sentences import StoredSentence
from slf_app.workspace.annotating.settings import read_project
from slf_app.workspace.database import Database

_LARGEST_ID = 2**53
_Number = Annotated[int, Field(ge=0, le=_LARGEST_ID)]
_SentSpan = tuple[_Number, _Number, int]
"""Characters of the document, and a label's id."""
_TAKING_BACK = {("accepted", "skipped"), ("accepted", "flagged"), ("flagged", "skipped")}


class Event(BaseModel):
    protocol: Literal[3]
    """A browser may still hold unsent events of an earlier release, which counted tokens."""
    client: str = Field(max_length=100)
    number: _Number
    project: _Number
    annotator: int = Field(ge=1, le=_LARGEST_ID)
    settles: bool = False
    sentence: _Number
    action: Literal["answer", "split", "join", "undo", "redo", "comment"] = "answer"
    seen: _Number = 0
    """The version of the sentence that the annotator saw."""
    status: AnswerStatus = "edited"
    labels: list[int] = []
    """The ids of those that the annotator was asked for."""
    spans: list[_SentSpan] = []
    """All that touch the sentence."""
    offered: list[_SentSpan] = []
    pending: list[_SentSpan] = []
    cuts: list[int] = []
    stretches: list[tuple[_Number, _Number]] = []
    """The parts of the sentence that it answers. Without any it answers all."""
    at: int = 0
    """Of a split: where the second sentence starts."""
    target: _Number = 0
    """Of an undo or a redo: the number of an earlier event."""
    text: str = Field("", max_length=2_000)

    @property
    def layer(self) -> int:
        return SETTLED if self.settles else self.annotator


class Receipt(NamedTuple):
    refusal: str = ""
    is_conflict: bool = False
    """Whether the event would be stored if it were sent again with the latest version."""


class _ConflictError(InputError):
    pass


def _as_answer(change: Change, event: Event, live: StoredSentence) -> Answer:
    names, sentence = change.project.label_names(), live.sentence
    known, whole = change.project.label_set, Answer(sentence.start, sentence.end)
    if any(names.get(label) not in known for _, _, label in event.spans):
        raise InputError("One of these labels has been removed.")
    spans, offered, pending = (
        whole.touching(
            CharacterSpan(*each[:2], names[each[2]]) for each in some if each[2] in names
        )
        for some in (event.spans, event.offered, event.pending)
    )
    answer = replace(
        whole,
        status=event.status,
        labels=known.intersection(map(names.get, event.labels)),
        spans=spans,
        cuts=tuple(sorted(set(cut_at(sentence, event.cuts).starts) - set(sentence.starts))),
        offered=offered,
        pending=pending,
    )
    first, last = answer.reach
    near = sentences.overlapping(change.connection, live.corpus, live.document, first, last)
    is_outside = first < near[0].sentence.start or last > near[-1].sentence.end
    if is_outside or not all(
        start < end and whole.touches(Answer(start, end)) for start, end, _ in event.spans
    ):
        raise InputError("A span must lie within the text, and touch the sentence.")
    is_lacking = change.project.task == "tokens" and len(spans) < len(
        cut_for(sentence, [answer]).tokens
    )
    if event.status == "accepted" and is_lacking:
        raise InputError("Every token needs a tag before the sentence can be accepted.")
    return answer


def _answer(change: Change, event: Event, live: StoredSentence) -> None:
    answer, latest = _as_answer(change, event, live), change.current(live, event.layer)
    takes_back = (latest.status, answer.status) in _TAKING_BACK
    if (takes_back or latest.spans != answer.spans) and change.is_overtaken(
        live, event.layer, event.seen
    ):
        raise _ConflictError("This sentence was changed in another tab.")
    is_put_off = answer.status in ("skipped", "flagged") and latest.status != "accepted"
    if is_put_off and not event.settles and latest.spans == answer.spans:
        # It vouches for no span, so that undoing a marked phrase still takes those away.
        answer = replace(answer, labels=frozenset(), spans=())
    if not all(answer.start <= start < end <= answer.end for start, end in event.stretches):
        raise InputError("A stretch must lie within its sentence.")
    said = [answer.within(*each) for each in event.stretches] or [answer]
    if event.settles and answer.status == "edited" and latest.status != "new":
        # A correction is a ruling, though not on a label that nobody has looked for.
        labels = latest.labels if latest.status == "accepted" else answer.labels
        said = [answer] * (labels != answer.labels)
        said.append(replace(answer, status=latest.status, labels=labels))
    for each in said:
        change.say(live.document, event.layer, each, event.seen)


def _undo_or_redo(change: Change, event: Event, stored: StoredSentence) -> None:
    target = change.connection.execute(
        "SELECT id, kind FROM changes WHERE client = ? AND number = ? AND author = ? "
        "AND kind IN ('answer', 'split', 'join')",
        (event.client, event.target, event.annotator),
    ).fetchone()
    if not target:
        raise InputError("That step was not stored, so it cannot be undone or redone.")
    change.set_undone(target["id"], event.action == "undo", event.layer)
    for live in sentences.now_live(change.connection, stored):
        if target["kind"] == "answer" and change.is_overtaken(live, event.layer, target["id"]):
            raise InputError("This sentence has been changed in another tab since.")
        restored = change.current(live, event.layer)
        if any(each.label not in change.project.label_set for each in restored.spans):
            raise InputError("That would bring back a label that has been removed.")


def _carry_out(change: Change, event: Event) -> None:
    stored = sentences.read(change.connection, event.project, event.sentence)
    if event.action == "comment":
        change.comment(stored, event.text.strip())
    elif event.action in ("undo", "redo"):
        _undo_or_redo(change, event, stored)
    elif not stored.is_live:
        raise InputError("This sentence was split or joined elsewhere.")
    elif event.action == "split":
        change.reshape([stored], split_at(stored.sentence, event.at), event.layer)
    elif event.action == "join":
        second = sentences.following(change.connection, stored)
        change.reshape([stored, second], [joined(stored.sentence, second.sentence)], event.layer)
    else:
        _answer(change, event, stored)


def _receipt(connection: sqlite3.Connection, event: Event) -> Receipt | None:
    query = "SELECT kind, detail FROM changes WHERE client = ? AND number = ?"
    if not (row := connection.execute(query, (event.client, event.number)).fetchone()):
        return None
    kind, detail = row
    return Receipt(detail, kind == "conflict") if kind in ("refusal", "conflict") else Receipt()


def _apply(connection: sqlite3.Connection, event: Event) -> Receipt:
    try:
        read_project(connection, event.project)
    except InputError as error:
        return Receipt(str(error))
    origin, key = (connection, event.project, event.annotator), (event.client, event.number)
    connection.execute("SAVEPOINT event")
    try:
        _carry_out(Change.begin(*origin, event.action, event=key), event)
        return Receipt()
    except InputError as error:
        connection.execute("ROLLBACK TO event")
        is_conflict = isinstance(error, _ConflictError)
        Change.begin(*origin, "conflict" if is_conflict else "refusal", str(error), key)
        return Receipt(str(error), is_conflict)


def apply(database: Database, events: Sequence[Event]) -> list[Receipt]:
    """In order, and in one transaction with their receipts."""
    with database.reading() as connection:
        known = [receipt for each in events if (receipt := _receipt(connection, each))]
    if len(known) == len(events):
        return known
    with database.writing() as connection:
        return [_receipt(connection, each) or _apply(connection, each) for each in events]
