"""From format version 1 to 2: a sentence's spans and status become its owner's first answer."""

import json
import sqlite3
import time

_OWNER, _SETTLED = 1, 0


def _move_sentence(connection: sqlite3.Connection, row: sqlite3.Row, change: int) -> None:
    tokens, starts, spans, columns = json.loads(row["content"])
    ends = [start + len(token) for start, token in zip(starts, tokens, strict=True)]
    values = dict(row) | {
        "stop": ends[-1],
        "content": json.dumps([tokens, starts, [], columns]),
        "change": change,
        "answer": json.dumps(
            {"spans": [[starts[first], ends[last - 1], label] for first, last, label in spans]}
        ),
    }
    connection.execute(
        "INSERT INTO sentences VALUES "
        "(:id, :corpus, :document, :start, :stop, 1, :held_out, :draw, :folded, :content)",
        values,
    )
    if row["status"] == "new" and not spans:
        return
    connection.execute(
        f"INSERT INTO answers VALUES (NULL, :change, :id, {_OWNER}, 0, :status, :answer)", values
    )
    for layer in [_OWNER, _SETTLED] if row["status"] in ("accepted", "flagged") else [_OWNER]:
        connection.execute(
            "INSERT INTO current_answers VALUES (:id, :layer, :corpus, :change, :status, :answer)",
            values | {"layer": layer},
        )


def upgrade(connection: sqlite3.Connection) -> None:
    for (corpus,) in connection.execute("SELECT DISTINCT corpus FROM old_sentences").fetchall():
        (change,) = connection.execute(
            "INSERT INTO changes (corpus, author, time, client, number, kind) "
            "VALUES (?, ?, ?, 'version 1', ?, 'import') RETURNING id",
            (corpus, _OWNER, time.time(), corpus),
        ).fetchone()
        for row in connection.execute("SELECT * FROM old_sentences WHERE corpus = ?", (corpus,)):
            _move_sentence(connection, row, change)
    connection.execute("DROP TABLE old_sentences")
