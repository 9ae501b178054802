"""Every page that shows a run, for the kinds of run that the plain methods do not make."""

import pytest
import streamlit as st
from making import SAMPLE
from paging import opened
from tiny_encoder import one_thread, save_tiny_encoder  # noqa: F401

from slf_app.model.rules.rule import Rule
from slf_app.options.training import TrainOptions
from slf_app.raw.shards import RawFile
from slf_app.workspace.runs.records import Inputs
from slf_app.workspace.runs.worker import work

SECTIONS = {
    "train": [""],
    "compare": ["Curves", "Runs", "Verdict", "Errors"],
    "words": ["Word"],
    "models": ["Try it", "Redact", "Rules", "Precision or recall", "Download"],
}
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
        "transformer": (TUNING | {"learner": "transformer", "pretrained": encoder}, {}),
    }
    for name, (options, inputs) in kinds.items():
        given = Inputs(train=train, raw=(raw,), **inputs)
        work(workspace, workspace.launch(name, TrainOptions(**QUICK, **options), given))
    return workspace.runs.all()


def test_silver_taught_and_transformer_runs_are_drawn_on_every_page(runs, workspace, monkeypatch):
    assert [run.status for run in runs] == ["finished"] * 3
    app = opened(workspace.folder, monkeypatch, "compare", {"compare_section": "Runs"})
    assert not app.error
    assert list(app.dataframe[0].value["Silver labels"]) == ["guessed", "none", "none"]
    for page, sections in SECTIONS.items():
        for section in sections:
            for run in runs if page == "models" or section == "Errors" else runs[1:2]:
                app.session_state[f"{page}_section"], app.session_state["run"] = section, run.id
                app.switch_page(f"pages/{page}.py").run()
                assert not app.exception and not app.error, (section, run.name)
