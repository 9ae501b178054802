"""The default recipe against its baseline, and what each ingredient adds."""

from dataclasses import replace
from functools import partial
from statistics import mean
from typing import Any

from benchmarks.bench import FIVE, RAW_TEXTS, SEEDS, Bench, Tables, kept, table
from slf_app.documents.corpus import Corpus
from slf_app.documents.splits import budget
from slf_app.evaluation.significance import paired_bootstrap
from slf_app.methods import recommended
from slf_app.training.data import TEST

_PRETRAINED = {"english": "google-bert/bert-base-cased"}
_MULTILINGUAL = "google-bert/bert-base-multilingual-cased"
_NAMES = {"pos": "POS"} | {name: name.capitalize() for name in FIVE[:3]}


def as_sentences(corpus: Corpus) -> Corpus:
    """Each alone, so that corpora with and without documents are tagged alike."""
    alone = (each.excerpt([sentence]) for each in corpus.documents for sentence in each.sentences)
    return replace(corpus, documents=tuple(alone))


def _default(
    bench: Bench, name: str, sentences: int | None, seed: int, raw: str = "own", **options: Any
) -> dict[str, Any]:
    """With the supervised baseline on the same sentences, and whether the default is
    surely worse."""
    data = replace(bench.data(name), test=as_sentences(bench.corpus(name, "test")))
    if raw != "own":
        other = bench.raw("english" if RAW_TEXTS[name] == "biomedical" else "genes")
        data = replace(
            data, train=budget(data.train, sentences or 0, seed)[0], raw=[other] * (raw == "other")
        )
    common = {"sentences": sentences, "seed": seed}
    training = bench.training(data, **common, **options)
    results = list(training.results())
    best = kept(results)
    baseline = kept(bench.training(data, method="supervised", folds=0, **common).results())
    verdict = paired_bootstrap(data.test, best.predictions[TEST], baseline.predictions[TEST])
    return {
        "f1": 100 * best.f1(TEST),
        "baseline": 100 * baseline.f1(TEST),
        "worse": verdict.high < 0,
        "rounds": {each.round.title: 100 * each.f1(TEST) for each in reversed(results)},
    }


def _plain_slf(bench: Bench, name: str, seed: int) -> list[float]:
    """From the raw text alone: the other labelled sentences do not join it."""
    data = replace(bench.data(name), train=budget(bench.corpus(name, "train"), 500, seed)[0])
    results = list(bench.training(data, method="slf").results())
    return [100 * each.f1(TEST) for each in (results[0], kept(results))]


def run(bench: Bench) -> Tables:
    def runs(
        name: str, sentences: int | None, seeds: tuple[int, ...] = SEEDS, **options: Any
    ) -> list[dict[str, Any]]:
        measure = partial(_default, bench, name, sentences, **options)
        return [
            bench.once(["default", name, sentences, seed, options], partial(measure, seed))
            for seed in seeds
        ]

    def row(title: str, results: dict[str, list[Any]], *keys: str) -> list[object]:
        values = {name: mean(_dig(each, keys) for each in some) for name, some in results.items()}
        return [
            title,
            *(values[name] for name in FIVE),
            mean(values[name] for name in FIVE),
            *map(values.get, others),
        ]

    others = [name for name in RAW_TEXTS if name not in FIVE]
    header = [
        "",
        *(_NAMES.get(name, name) for name in FIVE),
        "mean",
        *(_NAMES.get(name, name) for name in others),
    ]
    usual = {name: runs(name, 500) for name in RAW_TEXTS}
    pretrained = {
        name: runs(name, 500, pretrained=_PRETRAINED.get(name, _MULTILINGUAL)) for name in FIVE
    }
    everything = {name: runs(name, None, (0,)) for name in RAW_TEXTS}
    few = {name: runs(name, 100) for name in RAW_TEXTS}
    poor = {
        raw: {name: runs(name, 500, (0,), raw=raw) for name in FIVE} for raw in ("none", "other")
    }
    settings = {"100 sentences": few, "500 sentences": usual, "all labels": everything}
    rows = [
        row(f"{size}, {title}", results, key)
        for size, results in settings.items()
        for title, key in (("supervised", "baseline"), ("**default**", "f1"))
    ]
    rows.insert(4, row("500 sentences, `--pretrained`", pretrained, "f1"))
    everyone = [
        each
        for results in (*settings.values(), pretrained, *poor.values())
        for some in results.values()
        for each in some
    ]
    checks = (
        f"Of these {len(everyone)} runs, {sum(each['worse'] for each in everyone)} were "
        "significantly below their supervised baseline."
    )
    yield "Accuracy", f"{table(header, rows)}\n\n{checks}"

    steps = {
        "+ IOBES, shape pairs, swapped spans, more recall": recommended.LABELS_ONLY,
        "+ word vectors, topic and capitals": recommended.VECTORS,
        "+ SLF": recommended.SLF,
    }
    rows = [
        row("supervised CRF", usual, "baseline"),
        *(row(title, usual, "rounds", step) for title, step in steps.items()),
    ]
    yield "Ingredients", table(header, rows)

    spanish = (
        bench.once(["slf", seed], partial(_plain_slf, bench, "spanish", seed)) for seed in SEEDS
    )
    gains = (
        [seed, before, after, f"{after - before:+.1f}"]
        for seed, (before, after) in enumerate(spanish)
    )
    yield "SLF alone", table(["seed", "supervised", "`--method slf`", "gain"], gains)

    rows = [
        row("no raw text", poor["none"], "f1"),
        row("raw text of another domain", poor["other"], "f1"),
    ]
    yield "Poor raw text", table(header[:-2], [each[:-2] for each in rows])


def _dig(value: Any, keys: tuple[str, ...]) -> float:
    return _dig(value[keys[0]], keys[1:]) if keys else value
