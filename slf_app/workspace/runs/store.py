"""The queue of runs, as pages read and steer it. `worker` fills them in."""

import shutil
import sqlite3
from collections import defaultdict
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from slf_app.errors import InputError, quote
from slf_app.options.training import TrainOptions
from slf_app.workspace.corpora import Corpora, tidy_name
from slf_app.workspace.database import Database
from slf_app.workspace.packing import parsed
from slf_app.workspace.runs.records import Facts, Inputs, RoundRecord, Run, told_apart

_parse_round = lru_cache(maxsize=20_000)(partial(parsed, RoundRecord))
_parse_options = lru_cache(maxsize=2_000)(partial(parsed, TrainOptions))
_LOG_CHARS = 20_000
_PLAIN_COLUMNS = (
    *("id", "family", "name", "kept"),
    *("activity", "share", "seconds_left", "cause"),
)


def _family(rows: list[sqlite3.Row], options: TrainOptions, inputs: Inputs) -> int:
    """That of the same run with other seeds, or else a new one."""
    seeds = defaultdict(set)
    for family, their_options, their_inputs in rows:
        theirs = _parse_options(their_options)
        if parsed(Inputs, their_inputs) == inputs and theirs.but(seed=options.seed) == options:
            seeds[family].add(theirs.seed)
    new = 1 + max((row[0] for row in rows), default=0)
    return next((family for family, taken in seeds.items() if options.seed not in taken), new)


def _run(row: sqlite3.Row, rounds: tuple[RoundRecord, ...], is_dead: bool) -> Run:
    return Run(
        **{name: row[name] for name in _PLAIN_COLUMNS},
        status="interrupted" if is_dead and row["status"] == "running" else row["status"],
        outside_bias=row["caution"],
        options=_parse_options(row["options"]),
        inputs=parsed(Inputs, row["inputs"]),
        facts=parsed(Facts, row["facts"]),
        rounds=rounds,
    )


class Runs:
    def __init__(self, database: Database, folder: Path) -> None:
        self._database, self._folder = database, folder

    def folder(self, run_id: int) -> Path:
        return self._folder / "runs" / str(run_id)

    def life_lock(self, run_id: int) -> FileLock:
        """A worker holds this while it lives. The system frees it, however the worker ends."""
        return FileLock(self.folder(run_id) / "alive.lock")

    def add(self, name: str, options: TrainOptions, inputs: Inputs) -> int:
        with self._database.writing() as connection:
            family = _family(
                connection.execute("SELECT family, options, inputs FROM runs").fetchall(),
                options,
                inputs,
            )
            statement = (
                "INSERT INTO runs (family, name, options, inputs) VALUES (?, ?, ?, ?) RETURNING id"
            )
            values = (family, tidy_name(name), options.model_dump_json(), inputs.model_dump_json())
            run_id = connection.execute(statement, values).fetchone()[0]
            needs = {(run_id, each) for ids in inputs.by_role().values() for each in ids}
            connection.executemany("INSERT INTO needs VALUES (?, ?)", needs)
        return run_id

    def _is_alive(self, run_id: int) -> bool:
        try:
            with self.life_lock(run_id).acquire(blocking=False):
                # While the lock is held here, no new worker can take the run up.
                # On a full disk it shows as interrupted all the same.
                with suppress(sqlite3.OperationalError):
                    self.move(run_id, "running", "interrupted")
                return False
        except Timeout:
            return True

    def _read(self, run_id: int | None) -> list[Run]:
        running = self._database.rows("SELECT id FROM runs WHERE status = 'running'")
        dead = {row[0] for row in running if not self._is_alive(row[0])}
        rows = self._database.rows(
            "SELECT * FROM runs WHERE id = coalesce(?, id) AND deleted_at IS NULL ORDER BY id",
            run_id,
        )
        rounds = defaultdict(list)
        for row in self._database.rows(
            "SELECT run, record FROM rounds WHERE run = coalesce(?, run) ORDER BY number", run_id
        ):
            rounds[row["run"]].append(_parse_round(row["record"]))
        return [_run(row, tuple(rounds[row["id"]]), row["id"] in dead) for row in rows]

    def all(self) -> list[Run]:
        names = dict(map(tuple, self._database.rows("SELECT id, name FROM corpora")))
        return told_apart(self._read(None), names)

    def get(self, run_id: int) -> Run:
        if found := self._read(run_id):
            return found[0]
        raise InputError("That run has been deleted. Choose another.")

    def next_to_start(self) -> int | None:
        """One at a time, since a run uses every core."""
        rows = self._database.rows(
            "SELECT id, status FROM runs WHERE status IN ('queued', 'running') ORDER BY id"
        )
        if any(row["status"] == "running" and self._is_alive(row["id"]) for row in rows):
            return None
        return next((row["id"] for row in rows if row["status"] == "queued"), None)

    def move(self, run_id: int, before: str, after: str, cause: str = "") -> bool:
        statement = (
            "UPDATE runs SET status = ?, cause = ?, activity = '' WHERE id = ? AND status = ?"
        )
        return bool(self._database.change(statement, after, cause, run_id, before))

    def cancel(self, run_id: int) -> None:
        if self.move(run_id, "queued", "cancelled"):
            return
        if not self.move(run_id, "running", "cancelled"):
            return
        process = self._database.row("run", "SELECT process FROM runs WHERE id = ?", run_id)[0]
        if self._is_alive(run_id):  # only then is the process id still the worker's
            with suppress(psutil.NoSuchProcess):
                psutil.Process(process).kill()
            with suppress(Timeout), self.life_lock(run_id).acquire(timeout=2):
                pass

    def resume(self, run_id: int) -> None:
        for status in ("interrupted", "cancelled", "failed"):
            if self.move(run_id, status, "queued"):
                return

    def rename(self, run_id: int, name: str) -> None:
        self._database.change("UPDATE runs SET name = ? WHERE id = ?", tidy_name(name), run_id)

    def set_outside_bias(self, run_id: int, outside_bias: float) -> None:
        self._database.change("UPDATE runs SET caution = ? WHERE id = ?", outside_bias, run_id)

    def delete(self, run_id: int) -> None:
        """For good. Users delete through the `Trash`."""
        self.cancel(run_id)
        with self._database.writing() as connection:
            connection.execute("DELETE FROM runs WHERE id = ?", (run_id,))
            connection.execute(
                "DELETE FROM exams WHERE digest NOT IN (SELECT exam FROM predictions)"
            )
        shutil.rmtree(self.folder(run_id), ignore_errors=True)

    def log_path(self, run_id: int) -> Path:
        return self.folder(run_id) / "log.txt"

    def log(self, run_id: int) -> str:
        path = self.log_path(run_id)
        return path.read_text(errors="replace")[-_LOG_CHARS:] if path.exists() else ""


def named_files(corpora: Corpora, run: Run) -> dict[int, str]:
    """All of its other inputs are copies or versions, which never change."""
    named = [each for each in run.inputs.raw if Path(corpora.get(each).about.path).is_absolute()]
    return {each: corpora.file(each).identity() for each in named}


def check_inputs(corpora: Corpora, run: Run) -> None:
    now = named_files(corpora, run)
    for each, identity in (run.facts.named_files or {}).items():
        if run.rounds and now[each] != identity:
            raise InputError(
                f"{quote(corpora.get(each).name)} has changed on disk, or moved, since this run "
                "read it, so its rounds cannot be continued. Start afresh, on today's text."
            )
