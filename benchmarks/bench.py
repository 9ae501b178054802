"""What the benchmarks share: the corpora, resumable measurements, and tables."""

import json
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from slf_app import stored
from slf_app.documents.corpus import Corpus
from slf_app.files import write_whole
from slf_app.formats.reader import read_corpus
from slf_app.model.pipeline import Pipeline
from slf_app.options.reading import AS_FOUND, ReadOptions
from slf_app.options.training import TrainOptions
from slf_app.raw.shards import RawFile, digest
from slf_app.tokens.cutting import with_sentences
from slf_app.training.data import Data
from slf_app.training.loop import Training
from slf_app.training.preparation import Resources
from slf_app.training.scoring import Result

RAW_TEXTS = {
    "english": "english",
    "spanish": "spanish",
    "german": "german",
    "genes": "biomedical",
    "diseases": "biomedical",
    "tweets": "english",
    "pos": "english",
}
FIVE = list(RAW_TEXTS)[:5]
SEEDS = (0, 1, 2)
Tables = Iterator[tuple[str, str]]
"""Titles, each with its Markdown; or a picture's file name, with its SVG."""


@cache
def flat_corpus(path: Path, options: ReadOptions = AS_FOUND) -> Corpus:
    """With sentences and without nested spans, as the peers need it."""
    return with_sentences(read_corpus(path, options).corpus.flattened()[0])


@dataclass(frozen=True)
class Bench:
    corpora: Path
    work: Path

    def corpus(self, name: str, split: str, columns: tuple[str, ...] = ()) -> Corpus:
        options = ReadOptions(tag_column="2" if name == "pos" else None, attribute_columns=columns)
        return flat_corpus(self.corpora / name / f"{split}.conll", options)

    def raw(self, name: str) -> RawFile:
        return RawFile(self.corpora / "raw" / f"{RAW_TEXTS[name]}.txt.gz")

    def data(self, name: str) -> Data:
        """By the protocol: words only, and no dev set."""
        return Data(self.corpus(name, "train"), None, self.corpus(name, "test"), [self.raw(name)])

    def training(self, data: Data, **options: Any) -> Training:
        return Training(data, TrainOptions(**options), Resources(self.work / "cache"))

    def saved_model(self, training: Training) -> Pipeline:
        """As a user opens it: with nothing left over from training, such as compiled words."""
        with TemporaryDirectory(dir=self.work) as folder:
            stored.save(training.model(kept(training.results())), Path(folder, "model.slf"))
            return stored.load(Pipeline, Path(folder, "model.slf"))

    def once(self, key: object, measure: Callable[[], Any]) -> Any:
        """A measurement that is already in the work folder is not made again."""
        path = self.work / "results" / f"{digest(json.dumps(key, sort_keys=True))}.json"
        if not path.exists():
            started, value = time.monotonic(), measure()
            path.parent.mkdir(parents=True, exist_ok=True)
            write_whole(path, json.dumps({"key": key, "value": value}).encode())
            print(
                f"{key}: {str(value)[:110]} ({time.monotonic() - started:.0f} s)",
                file=sys.stderr,
                flush=True,
            )
        return json.loads(path.read_bytes())["value"]


def kept(results: Iterable[Result]) -> Result:
    for result in results:
        if result.is_best:
            best = result
    return best


def table(header: Sequence[str], rows: Iterable[Sequence[object]], digits: int = 1) -> str:
    def cell(value: object) -> str:
        if isinstance(value, float):
            return f"{value:,.{digits}f}"
        if isinstance(value, int):
            return f"{value:,}"
        return "" if value is None else str(value)

    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(cell, line))} |" for line in lines)
