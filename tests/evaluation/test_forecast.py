"""How many more labels?"""

import json

import pytest
from making import SAMPLE, save, slf

from slf_app.evaluation.forecast import CurvePoint, forecast
from slf_app.evaluation.scores import Counts


def curve_of(left_by_a_doubling, scored):
    """It ends at 800 sentences, with an error of 0.2."""
    scores = {"P": Counts(scored * 4 // 5, scored, scored)}
    return [
        CurvePoint(800 // 2**back, 100, 1 - 0.2 / left_by_a_doubling**back, {}, scores)
        for back in (3, 2, 1, 0)
    ]


@pytest.mark.parametrize("left", [0.7, 0.9, 1])
def test_a_well_measured_power_law_is_carried_on(left):
    found = forecast(curve_of(left, 10**6), 1600, {"P": 3000})
    assert found.f1 == pytest.approx(1 - 0.2 * left, abs=1e-3)
    assert found.gain == pytest.approx(0.2 * left * (1 - left), abs=1e-3)
    assert found.low < found.gain < found.high
    assert ("pays little" in " ".join(found.in_words())) == (left == 1)


def test_a_curve_that_few_spans_show_counts_for_little():
    sure, unsure = (forecast(curve_of(1, each), 800, {"P": 3000}) for each in (10**4, 5))
    assert unsure.gain > sure.high
    assert unsure.high - unsure.low > 1.1 * (sure.high - sure.low)


def test_a_label_is_short_if_it_is_scarce_and_not_yet_learned():
    good, poor = Counts(95, 100, 100), Counts(5, 10, 10)
    scores = {"common": good, "hard": poor, "lagging": poor, "easy": Counts(6, 6, 6)}
    counts = {"common": 400, "hard": 400, "lagging": 50, "easy": 12, "unused": 0}
    found = forecast([CurvePoint(100, 20, 0.9, counts, scores)], 120, counts)
    assert [each.label for each in found.labels if each.is_short] == ["unused", "lagging"]


def test_the_command_offers_no_flag_that_it_does_not_follow(tmp_path):
    record = {"text": "Bank of Oslo", "label": [[0, 12, "ORG"], [8, 12, "LOC"]]}
    said = slf("forecast", save(tmp_path / "a.jsonl", json.dumps(record)), "--nested", fails=True)
    assert "the model is flat: 1 of 2" in said.stderr and "add --nested" not in said.stderr


def test_the_command_gives_the_curve_and_the_forecast(tmp_path):
    sentences = (SAMPLE / "train.conll").read_text().split("\n\n")
    few, too_few = (save(tmp_path / f"{n}.conll", "\n\n".join(sentences[:n])) for n in (40, 9))
    found = json.loads(slf("forecast", few, "--json").stdout)
    assert [each["sentences"] for each in found["curve"]] == [4, 8, 16, 32]
    assert found["spans"] == few.read_text().count("B-")
    assert found["curve"][0]["f1"] < found["curve"][-1]["f1"] < found["f1"]
    printed = slf("forecast", too_few, "--dev", SAMPLE / "test.conll").stdout
    assert "in 9 sentences" in printed and "Short of examples: " in printed
    assert "too few to hold some out" in slf("forecast", too_few, fails=True).stderr
