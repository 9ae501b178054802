"""The process that carries out one run: `python -m slf_app.workspace.runs.worker FOLDER RUN`."""

import os
import sys
import traceback
from functools import partial
from pathlib import Path

from slf_app import progress
from slf_app.errors import in_words
from slf_app.training.data import Data
from slf_app.training.loop import Training
from slf_app.training.preparation import Resources
from slf_app.workspace.runs import resuming
from slf_app.workspace.runs.recorder import Recorder, Reporter
from slf_app.workspace.runs.records import Inputs
from slf_app.workspace.workspace import Workspace


def _data(workspace: Workspace, inputs: Inputs) -> Data:
    corpora = workspace.corpora
    return Data.read(
        {role: corpora.load(version) for role, version in inputs.versions.items()},
        {
            role: ", ".join(corpora.get(each).name for each in ids)
            for role, ids in inputs.by_role().items()
        },
        [corpora.file(each) for each in inputs.raw],
        [corpora.file(each).path for each in inputs.gazetteers],
        [corpora.file(each).path for each in inputs.triggers],
        corpora.file(inputs.table).path if inputs.table else None,
        rules=[corpora.file(each).path for each in inputs.rules],
    )


def _train(workspace: Workspace, run_id: int) -> None:
    run = workspace.runs.get(run_id)
    resuming.check_inputs(workspace.corpora, run)
    named_files = resuming.named_files(workspace.corpora, run)
    resources = Resources(workspace.cache, workspace.runs.folder(run_id) / "checkpoints")
    progress.report("Reading the data")
    training = Training(_data(workspace, run.inputs), run.options, resources)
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
