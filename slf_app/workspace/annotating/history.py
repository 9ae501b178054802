"""The one way in which a project's labels change: by adding to its history.

`current_answers` is derived from that history here, in the same transaction.
"""

import json
import sqlite3
import time
import uuid
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

from slf_app.compute.garbage import collection_paused
from slf_app.documents.corpus import Sentence
from slf_app.errors import InputError
from slf_app.workspace.annotating import answers, sentences
from slf_app.workspace.annotating.answers import SETTLED, Answer, answer_in
from slf_app.workspace.annotating.sentences import StoredSentence
from slf_app.workspace.annotating.settings import Project, read_project

ChangeKind = Literal[
    "answer",
    "split",
    "join",
    "undo",
    "redo",
    "comment",
    "phrase",
    "labels",
    "import",
    "refusal",
    "conflict",
]
_OF_SENTENCES = "sentence IN (SELECT value FROM json_each(?))"
_REACHES = "a.corpus = ? AND a.document = ? AND reach_start < ? AND reach_stop > ?"
_EVERYTHING = (0, 2**53)


class Neighbourhood(NamedTuple):
    """Sentences in a row, and the answers on them. No other answer bears on them."""

    sentences: list[StoredSentence]
    layers: dict[int, list[Answer]]
    """Empty if nothing was ever said."""


def _answer_rows(
    connection: sqlite3.Connection, corpus_id: int, document: int, start: int, end: int
) -> list[sqlite3.Row]:
    query = (
        "SELECT a.*, content AS answer, is_undone FROM answers a "
        f"JOIN changes c ON c.id = change WHERE {_REACHES}"
    )
    return connection.execute(query, (corpus_id, document, end, start)).fetchall()


def neighbourhoods(
    connection: sqlite3.Connection,
    corpus_id: int,
    document: int,
    names: dict[int, str],
    around: tuple[int, int] = _EVERYTHING,
) -> Iterator[Neighbourhood]:
    """Those of a document that touch a stretch of it, in order."""
    start, end = around
    while True:
        live = sentences.overlapping(connection, corpus_id, document, start, end)
        rows = _answer_rows(connection, corpus_id, document, start, end)
        ranges: list[tuple[int, int, sqlite3.Row | StoredSentence]] = [
            (row["reach_start"], row["reach_stop"], row) for row in rows
        ]
        ranges += [(each.sentence.start, each.sentence.end, each) for each in live]
        if all(start <= first and last <= end for first, last, _ in ranges):
            break
        start, end = min(start, *(r[0] for r in ranges)), max(end, *(r[1] for r in ranges))
    groups, reached = list[list[sqlite3.Row | StoredSentence]](), 0
    for first, last, each in sorted(ranges, key=lambda each: each[0]):
        if first >= reached:
            groups.append([])
        groups[-1].append(each)
        reached = max(reached, last)
    for group in groups:
        stored = [each for each in group if isinstance(each, StoredSentence)]
        rows = [each for each in group if isinstance(each, sqlite3.Row)]
        said: dict[int, list[Answer]] = {row["layer"]: [] for row in rows}
        for row in sorted(rows, key=lambda row: row["id"]):
            if not row["is_undone"]:
                said[row["layer"]].append(answer_in(row, names))
        cut = [each.sentence for each in stored]
        yield Neighbourhood(stored, answers.by_layer(said, cut) if said and cut else {})


def _derive(
    connection: sqlite3.Connection, project: Project, found: Iterable[Neighbourhood], version: int
) -> None:
    ids, names = project.label_ids(), project.label_names()
    for stored, layers in (each for each in found if each.layers):
        rulings, views = layers[SETTLED], layers | {SETTLED: answers.settled(layers)}
        for live in stored:
            is_ruled = answers.on_sentence(rulings, live.sentence).status == "accepted"
            connection.execute("DELETE FROM current_answers WHERE sentence = ?", (live.id,))
            connection.executemany(
                "INSERT INTO current_answers VALUES (?, ?, ?, ?, ?, ?, ?)",
                [
                    (
                        live.id,
                        layer,
                        live.corpus,
                        version,
                        now.status,
                        now.content(ids, names),
                        is_ruled,
                    )
                    for layer, pieces in views.items()
                    for now in [answers.on_sentence(pieces, live.sentence)]
                ],
            )


def answered_documents(connection: sqlite3.Connection, corpus_id: int) -> list[int]:
    query = "SELECT DISTINCT document FROM answers WHERE corpus = ? ORDER BY document"
    return [row[0] for row in connection.execute(query, (corpus_id,))]


@collection_paused()
def derive_all(connection: sqlite3.Connection, corpus_id: int) -> None:
    project = read_project(connection, corpus_id)
    (version,) = connection.execute("SELECT max(id) FROM changes").fetchone()
    names = project.label_names()
    for document in answered_documents(connection, corpus_id):
        _derive(
            connection, project, neighbourhoods(connection, corpus_id, document, names), version
        )


def underived(connection: sqlite3.Connection) -> list[int]:
    """The corpora whose current answers a migration has left to be derived."""
    query = (
        "SELECT id FROM corpora c WHERE EXISTS (SELECT 1 FROM answers WHERE corpus = c.id) "
        "AND NOT EXISTS (SELECT 1 FROM current_answers WHERE corpus = c.id)"
    )
    return [row[0] for row in connection.execute(query)]


@dataclass(frozen=True)
class Change:
    """One thing that someone did, while its transaction is open."""

    connection: sqlite3.Connection
    corpus_id: int
    project: Project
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
        project = read_project(connection, corpus_id)
        (change_id,) = connection.execute(
            "INSERT INTO changes (corpus, author, time, client, number, kind, detail) "
            "VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id",
            (corpus_id, author, time.time(), client, number, kind, detail),
        ).fetchone()
        connection.execute("UPDATE corpora SET revision = revision + 1 WHERE id = ?", (corpus_id,))
        return cls(connection, corpus_id, project, change_id, client)

    def say(self, document: int, layer: int, answer: Answer, seen: int = 0) -> None:
        self._insert([(document, answer)], layer, seen)
        self._derive(document, *answer.reach)

    def say_many(self, layer: int, said: Iterable[tuple[int, Answer]]) -> None:
        """As `say` for each document and answer, and faster where they cover the corpus."""
        self._insert(said, layer, 0)
        derive_all(self.connection, self.corpus_id)

    def comment(self, stored: StoredSentence, text: str) -> None:
        place = (stored.document, stored.sentence.start, stored.sentence.end)
        self.connection.execute(
            "INSERT INTO comments VALUES (?, ?, ?, ?, ?)", (self.id, *place, text)
        )

    def reshape(self, old: Sequence[StoredSentence], new: Sequence[Sentence], layer: int) -> None:
        """The same text in other sentences, at the wish of whoever answers in that layer."""
        made = [sentences.insert(self.connection, old[0]._replace(sentence=each)) for each in new]
        swap = [each.id for each in old], [each.id for each in made]
        self.connection.execute(
            "UPDATE changes SET detail = ? WHERE id = ?", (json.dumps(swap), self.id)
        )
        self._swap(*swap, layer)

    def set_undone(self, target: int, is_undone: bool, layer: int) -> None:
        """Take an earlier change out of the history that counts, or put it back."""
        self.connection.execute("UPDATE changes SET target = ? WHERE id = ?", (target, self.id))
        row = self.connection.execute(
            "UPDATE changes SET is_undone = ? WHERE id = ? AND corpus = ? AND is_undone != ? "
            "RETURNING kind, detail",
            (is_undone, target, self.corpus_id, is_undone),
        ).fetchone()
        if row and row["kind"] in ("split", "join"):
            old, new = json.loads(row["detail"])
            self._swap(new if is_undone else old, old if is_undone else new, layer)
        query = "SELECT document, reach_start, reach_stop FROM answers WHERE change = ?"
        for place in self.connection.execute(query, (target,)).fetchall():
            self._derive(*place)

    def is_overtaken(self, live: StoredSentence, layer: int, seen: int) -> bool:
        """Whether another client has changed this layer's answer since that version."""
        query = (
            "SELECT 1 FROM answers a JOIN changes c ON c.id = change OR c.target = change "
            f"WHERE {_REACHES} AND layer = ? AND c.id > ? AND client != ?"
        )
        place = (live.corpus, live.document, live.sentence.end, live.sentence.start)
        return bool(self.connection.execute(query, (*place, layer, seen, self.client)).fetchone())

    def current(self, live: StoredSentence, layer: int) -> Answer:
        query = "SELECT status, content FROM current_answers WHERE sentence = ? AND layer = ?"
        row = self.connection.execute(query, (live.id, layer)).fetchone()
        start, end, names = live.sentence.start, live.sentence.end, self.project.label_names()
        return Answer.from_stored(start, end, row[0], row[1], names) if row else Answer(start, end)

    def _insert(self, said: Iterable[tuple[int, Answer]], layer: int, seen: int) -> None:
        ids, names = self.project.label_ids(), self.project.label_names()
        self.connection.executemany(
            "INSERT INTO answers VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                (
                    *(self.id, self.corpus_id, document, each.start, each.end, *each.reach),
                    *(layer, seen, each.status, each.content(ids, names)),
                )
                for document, each in said
            ),
        )

    def _derive(self, document: int, start: int, end: int) -> None:
        names = self.project.label_names()
        found = neighbourhoods(self.connection, self.corpus_id, document, names, (start, end))
        _derive(self.connection, self.project, found, self.id)

    def _finished(self, ids: Sequence[int], actor: int) -> set[tuple[int, str]]:
        """The layers but the actor's that are done with any of these sentences, and how."""
        query = (
            f"SELECT layer, status FROM current_answers WHERE {_OF_SENTENCES} AND layer != ? "
            "AND status IN ('accepted', 'flagged')"
        )
        return set(map(tuple, self.connection.execute(query, (json.dumps(ids), actor))))

    def _swap(self, old: Sequence[int], new: Sequence[int], layer: int) -> None:
        run, old_ids = self.connection.execute, (json.dumps(old),)
        is_ruled = run(f"SELECT 1 FROM current_answers WHERE {_OF_SENTENCES} AND is_ruled", old_ids)
        spared = set() if is_ruled.fetchall() else {(SETTLED, "accepted"), (SETTLED, "flagged")}
        before = self._finished(old, layer) - spared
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
        first, last = (sentences.read(self.connection, self.corpus_id, new[at]) for at in (0, -1))
        self._derive(first.document, first.sentence.start, last.sentence.end)
        if before - self._finished(new, layer):
            raise InputError(
                "Someone else has finished only one of these sentences, so they stay apart. "
                "A span may run from one into the other without a join."
            )


def labels_in_use(connection: sqlite3.Connection, corpus_id: int) -> set[int]:
    query = (
        "SELECT DISTINCT json_extract(value, '$[2]') "
        "FROM current_answers, json_each(content, '$.spans') WHERE corpus = ?"
    )
    return {row[0] for row in connection.execute(query, (corpus_id,))}
