"""Kozareva et al.: the classifiers, the repairs and the rules of co-training."""

from collections import Counter

import numpy as np
import pytest

from slf_app.features.capitals import CommonWords
from slf_app.features.instances import starts_with_capital
from slf_app.learners.instances import neighbours
from slf_app.learners.instances.detector import TAG_NAMES, drop_common_words, substitute
from slf_app.methods.classic.bootstrapping import quotas
from slf_app.options.presets import PRESETS
from slf_app.raw.text import RawText
from slf_app.tokens.batch import Batch


def repaired(text, tags, common=None, anywhere=True):
    batch = Batch.of_tokens([text.split()])
    numbers = np.array([TAG_NAMES.index(tag) for tag in tags], np.int32)
    capitals = starts_with_capital(batch.words.types)[batch.words.ids]
    result = (
        drop_common_words(numbers, batch, capitals, common, anywhere)
        if common
        else substitute(numbers, batch.bounds, capitals)
    )
    return "".join(TAG_NAMES[tag] for tag in result)


def test_bio_substitution():
    assert repaired("Soy de la Vega Roja", "IOIII") == "BOOBI"


@pytest.mark.parametrize(
    ("text", "tags", "anywhere", "expected"),
    [
        ("También Vega", "BB", True, "OB"),
        ("La Mancha", "BI", True, "BI"),
        ("La Vega", "BI", True, "OB"),
        ("La de Vega", "BII", True, "OOB"),
        ("Casa , Casa « Casa de Casa", "BOBOBOB", True, "OOOOOOO"),
        ("Casa , Casa « Casa de Casa", "BOBOBOB", False, "OOBOOOB"),
    ],
)
def test_frequency_repair_with_its_bigram_guard(text, tags, anywhere, expected):
    raw = "también la Vega también la casa la una La Mancha También de Vega"
    common = CommonWords.of(RawText().only(Batch.of_tokens([raw.split()])))
    assert repaired(text, tags, common, anywhere) == expected


def test_gain_ratio():
    labels = np.array([0, 0, 1, 1])
    assert [
        neighbours.gain_ratio(np.array(each), labels)
        for each in ([0, 0, 1, 1], [0, 1, 2, 3], [0, 1, 0, 1])
    ] == pytest.approx([1, 0.5, 0])


def test_nearest_neighbour_against_brute_force():
    rng = np.random.default_rng(0)
    rows, queries = rng.integers(1, 6, (90, 5)), rng.integers(1, 8, (200, 5))
    labels = (rows[:, 0] + rows[:, 1] * (rng.random(90) < 0.5)).astype(int) % 3
    weights = np.array([neighbours.gain_ratio(column, labels) for column in rows.T])
    expected = []
    for query in queries:
        distances = (rows != query) @ weights
        votes = Counter(labels[np.isclose(distances, distances.min())])
        expected.append(
            max(votes, key=lambda label: (votes[label], (labels == label).sum(), -label))
        )
    assert (
        neighbours.fit(rows.astype(np.uint64), labels, 3)(queries.astype(np.uint64))
        .argmax(axis=1)
        .tolist()
        == expected
    )


def test_quotas_keep_the_ratio_and_the_total():
    assert quotas(np.array([5, 3, 2]), 200).tolist() == [100, 60, 40]
    assert quotas(np.array([5, 3, 2]), 4).tolist() == [2, 1, 1]


def test_the_papers_preset_has_its_seeds_curves_and_forty_iterations(train):
    training, results = train(**PRESETS["kozareva"].options)
    first = results[0].round.tagger
    assert np.bincount(first.detector.classifier.labels).tolist() == [10, 6, 4]
    assert sorted(np.bincount(first.voters[0].labels)) == [1, 3, 3, 3]
    assert len(results) == 41 and training.options.transductive
    assert sum(name.startswith("detection") for name in results[-1].series["test"]) == 3


@pytest.mark.parametrize(
    ("voting", "backers"), [("voted", {2, 3}), ("agreed", {2}), ("crossed", {1})]
)
def test_who_backs_an_added_span(train, voting, backers):
    _, results = train(
        method="two-stage", classic=True, voting=voting, rounds=4, selection="random", seed_spans=20
    )
    added = [
        each
        for result in results
        for each in result.round.additions
        if each.stage == "classification"
    ]
    assert {len(each.voters.split(", ")) for each in added} == backers
