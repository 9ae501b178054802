"""What a coverage hides on test notes, and what it costs."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.bench import Bench, Tables, table
from slf_app import stored
from slf_app.documents.corpus import CharacterSpan, Corpus
from slf_app.formats.reader import read_corpus
from slf_app.model.pipeline import Pipeline
from slf_app.model.redaction.redactor import Redactor
from slf_app.options.redaction import RedactOptions
from slf_app.training.data import Data

COVERAGES = (None, 0.98, 0.99, 0.995)
FEW_NOTES = 25


def notes(bench: Bench, split: str) -> Corpus:
    return read_corpus(bench.corpora / "clinical" / f"{split}.zip").corpus


def model_path(bench: Bench, documents: int | None = None) -> Path:
    """With all labels the dev notes are held out, and with a few notes, five folds."""
    path = bench.work / f"clinical-{documents or 'all'}.slf"
    if not path.exists():
        data = Data(notes(bench, "train"), None if documents else notes(bench, "dev"))
        training = bench.training(data, documents=documents, folds=5 if documents else None)
        path.parent.mkdir(parents=True, exist_ok=True)
        stored.save(training.model(training.run(print)), path)
    return path


def _marked(text: str, spans: list[CharacterSpan]) -> np.ndarray:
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
        spans, hidden = gold.character_spans(), _marked(gold.text, found.character_spans())
        left = "".join(" " if gone else char for char, gone in zip(gold.text, hidden, strict=True))
        is_hidden += (own := [not left[span.start : span.end].strip() for span in spans])
        clean_notes += all(own)
        inside = _marked(gold.text, spans)
        is_inside += [
            inside[each.starts[token] : each.end_of(token)].any()
            for each in found.sentences
            for span in each.spans
            for token in range(span.start, span.end)
        ]
    tokens = sum(len(each.tokens) for note in test.documents for each in note.sentences)
    shares = (
        np.mean(is_hidden),
        np.mean(is_inside),
        len(is_inside) / tokens,
        clean_notes / len(texts),
    )
    return [100 * float(each) for each in shares]


def _rows(bench: Bench, documents: int | None) -> Iterator[list[object]]:
    model, test = stored.load(Pipeline, model_path(bench, documents)), notes(bench, "test")
    assert model.held_out
    for coverage in COVERAGES:
        key = ["redaction", documents, coverage]
        shares = bench.once(key, partial(measure, model, test, coverage))
        held_out = f"{len(model.held_out.span_labels):,}"
        yield [documents or "all", held_out, str(coverage or "none"), *shares]


def run(bench: Bench) -> Tables:
    header = ["labelled notes", "held-out spans", "coverage", "spans wholly hidden, %"]
    header += ["hidden tokens in a span, %", "tokens hidden, %", "notes with no miss, %"]
    yield "Redaction", table(header, [*_rows(bench, None), *_rows(bench, FEW_NOTES)], digits=2)
