"""Corpora of which one was not annotated for a label."""

from dataclasses import replace
from functools import partial

from benchmarks.bench import Bench, Tables, flat_corpus, kept, table
from slf_app.documents.corpus import Corpus
from slf_app.options.training import TrainOptions
from slf_app.training.data import TEST, Data
from slf_app.training.joining import NamedCorpus
from slf_app.training.scoring import MAIN

_INTENTS, _LABEL = ("PlayMusic", "AddToPlaylist"), "artist"
_OLD, _NEW = 300, 50
_ROWS = {
    "the 50 alone": ({"train": ["new"]}, ()),
    "both, with `--unknown-labels none`": ({"train": ["old", "new"]}, ("none",)),
    "the 300 as `--silver`": ({"train": ["new"], "silver": ["old"]}, ()),
    "both": ({"train": ["old", "new"]}, ()),
    "all 350 fully labelled": ({"train": ["whole", "new"]}, ()),
}


def _messages(bench: Bench, split: str, part: slice = slice(None)) -> Corpus:
    corpus = flat_corpus(bench.corpora / "slots" / f"{split}.jsonl")
    documents = tuple(each for each in corpus.documents if each.fields["intent"] in _INTENTS)
    return replace(corpus, documents=documents[part])


def _measure(bench: Bench, row: str) -> list[float]:
    whole = _messages(bench, "train", slice(_OLD))
    old = (x.with_spans(span for span in x.spans if span.label != _LABEL) for x in whole.documents)
    corpora = {
        "whole": whole,
        "old": replace(whole, documents=tuple(old)),
        "new": _messages(bench, "train", slice(_OLD, _OLD + _NEW)),
    }
    names, unknown = _ROWS[row]
    roles = {role: [NamedCorpus(x, corpora[x]) for x in some] for role, some in names.items()}
    data = Data.read(roles, TrainOptions(unknown_labels=unknown))
    best = kept(bench.training(replace(data, test=_messages(bench, "test")), folds=0).results())
    return [100 * best.f1(TEST), 100 * (best.series[TEST][MAIN][_LABEL].f1 or 0)]


def run(bench: Bench) -> Tables:
    rows = ([row, *bench.once(["partial", row], partial(_measure, bench, row))] for row in _ROWS)
    yield "Partial labels", table(["test F1", "all", f"`{_LABEL}`"], rows)
