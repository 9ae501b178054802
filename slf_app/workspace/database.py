"""The workspace's SQLite file."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import psutil
from filelock import FileLock

from slf_app.errors import InputError
from slf_app.workspace.migrations import FORMAT_VERSION, migrate

_APPLICATION_ID = int.from_bytes(b"SLFW")
_WAIT_SECONDS = 60
_DAMAGE = (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)

_NETWORK_FILE_SYSTEMS = {"nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "webdav", "fuse.sshfs"}


class Database:
    """Every use has a connection of its own, so threads and processes can share the file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with FileLock(path.with_suffix(".lock")):
            if not self.rows("SELECT 1 FROM sqlite_master"):
                self._create()
            if (version := self._version()) < FORMAT_VERSION:
                self._upgrade(version)

    def _upgrade(self, version: int) -> None:
        try:
            with self.writing() as connection:
                migrate(connection, self.path, version)
        except InputError:
            raise
        except (ValueError, TypeError, LookupError) as error:  # from a record that cannot be read
            raise self.damaged(error) from None

    def _create(self) -> None:
        schema = Path(__file__).with_name("schema.sql").read_text("utf-8")
        with self.reading() as connection:
            connection.executescript(
                f"PRAGMA journal_mode = WAL; BEGIN; {schema}"
                f"PRAGMA user_version = {FORMAT_VERSION};"
                f"PRAGMA application_id = {_APPLICATION_ID}; COMMIT;"
            )

    def _version(self) -> int:
        ((owner, version),) = self.rows("SELECT * FROM pragma_application_id, pragma_user_version")
        if owner != _APPLICATION_ID or version < 1:
            raise self.damaged("it belongs to another program")
        if version > FORMAT_VERSION:
            raise InputError(
                f"{self.path}: this workspace has format version {version}, and this SLF Workbench "
                f"reads up to {FORMAT_VERSION}. Upgrade to open it."
            )
        return version

    def damaged(self, cause: object) -> InputError:
        return InputError(
            f"{self.path}: this is not an SLF Workbench workspace, or it is damaged ({cause}). "
            "Restore it from a copy, or choose another folder with --workspace."
        )

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """A connection outside any transaction."""
        try:
            with closing(
                sqlite3.connect(self.path, _WAIT_SECONDS, isolation_level=None)
            ) as connection:
                connection.row_factory = sqlite3.Row
                connection.executescript("PRAGMA foreign_keys = ON; PRAGMA trusted_schema = OFF;")
                yield connection
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE:
                raise self.damaged(error) from None
            raise

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction: all of it is stored, or none."""
        with self.reading() as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    def change(self, statement: str, *values: Any) -> int:
        """Returns the number of rows changed."""
        with self.writing() as connection:
            return connection.execute(statement, values).rowcount

    def rows(self, query: str, *values: Any) -> list[sqlite3.Row]:
        with self.reading() as connection:
            return connection.execute(query, values).fetchall()

    def row(self, what: str, query: str, *values: Any) -> sqlite3.Row:
        if found := self.rows(query, *values):
            return found[0]
        raise InputError(f"That {what} has been deleted. Choose another.")


def is_on_network(folder: Path) -> bool:
    """A workspace must lie on a local disk: the write-ahead log needs shared memory."""
    holding = [
        each for each in psutil.disk_partitions(all=True) if folder.is_relative_to(each.mountpoint)
    ]
    disk = max(reversed(holding), key=lambda each: len(each.mountpoint), default=None)
    if disk is None:
        return folder.drive.startswith("\\\\")  # a Windows share that has no drive letter
    return disk.fstype in _NETWORK_FILE_SYSTEMS or "remote" in disk.opts.split(",")
