"""Training from a labeller and from noisy silver labels, with gold labels and without."""

import json
import random
import re

import pytest
from language_model import LABELS, completion, entities_in, server  # noqa: F401
from making import SAMPLE, nested_examples, save, slf, with_each_documents_spans

import slf_app
from slf_app.documents.corpus import Corpus
from slf_app.documents.spans import wording
from slf_app.raw.shards import RawFile
from slf_app.training.data import TEST, VALIDATION, Data

# ruff: noqa: F811
QUICK = {"method": "supervised", "steps": 30}


def asking(server, **more):
    return {"labeller": "m", "url": server.url, "labels": LABELS, **QUICK, **more}


@pytest.fixture
def few_labels(example):
    """The raw text is one whose names the server knows."""
    gold, test = (example.train.select(each) for each in (range(40), range(40, 160)))
    return Data(gold, None, test, [RawFile(SAMPLE / "test.conll")])


def test_with_no_gold_a_tagger_is_learned_within_the_budget_and_has_no_true_score(server, tmp_path):
    server.misbehave = lambda text, *_: len(text) % 10 == 0 and completion("No.")
    model, labels = tmp_path / "m.slf", save(tmp_path / "labels.txt", LABELS)
    command = ["train", "--unlabeled", SAMPLE / "test.conll", "-o", model]
    command += ["--labeller", "m", "--url", server.url, "--labels", labels, "--texts", 200]
    said = slf(*command).stderr
    assert len(server.texts) == len(set(server.texts)) == 200
    assert "no true score" in said and "held-out" not in said
    card = json.loads(slf("card", model).stdout)
    assert not card["scores"] and "Audit" in " ".join(card["warnings"])
    assert card["data"]["texts that it failed on"] == sum(len(x) % 10 == 0 for x in server.texts)
    assert slf_app.evaluate(SAMPLE / "train.conll", slf_app.load(model)).f1 > 0.6
    slf(*command)
    assert len(server.texts) == 200


def test_later_rounds_ask_about_what_the_student_has_not_seen(server):
    rng, words = random.Random(0), ["it", "rained", "all", "day", "and", "night"]
    plain = [" ".join(rng.choices(words, k=7)) for _ in range(900)]
    named = [f"it {''.join(rng.choices('bakodu', k=7)).title()} day" for _ in range(100)]
    server.misbehave = lambda text, *_: completion(re.sub(r"[A-Z]\w+", r"[\g<0>](PER)", text))
    options = asking(server, texts=90, labels={"PER": "", "LOC": ""})
    with pytest.warns(UserWarning, match="no true score"):
        slf_app.train(unlabeled=plain + named, quiet=True, **options)
    assert sum(each in named for each in server.texts[30:]) > 30  # at random, 6


def made_up_arrivals(count):
    rng = random.Random(0)
    return [f"Then {''.join(rng.choices('bakodu', k=7)).title()} came." for _ in range(count)]


def marking_inner_capitals(text, *_):
    return completion(re.sub(r" ([A-Z]\w+)", r" [\1](PER)", text))


def test_with_no_gold_a_small_file_is_not_lost_beside_a_large_one(server, tmp_path):
    lines = made_up_arrivals(3000)
    parts = {"own.txt": lines[:100], "general.txt": lines[100:]}
    files = [save(tmp_path / name, "\n".join(own)) for name, own in parts.items()]
    server.misbehave = marking_inner_capitals
    options = asking(server, texts=90, labels={"PER": ""})
    with pytest.warns(UserWarning, match="no true score"):
        slf_app.train(unlabeled=files, quiet=True, **options)
    assert sum(each in lines[:100] for each in server.texts[30:]) > 30  # at random, 2


@pytest.mark.parametrize(("headlines", "are_asked"), [(40, False), (360, True)])
def test_lines_in_capitals_are_asked_about_only_where_they_are_usual(server, headlines, are_asked):
    lines = made_up_arrivals(400)
    server.misbehave = marking_inner_capitals
    raw = [each.upper() for each in lines[:headlines]] + lines[headlines:]
    with pytest.warns(UserWarning, match="no true score"):
        slf_app.train(unlabeled=raw, quiet=True, **asking(server, texts=90, labels={"PER": ""}))
    assert any(map(str.isupper, server.texts)) == are_asked


def test_gold_is_scored_and_is_neither_asked_about_nor_shown(train, few_labels, server):
    data = few_labels
    training, results = train(data, **asking(server, texts=100, folds=1, score_labeller=True))
    assert len(server.texts) == 100 and results[-1].f1(TEST) > results[0].f1(TEST)
    scored = [x for each in training.scorer.corpora.values() for x in each.sentences]
    sent = {wording(x["content"]) for each in server.requests for x in each["messages"]}
    assert len(server.requests[0]["messages"]) == 12
    assert not sent & {wording(each.written()) for each in scored}
    assert set(training.labeller_scores) == {VALIDATION, TEST}
    found = sum(len(json.loads(entities_in(x.text))["entities"]) for x in data.test.documents)
    assert sum(each.predicted for each in training.labeller_scores[TEST].values()) == found
    assert "no true score" not in training.model(results[-1]).card.warnings


def test_minutes_end_the_asking(train, few_labels, server):
    train(few_labels, **asking(server, minutes=0.001))
    assert 5 <= len(server.texts) < 100


def test_a_label_that_the_labeller_lacks_is_not_unlearned(train, few_labels, server):
    def without_people(text, *_):
        found = json.loads(entities_in(text))["entities"]
        return completion(json.dumps([each for each in found if each["label"] != "PER"]))

    server.misbehave = without_people
    _, results = train(few_labels, **asking(server, texts=250, labels="LOC\nORG\nEVENT"))
    before, after = (results[at].series[TEST]["model"]["PER"].recall for at in (0, -1))
    assert after > 0.9 * before


def test_nested_spans_are_learned_from_a_labeller(server):
    answers = {
        text: json.dumps([{"text": text[a:b], "label": label, "start": a} for a, b, label in spans])
        for text, spans in nested_examples(150)
    }
    server.misbehave = lambda text, *_: completion(answers[text])
    options = asking(server, texts=80, labels={"LOC": "", "ORG": ""}, nested=True)
    model = slf_app.train(unlabeled=list(answers), **options)
    found = model.tag("She left the Bank of Oslo near Quito .")
    assert {span.text for span in found} == {"Bank of Oslo", "Oslo", "Quito"}


def with_errors(corpus):
    rng = random.Random(0)

    def spoiled(_, spans):
        for span in (each for each in spans if rng.random() > 0.25):
            others = [each for each in corpus.labels if each != span.label]
            yield span._replace(label=rng.choice(others)) if rng.random() < 0.1 else span

    return with_each_documents_spans(corpus, spoiled)


def test_missed_and_mistaken_spans_are_allowed_for_and_sound_labels_left_alone(train, example):
    def run(silver):
        training, results = train(Data(Corpus(()), None, example.train, silver=silver), **QUICK)
        return [each.f1(TEST) for each in results], " ".join(training.closing_notes())

    (as_gold, *_, corrected), notes = run(with_errors(example.test))
    assert corrected > as_gold + 0.05
    assert 15 < int(re.search(r"seem to miss (\d+)%", notes)[1]) < 35
    assert "seem to miss" not in run(example.test)[1]


def test_silver_documents_alone_make_a_model_with_no_true_score(tmp_path):
    notes = [
        (f"Name: Ada {number}\nWe saw her. She lives in Rye.", [(6, 9, "PER")])
        for number in range(30)
    ]
    model = slf_app.train(silver=notes, method="supervised")
    assert [span.text for span in model.tag("Name: Ada 77\nWe saw her.")] == ["Ada"]
    assert model.card["data"]["labelled sentences"] == 0 and not model.card["scores"]
    assert "Missing argument 'TRAIN'" in slf("train", "-o", tmp_path / "m", fails=True).stderr
