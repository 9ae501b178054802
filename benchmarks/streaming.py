"""The peak memory of `slf tag` on a file, and on one that is ten times as long."""

import shutil
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.bench import Bench, Tables, kept, table
from benchmarks.processes import in_a_process
from slf_app import stored
from slf_app.cli import main
from slf_app.documents.corpus import Document
from slf_app.formats.writer import output_for, write_file

# The format that is read, by its name for --to; the file's name; the name of the tagged file.
_JOBS = [
    ("conll", "a.conll", "b.conll"),
    ("conllu", "a.conllu", "b.conll"),
    ("csv", "a.csv", "b.csv"),
    ("huggingface", "a.jsonl", "b.jsonl"),
    ("gliner", "a.json", "b.json"),
    ("spans", "a.jsonl", "b.jsonl"),
    ("label-studio", "a.json", "b.json"),
    ("table", "a.csv", "b.csv"),
    ("parquet", "a.parquet", "b.parquet"),
]


def _copies(bench: Bench, count: int) -> Iterator[Document]:
    for copy in range(count):
        for split in ("dev", "test"):
            for document in bench.corpus("spanish", split).documents:
                yield replace(document, id=f"{copy}-{split}-{document.id}")


def _write_conllu(path: Path, documents: Iterator[Document]) -> None:
    with path.open("w", encoding="utf-8") as stream:
        for sentence in (each for document in documents for each in document.sentences):
            rows = (f"{n}\t{word}" + "\t_" * 8 + "\n" for n, word in enumerate(sentence.tokens, 1))
            stream.write("".join(rows) + "\n")


def _write_input(bench: Bench, path: Path, name: str, copies: int) -> None:
    if name == "conllu":
        _write_conllu(path, _copies(bench, copies))
    else:
        write_file(path, _copies(bench, copies), "spans", output_for(path, name, tokenised=False))


def _tag(model: Path, source: Path, target: Path) -> dict[str, Any]:
    started = time.process_time()
    main(["tag", str(model), str(source), "-o", str(target)], standalone_mode=False)
    return {"seconds": time.process_time() - started, "size": source.stat().st_size / 1e6}


def _measure(bench: Bench, model: Path, job: tuple[str, str, str], copies: int) -> dict[str, Any]:
    folder = bench.work / "streaming"
    folder.mkdir(exist_ok=True)
    try:
        _write_input(bench, folder / job[1], job[0], copies)
        return in_a_process(1, _tag, model, folder / job[1], folder / job[2])
    finally:
        shutil.rmtree(folder)


def _train(bench: Bench, path: Path) -> None:
    data = replace(bench.data("spanish"), raw=[])
    training = bench.training(data, sentences=500, method="supervised", folds=0)
    stored.save(training.model(kept(training.results())), path)
    _tag(path, bench.corpora / "spanish" / "dev.conll", path.with_suffix(".jsonl"))


def run(bench: Bench) -> Tables:
    bench.work.mkdir(parents=True, exist_ok=True)
    model, rows = bench.work / "streaming.slf", []
    _train(bench, model)  # this also compiles the kernels
    for job in _JOBS:
        small, large = (
            bench.once(["streaming", job, copies], partial(_measure, bench, model, job, copies))
            for copies in (1, 10)
        )
        peaks = small["megabytes"], large["megabytes"]
        rows.append([f"`{job[0]}`", large["size"], *peaks, f"{peaks[1] / peaks[0]:.2f}"])
    header = ["input", "MB of the longer file", "peak MB", "at ten times the input", "ratio"]
    yield "Streaming", table(header, rows, 0)
