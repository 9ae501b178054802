"""From format version 1 to 2."""

import sqlite3
from pathlib import Path

from slf_app.workspace.migrations.scripts import run_script


def upgrade(connection: sqlite3.Connection) -> None:
    run_script(connection, Path(__file__).with_suffix(".sql"))
