"""Self-training, co-training and the two-stage method, in their default and classic forms."""

from dataclasses import replace

import numpy as np
import pytest
from making import corpus_of, token_spans_of

from slf_app import compression, stored
from slf_app.features.spelling import CASED, WORD, spelling_keys
from slf_app.methods.pseudo_labels import pool_of
from slf_app.methods.self_training import vote
from slf_app.options.presets import chosen_options
from slf_app.raw.shards import RawFile
from slf_app.tokens.batch import Labelled
from slf_app.tokens.words import Words

METHODS = ["self-training", "co-training", "two-stage"]


@pytest.fixture(autouse=True)
def short_lessons(monkeypatch):
    monkeypatch.setattr("slf_app.methods.pseudo_labels._LEAST_TOKENS", 8_000)


def voted(*rows):
    """From sentences, each with the confidence of its span or else of its having none."""
    labelled = Labelled.of(corpus_of(*(text for text, _ in rows)), ["P", "L"])
    batch, sureness = labelled.batch, np.array([each for _, each in rows])
    found = replace(labelled.spans, confidences=sureness[batch.sentence_of(labelled.spans.starts)])
    silver, is_useful = vote(batch, found, sureness.repeat(batch.lengths), 2)
    spans = token_spans_of(silver.labelled.spans, batch, "PL")
    return [[each[:3] for each in some] for some in spans], is_useful.tolist(), silver.reasons


def test_sure_mentions_settle_a_doubtful_and_a_missed_one():
    spans, is_useful, reasons = voted(
        *[("to [New Rom L]", 0.99)] * 3, ("[New Rom P] fell", 0.5), ("see New Rom", 0.6)
    )
    assert spans[3:] == [[(0, 2, "L")], [(1, 3, "L")]]
    assert is_useful == [False, False, False, True, True]
    assert reasons[2:4] == ["the tagger alone", "the vote of 5 mentions"]


def test_the_vote_drops_a_span_but_never_overrules_a_sure_one():
    rows = [("[Then P] go", 0.5), ("[Then P] ran", 0.95), *[("Then we go", 1.0)] * 8]
    spans, is_useful, _ = voted(*rows)
    assert spans[:2] == [[], [(0, 1, "P")]] and is_useful[:3] == [True, False, False]


def test_a_lone_doubt_settles_nothing_and_costs_its_sentence():
    rows = [("[Ada P] ran", 1.0)] * 3 + [("[Ada P] met [Quux P]", 0.6), ("[Ada P] left", 0.6)]
    assert voted(*rows)[1][3:] == [False, True]


def test_the_pool_is_the_text_most_like_the_labelled(train, example, tmp_path):
    (tmp_path / "other.txt").write_text("lorem ipsum dolor sit amet .\n" * 5000)
    data = replace(example, raw=[RawFile(tmp_path / "other.txt"), *example.raw])
    pool = pool_of(train(data, method="self-training", rounds=0)[0].preparation.job, 10_000)
    assert 10_000 <= pool.token_count < 10_100 and "lorem" not in pool.words.types.strings


@pytest.mark.parametrize(
    ("method", "stages"),
    [
        ("self-training", {"sentences"}),
        ("co-training", {"to the spelling view", "to the usage view"}),
    ],
)
def test_the_curve_rises_from_the_supervised_score(train, method, stages):
    _, results = train(method=method, pool_tokens=30_000, steps=30)
    assert results[0].predictions == train(method="supervised", steps=30)[1][0].predictions
    assert results[-1].f1("test") > results[0].f1("test") + 0.015
    assert {each.stage for each in results[-1].round.additions} == stages


def test_two_stages_are_level_with_the_crf(train):
    staged = train(method="two-stage", pool_tokens=10_000)[1][-1]
    assert staged.f1("test") >= train(method="supervised")[1][0].f1("test")


@pytest.mark.parametrize("classic", [False, True])
@pytest.mark.parametrize("method", METHODS)
def test_min_count_keeps_rare_raw_words_out_of_the_model(
    monkeypatch, train, example, tmp_path, method, classic
):
    secrets = [f"Zq{first}{second}x" for first in "bcdfghjklm" for second in "bcdfghjklm"]
    lines = [f"The debate turned to Noroley {each.lower()} last week ." for each in secrets]
    lines += [f"Trains to Noroley were delayed near {each}y ." for each in secrets]
    text = " ".join(" ".join(each.tokens) for each in example.test.sentences[:150])
    (tmp_path / "raw.txt").write_text("\n".join([*lines, text]))
    data = replace(example, test=None, raw=[RawFile(tmp_path / "raw.txt")])
    keys = spelling_keys(Words.of([*map(str.lower, secrets), *(f"{each}y" for each in secrets)]))

    monkeypatch.setattr(compression, "_FEWEST_BYTES", 2**60)  # so that its keys can be sought

    def held(min_count):
        options = {"selection": "random", "span_growth": 100, "rounds": 1, "steps": 15}
        training, results = train(
            data, method=method, classic=classic, min_count=min_count, **options
        )
        content = stored.to_bytes(training.model(results[-1]))
        return sum(key.tobytes() in content for key in keys[:, [WORD, CASED]].ravel())

    assert held(1) > 0
    assert held(2) == 0


@pytest.mark.parametrize(
    ("method", "chosen", "is_classic"),
    [
        ("self-training", {"ratio": 10}, True),
        ("co-training", {"span_growth": 5}, True),
        ("two-stage", {"voting": "agreed"}, True),
        ("two-stage", {"rounds": 3}, False),
    ],
)
def test_a_flag_of_the_classic_procedure_still_takes_effect(method, chosen, is_classic):
    said = []
    assert chosen_options(None, {"method": method, **chosen}, said.append).classic == is_classic
    assert not said
