"""Every page that shows a run, for the kinds of run that the plain methods do not make."""

import json

import pytest
import streamlit as st
from making import SAMPLE
from paging import opened, words_on
from tiny_encoder import one_thread, save_tiny_encoder  # noqa: F401

from slf_app import Model
from slf_app.evaluation.scores import total
from slf_app.model.rules.rule import Rule
from slf_app.options.training import TrainOptions
from slf_app.raw.shards import RawFile
from slf_app.workspace.runs.records import Inputs
from slf_app.workspace.runs.worker import work

QUICK = {"method": "slf", "rounds": 1, "steps": 10, "raw_tokens": 3000, "folds": 1}
TUNING = {"tuning_rate": 0.01, "tuning_epochs": 1}


@pytest.fixture
def runs(workspace, example, tmp_path):
    st.cache_resource.clear()
    corpora, encoder = workspace.corpora, str(save_tiny_encoder(tmp_path / "encoder"))
    train, silver = corpora.add({"gold": example.train, "guessed": example.test})
    raw = corpora.add_file("raw", "raw", RawFile(SAMPLE / "raw.txt.gz"), True)
    rules = corpora.add_rules("codes", [Rule(label="CODE", effect="must", pattern=r"\d+")])
    kinds = {
        "silver": ({}, {"silver": silver, "rules": (rules,)}),
        "taught": (TUNING | {"teacher": encoder, "minutes": 0.01}, {}),
        "two-stage": ({"method": "two-stage", "pool_tokens": 1000}, {}),
        "transformer": (TUNING | {"learner": "transformer", "pretrained": encoder}, {}),
    }
    for name, (options, inputs) in kinds.items():
        given = Inputs(train=train, raw=(raw,), **inputs)
        work(workspace, workspace.launch(name, TrainOptions(**QUICK | options), given))
    return workspace.runs.all()


def test_silver_taught_two_stage_and_transformer_runs_are_drawn(runs, workspace, monkeypatch):
    assert [run.status for run in runs] == ["finished"] * 4
    app = opened(workspace.folder, monkeypatch, "compare", {"compare_section": "Runs"})
    scores = [100 * run.f1("held-out") for run in runs]
    table = app.dataframe[0].value
    assert list(table["Silver labels"]) == ["guessed", "none", "none", "none"]
    assert list(table["Held-out F1"]) == pytest.approx(scores) and len(set(scores)) == 4

    def visit(page, section="", run=runs[1]):
        app.session_state[f"{page}_section"], app.session_state["run"] = section, run.id
        app.switch_page(f"pages/{page}.py").run()
        assert not app.exception and not app.error, (section, run.name)
        return app

    cards = words_on(visit("train"))
    assert all(f"Held-out F1 is **{each:.1f}**" in cards for each in scores)
    chart = visit("compare", "Curves").get("plotly_chart")[0].proto.spec
    assert all(f'"{run.name}' in chart for run in runs)
    assert f"{scores[3]:.2f} against {scores[0]:.2f}" in words_on(visit("compare", "Verdict"))
    assert visit("words", "Word").dataframe[0].value["Seen"].min() > 0
    for run, f1 in zip(runs, scores, strict=True):
        counts = total(run.rounds[run.kept].series["held-out"]["model"].values())
        errors = visit("compare", "Errors", run).dataframe[0].value
        assert errors["Correct"].sum() == counts.correct
        balance = visit("models", "Precision or recall", run)
        if run.facts.trade_off or run.name != "two-stage":
            assert balance.metric[2].value == f"{f1:.1f}"
        else:
            assert "This needs a finished run" in words_on(balance)
        tables = [each.value for each in visit("models", "Download", run).dataframe]
        card = dict(next(each for each in tables if "Model card" in each).to_numpy())
        assert card["Held-out F1"] == f"{f1:.2f}"
        rules = visit("models", "Rules", run).dataframe
        assert [each.value["Matches"].sum() > 0 for each in rules[1:]] == [True] * bool(
            run.inputs.rules
        )
        model = Model(workspace.outputs.model(run))
        typed = visit("models", "Redact", run).text_area[0].value
        assert app.code[0].value == model.redact(typed)
        typed = visit("models", "Try it", run).text_area[0].value
        drawn = json.loads(app.get("bidi_component")[-1].proto.json)["lines"]
        labels = [span["label"] for line in drawn for span in line["spans"]]
        assert drawn and labels == [span.label for span in model.tag(typed)]
