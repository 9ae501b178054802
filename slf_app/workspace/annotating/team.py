"""A project's annotators, and what several of them said of the same sentences."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from slf_app.documents.corpus import Sentence
from slf_app.documents.edits import cut_at
from slf_app.errors import InputError, quote
from slf_app.workspace.annotating import sentences
from slf_app.workspace.annotating.annotations import Annotations, Item
from slf_app.workspace.annotating.answers import OWNER, SETTLED, Answer
from slf_app.workspace.corpora import tidy_name
from slf_app.workspace.database import Database


class Member(NamedTuple):
    id: int
    name: str
    has_left: bool
    accepted: int


class Comparison(NamedTuple):
    """A sentence that two or more annotators have accepted."""

    id: int
    document: int
    answers: dict[int, Answer]
    """By annotator."""
    sentences: dict[int, Sentence]
    """Each annotator's spans, over the same tokens."""


class Comment(NamedTuple):
    name: str
    text: str


def names(database: Database) -> dict[int, str]:
    return dict(map(tuple, database.rows("SELECT id, name FROM annotators ORDER BY id")))


def members(annotations: Annotations) -> list[Member]:
    """The owner comes first. Those who have left are listed too, since their answers stay."""
    query = (
        "SELECT id, name, coalesce(has_left, 0), (SELECT count(*) FROM current_answers "
        "WHERE corpus = :corpus AND layer = id AND status = 'accepted') "
        "FROM annotators LEFT JOIN members ON annotator = id AND corpus = :corpus "
        f"WHERE id = {OWNER} OR annotator IS NOT NULL ORDER BY id"
    )
    return [Member(*row) for row in annotations.rows(query)]


def is_team(annotations: Annotations) -> bool:
    return bool(annotations.rows("SELECT 1 FROM members WHERE corpus = :corpus LIMIT 1"))


def projects_of(database: Database, annotator: int) -> list[int]:
    """Of an annotator other than the owner."""
    query = "SELECT corpus FROM members WHERE annotator = ? AND NOT has_left ORDER BY corpus"
    return [row[0] for row in database.rows(query, annotator)]


def _id_by_name(database: Database, name: str) -> int | None:
    known = names(database).items()
    return next((each for each, taken in known if taken.casefold() == name.casefold()), None)


def add_member(annotations: Annotations, name: str) -> int:
    """A name that the workspace knows, in any letter case, is that person."""
    name = tidy_name(name)
    with annotations.database.writing() as connection:
        annotator = _id_by_name(annotations.database, name)
        if annotator == OWNER:
            raise InputError(f"{quote(name)} is your own name. Give the other annotator's.")
        if annotator is None:
            statement = "INSERT INTO annotators (name) VALUES (?) RETURNING id"
            annotator = connection.execute(statement, (name,)).fetchone()[0]
        connection.execute(
            "INSERT OR REPLACE INTO members VALUES (?, ?, 0)", (annotations.corpus_id, annotator)
        )
    return annotator


def remove_member(annotations: Annotations, annotator: int) -> None:
    values = (annotations.corpus_id, annotator)
    with annotations.database.writing() as connection:
        connection.execute(
            "UPDATE members SET has_left = 1 WHERE corpus = ? AND annotator = ?", values
        )
        connection.execute(
            "DELETE FROM holds WHERE (SELECT corpus FROM sentences WHERE id = sentence) = ? "
            "AND annotator = ?",
            values,
        )


def rename(database: Database, annotator: int, name: str) -> None:
    name = tidy_name(name)
    with database.writing() as connection:
        if _id_by_name(database, name) not in (None, annotator):
            raise InputError(f"There is already an annotator called {quote(name)}.")
        connection.execute("UPDATE annotators SET name = ? WHERE id = ?", (name, annotator))


def accepted_answers(annotations: Annotations, ids: Sequence[int]) -> dict[int, dict[int, Answer]]:
    """By sentence, and then by annotator."""
    query = (
        "SELECT sentence, layer, status, content FROM json_each(:ids) "
        "CROSS JOIN current_answers ON sentence = value "
        f"WHERE layer != {SETTLED} AND status = 'accepted' ORDER BY layer"
    )
    found: dict[int, dict[int, Answer]] = defaultdict(dict)
    for sentence, layer, status, content in annotations.rows(query, ids=json.dumps(list(ids))):
        found[sentence][layer] = Answer.from_row(status, content)
    return found


def shared_tokens(item: Item, answers: dict[int, Answer]) -> Sentence:
    """The sentence with its words cut wherever anyone cut them."""
    cuts = [cut for each in (item.answer, *answers.values()) for cut in each.cuts]
    return cut_at(item.stored.sentence, cuts)


def _comparison(item: Item, answers: dict[int, Answer]) -> Comparison:
    tokens = shared_tokens(item, answers)
    labelled = {annotator: answer.on(tokens) for annotator, answer in answers.items()}
    return Comparison(item.id, item.stored.document, answers, labelled)


def comparisons(annotations: Annotations) -> list[Comparison]:
    """In the order of the text. A ruling changes nothing here."""
    query = (
        "SELECT sentence FROM current_answers CROSS JOIN sentences s ON s.id = sentence "
        f"WHERE current_answers.corpus = :corpus AND layer > {SETTLED} AND status = 'accepted' "
        "GROUP BY sentence HAVING count(*) > 1 ORDER BY document, start"
    )
    ids = [row[0] for row in annotations.rows(query)]
    given = accepted_answers(annotations, ids)
    return [_comparison(item, given[item.id]) for item in annotations.among(ids)]


def commented(annotations: Annotations) -> list[Item]:
    """The latest comment first."""
    query = (
        "SELECT sentence FROM comments CROSS JOIN sentences s ON s.id = sentence "
        "WHERE corpus = :corpus GROUP BY sentence ORDER BY max(change) DESC"
    )
    return annotations.items([row[0] for row in annotations.rows(query)])


def comments(annotations: Annotations, items: Sequence[Item]) -> list[list[Comment]]:
    """A comment may give an answer away, so those of others show once one's own is accepted."""
    query = (
        "SELECT name, text FROM comments JOIN changes c ON c.id = change "
        "JOIN annotators a ON a.id = author "
        "WHERE sentence IN (SELECT value FROM json_each(?)) AND (? OR author = ?) ORDER BY change"
    )
    found = []
    with annotations.database.reading() as connection:
        for item in items:
            sees_all = annotations.settles or item.status == "accepted"
            ids = sentences.with_forebears(connection, item.stored)
            rows = connection.execute(query, (ids, sees_all, annotations.annotator))
            found.append([Comment(*row) for row in rows])
    return found
