"""Bringing an older workspace up to date: for each format version a file of SQL, and then a step.

A step describes the formats as they were, so it imports nothing that later versions may change.
"""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from slf_app.workspace.migrations import version_2, version_3

STEPS: dict[int, Callable[[sqlite3.Connection], None]] = {
    2: version_2.upgrade,
    3: version_3.upgrade,
}
"""For each version, the step that leads to it from the one before."""
FORMAT_VERSION = max(STEPS)


def _back_up(path: Path, version: int) -> None:
    backup = path.with_suffix(f".version-{version}.sqlite")
    draft = backup.with_suffix(".draft")
    for leftover in path.parent.glob(f"{draft.name}*"):
        leftover.unlink()
    with closing(sqlite3.connect(path)) as source, closing(sqlite3.connect(draft)) as copy:
        source.backup(copy)
    draft.replace(backup)


def migrate(connection: sqlite3.Connection, path: Path, version: int) -> None:
    """Call this in a writing transaction: then the copy misses nothing, and a process that is
    killed half-way leaves the old version whole."""
    _back_up(path, version)
    for number in range(version + 1, FORMAT_VERSION + 1):
        _run_script(connection, Path(__file__).with_name(f"version_{number}.sql"))
        STEPS[number](connection)
    connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def _run_script(connection: sqlite3.Connection, path: Path) -> None:
    """Inside the transaction, which `executescript` would commit first."""
    statement = ""
    for line in path.read_text("utf-8").splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            connection.execute(statement)
            statement = ""
    connection.execute(statement)
