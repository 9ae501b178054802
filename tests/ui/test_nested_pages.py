"""A nested run, from the Train page to the pages that show it."""

import json

import streamlit as st
from making import nested_examples, save
from paging import opened, words_on

import slf_app
from slf_app.features import rankings
from slf_app.options.training import TrainOptions
from slf_app.raw.shards import RawFile
from slf_app.workspace.runs.records import Inputs
from slf_app.workspace.runs.worker import work

QUICK = {"method": "slf", "rounds": 1, "steps": 20, "folds": 1}


def test_nesting_is_offered_and_its_run_is_drawn(workspace, monkeypatch, tmp_path):
    st.cache_resource.clear()
    corpus = slf_app.read(nested_examples(80), nested=True)._content
    inner = sum(" of " in each.text for each in corpus.documents)
    text = save(tmp_path / "raw.txt", "\n".join(each for each, _ in nested_examples(200, seed=2)))
    [train] = workspace.corpora.add({"gold": corpus})
    given = Inputs(
        train=train, raw=(workspace.corpora.add_file("raw", "raw", RawFile(text), True),)
    )
    for name in ("flat", "nested"):
        work(workspace, workspace.launch(name, TrainOptions(**QUICK, nested=name != "flat"), given))
    run = workspace.runs.all()[1]
    app = opened(workspace.folder, monkeypatch, "train")
    assert app.checkbox("option nested").value is False
    assert f"{inner} lie inside" in words_on(app)
    assert words_on(app).count(f"overlap a longer one: {inner} of the training data") == 1

    def visit(page, section=""):
        app.session_state[f"{page}_section"], app.session_state["run"] = section, run.id
        app.switch_page(f"pages/{page}.py").run()
        assert not app.exception and not app.error, section
        return app

    held_out = workspace.outputs.gold_set(run.facts.gold_sets["held-out"])
    errors = visit("compare", "Errors").dataframe[0].value
    assert held_out.nests and errors["Correct"].sum() == held_out.label_counts.total()
    visit("models", "Try it").text_area[0].set_value("She left the Bank of Oslo in Perth .").run()
    [line] = json.loads(app.get("bidi_component")[-1].proto.json)["lines"]
    assert [span["label"] for span in line["spans"]] == ["ORG", "LOC", "LOC"]
    assert visit("words", "Word").dataframe[0].value["Seen"].min() > 0
    visit("clusters")
    words = workspace.outputs.table(run.id, 1).words
    row = words.layout.vocabulary.words.strings.index("oslo")
    place, organisation = rankings.shares(words, "word")[row]
    assert place > organisation > 0 and 0.9 < place + organisation <= 1
