"""Deleted corpora and runs, which can be restored for a while."""

import time
from typing import Literal, NamedTuple

from slf_app.errors import InputError, quote
from slf_app.workspace.workspace import Workspace

KEPT_DAYS = 30
DeletableKind = Literal["corpora", "runs"]


class Deletable(NamedTuple):
    table: DeletableKind
    id: int
    name: str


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

    def put(self, item: Deletable) -> None:
        with self._database.writing() as connection:
            query = (
                "SELECT name FROM runs JOIN needs ON run = id "
                "WHERE corpus = ? AND deleted_at IS NULL"
            )
            if item.table == "corpora" and (
                users := [quote(row[0]) for row in connection.execute(query, (item.id,))]
            ):
                raise InputError(
                    f"{quote(item.name)} is used by {', '.join(users[:5])}"
                    f"{', …' * (len(users) > 5)}. Delete those runs first, on the Compare page."
                )
            statement = f"UPDATE {item.table} SET deleted_at = ? WHERE id = ?"
            connection.execute(statement, (time.time(), item.id))
        if item.table == "runs":
            self._workspace.runs.cancel(item.id)

    def restore(self, item: Deletable) -> None:
        """A run comes back with the corpora that it needs."""
        with self._database.writing() as connection:
            statement = f"UPDATE {item.table} SET deleted_at = NULL WHERE id = ?"
            if not connection.execute(statement, (item.id,)).rowcount:
                raise InputError(f"{quote(item.name)} has been erased for good.")
            if item.table == "runs":
                connection.execute(
                    "UPDATE corpora SET deleted_at = NULL "
                    "WHERE id IN (SELECT corpus FROM needs WHERE run = ?)",
                    (item.id,),
                )

    def erase(self, item: Deletable) -> None:
        """For good, and only from the trash. The deleted runs that need a corpus go with it."""
        if item[:2] not in (each[:2] for each in self.items()):
            return
        if item.table == "runs":
            self._workspace.runs.delete(item.id)
            return
        for (run_id,) in self._database.rows("SELECT run FROM needs WHERE corpus = ?", item.id):
            self.erase(Deletable("runs", run_id, ""))
        self._workspace.corpora.delete(item.id)

    def erase_old(self) -> None:
        for item in self._select("deleted_at < ?", time.time() - KEPT_DAYS * 24 * 3600):
            self.erase(item)
