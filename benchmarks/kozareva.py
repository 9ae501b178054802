"""Kozareva et al. 2005: its detection over many draws of the seeds, and both stages in the paper's
setting and the classic defaults, first round to last."""

import time
from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import islice
from statistics import mean
from typing import Any

from benchmarks.bench import Bench, Tables, table
from benchmarks.ranges import Panel, picture
from slf_app.documents.corpus import Corpus
from slf_app.evaluation.outcomes import CORRECT, WRONG_TYPE, outcomes
from slf_app.evaluation.scores import f1_of
from slf_app.learners.instances.detector import AS_TAGGED, REPAIRED, SUBSTITUTED
from slf_app.methods.classic.detection import self_train
from slf_app.methods.job import Job
from slf_app.options.bootstrapping import TwoStageOptions
from slf_app.options.presets import PRESETS
from slf_app.tokens.batch import Labelled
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
_DRAWS, _ITERATIONS = 30, (1, 10, 20, 30, 40)
# The paper's F1 at those iterations, by the tokens added a round and the pool that they come from.
_TABLE_1 = {
    (10, 30): (69.26, 71.32, 80.44, 80.2, 75.51),
    (20, 50): (73.51, 73.75, 77.99, 78.1, 77.75),
    (30, 60): (70.23, 73.94, 74.56, 76.22, 76.9),
    (40, 70): (74.0, 77.15, 76.0, 78.24, 79.88),
    (50, 80): (66.32, 76.81, 76.43, 76.72, 77.96),
    (100, 200): (71.8, 80.27, 80.73, 78.28, 79.75),
    (200, 500): (73.91, 78.06, 81.16, 81.74, 84.41),
    (500, 1000): (77.76, 81.83, 83.43, 83.48, 84.02),
}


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


def _curve(job: Job, options: TwoStageOptions, test: Labelled) -> list[float]:
    rounds = enumerate(islice(self_train(job, options), max(_ITERATIONS) + 1))
    probes = (each.probes[f"detection {SUBSTITUTED}"] for at, each in rounds if at in _ITERATIONS)
    return [100 * f1_of(probe(test.batch, test.spans)) for probe in probes]


def _detection(bench: Bench) -> Tables:
    """Table 1 is from before the frequency repair."""
    drawn = {"seed_choice": "random", "frequency_repair": False, "min_count": 1}
    training = bench.training(bench.data("spanish"), **_PAPER | drawn, folds=0)
    job, options = training.preparation.job, training.options.part(TwoStageOptions)
    test = training.preparation.setup.labelled(bench.corpus("spanish", "test"))
    curves = {setting: [] for setting in _TABLE_1}
    for draw in range(_DRAWS):
        for growth, pool in _TABLE_1:
            setting = options.but(growth=growth, pool=pool)
            measure = partial(_curve, replace(job, seed=draw), setting, test)
            curves[growth, pool].append(bench.once(["detection", growth, draw], measure))
    panels = {
        f"{growth} of {pool}": Panel(paper, curves[growth, pool])
        for (growth, pool), paper in _TABLE_1.items()
    }
    yield "kozareva.svg", picture(panels, _ITERATIONS)
    ends = [[run[-1] for run in each.runs] for each in panels.values()]
    rows = [
        ["the paper", *(each.published[-1] for each in panels.values())],
        ["our best draw", *map(max, ends)],
        ["our mean", *map(mean, ends)],
    ]
    yield "Kozareva: detection", table([f"iteration {_ITERATIONS[-1]}", *panels], rows)


def run(bench: Bench) -> Tables:
    yield from _detection(bench)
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
