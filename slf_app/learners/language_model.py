"""Pretraining the word lookup table on raw text (Collobert and Weston 2008, as Qi et al. use it):
a true window should outscore the same window with a random word in the middle."""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from slf_app import progress
from slf_app.features.vocabulary import Vocabulary, vocabulary_of
from slf_app.learners.network import LookupTable
from slf_app.raw.text import RawText

WORD_SIZE = 50
_LAYER_RATE = 0.004
_TABLE_RATE = 0.1


def best_device() -> torch.device:
    # Batches are small, so threads gain little, and they would change the rounding.
    torch.set_num_threads(1)
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def random_weights(rows: int, columns: int, seeds: torch.Generator, spread: float) -> Tensor:
    return (torch.randn(rows, columns, generator=seeds) * spread).to(best_device()).requires_grad_()


class Optimiser:
    """Adam for layers and Adagrad for lookup tables, with rates that fall to zero."""

    def __init__(self, tables: list[Tensor], layers: list[Tensor], steps: int) -> None:
        self.steps, self.taken = steps, 0
        self.tables = [(table, torch.full_like(table[:, :1], 1e-4).detach()) for table in tables]
        self.adam = torch.optim.Adam(layers, _LAYER_RATE, fused=True)

    @torch.no_grad()
    def step(self) -> None:
        left = 1 - self.taken / self.steps
        self.taken += 1
        self.adam.param_groups[0]["lr"] = _LAYER_RATE * left
        self.adam.step()
        self.adam.zero_grad()
        # One rate a row, and only the rows in the batch: torch's sparse optimisers are far slower.
        for table, squares in self.tables:
            assert table.grad is not None
            rows, gradient = table.grad._indices()[0], table.grad._values()
            squares.index_add_(0, rows, gradient.square().mean(1, keepdim=True))
            table.index_add_(0, rows, gradient * squares[rows].rsqrt(), alpha=-_TABLE_RATE * left)
            table.grad = None


_WINDOW, _HIDDEN, _BATCH = 5, 64, 1024
_LEAST_COUNT, _MOST_WORDS = 3, 100_000
_COMMON = 1e-4  # words more frequent than this are the middle of fewer windows


def _batches(
    raw: RawText, vocabulary: Vocabulary, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Windows of row numbers, each followed by a wrong middle word, for ever."""
    unknown = len(vocabulary)
    kept = np.append(np.sqrt(_COMMON * raw.token_count / vocabulary.counts), 0.1)
    while True:
        for shard in rng.permutation(len(raw.shards)):
            words = raw.shards[shard].load().words
            rows = (vocabulary.rows_of(words.types) % (unknown + 1)).astype(np.int64)[words.ids]
            middles = np.flatnonzero(rng.random(len(rows)) < kept[rows])
            middles = rng.permutation(middles if len(middles) else len(rows))
            for first in range(0, len(middles), _BATCH):
                some = middles[first : first + _BATCH]
                windows = rows.take(some[:, None] + np.arange(_WINDOW) - _WINDOW // 2, mode="wrap")
                yield np.column_stack([windows, rows[rng.choice(middles, len(some))]])


def _pretrain(raw: RawText, windows: float, seed: int) -> LookupTable:
    vocabulary, device = vocabulary_of(raw, "word", _LEAST_COUNT, _MOST_WORDS), best_device()
    seeds, steps = torch.Generator().manual_seed(seed), math.ceil(windows / _BATCH)
    table = random_weights(len(vocabulary) + 1, WORD_SIZE, seeds, 0.05)
    context = random_weights((_WINDOW - 1) * WORD_SIZE, _HIDDEN, seeds, 0.1)
    middle = random_weights(WORD_SIZE, _HIDDEN, seeds, 0.1)
    output = random_weights(_HIDDEN, 1, seeds, 0.1)
    bias = random_weights(1, _HIDDEN, seeds, 0.5)
    optimiser = Optimiser([table], [context, middle, bias, output], steps)
    order = [*(each for each in range(_WINDOW) if each != _WINDOW // 2), _WINDOW // 2, _WINDOW]
    batches = islice(_batches(raw, vocabulary, np.random.default_rng(seed)), steps)
    for rows in progress.track(batches, "Pretraining the language model", steps):
        vectors = functional.embedding(
            torch.from_numpy(rows[:, order]).to(device), table, sparse=True
        )
        around, candidates = vectors.split([_WINDOW - 1, 2], dim=1)
        units = (around.flatten(1) @ context + bias)[:, None] + candidates @ middle
        true, wrong = (functional.hardtanh(units) @ output).unbind(1)
        functional.relu(1 - true + wrong).sum().backward()
        optimiser.step()
    return LookupTable(keys=vocabulary.keys, vectors=table.detach().cpu().numpy())


def pretrained_lookup(raw: RawText, millions: float, seed: int) -> LookupTable:
    name = f"language model {millions} {seed}"
    return raw.cached(LookupTable, name, lambda: _pretrain(raw, millions * 1e6, seed))
