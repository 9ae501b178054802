"""The process that carries out one run: `python -m slf_app.workspace.runs.worker FOLDER RUN`.

Files are written before the rows that point to them, so that a run cut off at any moment has only
whole rounds.
"""

import os
import shutil
import sys
import time
import traceback
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path

from slf_app import progress, stored
from slf_app.errors import in_words
from slf_app.evaluation.scores import Predictions, predictions_to_rows
from slf_app.evaluation.significance import paired_bootstrap
from slf_app.tokens.cutting import with_sentences
from slf_app.training.data import VALIDATION, Data
from slf_app.training.joining import NamedCorpus
from slf_app.training.loop import Training
from slf_app.training.preparation import Resources
from slf_app.training.scoring import Result
from slf_app.workspace.packing import pack, pack_corpus
from slf_app.workspace.runs import store
from slf_app.workspace.runs.records import Facts, RoundRecord, Run, TradeOff
from slf_app.workspace.workspace import Workspace

_REPORT_SECONDS = 0.5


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
        taught=result.taught,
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
        self._held_out: dict[int, Predictions] = {}
        corpora, job = training.scorer.corpora, training.preparation.job
        self._gold_sets = {split: pack_corpus(each) for split, each in corpora.items()}
        self._facts = Facts(
            task=job.tag_set.task,
            labels=job.tag_set.labels,
            notes=tuple(training.notes()),
            gold_sets={split: workspace.outputs.digest_of(each) for split, each in corpora.items()},
            spans_left_out=training.preparation.data.spans_left_out,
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
        self._held_out[result.number] = result.predictions.get(VALIDATION, ())
        if result.number < len(self._stored):  # a resumed run, catching up
            self._earlier_seconds = self._stored[result.number].seconds - result.seconds
            return
        if result.round.table:
            stored.save(result.round.table, outputs.table_path(run_id, result.number))
        if result.is_best:
            stored.save(self._training.model(result), outputs.model_path(run_id, result.number))
        record = _record(result, self._earlier_seconds).model_dump_json()
        additions = pack(result.round.additions)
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
                    found = pack(predictions_to_rows(result.predictions[split]))
                    row = (run_id, split, digest, found)
                    connection.execute(
                        "INSERT OR REPLACE INTO predictions VALUES (?, ?, ?, ?)", row
                    )

    def _gain_interval(self, best: Result) -> tuple[float, float] | None:
        baseline = self._workspace.runs.get(self._run_id).baseline
        if baseline is None or baseline.number not in self._held_out:
            return None
        gold = with_sentences(self._training.scorer.corpora[VALIDATION])
        lead = paired_bootstrap(gold, self._held_out[best.number], self._held_out[baseline.number])
        return lead.low, lead.high

    def finish(self, best: Result) -> None:
        curve = tuple(
            TradeOff.of(outside_bias, counts)
            for outside_bias, counts in self._training.scorer.trade_off(best.rounds).items()
        )
        if teacher := self._training.teacher():
            stored.save(teacher, self._workspace.outputs.teacher_path(self._run_id))
        notes = (*self._facts.notes, *self._training.closing_notes())
        facts = self._facts.model_copy(
            update={"trade_off": curve, "notes": notes, "gain_interval": self._gain_interval(best)}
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


def _data(workspace: Workspace, run: Run) -> Data:
    corpora, inputs, roles = workspace.corpora, run.inputs, defaultdict(list)
    for key, each in inputs.labelled().items():
        named = NamedCorpus(corpora.get(each).name, corpora.load(inputs.versions[key]))
        roles[key.split()[0]].append(named)
    return Data.read(
        roles,
        run.options,
        [corpora.file(each) for each in inputs.raw],
        [corpora.file(each).path for each in inputs.gazetteers],
        [corpora.file(each).path for each in inputs.triggers],
        corpora.file(inputs.table).path if inputs.table else None,
        rules=[corpora.file(each).path for each in inputs.rules],
        names={
            role: ", ".join(corpora.get(each).name for each in ids)
            for role, ids in inputs.by_role().items()
            if role not in (*roles, "more_train")
        },
    )


def _train(workspace: Workspace, run_id: int) -> None:
    run = workspace.runs.get(run_id)
    store.check_inputs(workspace.corpora, run)
    named_files = store.named_files(workspace.corpora, run)
    resources = Resources(workspace.cache, workspace.runs.folder(run_id) / "checkpoints")
    progress.report("Reading the data")
    training = Training(_data(workspace, run), run.options, resources)
    recorder = Recorder(workspace, run, training, named_files)
    recorder.finish(training.run(partial(print, flush=True), recorder.add))


def work(workspace: Workspace, run_id: int) -> None:
    with workspace.runs.life_lock(run_id):
        claim = "UPDATE runs SET status = 'running', process = ? WHERE id = ? AND status = 'queued'"
        if not workspace.database.change(claim, os.getpid(), run_id):
            return
        try:
            with progress.listening(Reporter(workspace, run_id)):
                _train(workspace, run_id)
        except Exception as error:
            cause = in_words(error) or "This is a fault in SLF Workbench. The log has the details."
            status = (
                "interrupted" if in_words(error) and not isinstance(error, ValueError) else "failed"
            )
            workspace.runs.move(run_id, "running", status, cause)
            traceback.print_exc()


if __name__ == "__main__":
    work(Workspace(Path(sys.argv[1])), int(sys.argv[2]))
