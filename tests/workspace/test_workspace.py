import hashlib
import sqlite3
import threading
from contextlib import closing
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from labelling import Tab, numbered, start_project
from making import SAMPLE, corpus_of
from serving import free_port

from slf_app.documents.edits import split_at
from slf_app.documents.spans import CharacterSpan
from slf_app.errors import InputError
from slf_app.options.training import TrainOptions
from slf_app.raw.shards import RawFile
from slf_app.training.scoring import MAIN
from slf_app.workspace import catalogue
from slf_app.workspace.runs.records import Inputs
from slf_app.workspace.runs.worker import work
from slf_app.workspace.workspace import Workspace

CORPUS = corpus_of("[Ada P] ran", "to [Rom L]")


def test_corpora_survive_a_restart_and_names_stay_distinct(workspace):
    ids = [workspace.corpora.add({"same": CORPUS})[0] for _ in range(2)]
    reopened = Workspace(workspace.folder)
    assert [each.name for each in reopened.corpora.all()] == ["same", "same (2)"]
    assert reopened.corpora.load(reopened.version(ids[1]).id) == CORPUS


def test_a_failed_import_leaves_nothing(workspace):
    with pytest.raises(InputError):
        workspace.corpora.add({"fine": CORPUS, " ": CORPUS})
    with pytest.raises(InputError):
        workspace.corpora.add_file(" ", "raw", RawFile(SAMPLE / "raw.txt.gz"), copy=True)
    assert not workspace.corpora.all() and not list(workspace.folder.glob("files/*"))


def test_deleting_never_touches_a_file_that_was_named_on_disk(workspace, tmp_path):
    (tmp_path / "mine.txt").write_text("text")
    for copy in (True, False):
        workspace.corpora.delete(
            workspace.corpora.add_file("raw", "raw", RawFile(tmp_path / "mine.txt"), copy)
        )
    assert list(tmp_path.rglob("mine.txt")) == [tmp_path / "mine.txt"]


def test_only_runs_that_differ_in_their_seed_are_one_family(workspace):
    inputs = Inputs(train=workspace.corpora.add({"data": CORPUS})[0])
    for options in ({"seed": 0}, {"seed": 1}, {"seed": 1}, {"seed": 2, "window": 3}):
        workspace.launch("run", TrainOptions(**options), inputs)
    assert [run.family for run in workspace.runs.all()] == [1, 1, 2, 3]


def test_a_newer_or_damaged_workspace_is_refused_untouched(workspace):
    path = workspace.database.path
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="Upgrade"):
        Workspace(workspace.folder)
    path.write_bytes(b"not a database" * 100)
    with pytest.raises(InputError, match="damaged"):
        Workspace(workspace.folder)
    assert path.read_bytes() == b"not a database" * 100


def test_a_public_corpus_is_checked_cached_and_credited(workspace, tmp_path, monkeypatch):
    monkeypatch.setenv("SLF_CACHE", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    checksum = hashlib.sha256((SAMPLE / "train.conll").read_bytes()).hexdigest()

    def entry(port, checksum):
        return catalogue.PublicCorpus(
            "Toy",
            "CC0",
            "Its makers",
            {"train": (f"http://127.0.0.1:{port}/train.conll", checksum)},
        )

    with pytest.raises(InputError, match="cannot be reached"):
        catalogue.install(workspace, entry(free_port(), checksum))
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=SAMPLE)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with pytest.raises(InputError, match="checksum"):
            catalogue.install(workspace, entry(server.server_port, "0" * 64))
        assert not workspace.corpora.all()
        catalogue.install(workspace, entry(server.server_port, checksum))
        server.shutdown()
    other = Workspace(tmp_path / "other")
    ids = catalogue.install(other, entry(server.server_port, checksum))
    assert other.version(ids["train"]).summary.sentences == 160
    assert "Its makers" in other.corpora.get(ids["train"]).about.credit


@pytest.mark.parametrize(
    "damage", ["DROP TABLE rounds", "UPDATE runs SET options = '{\"window\": -1}'"]
)
def test_a_workspace_with_damaged_records_says_so(workspace, damage):
    workspace.launch(
        "run", TrainOptions(), Inputs(train=workspace.corpora.add({"data": CORPUS})[0])
    )
    workspace.database.change(damage)
    with pytest.raises(InputError, match="damaged"):
        workspace.runs.all()


def test_a_run_learns_from_and_is_scored_on_only_what_is_accepted(workspace):
    """Four in five of the names are in sentences that nobody has looked at."""
    train, test = (start_project(workspace, numbered(50), name=name) for name in ("train", "test"))
    for annotations in (train, test):
        for item in annotations.containing("")[::5]:
            Tab(annotations).accept(item, (0, 1, "P"))
    options = TrainOptions(method="supervised", folds=0)
    inputs = Inputs(train=train.corpus_id, test=test.corpus_id)
    work(workspace, run_id := workspace.launch("run", options, inputs))
    run = workspace.runs.get(run_id)
    assert run.rounds[0].series["test"][MAIN]["P"] == (10, 10, 10)
    assert run.rounds[0].labelled_tokens == 50


def test_a_test_set_that_is_cut_otherwise_is_the_same_test(workspace):
    (train,) = workspace.corpora.add({"train": CORPUS})
    whole = replace(corpus_of("[Ada P] ran . Bo sat ."), tokenised=False)
    (document,) = whole.documents
    halves = replace(document, cut=tuple(split_at(document.cut[0], 10)))
    digests = []
    for each in (document, halves, replace(halves, spans=(CharacterSpan(10, 12, "P"),))):
        (test,) = workspace.corpora.add({"test": replace(whole, documents=(each,))})
        options = TrainOptions(method="supervised", folds=0)
        work(workspace, run_id := workspace.launch("run", options, Inputs(train=train, test=test)))
        digests.append(workspace.runs.get(run_id).facts.gold_sets["test"])
    assert digests[0] == digests[1] != digests[2]
