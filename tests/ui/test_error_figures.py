"""Every figure under Errors equals an independent count, and opens just its cases."""

import json
import random
import re
from collections import Counter
from dataclasses import replace

import pytest
import streamlit as st
from making import SAMPLE, corpus_of, slf
from paging import opened, select_cell, words_on
from seqeval.metrics import classification_report

from slf_app.documents.corpus import Corpus, Document
from slf_app.documents.spans import CharacterSpan, Stretch
from slf_app.evaluation.report import seqeval_report
from slf_app.evaluation.scores import spans_of
from slf_app.options.training import TrainOptions
from slf_app.raw.shards import RawFile
from slf_app.ui.compare.errors import error_table
from slf_app.workspace.runs.records import Inputs
from slf_app.workspace.runs.worker import work
from slf_app.workspace.workspace import Workspace

KINDS = ["Correct", "Missed", "Spurious", "Wrong type", "Wrong boundary"]


def random_spans(rng, sentence):
    spans, at = [], rng.randrange(3)
    while (end := at + rng.randint(1, 5)) <= len(sentence.tokens):
        spans.append(sentence.span(at, end, rng.choice("ABC")))
        at = end + rng.randrange(4)
    return spans


def noisy(rng, document):
    if rng.random() < 0.4:
        return random_spans(rng, document.sentences[0])
    kept = [each for each in document.spans if rng.random() < 0.8]
    return [each._replace(label=rng.choice("ABD")) if rng.random() < 0.2 else each for each in kept]


def respanned(corpus, spans_for):
    documents = (each.with_spans(spans_for(each)) for each in corpus.documents)
    return replace(corpus, documents=tuple(documents))


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    """A run, its test set, and noisy predictions to stand in for its own."""
    rng, folder = random.Random(0), tmp_path_factory.mktemp("errors")
    words = ["trained"] * 8 + ["raw", "raw", "unseen"]
    text = corpus_of(*(" ".join(rng.choices(words, k=12)) for _ in range(150)))
    gold = respanned(text, lambda each: random_spans(rng, each.sentences[0]))
    predicted = respanned(gold, lambda each: noisy(rng, each))
    (folder / "raw.txt").write_text("raw text\n")
    workspace = Workspace(folder / "workspace")
    train, test = workspace.corpora.add({"train": corpus_of("[trained A] on"), "test": gold})
    raw = workspace.corpora.add_file("raw", "raw", RawFile(folder / "raw.txt"), True)
    inputs = Inputs(train=train, test=test, raw=(raw,))
    work(workspace, workspace.launch("run", TrainOptions(method="slf", rounds=1), inputs))
    return workspace, gold, predicted


@pytest.fixture
def errors_page(scene, monkeypatch):
    workspace, _, predicted = scene
    st.cache_resource.clear()
    monkeypatch.setattr("slf_app.ui.state.predictions", lambda *_: spans_of(predicted))
    state = {"compare_section": "Errors", "split": "test"}
    return lambda grouping: opened(
        workspace.folder, monkeypatch, "compare", state | {"grouping": grouping}
    )


def group_of(grouping, tokens, label):
    if grouping == "Length":
        return ["1 token", "2 tokens", "3 tokens", "4 tokens or more"][min(len(tokens), 4) - 1]
    if grouping == "Words":
        known = "Seen only in raw text" if "raw" in tokens else "Seen in training"
        return "Never seen" if "unseen" in tokens else known
    return label


def judged(corpus, other, grouping, alone):
    """Each span's group, what became of it, and the label that the other side gives its edges."""
    for document, theirs in zip(corpus.documents, other.documents, strict=True):
        for start, end, label, _ in document.spans:
            twin = {each[:2]: each.label for each in theirs.spans}.get((start, end))
            touched = any(each.start < end and start < each.end for each in theirs.spans)
            kind = "Wrong boundary" if touched else alone
            kind = "Correct" if twin == label else "Wrong type" if twin else kind
            yield group_of(grouping, document.text[start:end].split(), label), kind, twin


@pytest.mark.parametrize("grouping", ["Label", "Length", "Words"])
def test_each_figure_equals_an_independent_count(scene, errors_page, grouping):
    workspace, gold, predicted = scene
    shown = errors_page(grouping).dataframe[0].value.set_index(grouping)
    table = error_table(workspace.runs.get(1), "test", grouping)
    truth = Counter(each[:2] for each in judged(gold, predicted, grouping, "Missed"))
    guesses = Counter(each[:2] for each in judged(predicted, gold, grouping, "Spurious"))
    assert set(shown.index) == {group for group, _ in truth + guesses} and len(shown) >= 3
    for group, row in shown.fillna(-1).iterrows():
        right = truth[group, "Correct"]
        wanted, claimed = (sum(side[group, kind] for kind in KINDS) for side in (truth, guesses))
        assert row["Precision"] == pytest.approx(100 * right / claimed)
        assert row["Recall"] == pytest.approx(100 * right / wanted if wanted else -1)
        assert row["F1"] == pytest.approx(200 * right / (wanted + claimed))
        assert len(table[group]["Precision"].cases) == claimed - right
        assert len(table[group]["Recall"].cases) == wanted - right
        for kind in ("Correct", "Missed", "Wrong type"):
            assert row[kind] == truth[group, kind]
        assert row["Spurious"] == guesses[group, "Spurious"]
        stray = sum(each.gold is None for each in table[group]["Wrong boundary"].cases)
        assert row["Wrong boundary"] == truth[group, "Wrong boundary"] + stray
        assert row["Errors"] == sum(row[kind] for kind in KINDS[1:])


def test_the_diagonal_of_the_confusion_matrix_holds_only_what_is_right(scene, errors_page):
    _, gold, predicted = scene
    shown = errors_page("Confusion").dataframe[0].value.set_index("Gold")
    expected = Counter(
        (label, f"as {twin}" if twin else kind)
        for label, kind, twin in judged(gold, predicted, "Label", "Missed")
    )
    cells = shown.drop(index="(nothing)", columns=["Errors", "Wrong boundary"]).stack()
    assert cells[cells > 0].to_dict() == {
        cell: count for cell, count in expected.items() if cell[1] != "Wrong boundary"
    }
    by_label = errors_page("Label").dataframe[0].value.set_index("Label")
    assert not shown["Wrong boundary"].sub(by_label["Wrong boundary"], fill_value=0).any()
    assert shown["Errors"].sum() == by_label["Errors"].sum()


def cases_on(app):
    return int(re.search(r"([\d,]+) cases?, in bold", words_on(app))[1].replace(",", ""))


@pytest.mark.parametrize("grouping", ["Label", "Confusion"])
def test_a_click_opens_as_many_cases_as_its_figure_says(errors_page, grouping):
    app = errors_page(grouping)
    table, row = app.dataframe[0], app.dataframe[0].value.iloc[1]
    assert cases_on(app) == table.value["Errors"].sum()
    for column in table.value.select_dtypes(int):
        assert cases_on(select_cell(app, table, 1, column)) == row[column]
    pills = select_cell(app, table, 1, row.index[0]).pills[0]
    assert cases_on(app) == row["Errors"] and len(pills.options) > 1
    for pill in pills.options:
        kind, count = pill.split(": ")
        app.session_state[pills.key] = kind
        assert cases_on(select_cell(app, table, 1, row.index[0])) == int(count) > 0


def iob2(corpus):
    tags = [["O"] * len(each.tokens) for each in corpus.sentences]
    for row, document in zip(tags, corpus.documents, strict=True):
        for *edges, label, _ in document.spans:
            start, end = document.sentences[0].token_range(*edges)
            row[start:end] = [f"B-{label}"] + [f"I-{label}"] * (end - start - 1)
    return tags


def test_the_page_offers_seqevals_report(scene, errors_page):
    _, gold, predicted = scene
    app = errors_page("Label")
    app.session_state["report"] = True
    theirs = classification_report(iob2(gold), iob2(predicted), digits=4, zero_division=0)
    assert app.run().code[0].value.split() == theirs.split()


def test_the_report_is_the_same_in_every_tag_scheme(tmp_path):
    gold, predicted = SAMPLE / "test.conll", tmp_path / "predicted.conll"
    predicted.write_text(gold.read_text().replace("I-ORG", "O"))
    slf("convert", gold, tmp_path / "bilou.conll", "--scheme", "bilou")
    report = slf("evaluate", tmp_path / "bilou.conll", predicted, "--report").stdout
    ours = json.loads(slf("evaluate", gold, predicted, "--json").stdout)
    assert report == slf("evaluate", gold, predicted, "--report").stdout
    assert re.search(rf"micro avg .* {ours['f1']:.4f} +{ours['gold']}\n", report) and ours["f1"] < 1


def test_the_report_gives_no_credit_for_part_of_a_token():
    gold = Corpus((Document("", "EURUSD", (CharacterSpan(0, 6, "A-B"),)),))
    report = seqeval_report(gold, [[CharacterSpan(0, 3, "A-B")]])
    assert re.search(r"A-B +0.0000 +0.0000 +0.0000 +1\n", report)


def test_words_that_nobody_annotated_were_not_seen_in_training(tmp_path, monkeypatch):
    text = "Ada sang. Bob slept."
    spans, done = (CharacterSpan(0, 3, "A"),), (Stretch(0, 9),)
    half_done = Corpus((Document("1", text, spans, annotated=done),), tokenised=False)
    workspace = Workspace(tmp_path)
    train, test = workspace.corpora.add({"train": half_done, "test": corpus_of("[Bob A] ran")})
    inputs = Inputs(train=train, test=test)
    work(workspace, workspace.launch("run", TrainOptions(method="supervised"), inputs))
    st.cache_resource.clear()
    state = {"compare_section": "Errors", "split": "test", "grouping": "Words"}
    shown = opened(tmp_path, monkeypatch, "compare", state).dataframe[0].value
    assert list(shown["Words"]) == ["Never seen"]
