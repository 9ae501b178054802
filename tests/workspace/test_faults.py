"""Workers that are killed, disks that are full, and clusters that lose a machine."""

import errno
import os
import signal
from dataclasses import replace
from functools import partial

import numpy as np
import psutil
import pytest
from distributed import LocalCluster
from making import SAMPLE
from serving import served, wait_for

from slf_app import stored
from slf_app.features.slf_table import add_up
from slf_app.methods import job as checkpoints
from slf_app.methods.slf import count_predictions, predicted_cells, tally_shapes
from slf_app.options.methods import VocabularyOptions
from slf_app.options.training import TrainOptions
from slf_app.raw.cluster import mapper_for
from slf_app.raw.shards import RawFile
from slf_app.raw.text import RawText
from slf_app.tokens.batch import Batch
from slf_app.training.loop import Training
from slf_app.training.preparation import Resources
from slf_app.workspace.runs.records import Inputs
from slf_app.workspace.runs.supervisor import Supervisor
from slf_app.workspace.runs.worker import work
from slf_app.workspace.workspace import Workspace


@pytest.fixture
def launch(workspace, example):
    (train,) = workspace.corpora.add({"train": example.train})
    raw = workspace.corpora.add_file("raw", "raw", RawFile(SAMPLE / "raw.txt.gz"), copy=False)

    def start(rounds, raw=(raw,)):
        return workspace.launch(
            "run",
            TrainOptions(method="slf", rounds=rounds, stop_early=False),
            Inputs(train=train, raw=raw),
        )

    return start


@pytest.fixture
def supervised(workspace):
    supervisor = Supervisor(workspace)
    supervisor.start()
    yield
    supervisor.stop()
    for run in workspace.runs.all():
        workspace.runs.cancel(run.id)


def worker_of(workspace, run_id):
    wait_for(lambda: len(workspace.runs.get(run_id).rounds) >= 2)
    return psutil.Process(
        workspace.database.rows("SELECT process FROM runs WHERE id = ?", run_id)[0][0]
    )


def outcome(workspace, run_id):
    run = workspace.runs.get(run_id)
    return (
        run.status,
        [each.series for each in run.rounds],
        stored.to_bytes(workspace.outputs.model(run)),
    )


def test_a_killed_run_shows_as_interrupted_and_resumes_to_the_same_result(
    workspace, launch, supervised
):
    killed, whole = launch(15), launch(15)
    worker_of(workspace, killed).kill()
    wait_for(lambda: Workspace(workspace.folder).runs.get(killed).status == "interrupted")
    assert workspace.outputs.model(workspace.runs.get(killed)).labels
    workspace.runs.resume(killed)
    wait_for(lambda: not any(run.is_active for run in workspace.runs.all()))
    assert outcome(workspace, killed) == outcome(workspace, whole)


def test_a_run_is_interrupted_when_the_whole_app_is_killed(workspace, launch):
    run_id = launch(1000)
    with served(workspace.folder):
        worker_of(workspace, run_id)
    wait_for(lambda: Workspace(workspace.folder).runs.get(run_id).status == "interrupted")
    assert workspace.outputs.table(run_id, 1).words.counts.any()


def test_cancel_leaves_no_process(workspace, launch, supervised):
    run_id = launch(1000)
    worker = worker_of(workspace, run_id)
    workspace.runs.cancel(run_id)
    wait_for(lambda: not worker.is_running())
    assert workspace.runs.get(run_id).status == "cancelled"


def test_a_failed_run_says_why(workspace, launch):
    work(workspace, run_id := launch(1, raw=()))
    run = workspace.runs.get(run_id)
    assert run.status == "failed" and "needs raw text" in run.cause


@pytest.mark.parametrize("writes", [0, 3, 7, 8, 9])
def test_a_full_disk_interrupts_a_run_and_spoils_nothing(workspace, launch, monkeypatch, writes):
    allowed = iter(range(writes))

    def sync(_):
        if next(allowed, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    broken, whole = launch(2), launch(2)
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", sync)
        work(workspace, broken)
    run = workspace.runs.get(broken)
    assert run.status == "interrupted" and "disk space" in run.cause
    assert not list(workspace.folder.rglob("*.draft"))
    workspace.runs.resume(broken)
    for each in (broken, whole):
        work(workspace, each)
    assert outcome(workspace, broken) == outcome(workspace, whole)


def test_checkpoints_spare_the_fits_of_the_same_run_only(example, cache, tmp_path, monkeypatch):
    def scores(data):
        training = Training(
            data, TrainOptions(method="slf", rounds=1, folds=0), Resources(cache, tmp_path)
        )
        return [each.f1("test") for each in training.results()]

    monkeypatch.setattr(checkpoints, "_WORTH_KEEPING_SECONDS", 0)
    first = scores(example)
    monkeypatch.setattr("slf_app.learners.crf.fit", None)
    assert scores(example) == first
    with pytest.raises(TypeError):
        scores(replace(example, train=example.train.select(range(100))))


def _dying_once(marker, task, batch):
    if len(batch) == 53 and not marker.exists():
        marker.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return task(batch)


def test_a_cluster_that_loses_a_worker_gives_the_same_counts(train, example, tmp_path):
    training, results = train(method="slf", learner="window-net", rounds=0, epochs=1, hidden=8)
    job, tagger = training.preparation.job, results[0].round.tagger
    text: RawText = job.raw
    for size in range(50, 58):
        text = text.plus(Batch.of(example.test.sentences[:size]))
    layouts = tally_shapes(job, text, VocabularyOptions(), ["caps"])
    task = partial(_dying_once, tmp_path / "died", partial(predicted_cells, tagger, layouts))
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        mapper_for(cluster.scheduler_address) as mapper,
    ):
        remote = add_up(layouts, replace(text, mapper=mapper).map(task, ""))
    local = count_predictions(job, tagger, text, layouts)
    assert (tmp_path / "died").exists() and local.words.counts.any()
    assert all(
        np.array_equal(ours.counts, theirs.counts)
        for ours, theirs in zip(local.tallies, remote.tallies, strict=True)
    )
