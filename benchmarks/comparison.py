"""The default recipe against sklearn-crfsuite and spaCy, each given its best chance."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from statistics import mean
from typing import Any

from benchmarks import peers
from benchmarks.bench import FIVE, Bench, Tables, kept, table
from benchmarks.speed import quick_peer
from slf_app import stored
from slf_app.compute.threads import using_threads
from slf_app.documents.corpus import Corpus
from slf_app.documents.splits import budget
from slf_app.model.pipeline import Pipeline
from slf_app.tokens.batch import Batch
from slf_app.training.data import Data

_SENTENCES = 500
Measured = dict[str, float]


def _measured(
    test: Corpus, tag: Callable[[Any], Any], timed: Callable[[Any], Any] | None = None
) -> Measured:
    """Speed is taken first, so that the words are new to whatever keeps them."""
    sentences, timed = [each.tokens for each in test.sentences], timed or tag
    timed([("Warm", "up")] * 2)
    with using_threads(1):
        started = time.process_time()
        timed(sentences)
        seconds = time.process_time() - started
    return {"f1": peers.f1(test, tag(sentences)), "speed": test.token_count / seconds}


def _default(bench: Bench, data: Data, **options: Any) -> Pipeline:
    training = bench.training(data, **options)
    stored.save(training.model(kept(training.results())), bench.work / "compared.slf")
    return stored.load(Pipeline, bench.work / "compared.slf")


def _corpus(bench: Bench, name: str) -> dict[str, Measured]:
    data, dev, test = bench.data(name), bench.corpus(name, "dev"), bench.corpus(name, "test")
    train = budget(data.train, _SENTENCES, 0)[0]
    model = _default(bench, data, sentences=_SENTENCES)
    ours = _measured(test, model.tag_tokens)
    # Every word that spaCy will meet gets the vector that our model gives it, unseen ones too.
    words = Batch.of([*train.sentences, *test.sentences]).words.types
    vectors = model.tagger.features.embeddings[-1].look_up(words)
    spacy = peers.train_spacy(train, words.strings, vectors)
    crf = peers.tuned_crfsuite(train, dev)
    quick_peer.train(train, bench.work / "compared.crfsuite")
    quickest = quick_peer.Peer(bench.work / "compared.crfsuite").tag_tokens
    alone = _default(bench, replace(data, train=train))
    return {
        "sklearn-crfsuite": _measured(test, partial(peers.tag_crfsuite, crf), quickest),
        "spaCy with word vectors": _measured(test, partial(peers.tag_spacy, spacy)),
        "default": ours,
        "default, reading whole documents": {
            "f1": peers.f1(test, peers.gold_tags(model.tag_corpus(test)))
        },
        "default, without the corpus's other sentences": {
            "f1": _measured(test, alone.tag_tokens)["f1"]
        },
    }


def run(bench: Bench) -> Tables:
    results = [bench.once(["comparison", name], partial(_corpus, bench, name)) for name in FIVE]

    def row(title: str) -> list[object]:
        f1s = [each[title]["f1"] for each in results]
        speeds = [each[title].get("speed") for each in results]
        return [title, *f1s, mean(f1s), speeds[0] and f"{round(mean(speeds), -3):,.0f}"]

    yield "Peers", table(["test F1", *FIVE, "mean", "tokens a second"], map(row, results[0]))
