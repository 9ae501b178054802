"""How a worker stores its run. Files are written before the rows that point to them, so that a
run cut off at any moment has only whole rounds."""

import shutil
import time
from collections import Counter
from pathlib import Path

from slf_app import stored
from slf_app.training.loop import Training
from slf_app.training.result import Result
from slf_app.workspace.packing import corpus_digest, pack, pack_corpus
from slf_app.workspace.runs.records import Facts, RoundRecord, Run, TradeOff
from slf_app.workspace.workspace import Workspace

_REPORT_SECONDS = 0.5
_MOST_ADDITIONS = 5_000


class Reporter:
    """Progress, into the run's row."""

    def __init__(self, workspace: Workspace, run_id: int) -> None:
        self._database, self._run_id = workspace.database, run_id
        self._activity, self._done, self._started, self._written = "", 0.0, 0.0, 0.0

    def __call__(self, activity: str, done: float, total: float | None) -> None:
        now = time.monotonic()
        if activity != self._activity or done < self._done:
            self._activity, self._started = activity, now
        self._done = done
        if total and now - self._written < _REPORT_SECONDS:
            return
        self._written, share = now, done / total if total else None
        left = (now - self._started) * (1 - share) / share if share else None
        statement = "UPDATE runs SET activity = ?, share = ?, seconds_left = ? WHERE id = ?"
        self._database.change(statement, activity, share, left, self._run_id)


def _record(result: Result, earlier_seconds: float) -> RoundRecord:
    known = [each for each in result.round.additions if each.right is not None]
    right = Counter(each.stage for each in known if each.right)
    return RoundRecord(
        number=result.number,
        title=result.round.title,
        series=result.series,
        labelled_tokens=result.labelled_tokens,
        seconds=result.seconds + earlier_seconds,
        taught=result.round.taught,
        without_raw_text=result.round.without_raw_text,
        has_table=result.round.table is not None,
        checked={
            stage: (right[stage], count)
            for stage, count in Counter(each.stage for each in known).items()
        },
    )


class Recorder:
    def __init__(
        self, workspace: Workspace, run: Run, training: Training, named_files: dict[int, str]
    ) -> None:
        self._workspace, self._run_id, self._training = workspace, run.id, training
        # Rounds whose inputs were not noted cannot be vouched for, and are made again.
        self._stored = run.rounds if run.facts.named_files == named_files else ()
        self._earlier_seconds = 0.0
        corpora, job = training.scorer.corpora, training.preparation.job
        self._gold_sets = {split: pack_corpus(each) for split, each in corpora.items()}
        self._facts = Facts(
            task=job.tag_set.task,
            labels=job.tag_set.labels,
            notes=tuple(training.notes()),
            gold_sets={split: corpus_digest(each) for split, each in corpora.items()},
            overlaps=tuple(training.overlaps),
            named_files=named_files,
            shards=tuple(
                (each.content.relative_to(workspace.cache).as_posix(), each.tokens, each.sentences)
                for each in job.raw.shards
                if isinstance(each.content, Path)
            ),
        )
        with workspace.database.writing() as connection:
            facts = self._facts.model_dump_json()
            connection.execute("UPDATE runs SET facts = ? WHERE id = ?", (facts, run.id))
            if not self._stored:
                connection.execute("UPDATE runs SET kept = NULL WHERE id = ?", (run.id,))
                connection.execute("DELETE FROM rounds WHERE run = ?", (run.id,))

    def add(self, result: Result) -> None:
        outputs, run_id = self._workspace.outputs, self._run_id
        if result.number < len(self._stored):  # a resumed run, catching up
            self._earlier_seconds = self._stored[result.number].seconds - result.seconds
            return
        if result.round.table:
            stored.save(result.round.table, outputs.table_path(run_id, result.number))
        if result.is_best:
            stored.save(self._training.model(result), outputs.model_path(run_id, result.number))
        record = _record(result, self._earlier_seconds).model_dump_json()
        additions = pack(result.round.additions[:_MOST_ADDITIONS])
        with self._workspace.database.writing() as connection:
            connection.execute(
                "INSERT INTO rounds VALUES (?, ?, ?, ?)", (run_id, result.number, record, additions)
            )
            if result.is_best:
                connection.execute("UPDATE runs SET kept = ? WHERE id = ?", (result.number, run_id))
                for split, digest in self._facts.gold_sets.items():
                    connection.execute(
                        "INSERT OR IGNORE INTO exams VALUES (?, ?)",
                        (digest, self._gold_sets[split]),
                    )
                    row = (run_id, split, digest, pack(result.predictions[split]))
                    connection.execute(
                        "INSERT OR REPLACE INTO predictions VALUES (?, ?, ?, ?)", row
                    )

    def finish(self, best: Result) -> None:
        curve = tuple(
            TradeOff(caution, counts.precision or 0, counts.recall or 0, counts.f1 or 0)
            for caution, counts in self._training.scorer.trade_off(best.rounds).items()
        )
        if teacher := self._training.teacher():
            stored.save(teacher, self._workspace.outputs.teacher_path(self._run_id))
        notes = (*self._facts.notes, *self._training.closing_notes())
        facts = self._facts.model_copy(
            update={"trade_off": curve, "notes": notes}
        ).model_dump_json()
        statement = (
            "UPDATE runs SET facts = ?, status = 'finished', activity = '' "
            "WHERE id = ? AND status = 'running'"
        )
        if self._workspace.database.change(statement, facts, self._run_id):
            folder = self._workspace.runs.folder(self._run_id)
            kept = self._workspace.outputs.model_path(self._run_id, best.number)
            shutil.rmtree(folder / "checkpoints", ignore_errors=True)
            for path in {*folder.glob("model-*"), *folder.glob(".*.draft")} - {kept}:
                path.unlink()
