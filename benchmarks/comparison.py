"""The default recipe against sklearn-crfsuite and spaCy, each given its best chance."""

from dataclasses import replace
from functools import partial
from statistics import mean

from benchmarks import peers
from benchmarks.bench import FIVE, Bench, Tables, table
from benchmarks.peers import Measured, measured
from benchmarks.speed import quick_peer
from slf_app.documents.splits import budget
from slf_app.tokens.batch import Batch

_SENTENCES = 500


def _corpus(bench: Bench, name: str) -> dict[str, Measured]:
    data, dev, test = bench.data(name), bench.corpus(name, "dev"), bench.corpus(name, "test")
    train = budget(data.train, _SENTENCES, 0)[0]
    model = bench.saved_model(bench.training(data, sentences=_SENTENCES))
    ours = measured(test, model.tag_tokens)
    # Every word that spaCy will meet gets the vector that our model gives it, unseen ones too.
    words = Batch.of([*train.sentences, *test.sentences]).words.types
    vectors = model.tagger.features.embeddings[-1].look_up(words)
    spacy = peers.train_spacy(train, words.strings, vectors)
    crf = peers.tuned_crfsuite(train, dev)
    quick_peer.train(train, bench.work / "compared.crfsuite")
    quickest = quick_peer.Peer(bench.work / "compared.crfsuite").tag_tokens
    alone = bench.saved_model(bench.training(replace(data, train=train)))
    return {
        "sklearn-crfsuite": measured(test, partial(peers.tag_crfsuite, crf), quickest),
        "spaCy with word vectors": measured(test, partial(peers.tag_spacy, spacy)),
        "default": ours,
        "default, reading whole documents": {
            "f1": peers.f1(test, peers.gold_tags(model.tag_corpus(test)))
        },
        "default, without the corpus's other sentences": {
            "f1": measured(test, alone.tag_tokens)["f1"]
        },
    }


def run(bench: Bench) -> Tables:
    results = [bench.once(["comparison", name], partial(_corpus, bench, name)) for name in FIVE]

    def row(title: str) -> list[object]:
        f1s = [each[title]["f1"] for each in results]
        speeds = [each[title].get("speed") for each in results]
        return [title, *f1s, mean(f1s), speeds[0] and f"{round(mean(speeds), -3):,.0f}"]

    yield "Peers", table(["test F1", *FIVE, "mean", "tokens a second"], map(row, results[0]))
