"""What active learning saves, and what review finds."""

from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks.bench import SEEDS, Bench, Tables, table
from slf_app.documents.splits import budget
from slf_app.methods.recommended import with_word_vectors
from slf_app.options.methods import VocabularyOptions
from slf_app.training import review
from slf_app.training.data import Data
from slf_app.training.loop import TEST

_TOKENS, _CORPORA = 16_000, ("english", "spanish", "diseases")
_REVIEWED, _SPOILED_SHARE, _LISTED = 2000, 0.05, 100


def _curve(bench: Bench, name: str, strategy: str, seed: int) -> list[tuple[int, float]]:
    rounds = {"rounds": 0} if strategy == "random" else {}
    training = bench.training(
        bench.data(name),
        method="active-learning",
        strategy=strategy,
        label_budget=_TOKENS,
        folds=0,
        seed=seed,
        **rounds,
    )
    return [(each.labelled_tokens, 100 * each.f1(TEST)) for each in training.results()]


def _active_learning(bench: Bench) -> str:
    grid, curves, goals = np.arange(500, _TOKENS + 1, 50), {}, {}
    for name in _CORPORA:
        found = {
            each: [
                bench.once(["active", name, each, seed], partial(_curve, bench, name, each, seed))
                for seed in SEEDS
            ]
            for each in ("doubt", "random")
        }
        curves[name] = np.mean(
            [np.interp(grid, *np.transpose(each)) for each in found["doubt"]], axis=0
        )
        goals[name] = float(np.mean([each[-1][1] for each in found["random"]]))
    curves["mean curve"] = np.mean(list(curves.values()), axis=0)
    goals["mean curve"] = float(np.mean(list(goals.values())))
    needed = {
        name: int(np.append(grid[curve >= goals[name]], _TOKENS)[0])
        for name, curve in curves.items()
    }
    rows = (
        [name, goals[name], float(curves[name][-1]), f"{tokens:,}", f"{_TOKENS / tokens:.1f}x"]
        for name, tokens in needed.items()
    )
    return table(
        [
            "corpus",
            "F1 at 16,000 tokens, random",
            "F1 at 16,000, chosen",
            "tokens to match random",
            "saving",
        ],
        rows,
    )


def _caught(bench: Bench, seed: int, with_raw: bool) -> int:
    rng = np.random.default_rng(seed)
    corpus = budget(bench.corpus("english", "train"), _REVIEWED, seed)[0]
    spans = [list(each.spans) for each in corpus.sentences]
    places = [(sentence, span) for sentence, some in enumerate(spans) for span in some]
    spoiled = [
        places[each]
        for each in rng.choice(len(places), round(_SPOILED_SHARE * len(places)), replace=False)
    ]
    for sentence, span in spoiled:
        spans[sentence].remove(span)
        if rng.random() < 0.5:
            label = str(rng.choice([each for each in corpus.labels if each != span.label]))
            spans[sentence] = sorted([*spans[sentence], span._replace(label=label)])
    data = Data(corpus.with_spans(spans), raw=[bench.raw("english")] * with_raw)
    job = with_word_vectors(bench.training(data, folds=0).preparation.job, VocabularyOptions())
    suspects = review.suspects(replace(job, units=np.arange(_REVIEWED)))[:_LISTED]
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
