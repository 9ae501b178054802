"""The methods that add examples, each against the supervised CRF and against its own round 0."""

from functools import partial
from statistics import mean

from benchmarks.bench import FIVE, Bench, Tables, table
from slf_app.training.data import TEST

_SEEDS = (0, 1)
_ROWS = [
    *((method, 100, FIVE) for method in ("self-training", "co-training")),
    *((method, 500, FIVE) for method in ("self-training", "co-training")),
    ("two-stage", 500, FIVE[:2]),
]


def _curve(bench: Bench, name: str, method: str, sentences: int, seed: int) -> list[float]:
    """With no folds, which would take five more runs to choose the round."""
    options = {"method": method, "sentences": sentences, "seed": seed, "folds": 0}
    return [100 * each.f1(TEST) for each in bench.training(bench.data(name), **options).results()]


def run(bench: Bench) -> Tables:
    def curves(*setting: object) -> list[list[float]]:
        return [
            bench.once(["adding", *setting, seed], partial(_curve, bench, *setting, seed))
            for seed in _SEEDS
        ]

    rows = []
    for method, sentences, names in _ROWS:
        by_corpus = [curves(name, method, sentences) for name in names]
        ends = [[mean(each[at] for each in some) for at in (0, -1)] for some in by_corpus]
        if names == FIVE:
            ends.append([mean(side) for side in zip(*ends, strict=True)])
        cells = [f"{first:.1f} → {last:.1f}" for first, last in ends]
        rows.append([f"{method}, {sentences} sentences", *cells, *[None] * (6 - len(cells))])
    header = ["", *(name.capitalize() for name in FIVE[:3]), *FIVE[3:], "mean"]
    yield "Adding examples", table(header, rows)
