"""The default recipe on its test set written in other ways."""

import re
from dataclasses import replace
from functools import partial
from typing import Any

from benchmarks.accuracy import as_sentences
from benchmarks.bench import FIVE, Bench, Tables, flat_corpus, table
from benchmarks.records import records_data
from slf_app.documents.corpus import Corpus, Document, Sentence
from slf_app.evaluation.gold_set import GoldSet
from slf_app.evaluation.scores import f1_of, score
from slf_app.evaluation.text_changes import versions
from slf_app.model.pipeline import Pipeline
from slf_app.training.data import Data

_AT_SPACES = "references cut at spaces"
_NAMES = (*FIVE, "slots", "references", _AT_SPACES, "clinical")


def _cut_at_spaces(corpus: Corpus) -> Corpus:
    def cut(document: Document) -> Document:
        found = list(re.finditer(r"\S+", document.text))
        sentence = Sentence(tuple(each[0] for each in found), tuple(each.start() for each in found))
        return replace(document, cut=(sentence,))

    return Corpus(tuple(map(cut, corpus.documents)))


def _setting(bench: Bench, name: str) -> tuple[Data, dict[str, Any]]:
    if name in FIVE:
        test = as_sentences(bench.corpus(name, "test"))
        return replace(bench.data(name), test=test), {"sentences": 500}
    if name == "clinical":
        train, test = (flat_corpus(bench.corpora / name / f"{x}.zip") for x in ("train", "test"))
        return Data(train, None, test), {"documents": 25}
    data = records_data(bench, name.split()[0])
    assert data.test
    if name == _AT_SPACES:
        return Data(_cut_at_spaces(data.train), None, _cut_at_spaces(data.test)), {}
    return data, {}


def _f1(model: Pipeline, gold: GoldSet) -> float:
    return 100 * f1_of(score(gold.corpus, model.predictions(gold)))


def _measure(bench: Bench, name: str) -> dict[str, float]:
    data, options = _setting(bench, name)
    model = bench.saved_model(bench.training(data, folds=0, **options))
    assert data.test
    given, texts = GoldSet(data.test, model.tokeniser), versions(data.test, model.tokeniser)
    unaided = Pipeline.of(model.tokeniser, model.tagger)
    return {
        "as the file gives it": _f1(model, given),
        **{f"text {change}": _f1(model, each) for change, each in texts.items()},
        "`--no-respell`, as the file gives it": _f1(unaided, given),
        "`--no-respell`, in lower case": _f1(unaided, texts["in lower case"]),
    }


def run(bench: Bench) -> Tables:
    columns = [bench.once(["robustness", name], partial(_measure, bench, name)) for name in _NAMES]
    rows = ([change, *(each[change] for each in columns)] for change in columns[0])
    yield "Robustness", table(["test F1", *_NAMES], rows)
