"""Scored sentences that are also in the training data are owned up to, everywhere."""

import json

import pytest
import streamlit as st
from making import SAMPLE, corpus_of, slf
from paging import button, click, opened, words_on

import slf_app
from slf_app.options.training import TrainOptions
from slf_app.training.data import Data, overlaps
from slf_app.workspace.runs.worker import work

OPTIONS = TrainOptions(method="supervised")


def numbered(numbers):
    return corpus_of(*(f"[Ada P] ran {number} miles ." for number in numbers))


def test_sentences_are_compared_however_they_are_cut_and_cased():
    train = corpus_of("[Ada P] did n't run .", "[Bo P] ran", "--")
    test = corpus_of("[ADA P] didn't run", "[Bo P] ran far", "--", "[Cy P] sat down")
    (found,) = overlaps(Data(train, None, test), OPTIONS)
    assert found[:3] == ("test", 1, 4) and found.share_of_tokens == pytest.approx(3 / 10)


def test_only_sentences_whose_labels_are_used_count():
    corpus = numbered(range(50))
    (found,) = overlaps(Data(corpus, corpus), OPTIONS.but(sentences=4))
    assert found[:3] == ("held-out", 4, 50) and not found.is_large


def test_a_corpus_that_holds_itself_twice_flatters_its_folds():
    assert not overlaps(Data(numbered(range(100))), OPTIONS)
    (found,) = overlaps(Data(numbered([*range(50), *range(50)])), OPTIONS)
    assert found.split == "held-out" and found.shared > 60 and found.is_large


def test_the_command_line_warns_and_trains_and_the_card_says_so(tmp_path):
    data, model = SAMPLE / "train.conll", tmp_path / "model.slf"
    said = slf("train", data, "--test", data, "--method=supervised", "--folds=0", "-o", model)
    warning = "Warning: 160 of the 160 test sentences"
    assert said.stderr.count(warning) == 1
    assert any(warning in each for each in json.loads(slf("card", model).stdout)["warnings"])


def test_the_library_warns_even_when_it_is_quiet():
    data = SAMPLE / "train.conll"
    with pytest.warns(UserWarning, match="160 of the 160 test sentences"):
        slf_app.train(data, test=data, method="supervised", folds=0, quiet=True)


def test_the_app_asks_before_it_trains_on_a_large_overlap(workspace, monkeypatch):
    st.cache_resource.clear()
    monkeypatch.setattr("slf_app.ui.state.Supervisor.run", lambda _: None)
    whole, test = workspace.corpora.add({"whole": numbered(range(40)), "test": numbered(range(8))})
    chosen = {"data train": whole, "data test": test, "option method": "supervised"}
    app = opened(workspace.folder, monkeypatch, "train", chosen)
    assert "8 of the 8 test sentences" in words_on(app)
    assert all(button(app, each).disabled for each in ("Start training", "Run Qi's ladder"))
    next(each for each in app.checkbox if "all the same" in each.label).check().run()
    click(app, "Start training")
    work(workspace, 1)
    for section in ("Curves", "Runs", "Errors"):
        app = opened(workspace.folder, monkeypatch, "compare", {"compare_section": section})
        assert "8 of the 8 test sentences" in app.warning[0].value
