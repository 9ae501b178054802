"""The models whose speed is measured. They stay in the work folder."""

from collections.abc import Callable
from pathlib import Path

from benchmarks.bench import Bench, flat_corpus, kept
from benchmarks.speed import quick_peer
from slf_app import stored
from slf_app.documents.corpus import Corpus
from slf_app.documents.splits import budget
from slf_app.model.pipeline import Pipeline
from slf_app.model.rules.rule import Rule
from slf_app.options.transformer import MULTILINGUAL_ENCODER
from slf_app.training.data import Data

SENTENCES, NOTES = 500, 25
_TEACHING_MINUTES = 3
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
    rules += [Rule(label="LOC", effect="must", phrase=each) for each in sorted(places)]
    stored.save(stored.load(Pipeline, path_of(bench, "default")).with_rules(rules), path)


def _teach(bench: Bench, path: Path) -> None:
    """Briefly, since the speed depends on what the student reads and little on what it knows."""
    teaching = {"teacher": MULTILINGUAL_ENCODER, "minutes": _TEACHING_MINUTES}
    train(bench, path, bench.data("spanish"), sentences=SENTENCES, **teaching)


def make_all(bench: Bench) -> None:
    spanish = bench.corpus("spanish", "train")
    makers: dict[str, Callable[[Path], None]] = {
        "default": lambda at: train(bench, at, bench.data("spanish"), sentences=SENTENCES),
        "peer": lambda at: quick_peer.train(budget(spanish, SENTENCES, 0)[0], at),
        "taught": lambda at: _teach(bench, at),
        "rules": lambda at: _add_rules(bench, at),
        "notes": lambda at: train(bench, at, Data(notes(bench, "train")), documents=NOTES),
        "notes peer": lambda at: quick_peer.train(
            budget(notes(bench, "train"), None, 0, NOTES)[0], at
        ),
    }
    for name, make in makers.items():
        if not (path := path_of(bench, name)).exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            make(path)
