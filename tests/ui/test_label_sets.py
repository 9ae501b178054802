"""Several corpora on the Train page."""

import streamlit as st
from making import corpus_of
from paging import click, opened


def test_the_judgement_is_shown_and_can_be_overruled(workspace, monkeypatch):
    st.cache_resource.clear()  # it knows corpora by ids, which every test's workspace repeats
    monkeypatch.setattr("slf_app.workspace.runs.store.Runs.next_to_start", lambda _: None)
    old, new = workspace.corpora.add(
        {
            "old": corpus_of(*(f"Ada left [Rye L] {n}" for n in range(30))),
            "new": corpus_of(*(f"[Ada P] saw [Rye L] {n}" for n in range(6))),
        }
    )
    state = {"data train": old, "data more_train": [new]}
    app = opened(workspace.folder, monkeypatch, "train", state)
    [unknown] = (each for each in app.multiselect if each.label.startswith("Unknown in"))
    assert (unknown.label, unknown.value) == ("Unknown in old", ["P"])
    click(unknown.set_value([]).run(), "Start training")
    [run] = workspace.runs.all()
    assert (run.inputs.more_train, run.options.unknown_labels) == ((new,), ("1=",))
