"""A finished tagger as the labeller, with no gold: its score and speed, and its student's."""

import os
import time
from dataclasses import replace
from typing import Any

from benchmarks.bench import Bench, Tables, table
from slf_app.asking import asker_for
from slf_app.documents.corpus import Corpus
from slf_app.documents.splits import budget
from slf_app.evaluation.gold_set import GoldSet
from slf_app.evaluation.scores import f1_of, score
from slf_app.library.model import Model
from slf_app.model.warming import warm_up
from slf_app.options.labeller import LabellerOptions
from slf_app.raw.shards import RawFile
from slf_app.training.data import Data

_LABELLER = "dslim/bert-base-NER"
_MINUTES = float(os.environ.get("SLF_BENCHMARK_MINUTES", 30))
_SAMPLE = 500  # of the test sentences, on which both are compared


def _sample(bench: Bench) -> Corpus:
    """A sentence a document, as the labeller is asked in training."""
    some = budget(bench.corpus("english", "test"), _SAMPLE, 0)[0]
    lines = (each.as_lines([one]) for each in some.documents for one in each.sentences)
    return replace(some, documents=tuple(lines))


def _own(bench: Bench, as_it_teaches: bool) -> list[Any]:
    sample = _sample(bench)
    asker = asker_for(LabellerOptions(labeller=_LABELLER), bench.work / f"asked-{time.time_ns()}")
    if as_it_teaches:
        asker.prepare_to_teach([x.written() for x in bench.corpus("english", "dev").sentences[:24]])
    started = time.process_time()
    found = [each.spans for each in asker.label(sample.documents)]
    speed = sample.token_count / (time.process_time() - started)
    return [None, None, 100 * f1_of(score(sample, found)), round(speed)]


def _student(bench: Bench, raw: list[RawFile]) -> list[Any]:
    """The test sentences are kept out of the raw text, and steer nothing."""
    test, sample = bench.corpus("english", "test"), _sample(bench)
    training = bench.training(
        Data(Corpus(()), None, test, raw), labeller=_LABELLER, minutes=_MINUTES
    )
    model = bench.saved_model(training)
    dev = bench.corpus("english", "dev")
    texts = [each.written() for each in dev.sentences]
    warm_up(model)
    started = time.process_time()
    Model(model).tag_many(texts)
    speed = dev.token_count / (time.process_time() - started)
    scores = (score(x, model.predictions(GoldSet(x, model.tokeniser))) for x in (test, sample))
    asked = model.card.data["texts that the labeller labelled"]
    return [asked, *(100 * f1_of(each) for each in scores), round(speed)]


def run(bench: Bench) -> Tables:
    news, own = bench.raw("english"), RawFile(bench.corpora / "english" / "train.conll")
    rows = [
        [title, *bench.once(["labeller", title, _MINUTES], measure)]
        for title, measure in {
            "the labeller": lambda: _own(bench, False),
            "the labeller, as it teaches": lambda: _own(bench, True),
            "student, from the news": lambda: _student(bench, [news]),
            "student, with the corpus's training sentences": lambda: _student(bench, [own, news]),
        }.items()
    ]
    header = ["sentences asked", "test F1", f"F1 on {_SAMPLE} of those", "tokens a CPU second"]
    yield "Labeller", table([f"{_MINUTES:g} minutes", *header], rows)
