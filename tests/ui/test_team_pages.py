"""The views of agreement and of an audit, without a browser."""

import pytest
import streamlit as st
from labelling import Tab, start_project
from making import save
from paging import click, opened, select_cell, words_on

from slf_app.options.training import TrainOptions
from slf_app.raw.shards import RawFile
from slf_app.workspace.annotating import audits, predictions, team
from slf_app.workspace.runs.records import Inputs
from slf_app.workspace.runs.worker import work


@pytest.fixture
def page(workspace, monkeypatch):
    st.cache_resource.clear()
    monkeypatch.setattr("slf_app.ui.state.Supervisor.run", lambda _: None)
    return lambda name, **state: opened(workspace.folder, monkeypatch, name, state)


def test_shared_suggestions_are_told_of_and_a_confusion_leads_to_its_sentence(workspace, page):
    project = start_project(workspace, "Ada left. Bo came.", suggester="none", doubled_percent=100)
    second, third = (
        workspace.annotations(project.corpus_id, team.add_member(project, name))
        for name in ("Second", "Third")
    )
    for annotations, label in ((project, "P"), (second, "L"), (third, "P")):
        aided, unaided = annotations.with_status("new")
        Tab(annotations).accept(aided, (0, 1, "P"), offered=[(0, 3, 1)])
        Tab(annotations).accept(unaided, (0, 1, label))
    app = page("annotate", annotate_section="Agreement")
    assert "In 1 of 2 sentences both saw the same suggestions" in words_on(app)
    assert app.metric[1].value == "66.67"
    assert app.toggle[0].set_value(True).run().metric[1].value == "33.33"
    select_cell(app, app.dataframe[2], 0, "Times")
    assert "**Owner: P; Second: L** · 1 sentence" in words_on(app)


def test_an_audit_is_drawn_and_scored_on_the_models_page(workspace, example, page, tmp_path):
    (train,) = workspace.corpora.add({"train": example.train})
    options = TrainOptions(method="supervised", folds=0)
    work(workspace, run_id := workspace.launch("tagger", options, Inputs(train=train)))
    text = save(tmp_path / "news.txt", "Trains to Port Zorvale were delayed by snow.")
    workspace.corpora.add_file("news", "raw", RawFile(text), copy=False)
    app = click(page("models", models_section="Audit"), "Draw a sample")
    assert "0 of 1 checked" in words_on(app)

    annotations = workspace.annotations(audits.of_run(workspace, run_id)[0].corpus_id)
    ((found,),) = predictions.suggest(annotations, items := annotations.with_status("new"))
    Tab(annotations).accept(items[0], found, (7, 8, "LOC"))
    overall = app.run().dataframe[0].value.iloc[0].tolist()
    assert [each.split()[0] for each in overall[1:3]] == ["100.0", "50.0"]
    assert overall[3:] == [1, 0, 1]
