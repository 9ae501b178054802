"""Published word vectors in the default recipe, and in spaCy."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import mean

import numpy as np

from benchmarks import peers
from benchmarks.bench import SEEDS, Bench, Tables, table
from slf_app.documents.splits import budget
from slf_app.formats.vector_files import find_vectors, read_vectors
from slf_app.stored import to_bytes

_PACKAGES = {"english": "en_core_web_lg", "german": "de_core_news_lg"}
_SENTENCES = 500


def _vectors(name: str) -> str:
    """An installed package, or its folder in SLF_VECTORS."""
    return str(Path(os.environ.get("SLF_VECTORS", ""), _PACKAGES[name]))


def _ours(bench: Bench, name: str, **options: object) -> dict[str, float]:
    model = bench.saved_model(bench.training(bench.data(name), **options))
    test = bench.corpus(name, "test")
    return peers.measured(test, model.tag_tokens) | {"MB": len(to_bytes(model)) / 1e6}


def _spacy(bench: Bench, name: str, seed: int) -> dict[str, float]:
    """It gets the whole table, with all its dimensions."""
    train = budget(bench.corpus(name, "train"), _SENTENCES, seed)[0]
    words, tables = zip(*read_vectors(find_vectors(_vectors(name))), strict=True)
    spacy = peers.train_spacy(train, [each for some in words for each in some], np.vstack(tables))
    return peers.measured(bench.corpus(name, "test"), partial(peers.tag_spacy, spacy))


def run(bench: Bench) -> Tables:
    def row(title: str, seeds: tuple[int, ...], measure: Callable[[str, int], dict]) -> list:
        runs = {
            name: [
                bench.once(["vectors", title, name, seed], partial(measure, name, seed))
                for seed in seeds
            ]
            for name in _PACKAGES
        }
        sizes = [each["MB"] for some in runs.values() for each in some if "MB" in each]
        f1s = (mean(each["f1"] for each in some) for some in runs.values())
        return [title, *f1s, max(sizes, default=None)]

    def ours(sentences: int | None, published: bool, name: str, seed: int) -> dict[str, float]:
        vectors = _vectors(name) if published else None
        return _ours(bench, name, sentences=sentences, seed=seed, vectors=vectors)

    rows = [
        row("500 sentences, default", SEEDS, partial(ours, _SENTENCES, False)),
        row("500 sentences, `--vectors`", SEEDS, partial(ours, _SENTENCES, True)),
        row("500 sentences, spaCy with the same vectors", SEEDS, partial(_spacy, bench)),
        row("all labels, `--vectors`", SEEDS[:1], partial(ours, None, True)),
    ]
    yield "Published vectors", table(["test F1", "English", "German", "largest model, MB"], rows)
