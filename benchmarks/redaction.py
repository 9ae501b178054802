"""What a coverage hides on test notes, and what it costs."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.bench import Bench, Tables, flat_corpus, table
from slf_app import stored
from slf_app.documents.corpus import Corpus
from slf_app.documents.spans import CharacterSpan
from slf_app.model.pipeline import Pipeline
from slf_app.model.redaction.redactor import Redactor
from slf_app.options.redaction import RedactOptions
from slf_app.training.data import Data

COVERAGES = (None, 0.98, 0.99, 0.995)
DRAWS, DRAWN_NOTES = 10, 60


def notes(bench: Bench, split: str) -> Corpus:
    return flat_corpus(bench.corpora / "clinical" / f"{split}.zip")


def model_path(bench: Bench) -> Path:
    path = bench.work / "clinical.slf"
    if not path.exists():
        training = bench.training(Data(notes(bench, "train"), notes(bench, "dev")))
        path.parent.mkdir(parents=True, exist_ok=True)
        stored.save(training.model(training.run(print)), path)
    return path


def _marked(text: str, spans: Iterable[CharacterSpan]) -> np.ndarray:
    marks = np.zeros(len(text), bool)
    for span in spans:
        marks[span.start : span.end] = True
    return marks


def measure(model: Pipeline, test: Corpus, coverage: float | None) -> list[float]:
    """The untouched text is redacted. A span is hidden if nothing but white space is left of it."""
    redactor = Redactor(model, RedactOptions(coverage=coverage))
    texts = [each.text for each in test.documents]
    is_hidden, is_inside, clean_notes = [], [], 0
    for gold, found in zip(test.documents, redactor.hiding.tag_texts(texts, texts), strict=True):
        spans, hidden = gold.spans, _marked(gold.text, found.spans)
        left = "".join(" " if gone else char for char, gone in zip(gold.text, hidden, strict=True))
        is_hidden += (own := [not left[span.start : span.end].strip() for span in spans])
        clean_notes += all(own)
        inside = _marked(gold.text, spans)
        is_inside += [
            inside[each.starts[token] : each.end_of(token)].any()
            for each, places in zip(found.sentences, found.by_sentence(), strict=True)
            for span in places
            for token in range(*each.token_range(span.start, span.end))
        ]
    tokens = sum(len(each.tokens) for note in test.documents for each in note.sentences)
    shares = (
        np.mean(is_hidden),
        np.mean(is_inside),
        len(is_inside) / tokens,
        clean_notes / len(texts),
    )
    return [100 * float(each) for each in shares]


def _drawn(bench: Bench, seed: int) -> list[list[float]]:
    """With no dev set, so the thresholds come from the folds."""
    data = Data(notes(bench, "train"))
    model = bench.saved_model(bench.training(data, documents=DRAWN_NOTES, seed=seed))
    return [measure(model, notes(bench, "test"), each) for each in COVERAGES]


def _draws(bench: Bench) -> str:
    measured = np.array(
        [bench.once(["coverage draw", seed], partial(_drawn, bench, seed)) for seed in range(DRAWS)]
    )
    rows = [
        [
            str(coverage or "none"),
            coverage and f"{(hidden >= 100 * coverage).sum()} of {DRAWS}",
            *map(float, (hidden.mean(), hidden.min(), tokens.mean(), tokens.max())),
        ]
        for coverage, (hidden, _, tokens, _) in zip(
            COVERAGES, measured.transpose(1, 2, 0), strict=True
        )
    ]
    header = ["coverage", "reached", "spans wholly hidden, %", "least", "tokens hidden, %", "most"]
    return table(header, rows, digits=2)


def run(bench: Bench) -> Tables:
    model, test = stored.load(Pipeline, model_path(bench)), notes(bench, "test")
    rows = [
        [str(each or "none"), *bench.once(["coverage", each], partial(measure, model, test, each))]
        for each in COVERAGES
    ]
    header = ["coverage", "spans wholly hidden, %", "hidden tokens in a span, %"]
    header += ["tokens hidden, %", "notes with no miss, %"]
    yield "Redaction", table(header, rows, digits=2)
    yield "Redaction from few notes", _draws(bench)
