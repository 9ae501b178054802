"""What is set for a whole project, and its labels."""

import sqlite3
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any, Literal

from pydantic import BaseModel, Field, field_validator

from slf_app.documents import limits
from slf_app.documents.corpus import Task
from slf_app.errors import InputError, quote
from slf_app.options.labeller import LabellerOptions
from slf_app.tokens.tokeniser import Tokeniser
from slf_app.workspace.packing import parsed

LABEL_KEYS = "1234567890abcdeghiklmopqrtuvw"
"""The editor's own commands have the other letters."""


class Label(BaseModel):
    name: str
    key: str = ""
    guideline: str = ""
    id: int = 0
    """All that is stored names a label by this. A new label has none yet."""
    former_names: list[str] = []
    """The oldest first. Models and files may still use them."""
    merged_into: int | None = None

    @field_validator("key")
    @classmethod
    def _not_the_naming_key(cls, key: str) -> str:
        """Version 2 gave it to the 22nd label, and then no label could be chosen by name."""
        return "" if key == "n" else key


class Project(BaseModel):
    task: Task
    labels: list[Label]
    retired: list[Label] = []
    """The labels that were removed or merged, which earlier answers may name."""
    nests: bool = False
    """Whether spans may nest and overlap. If not, a new span replaces those that it touches."""
    tokeniser: Tokeniser = Tokeniser()
    tokenised: bool = False
    raw: int | None = None
    """The raw text that is labelled, and that the learning model takes its word vectors from."""
    has_more_text: bool = False
    longest_document: int = 50_000
    """In characters. A longer one is taken in as pages. The default is that of version 2."""
    word_lists: int | None = None
    suggester: Literal["learning", "imported", "labeller", "none"] | int = "learning"
    """Where suggestions come from. A number is the id of a run."""
    labeller: LabellerOptions | None = None
    guidelines: str = ""
    doubled_percent: int = Field(0, ge=0, le=100)
    """How much of the text two annotators label."""
    doubled_unaided: bool = False
    """Whether that part is shown without suggestions."""
    by_document: bool = False
    """Whether a team is handed whole documents."""
    majority_vote: bool = False
    """Whether disputed sentences join the corpus, with the spans that most annotators gave."""

    @property
    def label_set(self) -> frozenset[str]:
        return frozenset(each.name for each in self.labels)

    def label_names(self) -> dict[int, str]:
        """By id. A merged label has the name of the one that it went into."""
        names = {each.id: each.name for each in self.labels}
        names |= {each.id: f"{each.name} (removed, {each.id})" for each in self.retired}
        for each in reversed(self.retired):  # its target may have been merged later
            names[each.id] = names[each.merged_into or each.id]
        return names

    def label_ids(self) -> dict[str, int]:
        names = self.label_names()
        return {
            names[each.id]: each.id for each in self.retired + self.labels if not each.merged_into
        }

    def by_first_name(self) -> dict[str, str]:
        """Today's name for the one that each label was made with. The older of two counts."""
        names, known = (
            self.label_names(),
            sorted(self.labels + self.retired, key=lambda each: -each.id),
        )
        return {[*each.former_names, each.name][0]: names[each.id] for each in known}

    def matches(self, foreign: Iterable[str]) -> dict[str, str]:
        """For each of a model's or a file's labels, the project's that has or else once had this
        name, in any letter case."""
        names, own, known = self.label_names(), self.label_set, self.retired + self.labels
        pairs = [(old, names[each.id]) for each in known for old in each.former_names]
        pairs += [(each.name, names[each.id]) for each in known]
        exact = {name: now for name, now in pairs if now in own}
        folded = {name.casefold(): now for name, now in pairs if now in own}
        return {
            name: now for name in foreign if (now := exact.get(name) or folded.get(name.casefold()))
        }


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


def completed(labels: Sequence[Label], last_id: int = 0) -> list[Label]:
    """Check the labels, and give a free key and a new id to each that has none."""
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
    free, ids = (key for key in LABEL_KEYS if key not in keys), count(last_id + 1)
    return [
        each.model_copy(update={"key": each.key or next(free, ""), "id": each.id or next(ids)})
        for each in labels
    ]
