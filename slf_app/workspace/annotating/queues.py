"""Handing out work. In a team, what is in one annotator's queue is held for them."""

import json
import sqlite3
import time
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import NamedTuple

from slf_app.workspace.annotating import team
from slf_app.workspace.annotating.annotations import IS_NEW, Annotations, Item
from slf_app.workspace.annotating.pool import EVERY_PLACE, LONGEST_DOCUMENT, Pool

Draw = Callable[[Pool, int], list[Item]]
"""Takes so many sentences, or so many documents, from the pool."""
_AHEAD_ALONE = 120
"""The sentences that the editor is given, so that it never waits for the next."""
_HOLD_SECONDS, _RENEWAL_SECONDS = 600, 60


class _Units(NamedTuple):
    key: Callable[[Item], int]
    ahead: int
    safe: int
    """The first so many of a queue are never taken over: the annotator may be at them."""

    def grouped(self, items: Sequence[Item]) -> list[list[Item]]:
        return [list(group) for _, group in groupby(items, self.key)]


_SENTENCES = _Units(lambda item: item.id, ahead=24, safe=3)
_DOCUMENTS = _Units(lambda item: item.stored.document, ahead=2, safe=1)


def _topped_up(
    connection: sqlite3.Connection, pool: Pool, held: list[Item], draw: Draw, units: _Units
) -> list[Item]:
    """When the pool runs dry, work is taken over from the far ends of the others' queues."""
    ((longest,),) = pool.annotations.rows(
        "SELECT coalesce(max(place) + 1, 0) FROM holds CROSS JOIN sentences s ON s.id = sentence "
        "WHERE corpus = :corpus AND annotator != :annotator"
    )
    for respected in (EVERY_PLACE, *reversed(range(units.safe, longest, units.safe))):
        is_taking_over = respected != EVERY_PLACE
        lacking = (units.safe if is_taking_over else units.ahead) - len(units.grouped(held))
        if lacking <= 0:
            break
        drawn = draw(Pool(pool.annotations, [each.id for each in held], respected), lacking)
        held = held + drawn
        if is_taking_over:
            connection.execute(
                "DELETE FROM holds WHERE sentence IN (SELECT value FROM json_each(?)) "
                "AND place >= ?",
                (json.dumps([each.id for each in drawn]), respected),
            )
    return held


def _handed_out(annotations: Annotations, name: str, draw: Draw, units: _Units) -> list[Item]:
    queue, now = (annotations.annotator, f"{annotations.corpus_id} {name}"), time.time()
    with annotations.database.writing() as connection:  # so that two never draw at once
        before = connection.execute(
            "SELECT sentence, place, until FROM holds CROSS JOIN sentences s ON s.id = sentence "
            "WHERE annotator = ? AND queue = ? ORDER BY place, start",
            queue,
        ).fetchall()
        pool = Pool(annotations)
        items = _topped_up(connection, pool, pool.among([row[0] for row in before]), draw, units)
        places = [(item.id, at) for at, unit in enumerate(units.grouped(items)) for item in unit]
        is_due = any(row["until"] < now + _HOLD_SECONDS - _RENEWAL_SECONDS for row in before)
        if is_due or places != [row[:2] for row in before]:
            connection.execute("DELETE FROM holds WHERE annotator = ? AND queue = ?", queue)
            connection.executemany(
                "INSERT OR REPLACE INTO holds VALUES (?, ?, ?, ?, ?)",
                [(each, *queue, place, now + _HOLD_SECONDS) for each, place in places],
            )
    return items


def sentences(annotations: Annotations, name: str, draw: Draw) -> list[Item]:
    """`name` tells an annotator's queues apart, as when they have two tabs."""
    if team.is_team(annotations):
        return _handed_out(annotations, name, draw, _SENTENCES)
    return draw(Pool(annotations), _AHEAD_ALONE)


def _whole_document(annotations: Annotations, number: int, waiting: Sequence[Item]) -> list[Item]:
    """What the annotator has finished of it, too, unless that would be too much."""
    finished = annotations.select(
        f"s.document = :number AND NOT {IS_NEW}", limit=LONGEST_DOCUMENT, number=number
    )
    if waiting and len(finished) == LONGEST_DOCUMENT:
        return list(waiting)
    return sorted([*finished, *waiting], key=lambda item: item.sentence.start)


def documents(annotations: Annotations, first: int | None = None) -> list[Item]:
    """The next unfinished documents, or those from `first` on, with that one in any case."""
    if team.is_team(annotations):
        items = _handed_out(annotations, "documents", Pool.documents, _DOCUMENTS)
    else:
        items = Pool(annotations).documents(_DOCUMENTS.ahead, first or 0)
    waiting: dict[int, list[Item]] = {} if first is None else {first: []}
    for item in items:
        waiting.setdefault(item.stored.document, []).append(item)
    return [item for each in waiting.items() for item in _whole_document(annotations, *each)]
