"""A simulation of a language model's labels: spans are dropped and relabelled at random."""

from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks.bench import Bench, Tables, flat_corpus, kept, table
from slf_app.documents.corpus import Corpus, Document
from slf_app.training.data import TEST, Data

_CORPORA = {"english": "conll", "diseases": "conll", "slots": "jsonl"}
_SENTENCES, _GOLD = 4000, 100
_DROPPED, _RELABELLED = 0.25, 0.1


def with_errors(corpus: Corpus, rng: np.random.Generator) -> Corpus:
    labels = corpus.labels

    def spoiled(document: Document) -> Document:
        spans = [each for each in document.spans if rng.random() >= _DROPPED]
        for at, span in enumerate(spans):
            if len(labels) > 1 and rng.random() < _RELABELLED:
                others = [each for each in labels if each != span.label]
                spans[at] = span._replace(label=others[rng.integers(len(others))])
        return document.with_spans(spans)

    return replace(corpus, documents=tuple(map(spoiled, corpus.documents)))


def _f1(bench: Bench, name: str, way: str) -> float:
    whole, test = (
        flat_corpus(bench.corpora / name / f"{each}.{_CORPORA[name]}") for each in ("train", "test")
    )
    rng = np.random.default_rng(0)
    order = rng.permutation(len(whole.sentences)).tolist()
    true, gold = whole.select(order[:_SENTENCES]), whole.select(order[_SENTENCES:][:_GOLD])
    noisy, none = with_errors(true, rng), Corpus(())
    train, silver = {
        "true labels": (true, None),
        "noisy labels as gold": (noisy, None),
        "as `--silver`": (none, noisy),
        f"with {_GOLD} gold sentences": (gold, noisy),
    }[way]
    training = bench.training(Data(train, None, test, silver=silver), folds=0)
    return 100 * kept(training.results()).f1(TEST)


def run(bench: Bench) -> Tables:
    ways = ("true labels", "noisy labels as gold", "as `--silver`", f"with {_GOLD} gold sentences")
    rows = (
        [name, *(bench.once(["noise", name, way], partial(_f1, bench, name, way)) for way in ways)]
        for name in _CORPORA
    )
    yield "Simulated noise", table(["test F1", *ways], rows)
