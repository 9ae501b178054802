"""The one way in which a project's labels change: by adding to its history.

`current_answers` is derived from that history here, in the same transaction.
"""

import json
import sqlite3
import time
import uuid
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Self

from slf_app.documents.corpus import Sentence
from slf_app.errors import InputError
from slf_app.workspace.annotating import answers, sentences
from slf_app.workspace.annotating.answers import SETTLED, Answer, Said
from slf_app.workspace.annotating.sentences import StoredSentence

ChangeKind = Literal[
    "answer", "split", "join", "undo", "redo", "comment", "phrase", "import", "refusal", "conflict"
]
_OF_SENTENCES = "sentence IN (SELECT value FROM json_each(?))"


@dataclass(frozen=True)
class Change:
    """One thing that someone did, while its transaction is open."""

    connection: sqlite3.Connection
    corpus_id: int
    id: int
    client: str

    @classmethod
    def begin(
        cls,
        connection: sqlite3.Connection,
        corpus_id: int,
        author: int,
        kind: ChangeKind,
        detail: str = "",
        event: tuple[str, int] | None = None,
    ) -> Self:
        """`event` is the client and the number of the editor's event that asks for it."""
        client, number = event or (uuid.uuid4().hex, 0)
        (change_id,) = connection.execute(
            "INSERT INTO changes (corpus, author, time, client, number, kind, detail) "
            "VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id",
            (corpus_id, author, time.time(), client, number, kind, detail),
        ).fetchone()
        connection.execute("UPDATE corpora SET revision = revision + 1 WHERE id = ?", (corpus_id,))
        return cls(connection, corpus_id, change_id, client)

    def say(self, live: StoredSentence, layer: int, answer: Answer, seen: int = 0) -> None:
        self.connection.execute(
            "INSERT INTO answers VALUES (NULL, ?, ?, ?, ?, ?, ?)",
            (self.id, live.id, layer, seen, *answer.to_row()),
        )
        self._derive(live)

    def say_first(
        self, fresh: Sequence[StoredSentence], layer: int, accepted: Iterable[Answer]
    ) -> None:
        """As `say` for each, and much faster, for sentences that have no history."""
        rows = [(each.id, *answer.to_row()) for each, answer in zip(fresh, accepted, strict=True)]
        self.connection.executemany(
            f"INSERT INTO answers VALUES (NULL, {self.id}, ?, {layer}, 0, ?, ?)", rows
        )
        for each in (layer, SETTLED):
            self.connection.executemany(
                "INSERT INTO current_answers "
                f"VALUES (?, {each}, {self.corpus_id}, {self.id}, ?, ?)",
                rows,
            )

    def comment(self, stored: StoredSentence, text: str) -> None:
        self.connection.execute("INSERT INTO comments VALUES (?, ?, ?)", (self.id, stored.id, text))

    def reshape(self, old: Sequence[StoredSentence], new: Sequence[Sentence]) -> None:
        """The same text in other sentences. Nobody's answers change."""
        made = [sentences.insert(self.connection, old[0]._replace(sentence=each)) for each in new]
        swap = [[each.id for each in old], [each.id for each in made]]
        self.connection.execute(
            "UPDATE changes SET detail = ? WHERE id = ?", (json.dumps(swap), self.id)
        )
        self._swap(*swap)

    def set_undone(self, target: int, is_undone: bool) -> None:
        """Take an earlier change out of the history that counts, or put it back."""
        self.connection.execute("UPDATE changes SET target = ? WHERE id = ?", (target, self.id))
        row = self.connection.execute(
            "UPDATE changes SET is_undone = ? WHERE id = ? AND corpus = ? AND is_undone != ? "
            "RETURNING kind, detail",
            (is_undone, target, self.corpus_id, is_undone),
        ).fetchone()
        if row and row["kind"] in ("split", "join"):
            old, new = json.loads(row["detail"])
            self._swap(*((new, old) if is_undone else (old, new)))
        query = "SELECT s.* FROM answers JOIN sentences s ON s.id = sentence WHERE change = ?"
        for said in map(
            StoredSentence.from_row, self.connection.execute(query, (target,)).fetchall()
        ):
            for live in sentences.overlapping(self.connection, said, True):
                self._derive(live)

    def is_overtaken(self, live: StoredSentence, layer: int, seen: int) -> bool:
        """Whether another client has changed this layer's answer since that version."""
        query = (
            "SELECT 1 FROM answers JOIN changes c ON c.id = change OR c.target = change "
            f"WHERE {_OF_SENTENCES} AND layer = ? AND c.id > ? AND client != ?"
        )
        values = (sentences.with_forebears(self.connection, live), layer, seen, self.client)
        return bool(self.connection.execute(query, values).fetchone())

    def _swap(self, old: Sequence[int], new: Sequence[int]) -> None:
        run, old_ids = self.connection.execute, (json.dumps(old),)
        for each in old:
            if not run(
                "UPDATE sentences SET is_live = 0 WHERE id = ? AND is_live", (each,)
            ).rowcount:
                raise InputError("This sentence has been split or joined again since.")
        run(f"DELETE FROM current_answers WHERE {_OF_SENTENCES}", old_ids)
        for each in new:
            run("UPDATE sentences SET is_live = 1 WHERE id = ?", (each,))
            run(
                "INSERT OR REPLACE INTO holds SELECT ?, annotator, queue, place, until "
                f"FROM holds WHERE {_OF_SENTENCES}",
                (each, *old_ids),
            )
            self._derive(sentences.read(self.connection, self.corpus_id, each))

    def _derive(self, live: StoredSentence) -> None:
        query = (
            "SELECT layer, start, stop, status, a.content, is_undone FROM answers a "
            "JOIN changes c ON c.id = change JOIN sentences s ON s.id = sentence "
            f"WHERE {_OF_SENTENCES} ORDER BY a.id DESC"
        )
        histories: dict[int, list[Said]] = defaultdict(list)
        for layer, start, stop, status, content, is_undone in self.connection.execute(
            query, (sentences.with_forebears(self.connection, live),)
        ):
            said = Said(start, stop, Answer.from_row(status, content))
            histories[layer] += [] if is_undone else [said]
        layers = {layer: answers.current(each, live.sentence) for layer, each in histories.items()}
        ruling = layers.pop(SETTLED, Answer())
        layers[SETTLED] = answers.settled(list(layers.values()), ruling)
        self.connection.executemany(
            "INSERT OR REPLACE INTO current_answers VALUES (?, ?, ?, ?, ?, ?)",
            [(live.id, at, self.corpus_id, self.id, *each.to_row()) for at, each in layers.items()],
        )


def current_answer(connection: sqlite3.Connection, sentence_id: int, layer: int) -> Answer:
    query = "SELECT status, content FROM current_answers WHERE sentence = ? AND layer = ?"
    row = connection.execute(query, (sentence_id, layer)).fetchone()
    return Answer.from_row(*row) if row else Answer()


def labels_in_use(connection: sqlite3.Connection, corpus_id: int) -> set[str]:
    query = (
        "SELECT DISTINCT json_extract(value, '$[2]') "
        "FROM current_answers, json_each(content, '$.spans') WHERE corpus = ?"
    )
    return {row[0] for row in connection.execute(query, (corpus_id,))}


def rename_labels(connection: sqlite3.Connection, corpus_id: int, names: Mapping[str, str]) -> None:
    """A label stays the same label under a new name, so the whole history takes that name."""
    for table in ("answers", "current_answers"):
        query = (
            f"SELECT a.rowid, status, a.content FROM {table} a JOIN sentences s ON s.id = sentence "
            "WHERE s.corpus = ? AND a.content != '{}'"
        )
        connection.executemany(
            f"UPDATE {table} SET status = ?, content = ? WHERE rowid = ?",
            [
                (*Answer.from_row(status, content).renamed(names).to_row(), rowid)
                for rowid, status, content in connection.execute(query, (corpus_id,))
            ],
        )
    connection.execute(
        "UPDATE suggestions SET label = coalesce("
        "(SELECT value FROM json_each(?) WHERE key = label), label) WHERE corpus = ?",
        (json.dumps(names), corpus_id),
    )
