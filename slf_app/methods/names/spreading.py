"""From a few phrases with labels to a label for every phrase."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from slf_app.compute.keys import distinct
from slf_app.documents import limits
from slf_app.errors import InputError, quote
from slf_app.features.vectors import unit
from slf_app.formats.word_lists import WordLists
from slf_app.methods.names.candidates import SHAPES, PhraseTable, token_keys
from slf_app.tokens.batch import Batch, Spans
from slf_app.tokens.phrases import occurrences, phrase_keys
from slf_app.tokens.tokeniser import Tokeniser

NO_NAME = -1

_NODES, _MENTIONS_OF_A_NODE = (100, 3000), 3
_NEIGHBOURS = 8
_STEPS, _STAYING = 60, 0.03
_LEAST_REACH = 0.75
"""Of what a phrase would get if one label spread evenly. More labels leave fewer names unasked
for, and lower the bar."""
_OUTLIER_SHARE = 0.3
_BALANCING_STEPS = 5
_PENALTY = 3

_SHRINKAGE = 30
_LEAST_LIKENESS = 2.5  # in standard deviations over all phrases


class Seeds(NamedTuple):
    """The user's phrases. One that was struck out has the label NO_NAME."""

    vectors: np.ndarray
    labels: np.ndarray


class Guesses(NamedTuple):
    """For each phrase: a label or NO_NAME, and by how much that leads."""

    labels: np.ndarray
    margins: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray, classes: np.ndarray) -> "Guesses":
        ordered = np.sort(scores, axis=1)
        return cls(classes[scores.argmax(axis=1)], ordered[:, -1] - ordered[:, -2])


def by_neighbours(table: PhraseTable, seeds: Seeds) -> Guesses:
    """Where most candidates are names. Each label spreads step by step from a frequent phrase to
    those most like it (Zhou et al. 2004), and a regression carries the outcome to rare ones."""
    size = np.count_nonzero(table.counts >= _MENTIONS_OF_A_NODE)
    nodes = table.vectors[np.argsort(-table.counts, kind="stable")[: np.clip(size, *_NODES)]]
    labels = np.unique(seeds.labels[seeds.labels != NO_NAME])
    starts = np.zeros((len(nodes), len(labels) + 1))
    columns = np.where(seeds.labels == NO_NAME, len(labels), np.searchsorted(labels, seeds.labels))
    np.add.at(starts, ((seeds.vectors @ nodes.T).argmax(axis=1), columns), 1)
    reach = _spread(_graph(nodes), starts / starts.sum(axis=0).clip(3))
    shares = np.column_stack([_balanced(reach[:, :-1]), np.zeros(len(nodes))])
    best, is_struck = reach[:, :-1].max(axis=1), reach.argmax(axis=1) == len(labels)
    is_reached = best >= _LEAST_REACH / len(labels) ** 0.75
    shares[~is_reached | is_struck] = 0
    shares[:, -1] = np.where(is_reached, is_struck, _is_foreign(nodes, shares))
    return Guesses.of(table.vectors @ _regression(nodes, shares), np.append(labels, NO_NAME))


def _is_foreign(nodes: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """A node that no label reached may only lie on an island of the graph. It is taken for no
    name if it is also less like each label than most of that label's own nodes."""
    is_foreign = np.ones(len(nodes), bool)
    for is_own in (shares > 0.5).T:
        if is_own.any():
            likeness = nodes @ nodes[is_own].mean(axis=0)
            is_foreign &= likeness < np.quantile(likeness[is_own], _OUTLIER_SHARE)
    return is_foreign


def _graph(nodes: np.ndarray) -> sparse.csr_matrix:
    likeness, size = nodes @ nodes.T, min(_NEIGHBOURS + 1, len(nodes))
    nearest = np.argpartition(-likeness, size - 1, axis=1)[:, :size]
    weights = np.take_along_axis(likeness, nearest, axis=1).clip(0) ** 3
    bounds = np.arange(len(nodes) + 1) * size
    graph = sparse.csr_matrix((weights.ravel(), nearest.ravel(), bounds), likeness.shape)
    return graph + graph.T


def _spread(graph: sparse.csr_matrix, starts: np.ndarray) -> np.ndarray:
    """How much of each label reaches each node, where 1 is an even share."""
    degrees, mass = np.asarray(graph.sum(axis=1)), starts
    for _ in range(_STEPS):
        mass = (1 - _STAYING) * (graph @ (mass / degrees)) + _STAYING * starts
    return mass / degrees * degrees.sum()


def _balanced(reach: np.ndarray) -> np.ndarray:
    """Shares of each node, such that no label swallows the others."""
    shares = reach + 1e-9
    for _ in range(_BALANCING_STEPS):
        shares /= shares.sum(axis=1, keepdims=True)
        shares /= shares.sum(axis=0)
    return shares / shares.sum(axis=1, keepdims=True)


def _regression(nodes: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Ridge weights for each class. A node counts by how clear its class is."""
    classes, margins = Guesses.of(shares, np.arange(shares.shape[1]))
    weighted = nodes.T * margins.astype(np.float32)
    gram = weighted @ nodes + _PENALTY * np.eye(nodes.shape[1])
    return np.linalg.solve(gram, weighted @ np.eye(shares.shape[1])[classes]).astype(np.float32)


def by_likeness(table: PhraseTable, seeds: Seeds) -> Guesses:
    """Where few candidates are names: those that stand out in a label's direction. Directions are
    whitened, so that what sets the names apart counts, and not what many phrases share."""
    centre = table.vectors[:, :-SHAPES].mean(axis=0)
    vectors, names = (unit(each.vectors[:, :-SHAPES] - centre) for each in (table, seeds))
    size = len(centre)
    covariance = vectors.T @ vectors / len(vectors)
    covariance += _SHRINKAGE * (np.trace(covariance) + 1e-9) / size * np.eye(size, dtype=np.float32)
    classes = np.unique(seeds.labels)
    means = np.stack([names[seeds.labels == each].mean(axis=0) for each in classes])
    scores = vectors @ np.linalg.solve(covariance, means.T)
    scores /= scores.std(axis=0) + 1e-9
    bar = np.full(len(table), _LEAST_LIKENESS)
    return Guesses.of(np.column_stack([scores, bar]), np.append(classes, NO_NAME))


MOST_NAMES = 20_000


@dataclass(frozen=True, eq=False)
class Names:
    labels: tuple[str, ...]
    texts: list[str]
    batch: Batch
    spans: Spans
    """Each name in `batch`, with its label. A phrase that was struck out has NO_NAME."""
    keys: np.ndarray

    @classmethod
    def of(cls, lists: WordLists, struck: Sequence[str], tokeniser: Tokeniser) -> Self:
        listed = [(text, label) for label, some in enumerate(lists.values()) for text in some]
        _check(lists, len(listed) + len(struck))
        listed += [(text, NO_NAME) for text in struck]
        cut = tokeniser.cut([text for text, _ in listed])
        edges = cut.batch.bounds[cut.text_bounds]
        spans = Spans(edges[:-1], edges[1:], np.array([label for _, label in listed]))
        has_words = np.flatnonzero(spans.ends > spans.starts)
        spans, texts = spans.take(has_words), [listed[each][0] for each in has_words]
        keys = phrase_keys(token_keys(cut.batch), spans)
        firsts, numbers = distinct(keys)
        differs = (spans.labels != spans.labels[firsts][numbers]) & (spans.labels != NO_NAME)
        if differs.any():
            raise InputError(
                f"{quote(texts[differs.argmax()])} is listed under two labels. Keep it under one, "
                "or choose a name that always means the same."
            )
        kept = [texts[each] for each in firsts]
        return cls(tuple(lists), kept, cut.batch, spans.take(firsts), keys[firsts])

    def mentions(self, batch: Batch) -> Spans:
        """With the number of the name as the label. They may overlap."""
        longest = (self.spans.ends - self.spans.starts).max(initial=0)
        return occurrences(batch, token_keys(batch), self.keys, longest)

    def counts(self, batch: Batch) -> np.ndarray:
        return np.bincount(self.mentions(batch).labels, minlength=len(self.keys))


def _check(lists: WordLists, count: int) -> None:
    if not lists or not all(lists.values()):
        raise InputError("Give at least one label, and a few names for each.")
    if count > MOST_NAMES:
        raise InputError(
            f"There are {count:,} names, past the limit of {MOST_NAMES:,}. Keep the commonest."
        )
    for label in lists:
        if len(label) > limits.LABEL_CHARS or not label.isprintable():
            raise InputError(
                f"{quote(label)} cannot be a label. Give up to {limits.LABEL_CHARS} printable "
                "characters, with the name first and its label second."
            )
