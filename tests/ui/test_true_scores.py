"""A score in the app is true, or says why it is not."""

import json
import shutil

import pytest
import streamlit as st
from making import SAMPLE, corpus_of, slf
from paging import click, opened, words_on

from slf_app import stored
from slf_app.errors import InputError
from slf_app.evaluation.scores import f1_of, score, spans_of
from slf_app.model.rules.rule import Rule, Rules
from slf_app.options.training import TrainOptions
from slf_app.raw.shards import RawFile
from slf_app.ui.compare.curve_chart import CurveView, chart
from slf_app.ui.models.export import _predicted
from slf_app.workspace.runs.experiments import numbers_in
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
    levels = chart([few, many], CurveView("test")).layout.annotations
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


def test_a_moved_text_is_pointed_to_and_read_again(workspace, stopped, page, tmp_path):
    (folder := tmp_path / "elsewhere").mkdir()
    shutil.move(tmp_path / "raw.conll", folder)
    app = page(workspace, "train")
    assert "is no longer at" in words_on(app) and "Start afresh" not in words_on(app)
    assert "no longer at" in click(app, "Start training").error[0].value
    app.text_input("moved run 1 2").set_value(str(folder))
    app.button("Read it from there ('run 1', 2)").click().run()
    click(app, "Start afresh")
    work(workspace, 2)
    assert [run.status for run in workspace.runs.all()] == ["cancelled", "finished"]


def test_runs_of_one_name_are_told_apart_by_what_differs(workspace, example):
    workspace.corpora.add({"train": example.train, "other": example.test})
    for train, options in ((1, {}), (1, {}), (2, {}), (1, {"seed": 3})):
        workspace.launch("X", SUPERVISED.but(**options), Inputs(train=train))
    workspace.launch("Y", SUPERVISED, Inputs(train=1))
    assert [run.title for run in workspace.runs.all()] == [
        "X, seed 0, labelled data train, run 1",
        "X, seed 0, labelled data train, run 2",
        "X, seed 0, labelled data other",
        "X, seed 3, labelled data train",
        "Y",
    ]


def test_curves_offer_every_label_and_draw_only_the_runs_that_have_it(workspace, page):
    for name, label in (("people", "P"), ("places", "L")):
        corpus = corpus_of(*(f"[Ada {label}] ran {number}" for number in range(20)))
        carried_out(workspace, name, SUPERVISED, train=workspace.corpora.add({name: corpus})[0])
    app = page(workspace, "compare", {"curve label": "P"})
    assert app.selectbox("curve label").options == ["All labels", "L", "P"]
    drawn = json.loads(app.get("plotly_chart")[0].proto.spec)["data"]
    assert {each["name"] for each in drawn} == {"people"} and "score: “places”" in words_on(app)


@pytest.mark.parametrize("dev", [None, 2])
def test_saved_rules_reach_the_balance_or_it_says_that_they_cannot(workspace, example, page, dev):
    workspace.corpora.add({"train": example.train, "dev": example.test})
    run = carried_out(workspace, "run", SUPERVISED, train=1, dev=dev)
    never = Rule(label="PER", effect="never", pattern=r"\w+")
    workspace.outputs.set_rules(run.id, Rules.of([never], workspace.outputs.model(run).tokeniser))
    f1 = workspace.outputs.model(run).card.scores["held-out"]["f1"]
    app = page(workspace, "models", {"models_section": "Precision or recall"})
    assert app.metric[2].value == f"{100 * f1:.1f}"
    assert (f1 < run.f1("held-out") - 0.1) == bool(dev)
    assert ("before the rules were changed" in words_on(app)) == (not dev)


def test_two_tabs_keep_each_others_rules_and_a_hint_alone_is_saved(workspace, example, page):
    workspace.corpora.add({"train": example.train})
    carried_out(workspace, "run", SUPERVISED.but(folds=0), train=1)
    rules = {"models_section": "Rules", "new label": "PER"}
    first = page(workspace, "models", rules | {"new effect": "hint", "new phrases": "Ada"})
    second = page(workspace, "models", rules | {"new phrases": "Bo"})
    for tab in (first, second):
        click(tab, "Add to the rules")
    for tab, saved in ((first, {"Ada"}), (second, {"Ada", "Bo"})):
        click(tab, "Save in the model")
        assert {each.phrase for each in workspace.outputs.edited_rules(1)} == saved
    assert set(first.run().dataframe[0].value["phrase"]) == {"Ada", "Bo"}


def test_the_table_of_examples_added_agrees_with_its_chart(workspace, example, page):
    workspace.corpora.add({"train": example.train})
    raw = workspace.corpora.add_file("raw", "raw", RawFile(SAMPLE / "raw.txt.gz"), False)
    options = TrainOptions(method="self-training", rounds=1, folds=0, sentences=120, steps=20)
    options = options.but(classic=True, ratio=0.015)
    run = carried_out(workspace, "self", options, train=1, raw=(raw,))
    ((right, known),) = run.rounds[1].checked.values()
    said = words_on(page(workspace, "compare", {"compare_section": "Examples added"}))
    assert len(workspace.outputs.additions(run.id, 1)) > 5000
    assert f"{right} of the {known} that could be checked" in said


def test_train_on_it_leaves_the_last_corpus_behind(workspace, example, page):
    workspace.corpora.add({"train": example.train, "test": example.test, "new": example.train})
    raw = workspace.corpora.add_file("raw", "raw", RawFile(SAMPLE / "raw.txt.gz"), False)
    form = {"data train": 1, "data test": 2, "data raw": [raw]}
    for corpus, expected in ((3, [3, 0, []]), (1, [1, 2, [raw]])):
        app = click(page(workspace, "corpora", form | {"corpus": corpus}), "Train on it")
        assert [app.session_state[key] for key in form] == expected


def test_words_says_when_the_training_labels_were_counted(workspace, example, page):
    workspace.corpora.add({"train": example.train})
    carried_out(workspace, "slf", TrainOptions(method="slf", slf_source="train", folds=0), train=1)
    said = words_on(page(workspace, "words", {"word": "the zzz"}))
    assert "the in the labelled data" in said and "raw text" not in said


@pytest.mark.parametrize(
    ("typed", "kind", "values"),
    [
        ("1,500 2,500", int, "1500 2500"),
        ("1,500, 2,500", int, "1500 2500"),
        ("10,50; 70", int, "10 50 70"),
        ("0.1,0.5", float, "0.1 0.5"),
        ("100,200", int, None),
        ("0,5 1,5", float, None),
    ],
)
def test_a_sweep_reads_commas_rightly_or_asks(typed, kind, values):
    if values:
        assert numbers_in(typed, kind) == values.split()
    else:
        with pytest.raises(InputError, match="two ways"):
            numbers_in(typed, kind)
