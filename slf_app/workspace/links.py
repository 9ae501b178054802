"""Personal links. A link's token is shown once, and only its hash is kept."""

import hashlib
import secrets
from typing import NamedTuple

from slf_app.workspace.annotating.answers import OWNER
from slf_app.workspace.database import Database


class Holder(NamedTuple):
    """Whose link it is, and what it opens."""

    annotator: int
    projects: tuple[int, ...] = ()
    """Those of an annotator. The owner has them all."""
    link: str = ""
    """Its hash."""

    @property
    def is_owner(self) -> bool:
        return self.annotator == OWNER


def _hashed(token: str) -> str:
    """A token is too long to guess, so it needs neither salt nor a slow hash."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def issue(database: Database, annotator: int) -> str:
    """Returns the token. An annotator's earlier link ends; the owner's do not, so that a restart
    signs nobody out."""
    token = secrets.token_urlsafe(32)
    with database.writing() as connection:
        if annotator != OWNER:
            connection.execute("DELETE FROM links WHERE annotator = ?", (annotator,))
        connection.execute("INSERT INTO links VALUES (?, ?)", (_hashed(token), annotator))
    return token


def revoke(database: Database, annotator: int, spared: str = "") -> None:
    database.change("DELETE FROM links WHERE annotator = ? AND hash != ?", annotator, spared)


def count(database: Database, annotator: int) -> int:
    return database.rows("SELECT count(*) FROM links WHERE annotator = ?", annotator)[0][0]


def holder(database: Database, token: str) -> Holder | None:
    projects = (
        "SELECT corpus FROM members JOIN corpora ON id = corpus "
        "WHERE annotator = ? AND NOT has_left AND deleted_at IS NULL ORDER BY corpus"
    )
    link = _hashed(token)
    with database.reading() as connection:
        row = connection.execute("SELECT annotator FROM links WHERE hash = ?", (link,)).fetchone()
        if row is None:
            return None
        return Holder(row[0], tuple(each[0] for each in connection.execute(projects, row)), link)
