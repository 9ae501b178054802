"""What a learner is given, and what the CRF is then fitted to: one tag sequence, a distribution
over them, or any of several."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from slf_app.compute.kernel import kernel
from slf_app.features.channels import Channel
from slf_app.features.features import Features
from slf_app.learners.chain import MANY_TAGS, Chain
from slf_app.learners.posterior import Posterior, restricted
from slf_app.raw.text import RawText
from slf_app.tokens.batch import Batch, Labelled
from slf_app.tokens.tag_set import TagSet


@dataclass(frozen=True, eq=False)
class Examples:
    """Labelled sentences with their features, ready for a learner. Only the `crf` learner reads
    `weights`, `soft` and `possible`."""

    channels: list[Channel]
    batch: Batch
    """The words themselves, for a learner that reads them and not their features."""
    tags: np.ndarray
    tag_set: TagSet
    raw: RawText = field(default_factory=RawText, kw_only=True)
    """For a learner that pretrains."""
    weights: np.ndarray | None = None
    """How much each sentence counts. None is 1 for all."""
    soft: np.ndarray | None = None
    """In place of `tags`: each tag's probability at each token, over valid tag sequences."""
    possible: np.ndarray | None = None
    """[token, tag], where not all is known. Any path through these is right, and `tags` is one."""

    def __post_init__(self) -> None:
        tokens = len(self.tags)
        for name, given, shape in (
            ("weights", self.weights, (len(self.bounds) - 1,)),
            ("soft", self.soft, (tokens, len(self.tag_set))),
            ("possible", self.possible, (tokens, len(self.tag_set))),
        ):
            if given is not None and given.shape != shape:
                raise ValueError(f"{name} has the shape {given.shape}, not {shape}")
        if self.soft is not None and self.possible is not None:
            raise ValueError("labels are either soft or partly known, not both")

    @property
    def bounds(self) -> np.ndarray:
        return self.batch.bounds

    @classmethod
    def of(cls, labelled: Labelled, features: Features, tag_set: TagSet) -> "Examples":
        batch, soft = labelled.batch, labelled.probabilities
        tags, possible = tag_set.encode(labelled.spans, batch.token_count), None
        if soft is None and labelled.unknown is not None:
            possible = tag_set.possible(labelled)
            tags = possible.argmax(axis=1).astype(np.int32)
        return cls(features.channels(batch), batch, tags, tag_set, labelled.weights, soft, possible)

    def token_weights(self) -> np.ndarray:
        if self.weights is None:
            return np.ones(len(self.tags), np.float32)
        return self.weights.astype(np.float32).repeat(np.diff(self.bounds))


def count_transitions(
    tags: np.ndarray, bounds: np.ndarray, width: int, weights: np.ndarray | None = None
) -> np.ndarray:
    """[from, to], with the edge last. `weights` has one for each sentence."""
    stream = np.insert(tags, bounds, width)
    pairs = stream[:-1] * (width + 1) + stream[1:]
    pair_weights = None if weights is None else weights.repeat(np.diff(bounds) + 1)
    counts = np.bincount(pairs, pair_weights, minlength=(width + 1) ** 2)
    return counts.reshape(width + 1, -1).astype(np.float32)


RARE = 0.05
"""A soft count below this is as good as never."""
_TINY = np.float32(1e-12)


class Misfit(NamedTuple):
    """The loss of some sentences and its gradient by `Targets.pairs`, both without the part that
    is linear in `Targets.transitions`."""

    loss: float
    transitions: np.ndarray


class Targets:
    """Each sentence has one right tag sequence."""

    def __init__(self, examples: Examples, places: np.ndarray, residuals: np.ndarray) -> None:
        """A token's gradient by its emissions is written to the row of `residuals` at its place."""
        self.examples, self.places, self.residuals = examples, places, residuals
        self.weights = examples.token_weights()
        self.transitions = self._count_transitions()
        self.pairs = np.nonzero(self._learned_transitions())

    def _learned_transitions(self) -> np.ndarray:
        """With many tags, two labels that never meet keep a score of 0, which costs no time."""
        given, tag_set = self.examples, self.examples.tag_set
        if len(tag_set) <= MANY_TAGS:
            return tag_set.allowed
        labels = np.append(tag_set.label_numbers, -1)
        related = (labels[:, None] == labels) | (labels[:, None] < 0) | (labels < 0)
        seen = self.transitions + count_transitions(given.tags, given.bounds, len(tag_set)) > RARE
        return tag_set.allowed & (related | seen)

    def _count_transitions(self) -> np.ndarray:
        given = self.examples
        return count_transitions(given.tags, given.bounds, len(given.tag_set), given.weights)

    def misfit(self, emissions: np.ndarray, bounds: np.ndarray, chain: Chain) -> Misfit:
        tokens = slice(bounds[0], bounds[-1])
        tags, weights = self.examples.tags[tokens], self.weights[tokens]
        posterior = self._weighted(emissions, bounds, chain)
        _write_residuals(
            posterior.forward,
            posterior.backward,
            tags,
            weights,
            self.places[tokens],
            self.residuals,
        )
        loss = -(weights * posterior.log_potentials(tags)).sum(dtype=float)
        return Misfit(loss, posterior.expected_pairs(*self.pairs))

    def write_tags(self) -> None:
        """Put the right tags in the residuals' place."""
        self.residuals[:] = 0
        self.residuals[self.places, self.examples.tags] = 1

    def _weighted(self, emissions: np.ndarray, bounds: np.ndarray, chain: Chain) -> Posterior:
        """A posterior whose marginals and transitions count as much as their sentences."""
        posterior = Posterior.of(emissions, bounds, chain)
        if self.examples.weights is not None:
            posterior.forward[:] *= self.weights[bounds[0] : bounds[-1], None]
        return posterior


class SoftTargets(Targets):
    """The loss is the cross-entropy from the simplest distribution over valid tag sequences that
    has the given marginals."""

    def __init__(self, examples: Examples, places: np.ndarray, residuals: np.ndarray) -> None:
        assert examples.soft is not None
        self.soft = examples.soft.astype(np.float32, copy=False)
        super().__init__(examples, places, residuals)

    def _count_transitions(self) -> np.ndarray:
        return _soft_transitions(
            self.soft, self.examples.bounds, self.weights, self.examples.tag_set
        )

    def misfit(self, emissions: np.ndarray, bounds: np.ndarray, chain: Chain) -> Misfit:
        tokens = slice(bounds[0], bounds[-1])
        wanted = self.soft[tokens] * self.weights[tokens, None]
        posterior = self._weighted(emissions, bounds, chain)
        self.residuals[self.places[tokens]] = posterior.marginals() - wanted
        loss = -(wanted * np.log(posterior.potentials[:, : chain.width])).sum(dtype=float)
        return Misfit(loss, posterior.expected_pairs(*self.pairs))


class PartialTargets(Targets):
    """Every tag sequence that keeps to the possible tags is right: the loss is
    log Z - log Z(possible)."""

    def _count_transitions(self) -> np.ndarray:
        return np.zeros(self.examples.tag_set.allowed.shape, np.float32)

    def misfit(self, emissions: np.ndarray, bounds: np.ndarray, chain: Chain) -> Misfit:
        assert self.examples.possible is not None
        tokens = slice(bounds[0], bounds[-1])
        tags, possible = self.examples.tags[tokens], self.examples.possible[tokens]
        right = self._weighted(restricted(emissions, possible), bounds, chain)
        free = self._weighted(emissions, bounds, chain)
        self.residuals[self.places[tokens]] = free.marginals() - right.marginals()
        # Any right path's two probabilities are in the ratio of the two sums over paths.
        ratios = right.log_potentials(tags) - free.log_potentials(tags)
        loss = (self.weights[tokens] * ratios).sum(dtype=float)
        return Misfit(loss, free.expected_pairs(*self.pairs) - right.expected_pairs(*self.pairs))


def targets_of(examples: Examples, places: np.ndarray, residuals: np.ndarray) -> Targets:
    if examples.soft is not None:
        return SoftTargets(examples, places, residuals)
    if examples.possible is not None:
        return PartialTargets(examples, places, residuals)
    return Targets(examples, places, residuals)


def _soft_transitions(
    soft: np.ndarray, bounds: np.ndarray, weights: np.ndarray, tag_set: TagSet
) -> np.ndarray:
    """A continuing tag draws its share from the tags that it may follow. What is left of each tag
    goes on to the other tags, in their proportions."""
    counts = np.zeros(tag_set.allowed.shape, np.float32)
    firsts, lasts = bounds[:-1], bounds[1:] - 1
    counts[-1, :-1], counts[:-1, -1] = weights[firsts] @ soft[firsts], weights[lasts] @ soft[lasts]
    before, after = soft[:-1] * weights[:-1, None], soft[1:]
    before[lasts[:-1]] = 0
    continues = (tag_set.allowed[:-1, :-1] & tag_set.continuing).astype(np.float32)
    shares = np.minimum(after / (soft[:-1] @ continues + _TINY), 1) * tag_set.continuing
    left = before * np.maximum(1 - shares @ continues.T, 0)
    opening = after * ~tag_set.continuing
    opening /= opening.sum(axis=1, keepdims=True) + _TINY
    counts[:-1, :-1] = continues * (before.T @ shares) + left.T @ opening
    return counts * tag_set.allowed


@kernel
def _write_residuals(
    forward: np.ndarray,
    backward: np.ndarray,
    tags: np.ndarray,
    weights: np.ndarray,
    places: np.ndarray,
    out: np.ndarray,
) -> None:
    for token in range(len(tags)):
        place = np.uintp(places[token])
        for tag in range(out.shape[1]):
            out[place, tag] = forward[token, tag] * backward[token, tag]
        out[place, tags[token]] -= weights[token]
