"""The models whose speed is measured. They stay in the work folder."""

import gzip
from collections.abc import Callable, Collection
from pathlib import Path

import numpy as np

from benchmarks.bench import Bench, flat_corpus, kept
from benchmarks.speed import quick_peer
from slf_app import stored
from slf_app.documents.corpus import Corpus
from slf_app.documents.splits import budget
from slf_app.model.pipeline import Pipeline
from slf_app.model.rules.rule import Rule
from slf_app.options.transformer import MULTILINGUAL_ENCODER
from slf_app.tokens.tokeniser import Tokeniser
from slf_app.training.data import Data

SENTENCES, NOTES = 500, 25
_TEACHING_MINUTES, _VECTOR_CHARS = 3, 4_000_000
_PATTERNS = {"MAIL": r"\w+@\w+\.\w+", "DATE": r"\d{1,2}/\d{1,2}/\d{2,4}", "SHARE": r"\d+ ?%"}


def path_of(bench: Bench, name: str) -> Path:
    return bench.work / "speed" / name


def notes(bench: Bench, split: str) -> Corpus:
    return flat_corpus(bench.corpora / "clinical" / f"{split}.zip")


def train(bench: Bench, path: Path, data: Data, **options: object) -> None:
    training = bench.training(data, folds=0, **options)
    stored.save(training.model(kept(training.results())), path)


def _add_rules(bench: Bench, path: Path) -> None:
    """Three patterns, and a list of the training set's places."""
    places = {
        document.text[span.start : span.end]
        for document in bench.corpus("spanish", "train").documents
        for span in document.spans
        if span.label == "LOC"
    }
    rules = [Rule(label=label, effect="must", pattern=each) for label, each in _PATTERNS.items()]
    places.discard(".")  # a slip in the corpus, which would match every sentence
    rules += [Rule(label="LOC", effect="must", phrase=each) for each in sorted(places)]
    stored.save(stored.load(Pipeline, path_of(bench, "default")).with_rules(rules), path)


def _teach(bench: Bench, path: Path) -> None:
    """Briefly, since the speed depends on what the student reads and little on what it knows."""
    teaching = {"teacher": MULTILINGUAL_ENCODER, "minutes": _TEACHING_MINUTES}
    train(bench, path, bench.data("spanish"), sentences=SENTENCES, **teaching)


def _with_vectors(bench: Bench, path: Path) -> None:
    """Random ones, since the speed depends only on the table's size."""
    with gzip.open(bench.raw("spanish").path, "rt", encoding="utf-8") as text:
        words = Tokeniser().cut([text.read(_VECTOR_CHARS)]).batch.words.types.strings
    table = np.random.default_rng(0).integers(-9, 10, (len(words), 128))
    rows = (
        f"{word} {' '.join(map(str, row))}\n"
        for word, row in zip(words, table.tolist(), strict=True)
    )
    (vectors := path_of(bench, "vectors.txt")).write_text("".join(rows), "utf-8")
    train(bench, path, bench.data("spanish"), sentences=SENTENCES, vectors=str(vectors))


def make_all(bench: Bench, without: Collection[str] = ()) -> None:
    spanish = bench.corpus("spanish", "train")
    makers: dict[str, Callable[[Path], None]] = {
        "default": lambda at: train(bench, at, bench.data("spanish"), sentences=SENTENCES),
        "peer": lambda at: quick_peer.train(budget(spanish, SENTENCES, 0)[0], at),
        "taught": lambda at: _teach(bench, at),
        "vectors": lambda at: _with_vectors(bench, at),
        "rules": lambda at: _add_rules(bench, at),
        "notes": lambda at: train(bench, at, Data(notes(bench, "train")), documents=NOTES),
        "notes peer": lambda at: quick_peer.train(
            budget(notes(bench, "train"), None, 0, NOTES)[0], at
        ),
    }
    for name, make in makers.items():
        if name not in without and not (path := path_of(bench, name)).exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            make(path)
