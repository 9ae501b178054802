"""A corpus that is open for labelling, as one annotator sees it."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from slf_app.documents.corpus import Document, Sentence
from slf_app.documents.edits import cut_at
from slf_app.documents.spans import Stretch, solid
from slf_app.evaluation.forecast import CurvePoint
from slf_app.evaluation.scores import Counts
from slf_app.workspace.annotating import sentences
from slf_app.workspace.annotating.answers import OWNER, SETTLED, Answer, AnswerStatus, answer_in
from slf_app.workspace.annotating.sentences import StoredSentence
from slf_app.workspace.annotating.settings import Project, read_project, update_project
from slf_app.workspace.database import Database

_COLUMNS = "s.*, a.version, a.status, a.content AS answer"
_WITH_ANSWER = "LEFT JOIN current_answers a ON a.sentence = s.id AND a.layer = :layer"
IN_ORDER = "s.document, s.start"
IS_NEW = "coalesce(a.status, 'new') = 'new'"


class Item(NamedTuple):
    """A sentence with what one layer says of it."""

    stored: StoredSentence
    answer: Answer
    version: int
    is_taken: bool = False
    """Whether it is only shown as context, since it is someone else's to answer."""
    asked: Stretch | None = None
    """Where only a part of it is asked for, or only one label."""

    @property
    def id(self) -> int:
        return self.stored.id

    @property
    def status(self) -> AnswerStatus:
        return self.answer.status

    @property
    def sentence(self) -> Sentence:
        return cut_for(self.stored.sentence, [self.answer])


def cut_for(sentence: Sentence, answers: Sequence[Answer]) -> Sentence:
    """With its words cut wherever these answers cut them, or have a span's edge."""
    edges = (edge for each in answers for span in each.spans for edge in span[:2])
    return cut_at(sentence, [*edges, *(cut for each in answers for cut in each.cuts)])


def _item(row: sqlite3.Row, names: Mapping[int, str]) -> Item:
    answer = answer_in(row, names) if row["status"] else Answer(row["start"], row["stop"])
    return Item(StoredSentence.from_row(row), answer, row["version"] or 0)


@dataclass(frozen=True)
class Annotations:
    database: Database
    corpus_id: int
    annotator: int = OWNER
    settles: bool = False
    """Whether this shows the settled corpus, in which the annotator's answers are rulings."""

    @property
    def layer(self) -> int:
        return SETTLED if self.settles else self.annotator

    def settled(self) -> "Annotations":
        return replace(self, settles=True)

    def project(self) -> Project:
        with self.database.reading() as connection:
            return read_project(connection, self.corpus_id)

    def update_project(self, **changes: Any) -> None:
        with self.database.writing() as connection:
            update_project(connection, self.corpus_id, **changes)

    def rows(self, query: str, **values: Any) -> list[sqlite3.Row]:
        """The query may name :corpus, :annotator and :layer."""
        own = {"corpus": self.corpus_id, "annotator": self.annotator, "layer": self.layer}
        with self.database.reading() as connection:
            return connection.execute(query, own | values).fetchall()

    def _items(self, query: str, **values: Any) -> list[Item]:
        rows = self.rows(query, **values)
        names = self.project().label_names() if any(row["answer"] for row in rows) else {}
        return [_item(row, names) for row in rows]

    def select(
        self, condition: str, order: str = IN_ORDER, limit: int = -1, **values: Any
    ) -> list[Item]:
        """The condition may speak of the sentence `s` and its answer `a`."""
        query = (
            f"SELECT {_COLUMNS} FROM sentences s {_WITH_ANSWER} "
            f"WHERE s.corpus = :corpus AND s.is_live = 1 AND {condition} "
            f"ORDER BY {order} LIMIT {limit}"
        )
        return self._items(query, **values)

    def among(
        self, ids: Iterable[int], condition: str = "1", limit: int = -1, **values: Any
    ) -> list[Item]:
        """In the order given."""
        query = (
            f"SELECT {_COLUMNS} FROM json_each(:ids) j CROSS JOIN sentences s ON s.id = j.value "
            f"{_WITH_ANSWER} WHERE +s.corpus = :corpus AND {condition} "
            f"ORDER BY j.key LIMIT {limit}"
        )
        return self._items(query, ids=json.dumps(list(ids)), **values)

    def items(self, ids: Iterable[int]) -> list[Item]:
        """In the order given. A sentence that was split or joined stands for what it became."""
        found = self.among(ids)
        if all(each.stored.is_live for each in found):
            return found
        with self.database.reading() as connection:
            live = [sentences.now_live(connection, each.stored) for each in found]
        return self.among(dict.fromkeys(each.id for some in live for each in some))

    def with_status(self, status: AnswerStatus, limit: int = -1) -> list[Item]:
        if status == "new":
            return self.select(IS_NEW, limit=limit)
        query = (
            "SELECT id FROM current_answers a CROSS JOIN sentences s ON s.id = sentence "
            "WHERE a.corpus = :corpus AND layer = :layer AND status = :status "
            f"ORDER BY {IN_ORDER} LIMIT {limit}"
        )
        return self.among(row[0] for row in self.rows(query, status=status))

    def begun(self) -> list[Item]:
        """The sentences of which only parts are accepted."""
        query = (
            "SELECT sentence FROM current_answers WHERE corpus = :corpus AND layer = :layer "
            "AND status != 'accepted' AND json_extract(content, '$.parts') IS NOT NULL"
        )
        return self.among(row[0] for row in self.rows(query))

    def ids_containing(self, text: str) -> list[int]:
        """Letter case and spacing are ignored."""
        query = (
            "SELECT id FROM sentences s WHERE corpus = :corpus AND is_live = 1 "
            f"AND instr(replace(folded, ' ', ''), :text) ORDER BY {IN_ORDER}"
        )
        return [row[0] for row in self.rows(query, text=solid(text.casefold()))]

    def containing(self, text: str, status: AnswerStatus | None = None) -> list[Item]:
        condition = "(:status IS NULL OR coalesce(a.status, 'new') = :status)"
        return self.among(self.ids_containing(text), condition, status=status)

    def bare_documents(self, numbers: Iterable[int]) -> dict[int, Document]:
        """Without spans and sentences."""
        with self.database.reading() as connection:
            return {
                number: sentences.read_document(connection, self.corpus_id, number)
                for number in set(numbers)
            }

    def counts(self) -> Counter[str]:
        query = (
            "SELECT status, count(*) FROM current_answers "
            "WHERE corpus = :corpus AND layer = :layer AND status != 'new' GROUP BY status"
        )
        counts = Counter[str](dict(map(tuple, self.rows(query))))
        ((total,),) = self.rows(
            "SELECT count(*) FROM sentences WHERE corpus = :corpus AND is_live = 1"
        )
        counts["new"] = total - counts.total()
        return counts

    def document_names(self, limit: int = -1) -> list[str]:
        query = f"SELECT name FROM documents WHERE corpus = :corpus ORDER BY number LIMIT {limit}"
        return [row[0] for row in self.rows(query)]

    def learning_curve(self) -> list[CurvePoint]:
        query = (
            "SELECT sentences, scored, f1, counts, scores FROM learning_curve "
            "WHERE corpus = :corpus ORDER BY 1"
        )
        return [
            CurvePoint(
                sentences,
                scored,
                f1,
                json.loads(counts),
                {label: Counts(*each) for label, each in json.loads(scores).items()},
            )
            for sentences, scored, f1, counts, scores in self.rows(query)
        ]

    def set_learning_curve(self, points: Iterable[CurvePoint]) -> None:
        with self.database.writing() as connection:
            connection.execute("DELETE FROM learning_curve WHERE corpus = ?", (self.corpus_id,))
            connection.executemany(
                "INSERT INTO learning_curve VALUES (?, ?, ?, ?, ?, ?)",
                [(self.corpus_id, *each[:3], *map(json.dumps, each[3:])) for each in points],
            )
