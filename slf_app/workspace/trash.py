"""Deleted corpora and runs, which can be restored for a while, and what depends on what."""

import sqlite3
import time
from collections.abc import Sequence
from typing import Literal, NamedTuple

from slf_app.errors import InputError, first_few, quote
from slf_app.workspace.workspace import Workspace

KEPT_DAYS = 30
DeletableKind = Literal["corpora", "runs"]


class Deletable(NamedTuple):
    table: DeletableKind
    id: int
    name: str


class Need(NamedTuple):
    user: Deletable
    needed: Deletable
    way_out: str
    """What the owner can do to free the needed one."""


_NEEDS: dict[tuple[DeletableKind, DeletableKind, str], str] = {
    ("runs", "corpora", "Delete those runs first, on the Compare page."): (
        "SELECT run, corpus FROM needs"
    ),
    ("corpora", "corpora", "Annotating needs it, so export and delete that corpus first."): (
        "SELECT id, json_extract(project, '$.raw') FROM corpora UNION "
        "SELECT id, json_extract(project, '$.word_lists') FROM corpora"
    ),
    # Annotations are worth having without the run, so once they are deleted they let it go.
    (
        "corpora",
        "runs",
        "Its suggestions come from this run: choose others on the Annotate page.",
    ): ("SELECT id, json_extract(project, '$.suggester') FROM corpora WHERE deleted_at IS NULL"),
    ("corpora", "runs", "Its findings are shown with this run, so delete the audit first."): (
        "SELECT id, run FROM audits JOIN corpora ON id = corpus WHERE deleted_at IS NULL"
    ),
}
"""By the kind of user, the kind that it needs and the way out: a query for the pairs of ids."""
_MOST_NAMED = 5


def named(items: Sequence[Deletable]) -> str:
    return first_few([quote(each.name) for each in items], _MOST_NAMED)


class Trash:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._database = workspace, workspace.database

    def _select(self, condition: str, *values: object) -> list[Deletable]:
        query = (
            "SELECT kind, id, name FROM (SELECT 'corpora' AS kind, id, name, deleted_at FROM "
            "corpora UNION ALL SELECT 'runs', id, name, deleted_at FROM runs) "
            f"WHERE {condition} ORDER BY deleted_at DESC"
        )
        return [Deletable(*row) for row in self._database.rows(query, *values)]

    def items(self) -> list[Deletable]:
        """The latest first."""
        return self._select("deleted_at IS NOT NULL")

    def outside(self) -> list[Deletable]:
        return self._select("deleted_at IS NULL")

    def needs(self) -> list[Need]:
        """Of all that has not been erased."""
        known = {each[:2]: each for each in self._select("1")}
        return [
            Need(known[users, user], known[kind, needed], way_out)
            for (users, kind, way_out), query in _NEEDS.items()
            for user, needed in self._database.rows(query)
            if (users, user) in known and (kind, needed) in known
        ]

    def users(self, item: Deletable) -> list[Deletable]:
        """All that depend on it, directly or not."""
        needs, found = self.needs(), [item]
        for each in found:
            using = (need.user for need in needs if need.needed[:2] == each[:2])
            found += [user for user in dict.fromkeys(using) if user not in found]
        return found[1:]

    def check_unused(self, item: Deletable) -> None:
        present = self.outside()
        if held := [n for n in self.needs() if n.needed[:2] == item[:2] and n.user in present]:
            titles = {("runs", run.id): run.title for run in self._workspace.runs.all()}
            users = named(
                [
                    user._replace(name=titles.get(user[:2], user.name))
                    for user in dict.fromkeys(each.user for each in held)
                ]
            )
            ways = " ".join(dict.fromkeys(each.way_out for each in held))
            raise InputError(f"{quote(item.name)} is used by {users}. {ways}")

    def _mark(self, connection: sqlite3.Connection, item: Deletable, when: float | None) -> bool:
        statement = f"UPDATE {item.table} SET deleted_at = ? WHERE id = ?"
        return bool(connection.execute(statement, (when, item.id)).rowcount)

    def put(self, item: Deletable) -> None:
        with self._database.writing() as connection:  # so that nothing takes it up meanwhile
            self.check_unused(item)
            self._mark(connection, item, time.time())
        if item.table == "runs":
            self._workspace.runs.cancel(item.id)

    def restore(self, item: Deletable) -> None:
        """It comes back with all that it needs."""
        with self._database.writing() as connection:
            if not self._mark(connection, item, None):
                raise InputError(f"{quote(item.name)} has been erased for good.")
        self._restore_needed()

    def _restore_needed(self) -> None:
        deleted = self.items()
        for need in self.needs():
            if need.needed in deleted and need.user not in deleted:
                self.restore(need.needed)
                return

    def erase(self, item: Deletable) -> None:
        """For good, and only from the trash. The deleted things that need it go with it."""
        if item[:2] not in (each[:2] for each in self.items()):
            return
        doomed = [*self.users(item), item]
        for each in doomed:
            self.check_unused(each)
        for each in sorted(doomed, key=lambda each: each.table != "runs"):
            store = self._workspace.runs if each.table == "runs" else self._workspace.corpora
            store.delete(each.id)

    def erase_old(self) -> None:
        """Nothing goes before all that need it. Earlier releases let needed things be deleted."""
        self._restore_needed()
        old = self._select("deleted_at < ?", time.time() - KEPT_DAYS * 24 * 3600)
        for item in old:
            if all(user in old for user in self.users(item)):
                self.erase(item)
