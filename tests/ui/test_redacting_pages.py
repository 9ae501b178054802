"""Redaction and rules on the Models page."""

import json
import re
import zipfile

import pytest
import streamlit as st
from clinic import CLINIC
from making import save
from paging import click, opened, words_on

import slf_app
from slf_app.formats.reader import read_corpus
from slf_app.model.rules.files import read_rules
from slf_app.options.training import TrainOptions
from slf_app.raw.shards import RawFile
from slf_app.workspace.runs.records import Inputs
from slf_app.workspace.runs.worker import work

OPTIONS = TrainOptions(method="supervised", documents=4, folds=2)


@pytest.fixture
def run_id(workspace):
    st.cache_resource.clear()
    (train,) = workspace.corpora.add({"notes": read_corpus(CLINIC / "labelled.jsonl").corpus})
    work(workspace, run_id := workspace.launch("first", OPTIONS, Inputs(train=train)))
    return run_id


def model_of(workspace, run_id):
    return slf_app.Model(workspace.outputs.model(workspace.runs.get(run_id)))


def results_of(workspace, run_id):
    return set(workspace.runs.folder(run_id).glob("tagged/*/[!.]*"))


def drawn(app, number):
    return json.loads(app.get("bidi_component")[number].proto.json)["lines"]


def chances(app):
    return [float(re.search(r"(\S+)%", each["spans"][0]["label"])[1]) for each in drawn(app, -2)]


def test_a_folder_is_previewed_ranked_and_redacted(workspace, run_id, monkeypatch):
    notes = workspace.corpora.add_file("new", "raw", RawFile(CLINIC / "notes"), copy=False)
    state = {"models_section": "Redact", "redact source": notes, "coverage": 0.9}
    app = opened(workspace.folder, monkeypatch, "models", state)
    texts = {path.name: path.read_text() for path in sorted(CLINIC.glob("notes/*"))}
    with pytest.warns(UserWarning, match="too few"):
        wanted = model_of(workspace, run_id).redact_many(texts.values(), coverage=0.9)
    assert "too few held-out spans" in words_on(app)
    assert app.code[0].value.strip() == wanted[0].strip()

    visible = chances(app)
    app.session_state["doubts"] = "Likeliest false alarms"
    hidden = chances(app.run())
    assert sorted(visible, reverse=True) == visible
    assert sorted(hidden) == hidden
    threshold = float(
        re.search(r"probability of (\S+) or more", words_on(app))[1].replace("\\", "")
    )
    assert visible[0] <= 100 * threshold <= hidden[-1]  # a name's other mentions may be below it

    click(app, "Redact all of it")
    with zipfile.ZipFile(*results_of(workspace, run_id)) as archive:
        assert [archive.read(name).decode() for name in texts] == wanted
    assert "12 files. Places hidden:" in words_on(app)


def test_all_text_fields_are_redacted_and_the_download_follows_a_decision(
    workspace, run_id, monkeypatch, tmp_path
):
    notes = [path.read_text() for path in sorted(CLINIC.glob("notes/*"))]
    records = [{"text": "all is well", "reply": None, "surname": "Ek"}] * 30
    records.append({"text": "all is well", "reply": [{"said": "all is well.\n" * 400 + notes[0]}]})
    path = save(tmp_path / "a.jsonl", "\n".join(map(json.dumps, records)))
    stored = workspace.corpora.add_file("new", "raw", RawFile(path), copy=False)
    state = {"models_section": "Redact", "redact source": stored, "coverage": 0.9}
    app = opened(
        workspace.folder, monkeypatch, "models", state | {"doubts": "Likeliest false alarms"}
    )
    assert app.multiselect[-1].value == ["text", "reply[].said"]
    assert "surname" in app.multiselect[-1].options

    def downloaded():
        before = results_of(workspace, run_id)
        click(app, "Redact all of it")
        (new,) = results_of(workspace, run_id) - before
        return json.loads(new.read_text().splitlines()[-1])["reply"][0]["said"]

    first = downloaded()
    assert "[NAME]" in first
    click(app, "Next place")
    pieces = [piece for line in drawn(app, -1) for piece in line["pieces"]]
    words = "".join(each["text"] for each in pieces if each["focus"])
    assert words and words in notes[0]
    click(app, "Reveal")
    assert downloaded().count(words) == first.count(words) + 1
    click(app, "Hide")
    assert downloaded().count(words) == first.count(words)

    app.multiselect[-1].set_value(["text"]).run()
    assert notes[0] in downloaded()
    assert '"reply[].said" was NOT redacted' in words_on(app)


def test_one_tabs_result_outlasts_anothers(workspace, run_id, monkeypatch):
    notes = workspace.corpora.add_file("new", "raw", RawFile(CLINIC / "notes"), copy=False)
    state = {"text to tag": notes, "redact source": notes}
    tagging = opened(
        workspace.folder, monkeypatch, "models", state | {"models_section": "Tag a file"}
    )
    click(tagging, "Tag it")
    redacting = opened(
        workspace.folder, monkeypatch, "models", state | {"models_section": "Redact"}
    )
    click(redacting, "Redact all of it")
    assert tagging.run().get("download_button") and redacting.run().get("download_button")


def test_a_rule_is_previewed_saved_in_the_model_and_trained_with(workspace, run_id, monkeypatch):
    state = {"models_section": "Rules", "new label": "PHONE", "new pattern": r"555-\d+"}
    app = opened(workspace.folder, monkeypatch, "models", state)
    phones = (CLINIC / "labelled.jsonl").read_text().count('"PHONE"')
    assert app.dataframe[0].value[["Matches", "As labelled"]].to_numpy().tolist() == [[phones] * 2]
    assert "nothing new to save" in words_on(app)

    app.text_input("new pattern").set_value("(").run()
    assert "not valid RE2" in app.error[0].value
    app.text_input("new pattern").set_value("")
    app.text_area("new phrases").set_value("the switchboard\n\n=extension").run()
    click(click(app, "Add to the rules"), "Save in the model")
    assert "nothing new to save" in words_on(app)
    assert model_of(workspace, run_id).redact("call the switchboard") == "call [PHONE]"

    click(app, "Keep for training")
    (kept,) = workspace.corpora.all("rules")
    rules = read_rules(workspace.corpora.file(kept.id).path)
    assert [each.phrase for each in rules] == ["the switchboard", "=extension"]
    inputs = Inputs(train=workspace.runs.get(run_id).inputs.train, rules=(kept.id,))
    work(workspace, again := workspace.launch("again", OPTIONS, inputs))
    assert model_of(workspace, again).redact("call the switchboard") == "call [PHONE]"
