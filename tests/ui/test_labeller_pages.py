"""A labeller in the app: no text is sent before consent, and its student is drawn everywhere."""

import threading

import pytest
import streamlit as st
from labelling import start_project
from language_model import LABELS, error, server  # noqa: F401
from making import SAMPLE
from paging import button, click, opened, words_on
from serving import wait_for

from slf_app.options.labeller import LabellerOptions
from slf_app.raw.shards import RawFile
from slf_app.workspace.annotating.look_ahead import AHEAD, LookAhead, options_of
from slf_app.workspace.annotating.queues import Pool
from slf_app.workspace.runs.supervisor import Supervisor
from slf_app.workspace.runs.worker import work

# ruff: noqa: F811


def agree(app):
    return next(x for x in app.checkbox if x.label == "Send the text there").check().run()


def test_from_raw_text_alone_to_a_student_beside_its_labeller(
    workspace, example, server, monkeypatch
):
    st.cache_resource.clear()
    monkeypatch.setattr(Supervisor, "start", lambda _: None)
    workspace.corpora.add_file("raw", "raw", RawFile(SAMPLE / "test.conll"), True)
    chosen = {"labeller": "m", "url": server.url, "labels": LABELS, "texts": 40, "steps": 10}
    state = {f"option {name}": value for name, value in chosen.items()}
    app = opened(workspace.folder, monkeypatch, "train", state)
    assert f"sent to **127.0.0.1:{server.server_port}**" in words_on(app)
    assert button(app, "Start training").disabled
    click(agree(app), "Start training")
    work(workspace, workspace.runs.all()[0].id)
    assert len(server.texts) == 40 and "no true score" in words_on(app.run())
    assert "Draw a sample" in words_on(click(app, "Audit it"))

    def visit(page, section):
        app.session_state[f"{page}_section"] = section
        app.switch_page(f"pages/{page}.py").run()
        assert not app.exception and not app.error, section
        return words_on(app)

    for section in ("Try it", "Redact", "Rules", "Download"):
        visit("models", section)
    visit("words", "Word")
    assert "No sentence has been checked yet" in visit("compare", "Labeller")
    workspace.corpora.add({"checked": example.train.select(range(30))})
    assert "The text of 30 sentences will be sent" in visit("compare", "Labeller")
    assert len(server.texts) == 40
    overall = click(agree(app), "Score the labeller").dataframe[0].value.iloc[0]
    assert len(server.texts) == 70
    assert overall["Labeller F1"] > 90 > overall["Student F1"] > 10


@pytest.fixture
def project(workspace, server):
    annotations = start_project(
        workspace, " ".join(f"On day {x} Ada ran." for x in range(30)), labels=["PER"]
    )
    annotations.update_project(labeller=LabellerOptions(labeller="m", url=server.url))
    ahead = LookAhead(workspace, annotations.corpus_id, options_of(annotations.project()))
    items = Pool(annotations).in_order(30)

    def suggested(first=0):
        found = ahead.suggest(annotations, items[first:])
        return [[span[:3] for span in each] for each in found]

    return ahead, items, suggested


def test_suggestions_are_fetched_a_little_ahead_and_nobody_waits(project, server):
    (ahead, items, suggested), may_answer = project, threading.Event()
    server.misbehave = lambda *_: not may_answer.wait()
    assert not any(suggested())
    may_answer.set()
    wait_for(lambda: not ahead.is_working)
    starts = [item.sentence.starts[3] for item in items[:AHEAD]]
    assert suggested()[: AHEAD + 1] == [*([(at, at + 3, "PER")] for at in starts), []]
    suggested(2)
    wait_for(lambda: not ahead.is_working)
    assert len(server.texts) == AHEAD + 2


def test_a_labeller_in_trouble_says_so_and_asks_no_more(project, server):
    ahead, _, suggested = project
    server.misbehave = lambda *_: error(401)
    suggested()
    wait_for(lambda: not ahead.is_working)
    suggested()
    assert "key" in ahead.trouble and not ahead.is_working and len(server.texts) == 1
