import hashlib
import sqlite3
import threading
from contextlib import closing
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from making import SAMPLE, corpus_of, phrases
from serving import free_port

from slf_app.errors import InputError
from slf_app.options.training import TrainOptions
from slf_app.raw.shards import RawFile
from slf_app.workspace import catalogue
from slf_app.workspace.annotating import editing, projects
from slf_app.workspace.annotating.annotations import Label, Project
from slf_app.workspace.runs.records import Inputs
from slf_app.workspace.workspace import Workspace

CORPUS = corpus_of("[Ada P] ran", "to [Rom L]")


@pytest.fixture
def annotations(workspace, tmp_path):
    (tmp_path / "raw.txt").write_text("Ada met Ada Ek. Nobody came. Ada left." + " More text." * 60)
    raw = workspace.corpora.add_file("raw", "raw", RawFile(tmp_path / "raw.txt"), copy=True)
    return workspace.annotations(
        projects.start_project(
            workspace, "mine", Project(task="spans", labels=[Label(name="P")], raw=raw)
        )
    )


def send(annotations, item, spans=(), status="accepted", **more):
    editing.apply(
        annotations,
        editing.Event(
            number=1, id=item.id, status=status, tokens=item.sentence.tokens, spans=spans, **more
        ),
    )


def current(workspace, annotations):
    return workspace.corpora.load(workspace.version(annotations.corpus_id).id)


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


def test_only_accepted_sentences_are_in_the_corpus(workspace, annotations):
    first, second, third = annotations.with_status("new", 3)
    send(annotations, first, [(2, 4, "P")])
    send(annotations, second)
    send(annotations, third, [(0, 1, "P")], "flagged")
    corpus = current(workspace, annotations)
    assert ([each.text for each in corpus.documents], phrases(corpus)) == (
        ["Ada met Ada Ek.\nNobody came."],
        [("Ada Ek", "P")],
    )


def test_a_run_keeps_the_version_that_it_saw(workspace, annotations):
    first = annotations.with_status("new")[0]
    send(annotations, first, [(0, 1, "P")])
    run = workspace.runs.get(
        workspace.launch("run", TrainOptions(), Inputs(train=annotations.corpus_id))
    )
    send(annotations, first, [(2, 4, "P")])
    assert phrases(current(workspace, annotations)) == [("Ada Ek", "P")]
    assert phrases(workspace.corpora.load(run.inputs.versions["train"])) == [("Ada", "P")]


def test_joining_never_accepts_what_nobody_looked_at(workspace, annotations):
    send(annotations, annotations.with_status("new")[0], [(0, 1, "P")], action="join")
    assert annotations.counts()["flagged"] == 1 and not current(workspace, annotations).sentences


def test_marking_a_phrase_spares_longer_spans_and_accepts_nothing(annotations):
    send(annotations, annotations.with_status("new")[0], [(2, 4, "P")])
    projects.mark(annotations, projects.unmarked(annotations, "ADA", "P"))
    marked = [
        (item.status, [item.sentence.phrase(span) for span in item.sentence.spans])
        for item in annotations.containing("ada")
    ]
    assert marked == [("accepted", ["Ada", "Ada Ek"]), ("new", ["Ada"])]


def test_a_label_in_use_can_be_renamed_but_not_removed(workspace, annotations):
    send(annotations, annotations.with_status("new")[0], [(0, 1, "P")])
    with pytest.raises(InputError, match="in use"):
        projects.set_labels(annotations, [Label(name="Q")], {})
    projects.set_labels(annotations, [Label(name="Q")], {"P": "Q"})
    assert phrases(current(workspace, annotations)) == [("Ada", "Q")]


def test_every_fifth_sentence_is_held_out_however_often_the_queue_is_drawn(annotations):
    served = []
    for _ in range(20):
        served.append(editing.next_items(annotations, None)[0])
        send(annotations, served[-1])
    assert [item.held_out for item in served] == [False, False, False, False, True] * 4


def test_writers_at_the_same_time_lose_nothing(workspace, annotations):
    items = annotations.with_status("new")
    others = [Workspace(workspace.folder).annotations(annotations.corpus_id) for _ in items]
    threads = [threading.Thread(target=send, args=pair) for pair in zip(others, items, strict=True)]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert len(current(workspace, annotations).sentences) == len(items)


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
