"""The tables of Qi et al. 2009, beside ours."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from benchmarks.bench import Bench, Tables, table
from benchmarks.biocreative import official_f1
from slf_app.documents.splits import split
from slf_app.options.presets import QI
from slf_app.training.data import TEST, VALIDATION, Data
from slf_app.training.scoring import Result


class Row(NamedTuple):
    title: str
    options: dict[str, Any]
    paper: tuple[float | None, float | None] = (None, None)


NET = QI | {"learner": "window-net"}
WORDS, CAPS = NET | {"features": "words"}, NET | {"features": "words-caps", "window": 7}
ALL_LM, PLAIN = NET | {"pretrain": 30.0}, {"viterbi": False}
SELF = {"method": "self-training", "classic": True, "min_count": 1, "selection": "random"}
GENES = QI | {"features": "words-caps"}
CLUSTERED = {"slf_kinds": ("word", "clustered"), "clusters_only": True}
BOUNDARIES = CLUSTERED | {"slf_kinds": ("word", "boundary", "clustered")}
BEST_GERMAN = Row("all, LM, Viterbi", ALL_LM, (74.33, 75.72))
ROWS = {
    "german": [
        Row("words", WORDS | PLAIN, (45.89, 51.10)),
        Row("words, Viterbi", WORDS, (50.61, 53.46)),
        Row("all, LM", ALL_LM | PLAIN, (72.44, 73.32)),
        BEST_GERMAN,
        Row(
            "words, Viterbi; SLF table of the row above",
            WORDS | {"method": "supervised"},
            (None, 64.41),
        ),
        Row("words, Viterbi; SLF of the training labels", WORDS | {"slf_source": "train"}),
        Row("all, LM; transductive SLF", ALL_LM | PLAIN | {"slf_source": "test"}, (72.44, 72.04)),
        Row("words, Viterbi; self-training, R = 1", WORDS | SELF | {"ratio": 1}, (50.61, 47.07)),
        Row("words, Viterbi; self-training, R = 10", WORDS | SELF | {"ratio": 10}, (50.61, 47.92)),
        Row(
            "words, Viterbi; self-training, R = 100", WORDS | SELF | {"ratio": 100}, (50.61, 47.90)
        ),
    ],
    "english": [
        Row("words and capitals", CAPS | PLAIN, (77.82, 79.38)),
        Row("words and capitals, Viterbi", CAPS, (80.53, 81.51)),
        Row("all, LM", ALL_LM | PLAIN | {"window": 7}, (86.49, 86.88)),
        Row("all, LM, Viterbi", ALL_LM | {"window": 7}, (88.40, 88.69)),
        Row(
            "words and capitals, Viterbi; self-training, R = 20",
            CAPS | SELF | {"ratio": 20},
            (80.53, 81.01),
        ),
    ],
    "pos": [
        Row("words", WORDS | PLAIN, (4.99, 4.06)),
        Row("words, LM", WORDS | ALL_LM | PLAIN, (3.93, 3.89)),
        Row("all", NET | PLAIN, (3.28, 2.99)),
        Row(
            "all; attribute SLF too",
            NET | PLAIN | {"slf_kinds": ("word", "attribute")},
            (3.28, 2.86),
        ),
        Row("all, LM", ALL_LM | PLAIN, (2.79, 2.75)),
    ],
    "genes": [
        Row("words and capitals; word SLF", GENES),
        Row("words and capitals; clustered SLF", GENES | CLUSTERED, (82.02, 84.01)),
        Row("words and capitals; clustered boundary SLF", GENES | BOUNDARIES, (82.02, 85.24)),
        Row(
            "all; clustered boundary SLF", GENES | BOUNDARIES | {"features": "all"}, (86.34, 87.16)
        ),
    ],
}


def _data(bench: Bench, name: str) -> Data:
    columns = ("2",) if name == "english" else ()
    train = bench.corpus(name, "train", columns)
    train, dev = (
        split(train, [9, 1]) if name == "pos" else (train, bench.corpus(name, "dev", columns))
    )
    return Data(train, dev, bench.corpus(name, "test", columns), [bench.raw(name)])


def _measure(bench: Bench, name: str, row: Row) -> list[float | None]:
    """The baseline and the better of two rounds on dev; for genes, then also strictly."""
    data, transfers = _data(bench, name), row.options["method"] == "supervised"
    if transfers:
        *_, rich = bench.training(data, rounds=1, **BEST_GERMAN.options).results()
        assert rich.round.table
        data = replace(data, table=rich.round.table.words.lexicon(["word"], 1.0))
    results = list(bench.training(data, rounds=2, stop_early=False, **row.options).results())
    if transfers:
        return [None, 100 * results[0].f1(TEST)]
    pair: list[Result] = [results[0], max(results[1:], key=lambda each: each.f1(VALIDATION))]
    scores: list[float | None] = [
        100 * (1 - each.f1(TEST) if name == "pos" else each.f1(TEST)) for each in pair
    ]
    if name == "genes":
        assert data.test
        return [
            *(
                100
                * official_f1(bench.corpora / "genes/official", data.test, each.predictions[TEST])
                for each in pair
            ),
            *scores,
        ]
    return scores


def run(bench: Bench) -> Tables:
    for name in ("genes", "german", "english", "pos"):
        header = ["setting", "paper, before", "paper, after", "ours, before", "ours, after"]
        rows = [
            [
                row.title,
                *row.paper,
                *bench.once(["qi", name, row.title], partial(_measure, bench, name, row)),
            ]
            for row in ROWS[name]
        ]
        yield (
            f"Qi: {name}",
            table(header + ["strict, before", "strict, after"] * (name == "genes"), rows, 2),
        )
