"""The default recipe against its baseline and its peers, and what each ingredient adds."""

import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any

from benchmarks import peers
from benchmarks.bench import FIVE, RAW_TEXTS, SEEDS, Bench, Tables, kept, table
from slf_app import stored
from slf_app.documents.splits import budget
from slf_app.evaluation.significance import paired_bootstrap
from slf_app.methods import recommended
from slf_app.training.loop import TEST

_PRETRAINED = {"english": "google-bert/bert-base-cased"}
_MULTILINGUAL = "google-bert/bert-base-multilingual-cased"
_NAMES = {"pos": "POS"} | {name: name.capitalize() for name in FIVE[:3]}


def _default(
    bench: Bench, name: str, sentences: int | None, seed: int, raw: str = "own", **options: Any
) -> dict[str, Any]:
    """With the supervised baseline on the same sentences, and whether the default is
    surely worse."""
    data = bench.data(name)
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
    verdict = paired_bootstrap(
        bench.corpus(name, "test"), best.predictions[TEST], baseline.predictions[TEST]
    )
    return {
        "f1": 100 * best.f1(TEST),
        "baseline": 100 * baseline.f1(TEST),
        "worse": verdict.high < 0,
        "megabytes": len(stored.to_bytes(training.model(best))) / 1e6,
        "rounds": {each.round.title: 100 * each.f1(TEST) for each in reversed(results)},
    }


def _plain_slf(bench: Bench, name: str, seed: int) -> list[float]:
    """From the raw text alone: the other labelled sentences do not join it."""
    data = replace(bench.data(name), train=budget(bench.corpus(name, "train"), 500, seed)[0])
    results = list(bench.training(data, method="slf").results())
    return [100 * each.f1(TEST) for each in (results[0], kept(results))]


def _peers(bench: Bench, name: str) -> dict[str, Any]:
    """All timed here, one after another. Ours starts from the text, with nothing cached."""
    train, test = budget(bench.corpus(name, "train"), 500, 0)[0], bench.corpus(name, "test")
    tokens, started = [each.tokens for each in test.sentences], time.process_time()
    pipeline = peers.train_spacy(train)
    spacy_seconds, crf = time.process_time() - started, peers.train_crfsuite(train)
    with tempfile.TemporaryDirectory() as folder:
        started = time.process_time()
        training = replace(bench, work=Path(folder)).training(bench.data(name), sentences=500)
        stored.save(model := training.model(kept(training.results())), Path(folder) / "model")
        seconds = time.process_time() - started
    return {
        "ours": peers.f1(test, model.tag_tokens(tokens)),
        "crfsuite": peers.f1(test, peers.tag_crfsuite(crf, tokens)),
        "spacy": peers.f1(test, peers.tag_spacy(pipeline, tokens)),
        "time": seconds / spacy_seconds,
    }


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
        "significantly below their supervised "
        "baseline. The largest model file had "
        f"{max(each['megabytes'] for each in everyone):.0f} MB."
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

    timed = {name: [bench.once(["peers", name], partial(_peers, bench, name))] for name in FIVE}
    rows = [
        *(
            row(title, timed, key)
            for title, key in (
                ("sklearn-crfsuite", "crfsuite"),
                ("spaCy NER", "spacy"),
                ("default", "ours"),
            )
        ),
        row("default, no raw text", poor["none"], "f1"),
        row("default, raw text of another domain", poor["other"], "f1"),
        [
            each if isinstance(each, str) else each and f"{each:.2f}"
            for each in row("our training time ÷ spaCy's", timed, "time")
        ],
    ]
    yield "Peers", table(header[:-2], [each[:-2] for each in rows])


def _dig(value: Any, keys: tuple[str, ...]) -> float:
    return _dig(value[keys[0]], keys[1:]) if keys else value
