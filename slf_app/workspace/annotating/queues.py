"""Handing out work: what is open to an annotator, and what a team holds for each of them."""

import json
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, groupby, zip_longest
from typing import Any, NamedTuple

from slf_app.workspace.annotating import team
from slf_app.workspace.annotating.annotations import (
    IN_ORDER,
    IS_NEW,
    Annotations,
    Item,
)
from slf_app.workspace.annotating.answers import SETTLED
from slf_app.workspace.annotating.sentences import SCORING_PERIOD

LONGEST_DOCUMENT = 600
"""Of a longer one, the editor holds this many sentences at a time."""
EVERY_PLACE = 2**31
# Any hundred numbers in a row give each remainder once, and 61 spreads them evenly.
_IS_DOUBLED = "iif(:by_document, s.document, s.draw) * 61 % 100 < :doubled_percent"
_TAKERS = f"""(SELECT count(*) FROM (
    SELECT layer FROM current_answers
    WHERE sentence = s.id AND layer != {SETTLED} AND status = 'accepted'
    UNION SELECT annotator FROM holds
    WHERE sentence = s.id AND annotator != :annotator AND until > :now AND place < :respected))"""
_IS_RULED = "EXISTS (SELECT 1 FROM current_answers WHERE sentence = s.id AND is_ruled)"
_IS_OPEN = (
    f"{IS_NEW} AND s.is_live AND s.id NOT IN (SELECT value FROM json_each(:held)) "
    f"AND {_TAKERS} < 1 + ({_IS_DOUBLED}) AND NOT {_IS_RULED}"
)


@dataclass(frozen=True)
class Pool:
    """A sentence is open if the annotator has not finished it and it still needs an answer."""

    annotations: Annotations
    held: Sequence[int] = ()
    """The sentences that are in the annotator's queue already."""
    respected: int = EVERY_PLACE
    """What others hold counts as taken up to this place in their queues."""

    @cached_property
    def _values(self) -> dict[str, Any]:
        project = self.annotations.project()
        return {
            "held": json.dumps(self.held),
            "now": time.time(),
            "respected": self.respected,
            "by_document": project.by_document,
            "doubled_percent": project.doubled_percent,
        }

    def _select(self, condition: str, order: str, limit: int, **values: Any) -> list[Item]:
        return self.annotations.select(
            f"{condition} AND {_IS_OPEN}", order, limit, **self._values, **values
        )

    def among(self, ids: Sequence[int], count: int = -1) -> list[Item]:
        return self.annotations.among(ids, _IS_OPEN, count, **self._values)

    def doubled_among(self, ids: Sequence[int]) -> set[int]:
        return {each.id for each in self.annotations.among(ids, _IS_DOUBLED, **self._values)}

    def _of_the_answered(self, condition: str, limit: int = -1) -> list[int]:
        """Of the sentences that only others have accepted."""
        query = (
            "SELECT s.id FROM current_answers done CROSS JOIN sentences s ON s.id = done.sentence "
            "LEFT JOIN current_answers a ON a.sentence = s.id AND a.layer = :layer "
            f"WHERE done.corpus = :corpus AND done.layer = {SETTLED} "
            f"AND done.status IN ('accepted', 'disputed') AND {IS_NEW} AND {condition} "
            f"LIMIT {limit}"
        )
        return [row[0] for row in self.annotations.rows(query, **self._values)]

    def awaiting_a_second_answer(self, limit: int = -1) -> list[int]:
        return self._of_the_answered(_IS_OPEN, limit)

    def size(self) -> int:
        return self.annotations.counts()["new"] - len(self._of_the_answered(f"NOT ({_IS_OPEN})"))

    def in_order(self, count: int) -> list[Item]:
        return self._select("1", IN_ORDER, count)

    def at_random(self, count: int, is_scoring: bool = False) -> list[Item]:
        return self._select("s.is_scoring = :is_scoring", "s.draw", count, is_scoring=is_scoring)

    def _with_scoring_sample(self, others: Sequence[Item], count: int, period: int) -> list[Item]:
        """The queue is drawn anew after each sentence, so the rhythm follows the count done."""
        counts, step = self.annotations.counts(), period - 1
        first = -(counts.total() - counts["new"] + len(self.held) + 1) % period
        runs = [others[:first], *(others[at : at + step] for at in range(first, len(others), step))]
        scoring = ([item] for item in self.at_random(count, is_scoring=True))
        return list(chain(*chain.from_iterable(zip_longest(runs, scoring, fillvalue=[]))))

    def ranked(
        self, count: int, ranking: Sequence[int] = (), period: int = SCORING_PERIOD
    ) -> list[Item]:
        """First what awaits a second answer. Then the ranked sentences or else random ones, and
        once in each `period` one of the scoring sample."""
        others = {item.id: item for item in [*self.among(ranking, count), *self.at_random(count)]}
        mixed = self._with_scoring_sample(list(others.values())[:count], count, period)
        awaiting = self.among(self.awaiting_a_second_answer(count))
        return list({item.id: item for item in [*awaiting, *mixed]}.values())[:count]

    def documents(self, count: int, first: int = 0) -> list[Item]:
        """The open sentences of so many documents."""
        items: list[Item] = []
        for _ in range(count):
            for start in self._select("s.document >= :first", IN_ORDER, 1, first=first):
                number = start.stored.document
                items += self._select("s.document = :at", IN_ORDER, LONGEST_DOCUMENT, at=number)
                first = number + 1
        return items


class Position(NamedTuple):
    """How far someone has come in the editor."""

    passed: Sequence[int] = ()
    """The sentences that they went past without an answer."""
    is_at_work: bool = True
    """If they only look, nothing is held for them."""


_AT_THE_START = Position()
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
    pool: Pool, held: list[Item], draw: Draw, units: _Units
) -> tuple[list[Item], list[tuple[int, int]]]:
    """When the pool runs dry, work is taken over from the far ends of the others' queues. Also
    returns those sentences, each with the place from which on it is taken."""
    ((longest,),) = pool.annotations.rows(
        "SELECT coalesce(max(place) + 1, 0) FROM holds CROSS JOIN sentences s ON s.id = sentence "
        "WHERE corpus = :corpus AND annotator != :annotator"
    )
    taken_over = []
    for respected in (EVERY_PLACE, *reversed(range(units.safe, longest, units.safe))):
        is_taking_over = respected != EVERY_PLACE
        lacking = (units.safe if is_taking_over else units.ahead) - len(units.grouped(held))
        if lacking <= 0:
            break
        left_out = [*pool.held, *(each.id for each in held)]
        drawn = draw(Pool(pool.annotations, left_out, respected), lacking)
        held = held + drawn
        taken_over += [(each.id, respected) for each in drawn if is_taking_over]
    return held, taken_over


def _handed_out(
    annotations: Annotations, name: str, draw: Draw, units: _Units, position: Position
) -> list[Item]:
    """What has been passed stays held, at the queue's far end."""
    queue, now = (annotations.annotator, f"{annotations.corpus_id} {name}"), time.time()
    with annotations.database.writing() as connection:  # so that two never draw at once
        before = connection.execute(
            "SELECT sentence, place, until FROM holds CROSS JOIN sentences s ON s.id = sentence "
            "WHERE annotator = ? AND queue = ? ORDER BY place, start",
            queue,
        ).fetchall()
        pool, ids = Pool(annotations, position.passed), [row[0] for row in before]
        items, taken_over = _topped_up(pool, pool.among(ids), draw, units)
        if not position.is_at_work:
            return items
        connection.executemany("DELETE FROM holds WHERE sentence = ? AND place >= ?", taken_over)
        behind = Pool(annotations).among(sorted(set(ids).intersection(position.passed)))
        held = units.grouped([*items, *behind])
        places = [(item.id, at) for at, unit in enumerate(held) for item in unit]
        is_due = any(row["until"] < now + _HOLD_SECONDS - _RENEWAL_SECONDS for row in before)
        if is_due or places != [row[:2] for row in before]:
            connection.execute("DELETE FROM holds WHERE annotator = ? AND queue = ?", queue)
            connection.executemany(
                "INSERT OR REPLACE INTO holds VALUES (?, ?, ?, ?, ?)",
                [(each, *queue, place, now + _HOLD_SECONDS) for each, place in places],
            )
    return items


def sentences(
    annotations: Annotations, name: str, draw: Draw, position: Position = _AT_THE_START
) -> list[Item]:
    """`name` tells an annotator's queues apart, as when they have two tabs."""
    if team.is_team(annotations):
        return _handed_out(annotations, name, draw, _SENTENCES, position)
    return draw(Pool(annotations, position.passed), _AHEAD_ALONE)


def _whole_document(
    annotations: Annotations, number: int, waiting: Sequence[Item], passed: Sequence[int]
) -> list[Item]:
    """Every sentence, whoever has it. Of a long document, the part with the first that waits."""
    query = (
        "SELECT id FROM sentences WHERE corpus = :corpus AND is_live = 1 AND document = :number "
        "ORDER BY start"
    )
    ids, own = [row[0] for row in annotations.rows(query, number=number)], {w.id for w in waiting}
    first = next((at for at, each in enumerate(ids) if each in own), 0)
    own.update(passed)
    return [
        item._replace(is_taken=item.status == "new" and item.id not in own)
        for item in annotations.among(ids[first - first % LONGEST_DOCUMENT :][:LONGEST_DOCUMENT])
    ]


def documents(
    annotations: Annotations, first: int | None = None, position: Position = _AT_THE_START
) -> list[Item]:
    """The next unfinished documents, or those from `first` on, with that one in any case."""
    if team.is_team(annotations):
        items = _handed_out(annotations, "documents", Pool.documents, _DOCUMENTS, position)
    else:
        items = Pool(annotations, position.passed).documents(_DOCUMENTS.ahead, first or 0)
    waiting: dict[int, list[Item]] = {} if first is None else {first: []}
    for item in items:
        waiting.setdefault(item.stored.document, []).append(item)
    wholes = (_whole_document(annotations, *each, position.passed) for each in waiting.items())
    return list(chain.from_iterable(wholes))
