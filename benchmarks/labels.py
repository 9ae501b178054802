"""Time and memory as the labels grow."""

import zlib
from dataclasses import replace
from typing import Any

from benchmarks.bench import Bench, Tables, kept, table
from benchmarks.processes import in_a_process, processor_time
from slf_app.documents.corpus import Corpus
from slf_app.documents.spans import CharacterSpan
from slf_app.documents.splits import budget
from slf_app.training.data import Data

_SENTENCES = 1000


def _with_labels(corpus: Corpus, count: int) -> Corpus:
    """Each label is split by the first word of its spans, so that the new ones can be learned."""
    parts = count // len(corpus.labels)

    def relabelled(text: str, span: CharacterSpan) -> CharacterSpan:
        word = text[span.start : span.end].split()[0]
        return span._replace(label=f"{span.label}{zlib.crc32(word.encode()) % parts}")

    documents = (
        each.with_spans(relabelled(each.text, span) for span in each.spans)
        for each in corpus.documents
    )
    return replace(corpus, documents=tuple(documents))


def _train(bench: Bench, count: int) -> dict[str, Any]:
    corpus = _with_labels(budget(bench.corpus("spanish", "train"), _SENTENCES)[0], count)

    def train(**options: int) -> None:
        kept(bench.training(Data(corpus), method="supervised", folds=0, **options).results())

    train(steps=1)  # so that the kernels are compiled
    return {"seconds": processor_time(train), "labels": len(corpus.labels)}


def run(bench: Bench) -> Tables:
    found = [in_a_process(1, _train, bench, count) for count in (4, 100, 500)]
    first = found[0]["seconds"]
    rows = (
        [each["labels"], each["seconds"], each["seconds"] / first, f"{each['megabytes']:,.0f}"]
        for each in found
    )
    yield "Labels", table(["labels", "seconds", "times the first", "peak MB"], rows)
