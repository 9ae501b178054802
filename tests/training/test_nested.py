"""Spans inside spans, from training to everything that tags."""

import json
import re

import numpy as np
import pytest
import spacy
from making import nested_examples, save, slf
from starlette.testclient import TestClient
from tiny_encoder import one_thread, save_tiny_encoder  # noqa: F401

import slf_app
from slf_app import InputError, Span
from slf_app.documents.corpus import Corpus, Document
from slf_app.documents.layers import Layering
from slf_app.documents.spans import CharacterSpan
from slf_app.learners.explanation import LAYER_BEFORE, explain
from slf_app.library.spans import TaggedText
from slf_app.model.respelling import View
from slf_app.model.rules.rule import Rule
from slf_app.server.routes import application
from slf_app.tokens.batch import Batch, Spans

TEXT = "We wrote to the Bank of Lisbon about Oslo ."
FOUND = [("Bank of Lisbon", "ORG"), ("Lisbon", "LOC"), ("Oslo", "LOC")]
QUICK = {"method": "supervised", "steps": 30, "quiet": True}


def named(spans):
    return [(each.text, each.label) for each in spans]


def as_file(path, examples):
    records = (
        {"id": f"{number:03}", "text": text, "label": spans}
        for number, (text, spans) in enumerate(examples)
    )
    return save(path, "".join(json.dumps(each) + "\n" for each in records))


@pytest.fixture(scope="module")
def nested():
    return slf_app.train(nested_examples(120), nested=True, folds=1, **QUICK)


@pytest.fixture(scope="module")
def path(nested, tmp_path_factory):
    nested.save(path := tmp_path_factory.mktemp("nested") / "model.slf")
    return path


def layers_of(*spans):
    """From "0-9A" and the like, with the spans that are in no layer."""
    listed = [CharacterSpan(*map(int, each[:-1].split("-")), each[-1]) for each in spans]
    document = Document("", "x" * 99).with_spans(listed)
    layering = Layering.of(Corpus((document,)))
    return [[f"{a}-{b}{label}" for a, b, label, _ in own] for own in layering.dealt(document.spans)]


@pytest.mark.parametrize(
    ("spans", "layers"),
    [
        ("0-2A 2-4B", ["0-2A 2-4B"]),
        ("0-9A 2-4B 20-22B", ["2-4B 20-22B", "0-9A"]),
        ("0-9A 0-9B 20-22B", ["0-9B 20-22B", "0-9A"]),
        ("0-9A 7-12B", ["7-12B", "0-9A"]),
        ("0-9A 2-4A 20-22B", ["2-4A 20-22B", "0-9A 20-22B"]),
        ("0-9A 2-6A 3-4A", ["3-4A", "0-9A", "2-6A"]),
        ("0-9A 2-4A 20-22A 20-22B", ["2-4A 20-22B", "0-9A 20-22A"]),
    ],
)
def test_spans_are_dealt_by_label_where_that_works_and_else_by_depth(spans, layers):
    assert layers_of(*spans.split()) == [each.split() for each in layers]


def test_a_saved_model_finds_inner_spans_and_is_scored_on_all(path):
    model, test = slf_app.load(path), nested_examples(30, seed=1)
    assert model.layers == 2 and named(model.tag(TEXT)) == FOUND
    assert list(map(named, model.tag_many(["", TEXT, "Oslo ."]))) == [[], FOUND, FOUND[-1:]]
    scores = slf_app.evaluate(test, model)
    assert (scores.gold, scores.left_out) == (sum(len(spans) for _, spans in test), 0)
    assert scores.f1 > 0.95


def test_a_flat_model_says_how_many_spans_its_scores_leave_out(tmp_path):
    test = nested_examples(30, seed=1)
    inner = sum(len(re.findall(r"(Bank|Friends) of", text)) for text, _ in test)
    gold, model = as_file(tmp_path / "gold.jsonl", test), tmp_path / "flat.slf"
    train = as_file(tmp_path / "train.jsonl", nested_examples(60))
    said = slf("train", train, "-o", model, "--test", gold, "--method", "supervised").stderr
    assert f"Spans of the test data left out, since they overlap a longer one and the model is flat: {inner} of" in said  # fmt: skip  # noqa: E501
    flat = slf_app.load(model)
    assert flat.layers == 1 and flat.card["data"]["test spans left out"] == inner
    assert slf_app.evaluate(gold, flat).left_out == inner
    slf("tag", model, gold, "-o", found := tmp_path / "found.jsonl")
    assert f"overlap a longer one: {inner}." in slf("evaluate", gold, found).stdout
    usual, whole = (
        json.loads(slf("evaluate", gold, found, "--json", *more).stdout)
        for more in ([], ["--nested"])
    )
    assert usual["left_out"] == inner == whole["gold"] - usual["gold"]


def test_the_command_line_trains_tags_and_scores_all_spans(tmp_path):
    test, model = nested_examples(30, seed=1), tmp_path / "model.slf"
    train, gold = (
        as_file(tmp_path / "a.jsonl", nested_examples(60)),
        as_file(tmp_path / "b.jsonl", test),
    )
    slf("train", train, "-o", model, "--nested", "--test", gold, "--method", "supervised")
    counted = slf_app.load(model).card["scores"]["test"]["f1"]
    for name, form in {
        "jsonl": "spans",
        "json": "label-studio",
        "zip": "brat",
        "spacy": "docbin",
    }.items():
        slf("tag", model, gold, "-o", found := tmp_path / f"found.{name}", "--to", form)
        every_group = ["--nested"] * (form == "docbin")
        scores = json.loads(slf("evaluate", gold, found, "--json", *every_group).stdout)
        assert scores["gold"] == sum(len(spans) for _, spans in test), form
        assert scores["f1"] == pytest.approx(counted) and counted > 0.9, form
    result = slf("tag", model, save(tmp_path / "new.txt", TEXT), "--to", "conll")
    assert "Lisbon\tB-LOC\tI-ORG\n" in result.stdout


def test_two_fields_of_tags_are_learned_as_layers(tmp_path):
    def record(tool):
        return {
            "tokens": ["You", "will", "write", tool, "code", "daily"],
            "tags_skill": ["O", "O", "B", "I", "I", "O"],
            "tags_knowledge": ["O", "O", "O", "B", "O", "O"],
        }

    lines = (json.dumps(record(each)) + "\n" for each in ("Java", "Rust", "Perl", "Go") * 3)
    model = slf_app.train(save(tmp_path / "jobs.jsonl", "".join(lines)), nested=True, **QUICK)
    new = record("Lisp")
    for layer, field in enumerate(("tags_knowledge", "tags_skill"), 1):
        [tags] = model.tag_tokens([new["tokens"]], layer=layer)
        assert [each[0] for each in tags] == new[field]


def test_tags_show_the_outermost_spans_or_one_layer(nested):
    def tags(**layer):
        return nested.tag_tokens([[], TEXT.split()], **layer)[1][4:9]

    assert tags() == tags(layer=2) == ["B-ORG", "I-ORG", "I-ORG", "O", "B-LOC"]
    assert tags(layer=1) == ["O", "O", "B-LOC", "O", "B-LOC"]
    with pytest.raises(ValueError, match="1 to 2"):
        tags(layer=3)


def test_a_layer_sees_the_spans_of_the_one_before(nested):
    tagger = nested._pipeline.tagger
    batch = nested._pipeline.view(Batch.of_tokens([TEXT.split()])).batch
    blind = tagger.but(links=[np.zeros_like(each) for each in tagger.links])
    seeing, alone = (each.find_by_layer(batch, True)[1].confidences[1] for each in (tagger, blind))
    assert seeing > alone
    parts = explain(tagger, batch, 1, None, layer=1)
    assert sum(each.score for each in parts if each.source == LAYER_BEFORE) > 0


def test_nested_spans_fall_into_pieces_at_what_the_tagger_is_not_shown():
    batch = Batch.of_tokens([list("abcdef")])
    view = View(batch, tokens=np.array([0, 1, 4, 5, 7, 8]), is_barred=np.isin(range(6), [2, 4]))
    found = Spans(*np.array([(0, 6, 0), (0, 1, 1), (1, 3, 1), (4, 6, 1)]).T)
    assert sorted(each[:3] for each in view.spans(found).listed("AB")) == [
        (0, 1, "B"), (0, 2, "A"), (1, 2, "B"), (4, 5, "B"), (4, 6, "A"), (7, 9, "A"), (7, 9, "B"),
    ]  # fmt: skip


def test_spans_that_cross_or_share_their_edges_are_learned():
    def example(tool, task):
        text = f"You will use {tool} {task} daily with {tool} ."
        middle, last = 13 + len(tool), len(text) - 2
        spans = [(9, middle, "SKILL"), (13, middle + 1 + len(task), "AREA")]
        return text, spans + [(last - len(tool), last, label) for label in ("SKILL", "AREA")]

    tools, tasks = ["Python", "Rust", "Excel", "Java"], ["testing", "design", "reports"]
    model = slf_app.train([example(a, b) for a in tools for b in tasks], nested=True, **QUICK)
    text, spans = example("Perl", "audits")
    assert {(each.start, each.end, each.label) for each in model.tag(text)} == set(spans)


@pytest.mark.parametrize(
    ("rule", "found"),
    [
        (("DOC", "must", "Bank"), [FOUND[0], ("Bank", "DOC"), *FOUND[1:]]),
        (("PER", "must", "Lisbon"), [FOUND[0], ("Lisbon", "PER"), FOUND[2]]),
        (("LOC", "never", "Lisbon"), [FOUND[0], FOUND[2]]),
        (("", "never", "Bank of"), [("Lisbon", "ORG"), *FOUND[1:]]),
    ],
)
def test_a_rule_leaves_the_spans_around_it_alone(nested, rule, found):
    ruled = nested._pipeline.with_rules([Rule(label=rule[0], effect=rule[1], phrase=rule[2])])
    assert sorted(named(slf_app.Model(ruled).tag(TEXT))) == sorted(found)
    batch = Batch.of_tokens([TEXT.split()])
    listed = ruled.find(batch).listed(ruled.labels)
    assert sorted((" ".join(batch.tokens(a, b)), label) for a, b, label, _ in listed) == sorted(
        found
    )


def test_redaction_hides_the_union(nested):
    assert nested.redact(TEXT) == "We wrote to the [ORG] about [LOC] ."
    assert nested.redact(TEXT, keep=["ORG"]) == "We wrote to the Bank of [LOC] about [LOC] ."
    assert nested.redact(TEXT, keep=["LOC"]) == "We wrote to the [ORG] about Oslo ."
    assert not re.search("Bank|Lisbon|Oslo", nested.redact(TEXT, coverage=0.8))


def test_the_server_and_spacy_give_every_span(nested, path):
    with TestClient(application(nested._pipeline, None), "http://127.0.0.1") as client:
        served = client.post("/tag", json={"texts": [TEXT]}).json()["spans"][0]
        tasks = {"tasks": [{"data": {"text": TEXT}}]}
        regions = client.post("/predict", json=tasks).json()["results"][0]["result"]
    assert [(each["text"], each["label"]) for each in served] == FOUND
    assert len({each["id"] for each in regions}) == len(FOUND)
    nlp = spacy.blank("en")
    nlp.add_pipe("slf_tagger", config={"path": str(path)})
    doc = nlp(TEXT)
    assert [(each.text, each.label_) for each in doc.spans["slf"]] == FOUND
    assert [each.text for each in doc.ents] == ["Bank of Lisbon", "Oslo"]


def test_a_notebook_shows_each_character_once_under_all_its_spans():
    text = "a<b c d"
    spans = [
        Span(a, b, label, text[a:b], 1) for a, b, label in ((0, 5, "X"), (0, 3, "Y"), (4, 7, "Z"))
    ]
    page = re.sub(r"</?div[^>]*>|</?b\b[^>]*>", "", TaggedText(spans, text)._repr_html_())
    assert re.sub("<mark[^>]*>", "[", page).replace("</mark>", "]") == "[[a&lt;b Y] [c] X][ d Z]"


@pytest.mark.parametrize(
    "options",
    [
        {"method": "recommended"},
        {"method": "self-training", "rounds": 1},
        {"learner": "crfsuite", "silver": nested_examples(20, seed=3)},
        {"learner": "transformer", "pretrained": ..., "tuning_rate": 0.01, "tuning_epochs": 1},
        {"teacher": ..., "minutes": 0.02, "tuning_epochs": 1, "keep_teacher": True},
    ],
)
def test_each_way_to_train_gives_a_nested_model(options, tmp_path):
    given = {
        name: str(save_tiny_encoder(tmp_path / "encoder")) if value is ... else value
        for name, value in options.items()
    }
    raw = [text for text, _ in nested_examples(150, seed=2)]
    model = slf_app.train(nested_examples(60), raw, nested=True, folds=1, **QUICK | given)
    for each in filter(None, (model, model.teacher)):
        each.save(tmp_path / "model.slf")
        assert slf_app.load(tmp_path / "model.slf").layers == 2
    assert named(model.tag(TEXT)) == FOUND


@pytest.mark.parametrize("sought", ["ORG", "LOC"])
def test_a_span_may_hold_or_lie_in_one_that_nobody_looked_for(sought):
    partial = [
        (text, [each for each in spans if each[2] == sought])
        for text, spans in nested_examples(150, seed=1)
    ]
    corpora = [slf_app.read(each, nested=True) for each in (partial, nested_examples(25))]
    with pytest.warns(UserWarning, match="Unknown in"):
        model = slf_app.train(corpora, nested=True, folds=0, **QUICK)
    assert slf_app.evaluate(nested_examples(30, seed=5), model).f1 > 0.98


def test_a_layer_may_have_no_span_in_a_fold():
    flat = [(text, spans[-1:]) for text, spans in nested_examples(30)]
    rare = ("Ask Oslo Council .", [(4, 16, "ORG"), (4, 8, "LOC")])
    model = slf_app.train([*flat, rare], nested=True, folds=5, steps=10, quiet=True)
    assert model.layers == 2 and model.tag("") == [] and model.tag_tokens([[]], layer=2) == [[]]
    assert named(model.tag(TEXT))[-1] == FOUND[-1]
    assert slf_app.train(flat, nested=True, **QUICK).layers == 1


@pytest.mark.parametrize("method", ["two-stage", "active-learning", "co-training"])
def test_a_method_that_cannot_nest_says_so(method):
    with pytest.raises(InputError, match=f"Nesting cannot be used with .* {method}"):
        slf_app.train(nested_examples(30), [TEXT], nested=True, method=method, folds=0)
