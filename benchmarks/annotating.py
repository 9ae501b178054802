"""What active learning saves, and what review finds."""

from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from benchmarks.bench import SEEDS, Bench, Tables, table
from slf_app.documents.corpus import Document
from slf_app.documents.splits import budget
from slf_app.training import review
from slf_app.training.data import TEST, Data

_TOKENS, _CORPORA = 16_000, ("english", "spanish", "diseases")
_ROUNDS = {"random": 5, "doubt": 10, "stretches": 10}
_CURVE_SEEDS, _GRID = range(5), np.geomspace(500, _TOKENS, 400)
_REVIEWED, _SPOILED_SHARE, _LISTED = 2000, 0.05, 100


def _curve(bench: Bench, name: str, strategy: str, seed: int) -> list[tuple[int, float]]:
    data = replace(bench.data(name), test=bench.corpus(name, "dev"))
    training = bench.training(
        data,
        method="active-learning",
        strategy=strategy,
        label_budget=_TOKENS,
        rounds=_ROUNDS[strategy],
        folds=0,
        seed=seed,
    )
    return [(each.labelled_tokens, 100 * each.f1(TEST)) for each in training.results()]


def _curves(bench: Bench, name: str, strategy: str) -> np.ndarray:
    """[seed, point of the grid]"""
    measured = (
        bench.once(
            ["dev curve", name, strategy, seed], partial(_curve, bench, name, strategy, seed)
        )
        for seed in _CURVE_SEEDS
    )
    return np.array(
        [np.interp(np.log(_GRID), np.log(tokens), f1) for tokens, f1 in map(np.transpose, measured)]
    )


def _against_random(chosen: np.ndarray, random: np.ndarray) -> list[object]:
    """The area between the curves is their mean distance, over the logarithm of the tokens."""
    curve, areas = chosen.mean(axis=0), (chosen - random).mean(axis=1)
    needed = np.append(_GRID[curve >= random[:, -1].mean()], _TOKENS)[0]
    area = f"{areas.mean():.1f} ± {areas.std(ddof=1) / np.sqrt(len(areas)):.1f}"
    return [float(random[:, -1].mean()), float(curve[-1]), f"{_TOKENS / needed:.1f}x", area]


def _active_learning(bench: Bench) -> str:
    curves = {name: {each: _curves(bench, name, each) for each in _ROUNDS} for name in _CORPORA}
    curves["mean curve"] = {
        each: np.mean([curves[name][each] for name in _CORPORA], axis=0) for each in _ROUNDS
    }
    rows = (
        [title, name, *_against_random(found[strategy], found["random"])]
        for strategy, title in {"doubt": "sentences", "stretches": "stretches"}.items()
        for name, found in curves.items()
    )
    header = ["labelled", "corpus", "F1, random", "F1, chosen", "saving", "area between"]
    return table(header, rows)


def _caught(bench: Bench, seed: int, with_raw: bool) -> int:
    rng = np.random.default_rng(seed)
    corpus = budget(bench.corpus("english", "train"), _REVIEWED, seed)[0]
    by_document = [each.by_sentence() for each in corpus.documents]
    spans = [some for each in by_document for some in each]
    places = [(sentence, span) for sentence, some in enumerate(spans) for span in some]
    spoiled = [
        places[each]
        for each in rng.choice(len(places), round(_SPOILED_SHARE * len(places)), replace=False)
    ]
    for sentence, span in spoiled:
        spans[sentence].remove(span)
        if rng.random() < 0.5:
            label = str(rng.choice([each for each in corpus.labels if each != span.label]))
            spans[sentence].append(span._replace(label=label))
    documents = map(Document.with_spans, corpus.documents, map(chain.from_iterable, by_document))
    data = Data(replace(corpus, documents=tuple(documents)), raw=[bench.raw("english")] * with_raw)
    prepared = bench.training(data, folds=0).preparation
    suspects = review.suspects(data.train, prepared.setup.tokeniser, prepared.job.raw)[:_LISTED]
    return len({each.sentence for each in suspects} & {sentence for sentence, _ in spoiled})


def run(bench: Bench) -> Tables:
    titles = {False: "without raw text", True: "with raw text"}
    rows = (
        [
            title,
            *(
                bench.once(["review", raw, seed], partial(_caught, bench, seed, raw))
                for seed in SEEDS
            ),
        ]
        for raw, title in titles.items()
    )
    yield (
        "Review",
        table(["of the 100 most suspect, spoiled", *(f"seed {each}" for each in SEEDS)], rows),
    )
    yield "Active learning", _active_learning(bench)
