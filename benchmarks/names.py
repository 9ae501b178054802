"""`slf bootstrap`: three names a label, drawn from its twenty most frequent in the training set."""

from collections import Counter
from functools import cache, partial
from statistics import mean

import numpy as np

from benchmarks.bench import SEEDS, Bench, Tables, table
from slf_app.documents.corpus import Corpus
from slf_app.evaluation.scores import f1_of, score, spans_of
from slf_app.formats.word_lists import WordLists
from slf_app.options.bootstrapping import NamesOptions
from slf_app.raw.shards import RawFile
from slf_app.training.from_names import Bootstrap

_NAMES, _AMONG = 3, 20


def _draw(train: Corpus, seed: int) -> WordLists:
    rng, lists = np.random.default_rng(seed), {}
    for label in train.labels:
        counts = Counter(
            each.text[span.start : span.end]
            for each in train.documents
            for span in each.spans
            if span.label == label
        )
        common = [phrase for phrase, _ in counts.most_common(_AMONG)]
        lists[label] = rng.choice(common, _NAMES, replace=False).tolist()
    return lists


@cache
def _text(bench: Bench, name: str) -> Bootstrap:
    """Only the words of the training file are read."""
    files = [RawFile(bench.corpora / name / "train.conll"), bench.raw(name)]
    return Bootstrap.of(files, NamesOptions(), bench.work / "cache")


def _f1(bench: Bench, name: str, seed: int) -> float:
    text, test = _text(bench, name), bench.corpus(name, "test")
    model = text.model(text.study(_draw(bench.corpus(name, "train"), seed)), {})
    return 100 * f1_of(score(test, spans_of(model.tag_corpus(test))))


def run(bench: Bench) -> Tables:
    rows = []
    for title in ("English", "Spanish", "diseases"):
        name = title.lower()
        draws = [
            bench.once(["names", name, seed], partial(_f1, bench, name, seed)) for seed in SEEDS
        ]
        rows.append([title, *draws, mean(draws)])
    yield "Names", table(["", *(f"draw {seed}" for seed in SEEDS), "mean"], rows)
