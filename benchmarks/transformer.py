"""The transformer as a learner and as a teacher, against the default and Hugging Face's recipe."""

from collections.abc import Sequence
from functools import partial
from statistics import mean
from typing import Any

from benchmarks import peers, transformer_peer
from benchmarks.bench import FIVE, RAW_TEXTS, SEEDS, Bench, Tables, table
from benchmarks.peers import Measured, measured
from slf_app.documents.splits import budget
from slf_app.learners.transformer.network import device
from slf_app.options.training import TrainOptions
from slf_app.options.transformer import ENGLISH_ENCODER, MULTILINGUAL_ENCODER
from slf_app.training.loop import Training
from slf_app.training.preparation import Resources

_SENTENCES, _MINUTES, _DEV_SENTENCES = 500, 30, 800
_TIMED = ("english", "german")  # one for each encoder


def _encoder_for(name: str) -> str:
    return ENGLISH_ENCODER if RAW_TEXTS[name] in ("english", "biomedical") else MULTILINGUAL_ENCODER


def _ours(bench: Bench, name: str, seed: int, **options: Any) -> Measured:
    def measure() -> Measured:
        resources = Resources(bench.work / "cache", bench.work / "checkpoints")
        given = TrainOptions(sentences=_SENTENCES, seed=seed, **options)
        training = Training(bench.data(name), given, resources)
        return measured(bench.corpus(name, "test"), bench.saved_model(training).tag_tokens)

    return bench.once(["transformer", name, seed, options], measure)


def _peer_at(bench: Bench, name: str, seed: int, rate: float) -> dict[str, Any]:
    def measure() -> dict[str, Any]:
        train = budget(bench.corpus(name, "train"), _SENTENCES, seed)[0]
        dev = budget(bench.corpus(name, "dev"), _DEV_SENTENCES, 0)[0]
        tag = transformer_peer.train(train, _encoder_for(name), rate, seed).tag
        return {
            "dev": peers.f1(dev, tag([each.tokens for each in dev.sentences])),
            "test": measured(bench.corpus(name, "test"), tag),
        }

    return bench.once(["transformer peer", name, seed, rate], measure)


def _peer(bench: Bench, name: str, seed: int) -> Measured:
    """At the rate that does best on the dev set."""
    runs = map(partial(_peer_at, bench, name, seed), transformer_peer.RATES)
    return max(runs, key=lambda each: each["dev"])["test"]


def _measure(bench: Bench, name: str, seed: int) -> dict[str, Measured]:
    ours, encoder = partial(_ours, bench, name, seed), _encoder_for(name)
    return {
        "default": ours(),
        "`--teacher`": ours(teacher=encoder, minutes=_MINUTES),
        "`--learner transformer`": ours(learner="transformer", pretrained=encoder),
        "Hugging Face's recipe": _peer(bench, name, seed),
    }


def run(bench: Bench) -> Tables:
    seeds = SEEDS if device().type == "cuda" else SEEDS[:1]
    results = {name: [_measure(bench, name, seed) for seed in seeds] for name in FIVE}

    def mean_of(title: str, figure: str, names: Sequence[str]) -> float:
        return mean(each[title][figure] for name in names for each in results[name])

    def row(title: str) -> list[object]:
        f1s = [mean_of(title, "f1", [name]) for name in FIVE]
        speed = mean_of(title, "speed", _TIMED)
        return [title, *f1s, mean(f1s), f"{float(f'{speed:.2g}'):,.0f}"]

    header = ["test F1", *FIVE, "mean", "tokens a second"]
    yield "Transformers", table(header, map(row, results[FIVE[0]][0]))
