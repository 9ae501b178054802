"""Kozareva et al. 2005 on Spanish: the paper's setting and ours, from first round to last."""

import time
from functools import partial
from statistics import mean
from typing import Any

from benchmarks.bench import Bench, Tables, table
from slf_app.evaluation.scores import f1_of
from slf_app.learners.instances.detector import AS_TAGGED, REPAIRED, SUBSTITUTED
from slf_app.methods.training import MAIN, TEST
from slf_app.options.presets import PRESETS

_PAPER, _FEW = PRESETS["kozareva"].options, {"seed_tokens": 20, "seed_spans": 10}
_SEEDS = 5
_SERIES = {
    "B and I, as tagged": f"detection {AS_TAGGED}",
    "+ BIO substitution": f"detection {SUBSTITUTED}",
    "+ frequency repair": f"detection {REPAIRED}",
    "classes, nearest neighbour": "classification by nearest neighbour",
    "classes, tree": "classification by decision tree",
    "whole model": MAIN,
}
_SETTINGS: list[tuple[str, str, dict[str, Any]]] = [
    ("the paper's preset", "spanish", _PAPER),
    ("our defaults, from the paper's 20 tokens and 10 spans", "spanish", _FEW),
    ("our defaults, from 500 sentences", "spanish", {}),
    ("the same, agreed", "spanish", {"voting": "agreed"}),
    ("the same, crossed", "spanish", {"voting": "crossed"}),
    ("our defaults, from 500 English sentences", "english", {}),
    ("spelling and context, from 500 sentences", "spanish", {"method": "co-training"}),
]


def _measure(bench: Bench, name: str, options: dict[str, Any], seed: int) -> dict[str, Any]:
    training = bench.training(
        bench.data(name), **{"method": "two-stage"} | options, sentences=500, folds=0, seed=seed
    )
    started, (first, *_, last) = time.process_time(), training.results()
    ends = {
        series: [100 * f1_of(each.series[TEST][series]) for each in (first, last)]
        for series in first.series[TEST]
    }
    return ends | {"seconds": time.process_time() - started}


def run(bench: Bench) -> Tables:
    rows: list[list[object]] = [
        ["*the paper*", None, "→ 84.4", "→ 90.4", "→ 65 to 67", None, None, None]
    ]
    for title, name, options in _SETTINGS:
        runs = [
            bench.once(["kozareva", title, seed], partial(_measure, bench, name, options, seed))
            for seed in range(_SEEDS)
        ]
        cells = (
            " → ".join(f"{mean(each[series][end] for each in runs):.1f}" for end in (0, 1))
            if series in runs[0]
            else None
            for series in _SERIES.values()
        )
        rows.append([title, *cells, mean(each["seconds"] for each in runs)])
    yield "Kozareva", table(["setting", *_SERIES, "CPU seconds"], rows, 0)
