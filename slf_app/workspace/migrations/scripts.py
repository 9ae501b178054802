"""Running a file of SQL inside a transaction, which `executescript` would commit first."""

import sqlite3
from pathlib import Path


def run_script(connection: sqlite3.Connection, path: Path) -> None:
    statement = ""
    for line in path.read_text("utf-8").splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            connection.execute(statement)
            statement = ""
    connection.execute(statement)
