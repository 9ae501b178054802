"""Looking words up, and picking them on the map."""

import json
import shutil

import pytest
import streamlit as st
from making import SAMPLE
from paging import click, opened, select_cell, words_on

from slf_app.options.training import TrainOptions
from slf_app.raw.shards import RawFile
from slf_app.workspace.runs.records import Inputs
from slf_app.workspace.runs.worker import work
from slf_app.workspace.workspace import Workspace


@pytest.fixture(scope="module")
def trained(tmp_path_factory, example):
    st.cache_resource.clear()
    workspace = Workspace(tmp_path_factory.mktemp("words"))
    (train,) = workspace.corpora.add({"train": example.train})
    raw = workspace.corpora.add_file("raw", "raw", RawFile(SAMPLE / "raw.txt.gz"), True)
    options = TrainOptions(method="slf", rounds=2, folds=0, slf_kinds=("word", "attribute"))
    work(workspace, workspace.launch("slf", options, Inputs(train=train, raw=(raw,))))
    return workspace


@pytest.fixture
def page(trained, monkeypatch):
    return lambda name, state=(): opened(trained.folder, monkeypatch, name, state)


def looked_up(app):
    return list(app.dataframe[0].value["Word"]) if app.dataframe else []


def traces(app):
    return json.loads(app.get("plotly_chart")[0].proto.spec)["data"]


def test_a_query_is_cut_and_folded_as_the_tagger_does(page, trained):
    assert looked_up(page("words", {"word": "“Monday.” FESTIVAL"})) == ["monday", "festival"]
    attributes = [each.layout.vocabulary.attribute for each in trained.outputs.table(1, 1).tallies]
    at = attributes.index("prefix4")
    assert looked_up(page("words", {"attribute": at, f"attribute {at}": "Port Monday"})) == [
        "port",
        "mond",
    ]


def test_a_longer_word_is_offered_and_never_shown_unasked(page):
    app = page("words", {"word": "war"})
    assert "“war” is not in the table" in words_on(app) and not looked_up(app)
    assert looked_up(click(app, "warmly")) == ["warmly"]


def test_a_word_outside_every_span_has_a_bar_that_says_so(page):
    app = page("words", {"word": "warmly"})
    assert [(each["name"], each["x"]) for each in traces(app)] == [("no span", [1])]
    assert "tagged by the model of round 2" in words_on(app)


def test_contexts_come_back_with_the_cache(page, trained, tmp_path):
    shutil.move(trained.cache / "text", tmp_path)
    lacking = words_on(page("words", {"word": "jorosk"}))
    shutil.move(tmp_path / "text", trained.cache)
    assert "does not occur" in lacking and "has left the workspace's cache" in lacking
    assert "does not occur" not in words_on(page("words", {"word": "jorosk"}))


def test_the_latest_pick_is_listed_and_all_of_it_is_ringed(page):
    app = page("clusters", {"map search": "S"})
    found = app.dataframe[0].value["Word"]
    assert len(found) > 40 and found.str.startswith("s").all()
    assert len(traces(app)[-1]["x"]) == len(found)
    app.session_state["map search"] = ""
    groups = app.dataframe[1]
    select_cell(app, groups, 2, "Words")
    assert set(app.dataframe[0].value["Cluster"]) == {3}
    assert len(traces(app)[-1]["x"]) == groups.value["Words"][2]
    app.session_state["round of 1"] = 1
    assert not traces(select_cell(app, groups, 2, "Words"))[-1]["x"]


def test_many_words_are_shown_and_the_rest_is_owned_up_to(page, trained):
    words = trained.outputs.table(1, 1).words.layout.vocabulary.words.strings
    words = [each for each in words if each.isalpha()][:21]
    app = page("words", {"word": " ".join(words)})
    assert looked_up(app) == words[:20] and f"up to “{words[19]}”" in words_on(app)


def test_a_search_that_finds_nothing_on_the_map_says_why(page, monkeypatch):
    assert "No mapped word starts with “zzz”" in words_on(page("clusters", {"map search": "zzz"}))
    monkeypatch.setattr("slf_app.ui.clusters.word_map._MAPPED_WORDS", 10)
    app = page("clusters", {"map search": "warmly", "clusters of 1": 4})
    assert "“warmly” is in the table, but not among" in words_on(app)


def test_no_two_clusters_look_alike(page):
    *clusters, _ = traces(page("clusters", {"clusters of 1": 64}))
    looks = {(each["marker"]["color"], each["marker"]["symbol"]) for each in clusters}
    assert len(looks) == len(clusters) > 12
