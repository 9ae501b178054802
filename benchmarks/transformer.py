"""The transformer as a learner and as a teacher, against the default and Hugging Face's recipe."""

import time
from collections.abc import Callable
from functools import partial
from statistics import mean
from typing import Any

from benchmarks import peers, transformer_peer
from benchmarks.bench import FIVE, RAW_TEXTS, SEEDS, Bench, Tables, kept, table
from slf_app.documents.corpus import Corpus
from slf_app.documents.splits import budget
from slf_app.learners.transformer.network import device
from slf_app.options.transformer import ENGLISH_ENCODER, MULTILINGUAL_ENCODER

_SENTENCES, _MINUTES = 500, 30
Tag = Callable[[list[tuple[str, ...]]], list[list[str]]]


def encoder_for(name: str) -> str:
    return ENGLISH_ENCODER if RAW_TEXTS[name] in ("english", "biomedical") else MULTILINGUAL_ENCODER


def _on(corpus: Corpus, tag: Tag) -> dict[str, float]:
    sentences = [each.tokens for each in corpus.sentences]
    tag(sentences[:1])
    started = time.perf_counter()
    tags = tag(sentences)
    speed = corpus.token_count / (time.perf_counter() - started)
    return {"f1": peers.f1(corpus, tags), "tokens a second": speed}


def _ours(bench: Bench, name: str, seed: int, **options: Any) -> dict[str, float]:
    training = bench.training(bench.data(name), sentences=_SENTENCES, seed=seed, **options)
    return _on(bench.corpus(name, "test"), training.model(kept(training.results())).tag_tokens)


def _peer(bench: Bench, name: str, seed: int) -> dict[str, float]:
    """At the rate that does best on the dev set."""

    def at(rate: float) -> dict[str, Any]:
        train = budget(bench.corpus(name, "train"), _SENTENCES, seed)[0]
        peer = transformer_peer.train(train, encoder_for(name), rate, seed)
        return {split: _on(bench.corpus(name, split), peer.tag) for split in ("dev", "test")}

    runs = [
        bench.once(["transformer peer", name, seed, rate], partial(at, rate))
        for rate in transformer_peer.RATES
    ]
    return max(runs, key=lambda each: each["dev"]["f1"])["test"]


def _measure(bench: Bench, name: str, seed: int) -> dict[str, dict[str, float]]:
    encoder = encoder_for(name)
    ours: dict[str, dict[str, Any]] = {
        "default": {},
        f"`--teacher`, {_MINUTES} minutes": {"teacher": encoder, "minutes": _MINUTES},
        "`--learner transformer`": {"learner": "transformer", "pretrained": encoder},
    }
    return {
        title: bench.once(
            ["transformer", name, seed, each], partial(_ours, bench, name, seed, **each)
        )
        for title, each in ours.items()
    } | {"Hugging Face's recipe": _peer(bench, name, seed)}


def run(bench: Bench) -> Tables:
    seeds = SEEDS if device().type == "cuda" else SEEDS[:1]
    results = [[_measure(bench, name, seed) for seed in seeds] for name in FIVE]

    def row(title: str) -> list[object]:
        f1s = [mean(each[title]["f1"] for each in runs) for runs in results]
        speed = mean(each[title]["tokens a second"] for runs in results for each in runs)
        return [title, *f1s, mean(f1s), f"{speed:,.0f}"]

    header = ["test F1", *FIVE, "mean", "tokens a second"]
    yield "transformer", table(header, map(row, results[0][0]))
