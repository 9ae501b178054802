"""From format version 2 to 3: labels get ids, and answers belong to stretches of documents.

Version 2 did not note when a label was added, so its answers count for all of their project's
labels. The current answers are left empty, and are derived when the workspace opens.
"""

import json
import sqlite3
from collections import defaultdict
from itertools import count

_SPAN_FIELDS = ("spans", "offered", "pending")


def _move_answers(connection: sqlite3.Connection, corpus: int, ids: dict[str, int]) -> None:
    labels = list(ids.values())
    for row in connection.execute(
        "SELECT a.*, corpus, document, start, stop FROM old_answers a "
        "JOIN sentences s ON s.id = sentence WHERE corpus = ?",
        (corpus,),
    ):
        content = json.loads(row["content"]) | {"labels": labels}
        for name in content.keys() & _SPAN_FIELDS:
            content[name] = [[start, end, ids[label]] for start, end, label, *_ in content[name]]
        connection.execute(
            "INSERT INTO answers VALUES (:id, :change, :corpus, :document, :start, :stop, "
            ":start, :stop, :layer, :seen, :status, :content)",
            dict(row) | {"content": json.dumps(content)},
        )


def _move_predictions(connection: sqlite3.Connection, corpus: int, ids: dict[str, int]) -> None:
    query = "SELECT document, start, stop, label FROM old_suggestions WHERE corpus = ?"
    rows = connection.execute(query, (corpus,)).fetchall()
    connection.executemany(
        "INSERT INTO suggestions VALUES (?, ?, ?, ?, ?)",
        [(corpus, *place, ids[label]) for *place, label in rows],
    )
    # A rename reached an audit's suggestions, but not its record of what the model said.
    renamed = {tuple(place): label for *place, label in rows}
    query = "SELECT predicted FROM audits WHERE corpus = ?"
    for (predicted,) in connection.execute(query, (corpus,)).fetchall():
        spans = [
            [*place, ids[label if label in ids else renamed.get(tuple(place), label)]]
            for *place, label in json.loads(predicted)
        ]
        connection.execute(
            "UPDATE audits SET predicted = ? WHERE corpus = ?", (json.dumps(spans), corpus)
        )


def upgrade(connection: sqlite3.Connection) -> None:
    query = "SELECT id, project FROM corpora WHERE project IS NOT NULL"
    for corpus, stored in connection.execute(query).fetchall():
        project, ids = json.loads(stored), defaultdict[str, int](count(1).__next__)
        for label in project["labels"]:
            label["id"] = ids[label["name"]]
        _move_answers(connection, corpus, ids)
        _move_predictions(connection, corpus, ids)
        removed = list(ids.items())[len(project["labels"]) :]
        project["retired"] = [{"name": name, "id": number} for name, number in removed]
        connection.execute(
            "UPDATE corpora SET project = ? WHERE id = ?", (json.dumps(project), corpus)
        )
    connection.execute("DROP TABLE old_answers")
    connection.execute("DROP TABLE old_suggestions")
