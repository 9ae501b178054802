"""Every section of every page, for spans and for one tag a token."""

import json
import re

import numpy as np
import pytest
import streamlit as st
from making import SAMPLE, as_token_task, corpus_of
from paging import click, opened, words_on
from serving import wait_for

from slf_app.options.training import TrainOptions
from slf_app.raw.shards import RawFile
from slf_app.ui.messages import plain, without_flags
from slf_app.workspace.annotating import projects
from slf_app.workspace.annotating.assistant import Assistant
from slf_app.workspace.annotating.suggestions import Advice
from slf_app.workspace.projections import projection
from slf_app.workspace.runs.records import Inputs
from slf_app.workspace.runs.worker import work
from slf_app.workspace.workspace import Workspace

PAGES = ["corpora", "annotate", "train", "compare", "words", "clusters", "models"]
VIEWS = [
    ("corpora", {"corpora_section": "Public corpora"}, "Licence"),
    ("corpora", {}, "Look at"),
    ("corpora", {"Export format": "report"}, "cannot be imported again"),
    (
        "corpora",
        {"corpora_section": "Add data", "add 0 path": str(SAMPLE / "test.conll")},
        "400 sentences",
    ),
    ("annotate", {}, "160 accepted"),
    (
        "annotate",
        {"annotate_section": "Mark a phrase", "phrase": "the", "phrase label": "PER"},
        "occurrences",
    ),
    ("annotate", {"annotate_section": "Review", "review": "browse"}, "Status"),
    ("annotate", {"annotate_section": "Progress"}, "Train on it"),
    ("annotate", {"annotate_section": "Labels"}, "Save the labels"),
    ("train", {}, r"The raw text gained .* \(95% interval [+-]\d"),
    ("train", {"option method": "two-stage", "option classic": True}, "Co-training rule"),
    ("compare", {"split": "test", "axis": "seconds", "curve label": "PER"}, "marks the round"),
    ("compare", {"part": "classification"}, "Stage"),
    ("compare", {"compare_section": "Runs"}, "Method"),
    ("compare", {"compare_section": "Verdict", "split": "test", "challenger": 2}, "95% interval"),
    *(
        ("compare", {"compare_section": "Errors", "grouping": each}, "in bold")
        for each in ("Label", "Length", "Words", "Confusion")
    ),
    ("compare", {"compare_section": "Examples added"}, "Voted for by"),
    ("words", {"word": "Festival, the", "by round": True}, "festival in the raw text"),
    ("words", {"attribute": 1}, "Is part of"),
    ("words", {"words_section": "Lists worth reading"}, "Cues before it"),
    *(
        ("words", {"words_section": "Lists worth reading", "list": each}, "Seen")
        for each in ("ambiguous", "moved")
    ),
    ("clusters", {"map search": "fest", "colour by": "Class"}, "Typical words"),
    ("models", {}, "Click a span"),
    ("models", {"text 1": "Вчера соседка уехала"}, "another script"),
    ("models", {"models_section": "Download"}, "Model card"),
]


@pytest.fixture(scope="module", params=["spans", "tokens"])
def busy(request, tmp_path_factory, example):
    st.cache_resource.clear()
    workspace = Workspace(tmp_path_factory.mktemp("busy"))
    convert = as_token_task if request.param == "tokens" else lambda corpus: corpus
    train, test = workspace.corpora.add(
        {"train": convert(example.train), "test": convert(example.test)}
    )
    inputs = Inputs(
        train=train,
        test=test,
        raw=(workspace.corpora.add_file("raw", "raw", RawFile(SAMPLE / "raw.txt.gz"), True),),
    )
    slf = {
        "method": "slf",
        "rounds": 2,
        "stop_early": False,
        "slf_kinds": ("word", "attribute", "clustered"),
    }
    for name, options in (
        ("base", {"method": "supervised"}),
        ("slf", slf),
        ("slf", slf | {"seed": 1}),
        ("stages", {"method": "two-stage", "rounds": 2, "sentences": 100}),
    ):
        work(workspace, workspace.launch(name, TrainOptions(**options, folds=2), inputs))
    projects.open_for_editing(workspace, train)
    return workspace


@pytest.mark.parametrize(
    ("page", "state", "expected"),
    VIEWS,
    ids=lambda each: "-".join(map(str, each.values()))[:30] if isinstance(each, dict) else each,
)
def test_a_view_is_drawn(busy, monkeypatch, page, state, expected):
    app = opened(busy.folder, monkeypatch, page, state)
    assert not app.exception and not [each.value for each in app.error]
    assert re.search(expected, words_on(app))


def test_a_gain_lies_within_its_interval(busy):
    run = next(each for each in busy.runs.all() if each.name == "slf")
    low, high = run.facts.gain_interval
    assert low <= run.f1("held-out") - run.rounds[0].f1("held-out") <= high


def test_a_model_is_not_announced_before_the_editor_has_its_suggestions(
    workspace, example, monkeypatch
):
    st.cache_resource.clear()
    projects.open_for_editing(workspace, *workspace.corpora.add({"train": example.train}))
    monkeypatch.setattr(
        Assistant, "keep_up", lambda self: setattr(self, "advice", Advice(sentences=12))
    )
    app = opened(workspace.folder, monkeypatch, "annotate")
    assert "the model starts after" in words_on(app)
    assert "the model has learned from 12 sentences" in words_on(app.run())


def test_review_lists_a_phrase_that_is_labelled_in_two_ways(workspace, monkeypatch):
    st.cache_resource.clear()
    corpus = corpus_of("[Ada P] ran", "[Ada P] sat", "to [Ada L] now", "[Bo P] ran", "[Bo P] sat")
    projects.open_for_editing(workspace, *workspace.corpora.add({"data": corpus}))
    state = {"annotate_section": "Review", "review": "inconsistent"}
    app = opened(workspace.folder, monkeypatch, "annotate", state)
    assert app.selectbox("inconsistent phrase").options == ["Ada: P × 2, L × 1"]


def test_the_verdict_starts_with_a_run_that_was_scored_on_the_same_sentences(
    workspace, example, monkeypatch
):
    st.cache_resource.clear()
    (train,) = workspace.corpora.add({"train": example.train})
    for name, seed in (("other sample", 0), ("same sample", 1), ("latest", 1)):
        options = TrainOptions(method="supervised", sentences=40, seed=seed, folds=2)
        work(workspace, workspace.launch(name, options, Inputs(train=train)))
    app = opened(workspace.folder, monkeypatch, "compare", {"compare_section": "Verdict"})
    assert not app.warning
    assert re.search("same sample.*95% interval|95% interval.*same sample", words_on(app))


@pytest.fixture
def empty(workspace):
    st.cache_resource.clear()
    yield workspace
    for run in reversed(workspace.runs.all()):
        workspace.runs.cancel(run.id)


@pytest.mark.parametrize("page", PAGES)
def test_an_empty_page_offers_the_example(empty, monkeypatch, page):
    click(opened(empty.folder, monkeypatch, page), "Load the example and train")
    assert [run.options.method for run in empty.runs.all()] == ["supervised", "slf"]


def test_the_ladder_and_a_sweep_are_one_action_each(empty, monkeypatch):
    empty.corpora.add({"data": corpus_of("[Ada P] ran")})
    click(opened(empty.folder, monkeypatch, "train"), "Run Qi's ladder")
    click(
        opened(
            empty.folder,
            monkeypatch,
            "train",
            {
                "option method": "two-stage",
                "option classic": True,
                "sweep option": "growth",
                "sweep values": "10, 50",
            },
        ),
        "Start a run for each",
    )
    runs = empty.runs.all()
    assert [run.options.method for run in runs[:6]] == ["supervised", *["slf"] * 4, "self-training"]
    assert [run.options.growth for run in runs[6:]] == [10, 50]


def test_the_balance_is_saved_in_a_model_of_spans(busy, monkeypatch):
    state = {"models_section": "Precision or recall", "run": 1}
    app = opened(busy.folder, monkeypatch, "models", state)
    if busy.runs.get(1).facts.task == "tokens":
        assert not app.select_slider and "a finished run that tags spans" in words_on(app)
        return
    app.select_slider[0].set_value(1.5).run()
    assert busy.outputs.model(busy.runs.get(1)).tagger.outside_bias == 1.5
    assert "saved in the model" in words_on(app)


def test_tagging_a_file_says_which_field_it_reads_and_can_read_another(busy, monkeypatch, tmp_path):
    record = {"text": "Only a short title", "body": "Then Ada Quill left Oslo."}
    (path := tmp_path / "two.jsonl").write_text(json.dumps(record))
    state = {"models_section": "Tag a file", "run": 1, "tag 0 path": str(path)}
    app = opened(busy.folder, monkeypatch, "models", state)
    assert 'Only "text" is read, though there is also text in "body"' in words_on(app)
    next(each for each in app.text_input if each.label == "Text column").set_value("body").run()
    assert not app.warning and "Ada Quill" in click(app, "Tag it").code[0].value


def test_a_tagged_table_comes_back_with_its_columns(busy, monkeypatch, tmp_path):
    (path := tmp_path / "notes.csv").write_text("nr;text\n7;\n8;Then Ada Quill left Oslo.\n")
    state = {"models_section": "Tag a file", "run": 1, "tag 0 path": str(path)}
    shown = click(opened(busy.folder, monkeypatch, "models", state), "Tag it").code[0].value
    assert shown.startswith("nr;text;spans\n7;;[]\n8;Then Ada Quill left Oslo.;")


def test_umap_keeps_groups_apart(tmp_path, monkeypatch):
    # For so few points, UMAP's process is done sooner in plain Python than it could compile.
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    vectors = (
        np.random.default_rng(0)
        .normal(np.repeat([0, 20], 40)[:, None], 1, (80, 4))
        .astype(np.float32)
    )
    (places,) = wait_for(
        lambda: (found := projection(tmp_path, vectors)) is not None and [found], 380
    )
    assert (
        np.linalg.norm(places[:40].mean(axis=0) - places[40:].mean(axis=0))
        > 3 * places[:40].std(axis=0).max()
    )


def test_messages_for_the_app():
    assert plain("![a](b)") == r"\!\[a\]\(b\)"
    assert (
        without_flags("Add some (--unlabeled FILE), or use --tag-column.")
        == "Add some, or use “Tag column”."
    )
