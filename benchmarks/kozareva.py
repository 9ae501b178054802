"""Kozareva et al. 2005: the paper's setting and the classic defaults, first round to last."""

import time
from collections import Counter
from functools import partial
from statistics import mean
from typing import Any

from benchmarks.bench import Bench, Tables, table
from slf_app.documents.corpus import Corpus
from slf_app.evaluation.outcomes import CORRECT, WRONG_TYPE, outcomes
from slf_app.evaluation.scores import f1_of
from slf_app.learners.instances.detector import AS_TAGGED, REPAIRED, SUBSTITUTED
from slf_app.options.presets import PRESETS
from slf_app.training.data import TEST
from slf_app.training.scoring import MAIN, Result

_PAPER = PRESETS["kozareva"].options
_CLASSIC = {"classic": True, "min_count": 1}
_FEW = _CLASSIC | {"seed_tokens": 20, "seed_spans": 10, "growth": 200}
_TRUE_LABELS = {"seed_tokens": 20 + 40 * 200, "seed_spans": 10 + 40 * 10, "rounds": 0}
_SEEDS = 5
_ON_FOUND = "classification of found spans"
_SERIES = {
    "B and I, as tagged": f"detection {AS_TAGGED}",
    "+ BIO substitution": f"detection {SUBSTITUTED}",
    "+ frequency repair": f"detection {REPAIRED}",
    "classes, nearest neighbour": "classification by nearest neighbour",
    "classes, tree": "classification by decision tree",
    "classes, on found spans": _ON_FOUND,
    "entities": MAIN,
}
_SETTINGS: list[tuple[str, str, dict[str, Any]]] = [
    ("the paper's preset", "spanish", _PAPER),
    ("supervised, with as many true labels as that ends with", "spanish", _PAPER | _TRUE_LABELS),
    ("`--classic`, with the paper's seeds and 200 tokens a round", "spanish", _FEW),
    ("`--classic`, from 500 sentences", "spanish", _CLASSIC),
    ("the same, agreed", "spanish", _CLASSIC | {"voting": "agreed"}),
    ("the same, crossed", "spanish", _CLASSIC | {"voting": "crossed"}),
    ("`--classic`, from 500 English sentences", "english", _CLASSIC),
    ("classic co-training, from 500 sentences", "spanish", _CLASSIC | {"method": "co-training"}),
    ("supervised CRF, from 500 sentences", "spanish", {"method": "supervised"}),
]


def _scores(result: Result, gold: Corpus) -> dict[str, float]:
    kinds = Counter(each.kind for each in outcomes(gold, result.predictions[TEST]))
    found = {name: f1_of(scores) for name, scores in result.series[TEST].items()}
    return found | {_ON_FOUND: kinds[CORRECT] / max(kinds[CORRECT] + kinds[WRONG_TYPE], 1)}


def _measure(bench: Bench, name: str, options: dict[str, Any], seed: int) -> dict[str, Any]:
    usual = {"method": "two-stage", "sentences": 500, "folds": 0, "seed": seed}
    training = bench.training(bench.data(name), **usual | options)
    started, results = time.process_time(), list(training.results())
    seconds, gold = time.process_time() - started, bench.corpus(name, "test")
    ends = [_scores(each, gold) for each in results[:1] + results[1:][-1:]]
    return {"ends": ends, "seconds": seconds}


def _cell(runs: list[dict[str, Any]], series: str) -> str | None:
    if series not in runs[0]["ends"][0]:
        return None
    ends = zip(*(each["ends"] for each in runs), strict=True)
    return " → ".join(f"{100 * mean(scores[series] for scores in end):.1f}" for end in ends)


def run(bench: Bench) -> Tables:
    rows: list[list[object]] = [
        ["*the paper*", None, "→ 84.4", "→ 90.4", "→ 65 to 67", None, None, None, None]
    ]
    for title, name, options in _SETTINGS:
        runs = [
            bench.once(["kozareva", title, seed], partial(_measure, bench, name, options, seed))
            for seed in range(_SEEDS)
        ]
        cells = (_cell(runs, series) for series in _SERIES.values())
        rows.append([title, *cells, mean(each["seconds"] for each in runs)])
    yield "Kozareva", table(["setting", *_SERIES, "CPU seconds"], rows, 0)
