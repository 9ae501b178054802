"""What doubling the labels was forecast to give, and what it gave."""

from functools import partial
from statistics import mean
from typing import Any

from benchmarks.bench import Bench, Tables, flat_corpus, table
from slf_app.documents.corpus import Corpus
from slf_app.documents.splits import budget
from slf_app.evaluation.gold_set import GoldSet
from slf_app.evaluation.scores import Counts, LabelCounts, f1_of, score
from slf_app.raw.text import RawText
from slf_app.training.data import Data
from slf_app.training.jobs import quick_model
from slf_app.training.learning_curve import curve_and_forecast

_SENTENCES = {
    "slots": (100, 300),
    "references": (50,),
    "english": (50, 200),
    "spanish": (100,),
    "german": (200,),
    "diseases": (50, 200, 1500),
    "genes": (200,),
    "tweets": (200,),
}
_SCORED = 2000


def _scores(train: Corpus, test: Corpus) -> LabelCounts:
    model = quick_model(train, lambda _: RawText())
    return score(test, model.predictions(GoldSet(test, model.tokeniser)))


def _measure(bench: Bench, name: str, count: int) -> dict[str, Any]:
    train, test = (
        flat_corpus(next((bench.corpora / name).glob(f"{split}.*"))) for split in ("train", "test")
    )
    test, some, twice = budget(test, _SCORED)[0], *(budget(train, x * count)[0] for x in (1, 2))
    _, found = curve_and_forecast(Data(some).learnable()[0], bench.work / "cache")
    before, after = _scores(some, test), _scores(twice, test)
    by_label = [
        (each.is_short, (after[each.label].f1 or 0) - (before[each.label].f1 or 0))
        for each in found.labels
        if before.get(each.label, Counts()).gold
    ]
    figures = found.gain, found.low, found.high, f1_of(after) - f1_of(before)
    return {"gains": [100 * each for each in figures], "labels": by_label}


def run(bench: Bench) -> Tables:
    rows, labels = [], []
    for name, counts in _SENTENCES.items():
        for count in counts:
            found = bench.once(["forecast", name, count], partial(_measure, bench, name, count))
            gain, low, high, real = found["gains"]
            inside = "yes" if low <= real <= high else "no"
            rows.append([name, count, gain, f"{low:.1f} to {high:.1f}", real, inside])
            labels += found["labels"]
    header = ["corpus", "sentences", "forecast", "range", "gain in test F1", "in the range"]
    yield "Forecast", table(header, rows)
    gains = {
        title: [gain for is_short, gain in labels if is_short == wanted]
        for title, wanted in (("called short", True), ("the others", False))
    }
    summary = ([title, len(each), 100 * mean(each)] for title, each in gains.items())
    yield "Short labels", table(["labels", "number", "mean gain in F1"], summary)
