"""Time and memory as the raw text grows."""

import gzip
import re
import shutil
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from benchmarks.bench import Bench, Tables, kept, table
from benchmarks.processes import in_a_process
from slf_app.raw.shards import RawFile
from slf_app.training.data import TEST

_PART_TOKENS = 5_000_000  # fewer than the real text has
_RESPELLED = re.compile(r"(?<=[a-zñ]{9})[a-z]\b|(?<=[a-z] [A-Z][a-z]{7})\b")


def _copies(bench: Bench) -> Iterator[bytes]:
    """The real text over and over. Its long words are respelled in each copy, so that the
    vocabulary keeps growing."""
    text = gzip.decompress(bench.raw("spanish").path.read_bytes())
    marked = _RESPELLED.sub("\x01", text.decode()).encode()
    yield text
    for copy in count(1):
        yield marked.replace(b"\x01", bytes([97 + copy // 26 % 26, 97 + copy % 26]))


def large_text(bench: Bench, millions: int) -> Path:
    """At least so many tokens."""
    path = bench.work / f"text-{millions}.txt"
    if not path.exists():
        with path.with_suffix(".draft").open("wb") as stream:
            for _, copy in zip(
                range(0, millions * 10**6, _PART_TOKENS), _copies(bench), strict=False
            ):
                stream.write(copy)
        path.with_suffix(".draft").rename(path)
    return path


def _train(bench: Bench, path: Path, options: dict[str, Any]) -> dict[str, Any]:
    started = time.monotonic()
    training = bench.training(
        replace(bench.data("spanish"), raw=[RawFile(path)]), sentences=500, **options
    )
    tokenised = time.monotonic() - started
    f1 = 100 * kept(training.results()).f1(TEST)
    return {
        "tokenising": tokenised,
        "seconds": time.monotonic() - started,
        "f1": f1,
        "tokens": training.preparation.job.raw.token_count,
    }


def _measure(bench: Bench, millions: int, options: dict[str, Any]) -> dict[str, Any]:
    path, cold = large_text(bench, millions), replace(bench, work=bench.work / "cold")
    try:
        return in_a_process(2, _train, cold, path, options | {"raw_tokens": millions * 10**6})
    finally:
        shutil.rmtree(cold.work, ignore_errors=True)
        path.unlink()


def run(bench: Bench) -> Tables:
    bench.work.mkdir(parents=True, exist_ok=True)
    one_round = {"method": "slf", "rounds": 1, "folds": 0}
    rows = []
    for title, millions, options in [
        *(("default recipe", each, {}) for each in (10, 30, 100)),
        *(("one SLF round", each, one_round) for each in (10, 100, 900)),
    ]:
        found = bench.once(["scale", title, millions], partial(_measure, bench, millions, options))
        rows.append(
            [
                title,
                f"{found['tokens'] / 1e6:,.0f}M",
                found["seconds"],
                found["tokenising"],
                found["megabytes"],
                f"{found['f1']:.1f}",
            ]
        )
    yield (
        "Scale",
        table(
            [
                "run",
                "raw tokens",
                "seconds",
                "of which reading and tokenising",
                "peak MB",
                "test F1",
            ],
            rows,
            0,
        ),
    )
