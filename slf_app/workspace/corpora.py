"""The workspace's data: labelled corpora in versions, and files of raw text, word
lists and tables."""

import shutil
import sqlite3
import tempfile
import uuid
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Literal, NamedTuple, Self

from pydantic import BaseModel

from slf_app.documents import splits
from slf_app.documents.corpus import Corpus, Task
from slf_app.errors import InputError, quote
from slf_app.formats.blocks import read_blocks
from slf_app.model.rules.files import rules_to_csv
from slf_app.model.rules.rule import Rule
from slf_app.options.reading import ReadOptions
from slf_app.raw.shards import RawFile
from slf_app.tokens.cutting import with_sentences
from slf_app.training.data import annotated_part
from slf_app.workspace.database import Database
from slf_app.workspace.packing import pack_corpus, parsed, unpack_corpus

EntryKind = Literal["labelled", "raw", "lists", "table", "rules"]
_LONGEST_NAME = 120


class About(BaseModel):
    credit: str = ""
    path: str = ""
    """Of a file: within the workspace if it was uploaded, and absolute if it stays where it is."""
    reading: ReadOptions = ReadOptions()
    size: int = 0


class Entry(NamedTuple):
    id: int
    name: str
    kind: EntryKind
    about: About
    revision: int
    is_project: bool

    @property
    def has_moved(self) -> bool:
        path = Path(self.about.path)
        return path.is_absolute() and not path.exists()


class Summary(BaseModel):
    task: Task
    documents: int
    sentences: int
    tokens: int
    labels: dict[str, int]

    @classmethod
    def of(cls, corpus: Corpus) -> Self:
        """Of a half-done document, only the annotated sentences count."""
        annotated = annotated_part(with_sentences(corpus))
        return cls(
            task=corpus.task,
            documents=len(corpus.documents),
            sentences=len(annotated.sentences),
            tokens=annotated.token_count,
            labels=dict(corpus.label_counts.most_common()),
        )


class Version(NamedTuple):
    id: int
    corpus: int
    revision: int
    summary: Summary


def tidy_name(name: str) -> str:
    tidy = " ".join("".join(char if char.isprintable() else " " for char in name).split())
    if not tidy:
        raise InputError("The name is empty. Type one.")
    return tidy[:_LONGEST_NAME]


def _take_name_from_deleted(connection: sqlite3.Connection, name: str) -> None:
    statement = "UPDATE corpora SET name = name || ' #' || id WHERE name = ? AND deleted_at"
    connection.execute(statement, (name,))


def insert_entry(connection: sqlite3.Connection, name: str, kind: EntryKind, about: About) -> int:
    """A name that is taken gets a number."""
    name = tidy_name(name)
    _take_name_from_deleted(connection, name)
    taken = {row[0] for row in connection.execute("SELECT name FROM corpora")}
    free = next(
        each for n in count(1) if (each := name if n == 1 else f"{name} ({n})") not in taken
    )
    statement = "INSERT INTO corpora (name, kind, about) VALUES (?, ?, ?) RETURNING id"
    return connection.execute(statement, (free, kind, about.model_dump_json())).fetchone()[0]


def insert_version(
    connection: sqlite3.Connection, corpus_id: int, revision: int, corpus: Corpus
) -> None:
    connection.execute(
        "INSERT OR IGNORE INTO versions (corpus, revision, summary, content) VALUES (?, ?, ?, ?)",
        (corpus_id, revision, Summary.of(corpus).model_dump_json(), pack_corpus(corpus)),
    )


def _entry(row: sqlite3.Row) -> Entry:
    about = parsed(About, row["about"])
    return Entry(
        row["id"], row["name"], row["kind"], about, row["revision"], row["project"] is not None
    )


def _size(path: Path) -> int:
    return sum(each.stat().st_size for each in [path, *path.rglob("*")] if each.is_file())


class Corpora:
    def __init__(self, database: Database, folder: Path) -> None:
        self._database, self._folder = database, folder

    def all(self, kind: EntryKind | None = None) -> list[Entry]:
        rows = self._database.rows("SELECT * FROM corpora WHERE deleted_at IS NULL ORDER BY id")
        return [each for each in map(_entry, rows) if kind in (None, each.kind)]

    def get(self, corpus_id: int) -> Entry:
        return self._entry_where("id = ? AND deleted_at IS NULL", corpus_id)

    def _entry_where(self, condition: str, corpus_id: int) -> Entry:
        query = f"SELECT * FROM corpora WHERE {condition}"
        return _entry(self._database.row("corpus", query, corpus_id))

    def add(self, named: Mapping[str, Corpus], credit: str = "") -> list[int]:
        """All of them, or none."""
        with self._database.writing() as connection:
            ids = [
                insert_entry(connection, name, "labelled", About(credit=credit)) for name in named
            ]
            for corpus_id, corpus in zip(ids, named.values(), strict=True):
                insert_version(connection, corpus_id, 0, with_sentences(corpus))
        return ids

    def split(self, entry: Entry, version_id: int, shares: Mapping[str, int]) -> dict[str, int]:
        """Adds a corpus for each part that has a share, and returns their ids."""
        wanted = {role: share for role, share in shares.items() if share}
        parts = splits.split(self.load(version_id), list(wanted.values()))
        if not all(part.documents for part in parts):
            raise InputError(
                "The corpus is too small for these shares: a document is never divided, so one "
                "part would be empty. Train on all of it, and it is scored by folds."
            )
        names = [f"{entry.name}, {role}" for role in wanted]
        ids = self.add(dict(zip(names, parts, strict=True)), entry.about.credit)
        return dict(zip(wanted, ids, strict=True))

    def add_file(
        self, name: str, kind: EntryKind, file: RawFile, copy: bool, credit: str = ""
    ) -> int:
        path, home = file.path.resolve(), self._folder / "files" / uuid.uuid4().hex
        size = _size(path)
        try:
            if copy:
                home.mkdir(parents=True)
                (shutil.copytree if path.is_dir() else shutil.copyfile)(path, home / path.name)
                path = (home / path.name).relative_to(self._folder)
            with self._database.writing() as connection:
                about = About(credit=credit, path=str(path), reading=file.options, size=size)
                return insert_entry(connection, name, kind, about)
        except BaseException:
            shutil.rmtree(home, ignore_errors=True)
            raise

    def add_rules(self, name: str, rules: Sequence[Rule]) -> int:
        """As one file, which needs none of the word lists that the rules came with."""
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder) / "rules.csv").write_bytes(rules_to_csv(rules))
            return self.add_file(name, "rules", RawFile(path), copy=True)

    def file(self, corpus_id: int) -> RawFile:
        entry = self.get(corpus_id)
        if entry.has_moved:
            raise InputError(
                f"{quote(entry.name)} is no longer at {entry.about.path}. "
                "Point to its new place on the Corpora page."
            )
        return RawFile(self._folder / entry.about.path, entry.about.reading)

    def relocate(self, corpus_id: int, path: Path) -> None:
        """For a file that is read where it lies."""
        about, path = self.get(corpus_id).about, path.resolve()
        if not path.exists():
            raise InputError(f"{path}: there is no such file or folder. Check the path.")
        if path.is_dir() and (inside := path / Path(about.path).name).exists():
            path = inside  # the folder that it was moved into
        next(read_blocks(path, about.reading), None)  # it must be readable as before
        moved = about.model_copy(update={"path": str(path), "size": _size(path)})
        statement = "UPDATE corpora SET about = ? WHERE id = ?"
        self._database.change(statement, moved.model_dump_json(), corpus_id)

    def folder(self, corpus_id: int) -> Path:
        """For files that belong to the corpus, and go with it. It may not exist yet."""
        return self._folder / "corpora" / str(corpus_id)

    def latest(self, corpus_id: int) -> Version:
        """The last that was stored. `Workspace.version` also takes in the edits made since."""
        query = (
            "SELECT id, corpus, revision, summary FROM versions "
            "WHERE corpus = ? ORDER BY revision DESC"
        )
        row = self._database.row("corpus", query, corpus_id)
        return Version(row["id"], row["corpus"], row["revision"], parsed(Summary, row["summary"]))

    def load(self, version_id: int) -> Corpus:
        return unpack_corpus(
            self._database.row("corpus", "SELECT content FROM versions WHERE id = ?", version_id)[0]
        )

    def rename(self, corpus_id: int, name: str) -> None:
        name = tidy_name(name)
        try:
            with self._database.writing() as connection:
                _take_name_from_deleted(connection, name)
                connection.execute("UPDATE corpora SET name = ? WHERE id = ?", (name, corpus_id))
        except sqlite3.IntegrityError:
            raise InputError(
                f"There is already a corpus called {quote(name)}. Choose another name."
            ) from None

    def delete(self, corpus_id: int) -> None:
        """For good. Users delete through the `Trash`."""
        entry = self._entry_where("id = ?", corpus_id)
        self._database.change("DELETE FROM corpora WHERE id = ?", corpus_id)
        shutil.rmtree(self.folder(corpus_id), ignore_errors=True)
        home = (self._folder / entry.about.path).resolve().parent
        if home.parent == self._folder / "files" and not Path(entry.about.path).is_absolute():
            shutil.rmtree(home, ignore_errors=True)
