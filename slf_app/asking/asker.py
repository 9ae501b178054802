"""What all labellers share: passages, replies that are kept on disk, a trial, and the account."""

import hashlib
import json
import math
import sqlite3
import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from slf_app.asking.texts import assembled, passages
from slf_app.documents.corpus import Corpus, Document
from slf_app.errors import InputError, quote
from slf_app.features.pretrained import PieceSource
from slf_app.formats.building.placing import Placed, Quote
from slf_app.formats.reader import parse_renames, relabel
from slf_app.options.labeller import LabellerOptions

_TRIAL_TEXTS = 5
_MOST_SILENCES = 12  # in a row
_MOST_LISTED = 5


class Reply(NamedTuple):
    content: str
    failure: str = ""
    """Why it cannot be used, in a few words that other texts may share."""
    tokens_read: int = 0
    tokens_written: int = 0
    is_answer: bool = True
    """Whether the model had its say. If not, it is asked again next time."""


class KeptReplies:
    """On disk, by a hash of all that was asked. Threads and processes may share it."""

    def __init__(self, cache: Path, question: object) -> None:
        """`question` is all that bears on a reply, but for the text."""
        self._path, self._question = cache / "answers.sqlite", json.dumps(question)
        cache.mkdir(parents=True, exist_ok=True)
        self._path.touch(0o600)  # answers quote the text
        with self._open() as connection:
            connection.execute("CREATE TABLE IF NOT EXISTS replies (key BLOB PRIMARY KEY, reply)")

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._path, timeout=60)) as connection, connection:
                yield connection
        except sqlite3.DatabaseError as error:
            raise InputError(
                f"{self._path}: the labeller's answers cannot be kept ({error}). Check that the "
                "disk has room, or move a damaged file away."
            ) from None

    def _key(self, text: str) -> bytes:
        return hashlib.sha256(json.dumps([self._question, text]).encode()).digest()

    def look_up(self, texts: Sequence[str]) -> dict[str, Reply]:
        query = "SELECT reply FROM replies WHERE key = ?"
        with self._open() as connection:
            rows = {each: connection.execute(query, [self._key(each)]).fetchone() for each in texts}
        return {text: Reply(*json.loads(row[0])) for text, row in rows.items() if row}

    def keep(self, replies: dict[str, Reply]) -> None:
        rows = [(self._key(text), json.dumps(x)) for text, x in replies.items() if x.is_answer]
        with self._open() as connection:
            connection.executemany("INSERT OR REPLACE INTO replies VALUES (?, ?)", rows)

    def forget(self, texts: Sequence[str]) -> None:
        with self._open() as connection:
            connection.executemany("DELETE FROM replies WHERE key = ?", zip(map(self._key, texts)))


@dataclass
class Usage:
    texts: int = 0
    """A long one counts once for each of its passages."""
    known: int = 0
    """Those whose answers were on disk."""
    failures: Counter[str] = field(default_factory=Counter)
    unplaced: list[Quote] = field(default_factory=list)
    tokens_read: int = 0
    tokens_written: int = 0
    words: int = 0
    """Of the texts that were not on disk, with the seconds that those took."""
    seconds: float = 0.0

    def in_words(self) -> Iterator[str]:
        failed = self.failures.total()
        yield (
            f"Texts: {self.texts:,}, of which {self.known:,} had been answered before. Tokens: "
            f"{self.tokens_read:,} read and {self.tokens_written:,} written. Failures: {failed:,}."
        )
        if failed:
            causes = (f"{cause} ({count:,})" for cause, count in self.failures.most_common())
            yield f"Left unlabelled: {', '.join(causes)}."
        if self.unplaced:
            some = (f"{quote(x.words)} as {quote(x.label)}" for x in self.unplaced[:_MOST_LISTED])
            yield (
                "Entities that are not in their text, or have no known label: "
                f"{len(self.unplaced):,}, such as {', '.join(some)}. The rest of those texts is "
                "not taken as labelled."
            )


class Asker(ABC):
    page: int
    """So many texts keep it busy."""
    is_cheap: bool
    errs_at_random: bool
    """Whether it may miss in one text what it finds in the next, as language models do."""

    def __init__(self, options: LabellerOptions, own: Sequence[str], kept: KeptReplies) -> None:
        """`own` has its labels before they are renamed."""
        self.name, self.usage, self._kept = str(options.labeller), Usage(), kept
        self._renames = parse_renames(options.relabel)
        self.labels = sorted({self._renames.get(each, each) for each in own} - {""})
        self.idle_renames = [each for each in self._renames if each not in own]
        self._has_passed, self._failed, self._silences = False, dict[str, Reply](), 0
        if not self.labels:
            raise InputError("--relabel drops every label of the labeller. Keep one.")

    @abstractmethod
    def _replies(self, texts: Sequence[str], deadline: float) -> Iterator[tuple[str, Reply]]:
        """In any order, each kept as soon as it comes. No text is begun after the deadline."""

    @abstractmethod
    def _placed(self, text: str, content: str) -> Placed: ...

    def prepare_to_teach(self, sample: Sequence[str]) -> PieceSource | None:
        """From now on its answers are only for a student, so it may give up a little exactness for
        speed, as tried on `sample`. Returns what it knows of word pieces, if that can be had."""
        return None

    def label(self, documents: Sequence[Document], deadline: float = math.inf) -> list[Document]:
        """Each is annotated only as far as an answer can be relied on. Those are left out that
        were not reached by the deadline, which is on the monotonic clock."""
        places = list(map(passages, documents))
        texts = [[d.text[a:b] for a, b in own] for d, own in zip(documents, places, strict=True)]
        waiting, found = iter(dict.fromkeys(x for own in texts for x in own)), dict[str, Document]()
        while some := list(islice(waiting, None if self._has_passed else 1)):
            found |= self._ask(some, deadline)
        labelled = (
            assembled(document, [(at[0], found[text]) for at, text in zip(where, own, strict=True)])
            for document, where, own in zip(documents, places, texts, strict=True)
            if all(text in found for text in own)
        )
        return list(relabel(Corpus(tuple(labelled)), self._renames).documents)

    def _ask(self, texts: Sequence[str], deadline: float) -> dict[str, Document]:
        known, usage, started = self._kept.look_up(texts), self.usage, time.monotonic()
        found = {text: self._read(text, reply) for text, reply in known.items()}
        usage.known += len(known)
        for text, reply in self._replies([x for x in texts if x not in known], deadline):
            usage.tokens_read += reply.tokens_read
            usage.tokens_written += reply.tokens_written
            usage.words += len(text.split())
            found[text] = self._read(text, reply)
            self._silences = 0 if reply.is_answer else self._silences + 1
            if self._silences >= _MOST_SILENCES:
                self._silences = 0
                raise InputError(
                    f"The labeller has stopped answering: {reply.failure}. Its answers so far are "
                    "kept, so start again when it is back."
                )
        usage.seconds += time.monotonic() - started
        if len(self._failed) >= _TRIAL_TEXTS:
            self.require_a_success()
        return found

    def _read(self, text: str, reply: Reply) -> Document:
        self.usage.texts += 1
        placed = None if reply.failure else self._placed(text, reply.content)
        self.usage.unplaced += placed.unplaced if placed else ()
        if placed and placed.document.annotated:
            self._has_passed, self._failed = True, {}
            return placed.document
        is_made_up = placed and placed.is_understood
        cause = reply.failure or ("no entity is in the text" if is_made_up else "not valid JSON")
        self.usage.failures[cause] += 1
        if not self._has_passed:
            self._failed[text] = reply._replace(failure=cause)
        return Document("", text, annotated=())

    def require_a_success(self) -> None:
        """The trial: until one answer is of use, texts are asked one at a time, and only a few.
        Those answers are not kept, since the user will change the server and try again."""
        if failed := self._failed:
            self._failed, last = {}, list(failed.values())[-1]
            self._kept.forget(list(failed))
            raise InputError(
                f"{quote(self.name)} gave no usable answer to the first {len(failed)} of the "
                f"texts, so no more were sent. The last: {last.failure}"
                + f", {quote(last.content, 200)}" * bool(last.content)
                + ". Check the server, give it longer (--timeout), or choose another model."
            )
