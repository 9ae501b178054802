"""What the editor reports. An event is applied or refused once, however often it is sent."""

import sqlite3
from collections.abc import Sequence
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field

from slf_app.documents.corpus import Sentence, TokenSpan
from slf_app.documents.edits import cut_at, joined, rewritten, split_at
from slf_app.documents.spans import CharacterSpan
from slf_app.errors import InputError, quote
from slf_app.workspace.annotating import history, sentences
from slf_app.workspace.annotating.answers import SETTLED, Answer, Status
from slf_app.workspace.annotating.history import Change
from slf_app.workspace.annotating.sentences import StoredSentence
from slf_app.workspace.annotating.settings import Project, read_project
from slf_app.workspace.database import Database

_LARGEST_ID = 2**53
_Triple = tuple[int, int, str]


class Event(BaseModel):
    client: str = Field(max_length=100)
    number: int = Field(ge=0, le=_LARGEST_ID)
    project: int = Field(ge=0, le=_LARGEST_ID)
    annotator: int = Field(ge=1, le=_LARGEST_ID)
    settles: bool = False
    sentence: int = Field(ge=0, le=_LARGEST_ID)
    action: Literal["answer", "split", "join", "undo", "redo", "comment"] = "answer"
    seen: int = Field(0, ge=0, le=_LARGEST_ID)
    """The version of the sentence that the annotator saw."""
    status: Status = "new"
    tokens: list[str] = []
    spans: list[_Triple] = []
    pending: list[_Triple] = []
    """Like the spans, these suggestions count tokens."""
    offered: list[_Triple] = []
    """These count characters, and come back as the editor was given them."""
    at: int = 0
    """Of a split: the token that starts the second sentence."""
    target: int = Field(0, ge=0, le=_LARGEST_ID)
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


def _as_answer(event: Event, sentence: Sentence, project: Project) -> Answer:
    known = {label.name for label in project.labels}
    if unknown := next((label for _, _, label in event.spans if label not in known), None):
        raise InputError(f"The label {quote(unknown)} has been renamed or removed.")
    marked, dashed = (
        rewritten(sentence, event.tokens, [TokenSpan(*each) for each in spans])
        for spans in (event.spans, event.pending)
    )
    is_incomplete = project.task == "tokens" and len(marked.spans) < len(marked.tokens)
    if event.status == "accepted" and is_incomplete:
        raise InputError("Every token needs a tag before the sentence can be accepted.")
    return Answer(
        event.status,
        tuple(marked.character_spans()),
        tuple(sorted(set(marked.starts) - set(sentence.starts))),
        tuple(CharacterSpan(*each) for each in event.offered if each[0] < each[1]),
        tuple(dashed.character_spans()),
    )


def _answer(change: Change, event: Event, live: StoredSentence, project: Project) -> None:
    answer = _as_answer(event, live.sentence, project)
    if change.is_overtaken(live, event.layer, event.seen):
        latest = history.current_answer(change.connection, live.id, event.layer)
        unaccepts = latest.status == "accepted" != answer.status
        if unaccepts or latest.spans != answer.spans:
            raise _ConflictError("This sentence was changed in another tab.")
    change.say(live, event.layer, answer, event.seen)


def _split(change: Change, event: Event, live: StoredSentence) -> None:
    _, second = split_at(rewritten(live.sentence, event.tokens, ()), event.at)
    cut = cut_at(live.sentence, [second.start])
    change.reshape([live], split_at(cut, cut.starts.index(second.start)))


def _join(change: Change, live: StoredSentence) -> None:
    second = sentences.following(change.connection, live)
    change.reshape([live, second], [joined(live.sentence, second.sentence)])


def _undo_or_redo(change: Change, event: Event, stored: StoredSentence, project: Project) -> None:
    target = change.connection.execute(
        "SELECT id, kind FROM changes WHERE client = ? AND number = ? AND author = ? "
        "AND kind IN ('answer', 'split', 'join')",
        (event.client, event.target, event.annotator),
    ).fetchone()
    if not target:
        raise InputError("That step was not stored, so it cannot be undone or redone.")
    change.set_undone(target["id"], event.action == "undo")
    known = {label.name for label in project.labels}
    for live in sentences.overlapping(change.connection, stored, True):
        if target["kind"] == "answer" and change.is_overtaken(live, event.layer, target["id"]):
            raise InputError("This sentence has been changed in another tab since.")
        restored = history.current_answer(change.connection, live.id, event.layer)
        if any(each.label not in known for each in restored.spans):
            raise InputError("That would bring back a label that has been removed.")


def _carry_out(change: Change, event: Event, project: Project) -> None:
    stored = sentences.read(change.connection, event.project, event.sentence)
    if event.action == "comment":
        change.comment(stored, event.text.strip())
    elif event.action in ("undo", "redo"):
        _undo_or_redo(change, event, stored, project)
    elif not stored.is_live:
        raise InputError("This sentence was split or joined elsewhere.")
    elif event.action == "split":
        _split(change, event, stored)
    elif event.action == "join":
        _join(change, stored)
    else:
        _answer(change, event, stored, project)


def _receipt(connection: sqlite3.Connection, event: Event) -> Receipt | None:
    query = "SELECT kind, detail FROM changes WHERE client = ? AND number = ?"
    if not (row := connection.execute(query, (event.client, event.number)).fetchone()):
        return None
    kind, detail = row
    return Receipt(detail, kind == "conflict") if kind in ("refusal", "conflict") else Receipt()


def _apply(connection: sqlite3.Connection, event: Event) -> Receipt:
    try:
        project = read_project(connection, event.project)
    except InputError as error:
        return Receipt(str(error))
    origin, key = (connection, event.project, event.annotator), (event.client, event.number)
    connection.execute("SAVEPOINT event")
    try:
        _carry_out(Change.begin(*origin, event.action, event=key), event, project)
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
