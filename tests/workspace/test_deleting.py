"""A deletion hits the item that it names, and can be undone."""

import time

import pytest
import streamlit as st
from making import SAMPLE, corpus_of
from paging import button, click, opened, words_on

from slf_app.errors import InputError
from slf_app.options.training import TrainOptions
from slf_app.raw.shards import RawFile
from slf_app.workspace.annotating.projects import start_project
from slf_app.workspace.annotating.settings import Label, Project
from slf_app.workspace.runs.records import Inputs
from slf_app.workspace.trash import Deletable, Trash

CORPUS = corpus_of(*(f"[Ada P] ran {number} miles" for number in range(10)))
FIRST, SECOND = Deletable("corpora", 1, "first"), Deletable("corpora", 2, "second")
RUN = Deletable("runs", 1, "my run")


@pytest.fixture
def trash(workspace):
    workspace.corpora.add({"first": CORPUS, "second": CORPUS})
    return Trash(workspace)


@pytest.fixture
def tab(workspace, trash, monkeypatch):
    st.cache_resource.clear()
    return lambda page, state=(): opened(workspace.folder, monkeypatch, page, state)


def names(workspace):
    return [each.name for each in (*workspace.corpora.all(), *workspace.runs.all())]


def test_a_run_holds_its_corpus_and_brings_it_back(workspace, trash):
    workspace.launch("my run", TrainOptions(), Inputs(train=1))
    with pytest.raises(InputError, match="my run"):
        trash.put(FIRST)
    trash.put(RUN)
    trash.put(FIRST)
    assert names(workspace) == ["second"] and not workspace.runs.next_to_start()
    trash.restore(RUN)
    assert names(workspace) == ["first", "second", "my run"]


def test_a_refusal_tells_runs_of_one_name_apart(workspace, trash):
    for count in (5, 8):
        workspace.launch("my run", TrainOptions(sentences=count), Inputs(train=1))
    with pytest.raises(InputError, match=r"my run, labelled sentences 5.*sentences 8"):
        trash.put(FIRST)


@pytest.fixture
def project(workspace, tmp_path):
    """With the raw text and the word list that it needs."""
    (path := tmp_path / "notes.txt").write_text("Ada ran home.\n")
    raw, listed = (
        workspace.corpora.add_file(kind, kind, RawFile(path), True) for kind in ("raw", "lists")
    )
    settings = Project(task="spans", labels=[Label(name="P")], raw=raw, word_lists=listed)
    ids = {"notes": start_project(workspace, "notes", settings), "raw": raw, "lists": listed}
    return [Deletable("corpora", each, name) for name, each in ids.items()]


def test_a_project_holds_its_text_and_lists_and_brings_them_back(workspace, trash, project):
    for needed in project[1:]:
        with pytest.raises(InputError, match='used by "notes"'):
            trash.put(needed)
    for each in project:
        trash.put(each)
    assert trash.users(project[1]) == project[:1]
    trash.restore(project[0])
    assert not trash.items()


def test_a_project_holds_the_run_that_suggests_but_is_not_erased_with_it(workspace, trash, project):
    workspace.launch("my run", TrainOptions(), Inputs(train=1))
    workspace.annotations(project[0].id).update_project(suggester=RUN.id)
    with pytest.raises(InputError, match="suggestions come from this run"):
        trash.put(RUN)
    trash.put(project[0])
    trash.put(RUN)
    trash.erase(RUN)
    assert trash.items() == project[:1]


def test_the_purge_spares_what_an_earlier_release_let_go_too_soon(workspace, trash, project):
    long_ago = "UPDATE corpora SET deleted_at = 1 WHERE name = 'raw'"
    workspace.database.change(long_ago)
    with pytest.raises(InputError, match="notes"):
        trash.erase(project[1])
    trash.erase_old()
    assert "raw" in names(workspace)
    trash.put(project[0])
    workspace.database.change(long_ago)
    trash.erase_old()
    assert trash.items() == project[:2]


def test_a_deleted_corpus_gives_up_its_name(workspace, trash):
    trash.put(FIRST)
    workspace.corpora.add({"first": CORPUS})
    trash.restore(FIRST)
    assert names(workspace) == ["first #1", "second", "first"]


def test_only_what_has_long_been_deleted_is_erased(workspace, trash, monkeypatch):
    raw = workspace.corpora.add_file("raw", "raw", RawFile(SAMPLE / "raw.txt.gz"), True)
    workspace.launch("my run", TrainOptions(), Inputs(train=1, raw=(raw,)))
    for item in (RUN, Deletable("corpora", raw, "raw")):
        trash.put(item)
    trash.erase(SECOND)
    trash.erase_old()
    assert len(trash.items()) == 2 and list(workspace.folder.glob("files/*/*"))
    later = time.time() + 31 * 24 * 3600
    monkeypatch.setattr(time, "time", lambda: later)
    trash.erase_old()
    assert not trash.items() and not list(workspace.folder.glob("files/*"))
    assert names(workspace) == ["first", "second"]


def test_a_deletion_names_its_item_and_is_undone(workspace, tab):
    app = tab("corpora", {"corpus": 2})
    assert "Delete “second”?" in words_on(app)
    click(app, "Delete it")
    assert names(workspace) == ["first"] and "“second” has been deleted" in words_on(app)
    click(app, "Undo")
    assert names(workspace) == ["first", "second"] and "has been deleted" not in words_on(app)


@pytest.mark.parametrize(
    ("page", "label"),
    [("corpora", "Delete it"), ("corpora", "Split it"), ("train", "Start training")],
)
def test_a_stale_tab_acts_on_nothing_and_says_why(workspace, trash, tab, page, label):
    app = tab(page, {"corpus": 2, "data train": 2})
    stale = button(app, label)
    trash.put(SECOND)
    stale.click().run()
    assert names(workspace) == ["first"] and "“second” has been deleted" in words_on(app)


def test_a_stale_tab_deletes_no_other_run(workspace, trash, tab):
    for name in ("my run", "other"):
        workspace.runs.cancel(workspace.launch(name, TrainOptions(), Inputs(train=1)))
    app = tab("compare", {"compare_section": "Runs", "run": 1})
    trash.put(RUN)
    click(app, "Delete it")
    assert names(workspace)[2:] == ["other"]
    click(app, "Restore")
    assert names(workspace)[2:] == ["my run", "other"]
