"""The `window-net` learner (Qi et al. 2009, section III-A): lookup tables, a window, one hidden
layer, and either a softmax for each word or the likelihood of whole tag sequences."""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from slf_app import progress
from slf_app.compute.keys import KeyIndex
from slf_app.compute.lanes import pad
from slf_app.compute.ragged import lengths_to_bounds, pieces, positions_of
from slf_app.features.features import Features
from slf_app.learners.chain import IMPOSSIBLE, Chain
from slf_app.learners.examples import Examples, count_transitions
from slf_app.learners.language_model import (
    WORD_SIZE,
    Optimiser,
    best_device,
    pretrained_lookup,
    random_weights,
)
from slf_app.learners.network import LookupTable, NetworkTagger
from slf_app.learners.posterior import Posterior
from slf_app.options.tagger import NetworkOptions

_ATTRIBUTE_SIZE = 10
_BATCH_TOKENS = 400
_LEAST_UPDATES = 1000
_DROPOUT = 0.3
_FORGETTING = 0.4  # a value seen n times is hidden with chance f/(f+n), to train the unknown row


class _Lookup:
    """One discrete feature: its values, their vectors, and each token's value."""

    def __init__(
        self,
        keys: np.ndarray,
        rows: np.ndarray,
        size: int,
        start: LookupTable | None,
        seeds: torch.Generator,
    ) -> None:
        self.keys = np.unique(keys if start is None else np.concatenate([keys, start.keys]))
        index = KeyIndex(self.keys)
        self.ids = index.find(keys)[rows]
        self.chance_hidden = (_FORGETTING / (_FORGETTING + np.bincount(self.ids)))[self.ids]
        self.vectors = random_weights(len(self.keys) + 1, size, seeds, 0.1)
        if start is not None:
            with torch.no_grad():
                known = np.append(index.find(start.keys), len(self.keys))
                self.vectors[known] = torch.from_numpy(start.vectors).to(self.vectors.device)


class WindowNet:
    def __init__(
        self,
        examples: Examples,
        window: int,
        options: NetworkOptions,
        pretrained: LookupTable | None,
    ) -> None:
        self.examples, self.window, self.device = examples, window, best_device()
        self.rng = np.random.default_rng(options.seed)
        seeds = torch.Generator().manual_seed(options.seed)
        self.lookups: list[list[_Lookup]] = []
        for channel in examples.channels:
            self.lookups.append([])
            for keys in [*channel.wide.T, *channel.centre.T]:
                is_word = self.lookups == [[]]
                size, start = (WORD_SIZE, pretrained) if is_word else (_ATTRIBUTE_SIZE, None)
                self.lookups[-1].append(_Lookup(keys, channel.rows, size, start, seeds))
        self.tables = [lookup.vectors for lookups in self.lookups for lookup in lookups]
        inputs = sum(table.shape[1] for table in self.tables) + sum(
            each.dense.shape[1] for each in examples.channels
        )
        hidden, tags = options.hidden, len(examples.tag_set)
        self.edge = random_weights(1, inputs, seeds, 0.1)
        self.first = random_weights(window * inputs, hidden, seeds, (window * inputs) ** -0.5)
        self.second = random_weights(hidden, tags, seeds, hidden**-0.5)
        self.first_bias, self.second_bias = (
            random_weights(1, size, seeds, 0) for size in (hidden, tags)
        )
        self.transitions = random_weights(tags + 1, tags + 1, seeds, 0)
        self.layers = [
            self.edge,
            self.first,
            self.first_bias,
            self.second,
            self.second_bias,
            self.transitions,
        ]

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def _inputs(self, tokens: np.ndarray, noisy: bool) -> Tensor:
        parts = []
        for channel, lookups in zip(self.examples.channels, self.lookups, strict=True):
            for lookup in lookups:
                hidden = noisy & (self.rng.random(len(tokens)) < lookup.chance_hidden[tokens])
                ids = np.where(hidden, len(lookup.keys), lookup.ids[tokens]).astype(np.int64)
                parts.append(functional.embedding(self._tensor(ids), lookup.vectors, sparse=True))
            parts.append(self._tensor(channel.dense[channel.rows[tokens]]))
        inputs = torch.cat(parts, dim=1)
        if not noisy:
            return inputs
        kept = self.rng.random(tuple(inputs.shape), np.float32) >= _DROPOUT
        return inputs * self._tensor(kept / np.float32(1 - _DROPOUT))

    def scores(self, tokens: np.ndarray, bounds: np.ndarray, noisy: bool = True) -> Tensor:
        """`bounds` cuts `tokens` into sentences."""
        seen = np.arange(len(tokens))[:, None] + np.arange(self.window) - self.window // 2
        firsts, lasts = (
            side.repeat(np.diff(bounds))[:, None] for side in (bounds[:-1], bounds[1:])
        )
        seen[(seen < firsts) | (seen >= lasts)] = len(tokens)
        inputs = torch.cat([self._inputs(tokens, noisy), self.edge])
        windows = inputs.index_select(0, self._tensor(seen.ravel())).view(len(tokens), -1)
        return (
            functional.hardtanh(windows @ self.first + self.first_bias) @ self.second
            + self.second_bias
        )

    def backpropagate(self, sentences: np.ndarray, whole_sequences: bool) -> None:
        examples = self.examples
        starts, ends = examples.bounds[sentences], examples.bounds[sentences + 1]
        tokens, bounds = positions_of(starts, ends), lengths_to_bounds(ends - starts)
        scores, tags = self.scores(tokens, bounds), examples.tags[tokens]
        if not whole_sequences:
            functional.cross_entropy(
                scores, self._tensor(tags.astype(np.int64)), reduction="sum"
            ).backward()
            return
        # The CRF's kernels give the gradient of the sequence likelihood far faster than autograd.
        chain = Chain(np.where(examples.tag_set.allowed, _array(self.transitions), IMPOSSIBLE))
        posterior = Posterior.of(pad(_array(scores)), bounds, chain)
        residuals = posterior.marginals().copy()
        residuals[np.arange(len(tags)), tags] -= 1
        scores.backward(self._tensor(residuals))
        gold = count_transitions(tags, bounds, chain.width)
        self.transitions.grad = self._tensor(posterior.expected_transitions() - gold)

    def tagger(self, features: Features, constrained: bool) -> NetworkTagger:
        by_offset = _array(self.first).reshape(self.window, self.edge.shape[1], -1)
        first = by_offset.transpose(1, 0, 2).reshape(self.edge.shape[1], -1)
        lookups = (each for lookups in self.lookups for each in lookups)
        return NetworkTagger(
            tag_set=self.examples.tag_set,
            features=features,
            transitions=_array(self.transitions),
            constrained=constrained,
            lookups=tuple(
                LookupTable(keys=each.keys, vectors=_array(each.vectors)) for each in lookups
            ),
            first=first,
            edge=_array(self.edge)[0] @ first,
            first_bias=_array(self.first_bias)[0],
            second=_array(self.second),
            second_bias=_array(self.second_bias)[0],
        )


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().cpu().numpy()


def fit(examples: Examples, features: Features, options: NetworkOptions) -> NetworkTagger:
    pretrained = None
    if options.pretrain:
        examples.raw.require("Language-model pretraining")
        pretrained = pretrained_lookup(examples.raw, options.pretrain, options.seed)
    net = WindowNet(examples, features.window, options, pretrained)
    lengths = np.diff(examples.bounds)
    epochs = max(
        options.epochs, math.ceil(_LEAST_UPDATES / math.ceil(lengths.sum() / _BATCH_TOKENS))
    )
    batches = [
        order[each]
        for order in (
            net.rng.permutation(len(lengths)) for _ in range(min(epochs, 100 * options.epochs))
        )
        for each in pieces(lengths_to_bounds(lengths[order]), _BATCH_TOKENS)
    ]
    optimiser = Optimiser(net.tables, net.layers, len(batches))
    for sentences in progress.track(batches, "Fitting the network", len(batches)):
        net.backpropagate(sentences, options.viterbi)
        optimiser.step()
    return net.tagger(features, options.viterbi)
