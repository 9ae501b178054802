"""A score in the app is true, or says why it is not."""

import json
import shutil

import pytest
import streamlit as st
from making import SAMPLE, slf
from paging import click, opened, words_on

from slf_app import stored
from slf_app.evaluation.scores import f1_of, score, spans_of
from slf_app.options.training import TrainOptions
from slf_app.raw.shards import RawFile
from slf_app.ui.compare.curve_chart import View, chart
from slf_app.ui.models.export import _predicted
from slf_app.workspace.runs.records import Inputs
from slf_app.workspace.runs.worker import work
from slf_app.workspace.workspace import Workspace

SUPERVISED = TrainOptions(method="supervised", folds=2)


def carried_out(workspace, name, options, **inputs):
    work(workspace, run_id := workspace.launch(name, options, Inputs(**inputs)))
    return workspace.runs.get(run_id)


@pytest.fixture(scope="module")
def few_and_many(tmp_path_factory, example):
    workspace = Workspace(tmp_path_factory.mktemp("scores"))
    workspace.corpora.add({"train": example.train, "test": example.test})
    few = carried_out(workspace, "few", SUPERVISED.but(sentences=20), train=1, test=2)
    many = carried_out(workspace, "many", SUPERVISED, train=1, test=2)
    return workspace, few, many


@pytest.fixture
def page(monkeypatch):
    st.cache_resource.clear()
    monkeypatch.setattr("slf_app.ui.state.Supervisor.run", lambda _: None)
    return lambda workspace, name, state=(): opened(workspace.folder, monkeypatch, name, state)


def test_each_set_of_labelled_data_has_its_own_labels_only_line(few_and_many):
    _, few, many = few_and_many
    levels = chart([few, many], View("test")).layout.annotations
    assert {each.text: each.y for each in levels} == {
        f"labels only, with the data of {run.name}": pytest.approx(100 * run.f1("test"))
        for run in (few, many)
    }


def test_the_verdict_is_green_only_for_the_better_run(few_and_many, page):
    state = {"compare_section": "Verdict", "split": "test"}
    worse, better = (page(few_and_many[0], "compare", state | {"challenger": n}) for n in (1, 2))
    assert not worse.success and "it is worse" in worse.warning[0].value
    assert better.success and not better.warning


def test_the_card_and_the_predictions_follow_the_balance(few_and_many, page, example, tmp_path):
    workspace, few, _ = few_and_many
    app = page(workspace, "models", {"models_section": "Precision or recall", "run": few.id})
    app.select_slider[0].set_value(3.0).run()
    run, gold = workspace.runs.get(few.id), SAMPLE / "test.conll"
    stored.save(model := workspace.outputs.model(run), tmp_path / "model.slf")
    slf("tag", tmp_path / "model.slf", gold, "-o", tmp_path / "tagged.conll")
    true = json.loads(slf("evaluate", gold, tmp_path / "tagged.conll", "--json").stdout)["f1"]
    assert abs(true - few.f1("test")) > 0.02
    assert model.card.scores["test"]["f1"] == pytest.approx(true)
    assert f"{100 * model.card.scores['held-out']['f1']:.1f}" == app.metric[2].value
    downloaded = spans_of(_predicted(run, "test"))
    assert f1_of(score(example.test, downloaded)) == pytest.approx(true)


@pytest.fixture
def stopped(workspace, example, tmp_path):
    """A run that has its rounds, and whose raw text has since been overwritten."""
    path = shutil.copyfile(SAMPLE / "test.conll", tmp_path / "raw.conll")
    workspace.corpora.add({"train": example.train})
    raw = workspace.corpora.add_file("notes", "raw", RawFile(path), False)
    options = TrainOptions(method="slf", rounds=1, folds=0)
    run = carried_out(workspace, "slf", options, train=1, raw=(raw,))
    workspace.runs.move(run.id, "finished", "cancelled")
    path.write_text("Other\tO\nwords\tO\n\n" * 9)
    return run


def test_a_run_whose_text_has_changed_is_not_resumed(workspace, stopped, page):
    app = page(workspace, "train")
    assert '"notes" has changed on disk' in words_on(app) and "Resume" not in words_on(app)
    click(app, "Start afresh")
    workspace.runs.resume(stopped.id)  # as if it had been queued before the text changed
    for run in workspace.runs.all():
        work(workspace, run.id)
    old, new = workspace.runs.all()
    assert (old.status, old.rounds, new.status) == ("failed", stopped.rounds, "finished")
    assert workspace.outputs.model(old).labels
    assert workspace.outputs.table(new.id, 1).words.layout.vocabulary.counts.tolist() == [9, 9]


def test_rounds_from_before_inputs_were_noted_are_made_again(workspace, stopped):
    workspace.database.change("UPDATE runs SET facts = json_remove(facts, '$.named_files')")
    workspace.runs.resume(stopped.id)
    work(workspace, stopped.id)
    assert workspace.outputs.model(workspace.runs.get(stopped.id)).card.data["raw tokens"] == 18


def test_examples_added_does_not_ask_for_what_is_set(workspace, example, page):
    workspace.corpora.add({"train": example.train})
    raw = workspace.corpora.add_file("raw", "raw", RawFile(SAMPLE / "test.conll"), False)
    options = TrainOptions(method="self-training", rounds=1, folds=0, sentences=500)
    carried_out(workspace, "self", options, train=1, raw=(raw,))
    said = words_on(page(workspace, "compare", {"compare_section": "Examples added"}))
    assert "kept the labels of the whole corpus" in said and "set “Labelled" not in said
