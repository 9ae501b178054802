"""Audits: a fair sample, the right counts, and intervals that hold what they promise."""

import json
from itertools import chain

import numpy as np
import pytest
from labelling import Tab, rename
from making import save
from scipy.stats import binomtest, chisquare

from slf_app.evaluation.significance import sampled_rate
from slf_app.formats.blocks import blocks_of, readings_of
from slf_app.formats.format import token_ranges
from slf_app.model import sampling
from slf_app.options.reading import AS_FOUND
from slf_app.options.training import TrainOptions
from slf_app.raw.shards import RawFile
from slf_app.workspace.annotating import audits, predictions
from slf_app.workspace.runs.records import Inputs

NOTES = [
    " ".join(f"Ms Zorina Quux sold {note}{line} boats in Port Zorvale." for line in range(note))
    for note in range(1, 7)
]


@pytest.fixture
def notes(tmp_path):
    records = ({"id": f"note {n}", "text": text} for n, text in enumerate(NOTES))
    return save(tmp_path / "notes.jsonl", "\n".join(map(json.dumps, records)))


@pytest.mark.parametrize("right", [0, 7, 20])
def test_with_one_span_a_sentence_the_interval_is_the_exact_binomial_one(right):
    rate = sampled_rate([1] * right + [0] * (25 - right), [1] * 20 + [0] * 5)
    assert rate == pytest.approx((right / 20, *binomtest(right, 20).proportion_ci()))


def test_intervals_hold_the_truth_though_a_sentences_errors_come_together():
    rng, held = np.random.default_rng(0), []
    for _ in range(400):
        spans = rng.poisson(4, 60)
        rate = sampled_rate(spans * (rng.random(60) < 0.8), spans)
        held.append(rate.low <= 0.8 <= rate.high)
    assert 0.93 < np.mean(held) < 0.99
    assert sampled_rate([0], [0]) is None


def test_every_sentence_is_as_likely_to_be_drawn_and_is_tagged_as_in_use(model, notes):
    blocks = list(blocks_of(readings_of(notes, AS_FOUND, False), 200))
    assert len(blocks) > 2
    output = {
        sentence.tokens: spans
        for document in model.tag_texts(NOTES, NOTES, False)
        for sentence, spans in token_ranges(document)
    }
    rng, times = np.random.default_rng(0), dict.fromkeys(output, 0)
    for _ in range(60):
        sample, population = sampling.draw(model, blocks, 4, rng)
        assert (len(sample.sentences), population) == (4, 21)
        for sentence, spans in chain.from_iterable(map(token_ranges, sample.documents)):
            assert spans == output[sentence.tokens]
            times[sentence.tokens] += 1
    assert chisquare(list(times.values())).pvalue > 0.01


def test_an_audit_scores_the_accepted_sentences(workspace, example, model, notes, monkeypatch):
    (train,) = workspace.corpora.add({"train": example.train})
    run = workspace.runs.get(workspace.launch("tagger", TrainOptions(), Inputs(train=train)))
    monkeypatch.setattr(workspace.outputs, "model", lambda _: model)
    raw = workspace.corpora.add_file("notes", "raw", RawFile(notes), copy=False)
    annotations = workspace.annotations(audits.start(workspace, run, raw, 10, seed=0))
    first, second, third = items = annotations.with_status("new", 3)
    for item, suggested in zip(items, predictions.suggest(annotations, items), strict=True):
        assert set(suggested) == {item.sentence.span(1, 3, "PER"), item.sentence.span(7, 9, "LOC")}
    tab = Tab(annotations)
    tab.accept(first, (1, 3, "PER"), (7, 9, "LOC"))
    tab.accept(second, (0, 3, "PER"), (5, 6, "LOC"), (7, 9, "LOC"))
    tab.send(third, status="skipped")

    rename(annotations, PER="Person")

    (audit,) = audits.of_run(workspace, run.id)
    scores = audits.checked(workspace, audit)
    assert (len(scores), audit.size, audit.population) == (2, 10, 21)
    overall = audits.finding(scores)
    assert (overall.precision.value, overall.recall.value) == (3 / 4, 3 / 5)
    assert audits.finding(scores, "LOC").counts == (2, 2, 3)
