"""What is set for a whole project."""

import sqlite3
from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel, Field

from slf_app.documents import limits
from slf_app.documents.corpus import Task
from slf_app.errors import InputError, quote
from slf_app.tokens.tokeniser import Tokeniser
from slf_app.workspace.packing import parsed

LABEL_KEYS = "1234567890abcdeghiklmnopqrtuvw"
"""The editor's own commands have the other letters."""


class Label(BaseModel):
    name: str
    key: str = ""
    guideline: str = ""


class Project(BaseModel):
    task: Task
    labels: list[Label]
    tokeniser: Tokeniser = Tokeniser()
    tokenised: bool = False
    raw: int | None = None
    """The raw text that is labelled, and that the learning model takes its word vectors from."""
    has_more_text: bool = False
    word_lists: int | None = None
    suggester: Literal["learning", "imported", "none"] | int = "learning"
    """Where suggestions come from. A number is the id of a run."""
    guidelines: str = ""
    doubled_percent: int = Field(0, ge=0, le=100)
    """How much of the text two annotators label."""
    doubled_unaided: bool = False
    """Whether that part is shown without suggestions."""
    by_document: bool = False
    """Whether a team is handed whole documents."""
    majority_vote: bool = False
    """Whether disputed sentences join the corpus, with the spans that most annotators gave."""


def read_project(connection: sqlite3.Connection, corpus_id: int) -> Project:
    query = "SELECT project FROM corpora WHERE id = ? AND project IS NOT NULL"
    if row := connection.execute(query, (corpus_id,)).fetchone():
        return parsed(Project, row[0])
    raise InputError("That corpus has been deleted. Choose another.")


def update_project(connection: sqlite3.Connection, corpus_id: int, **changes: Any) -> None:
    """Only the named settings change, so two tabs do not undo each other's."""
    project = Project(**dict(read_project(connection, corpus_id)) | changes)
    connection.execute(
        "UPDATE corpora SET project = ?, revision = revision + 1 WHERE id = ?",
        (project.model_dump_json(), corpus_id),
    )


def with_keys(labels: Sequence[Label]) -> list[Label]:
    """Check the labels, and give a free key to each that has none."""
    names, keys = [each.name for each in labels], [each.key for each in labels if each.key]
    if not 0 < len(names) <= limits.LABELS or len(set(names)) < len(names):
        raise InputError(f"Give from 1 to {limits.LABELS} labels, each with a name of its own.")
    for each in labels:
        if not (0 < len(each.name) <= limits.LABEL_CHARS and each.name.isprintable()):
            raise InputError(
                f"A label's name must have from 1 to {limits.LABEL_CHARS} printable characters."
            )
        if each.key and (each.key not in set(LABEL_KEYS) or keys.count(each.key) > 1):
            raise InputError(
                f"The key {quote(each.key)} is taken. Give each label its own, from {LABEL_KEYS}."
            )
    free = (key for key in LABEL_KEYS if key not in keys)
    return [each.model_copy(update={"key": each.key or next(free, "")}) for each in labels]
