"""What a method is given, and what it yields."""

import hashlib
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from slf_app import stored
from slf_app.compute.keys import KeyIndex
from slf_app.compute.ragged import positions_of
from slf_app.errors import InputError
from slf_app.evaluation.scores import LabelCounts
from slf_app.features.features import Features
from slf_app.features.gazetteer import Gazetteer
from slf_app.features.slf_table import Table
from slf_app.learners.examples import Examples
from slf_app.learners.tagger import AnyTagger, SequenceTagger, Tagger
from slf_app.options.base import OptionSet
from slf_app.options.registry import LEARNERS
from slf_app.options.training import TrainOptions
from slf_app.raw.shards import digest
from slf_app.raw.text import RawText
from slf_app.stored import Stored
from slf_app.tokens.batch import Batch, Labelled, Spans
from slf_app.tokens.phrases import sentence_fingerprints
from slf_app.tokens.tag_set import TagSet

_WORTH_KEEPING_SECONDS = 1.0


def _contents(value: object) -> Iterator[object]:
    if isinstance(value, np.ndarray):
        yield value.shape, hashlib.sha256(np.ascontiguousarray(value).data).hexdigest()
    elif isinstance(value, BaseModel):
        yield from _contents({name: getattr(value, name) for name in type(value).model_fields})
    elif is_dataclass(value):
        yield from _contents({each.name: getattr(value, each.name) for each in fields(value)})
    elif isinstance(value, Mapping | list | tuple):
        yield len(value)
        for each in value.items() if isinstance(value, Mapping) else value:
            yield from _contents(each)
    else:
        yield value


def content_key(*inputs: object) -> str:
    """Equal for equal values, in any process."""
    return digest(*_contents(inputs))


@dataclass(frozen=True)
class Checkpoints:
    """Methods are deterministic, so a run is resumed by running it again, with the results of its
    slow steps read back. A step is known by its inputs."""

    folder: Path | None = None

    def path(self, name: str, inputs: object) -> Path | None:
        """Where a step keeps its work, finished or not."""
        if self.folder is None:
            return None
        self.folder.mkdir(parents=True, exist_ok=True)
        return self.folder / f"{name}-{content_key(inputs)}"

    def step(
        self, kind: type[stored.S], inputs: object, compute: Callable[[], stored.S]
    ) -> stored.S:
        if (path := self.path(kind.stored_name(), inputs)) is None:
            return compute()
        try:
            return stored.load(kind, path)
        except InputError:
            started = time.monotonic()
            value = compute()
            if time.monotonic() - started >= _WORTH_KEEPING_SECONDS:
                stored.save(value, path)
            return value


class HiddenLabels:
    """The true labels of sentences that a run treats as raw text. They only ever mark a method's
    own guesses as right or wrong, for the user to see."""

    def __init__(self, labelled: Labelled | None = None) -> None:
        self._labelled = labelled

    @cached_property
    def _index(self) -> KeyIndex:
        assert self._labelled
        return KeyIndex(sentence_fingerprints(self._labelled.batch))

    def look_up(self, batch: Batch) -> tuple[np.ndarray, Spans]:
        """Which tokens' labels are known, and the true spans among those tokens."""
        known, none = np.zeros(batch.token_count, bool), np.zeros(0, np.int64)
        if self._labelled is None:
            return known, Spans(none, none, none)
        twins = self._index.find(sentence_fingerprints(batch))
        found = np.flatnonzero(
            (twins >= 0) & (self._labelled.batch.lengths[twins] == batch.lengths)
        )
        tokens = positions_of(batch.bounds[found], batch.bounds[found + 1])
        truth = self._labelled.select(twins[found])
        known[tokens] = True if truth.unknown is None else ~truth.unknown.any(axis=1)
        spans = truth.spans
        return known, Spans(tokens[spans.starts], tokens[spans.ends - 1] + 1, spans.labels)

    def are_right(self, batch: Batch, spans: Spans) -> list[bool | None]:
        """Whether each span is there with just these edges and this label."""
        known, truth = self.look_up(batch)
        true = set(
            zip(truth.starts.tolist(), truth.ends.tolist(), truth.labels.tolist(), strict=True)
        )
        guesses = zip(
            spans.starts.tolist(), spans.ends.tolist(), spans.labels.tolist(), strict=True
        )
        return [guess in true if known[guess[0]] else None for guess in guesses]


@dataclass(frozen=True)
class Fitter:
    """A learner, with its options."""

    name: str
    options: OptionSet

    @classmethod
    def of(cls, name: str, options: TrainOptions) -> "Fitter":
        return cls(name, options.part(LEARNERS[name].options))

    def __call__(self, examples: Examples, features: Features) -> SequenceTagger:
        learner = LEARNERS[self.name]
        if examples.possible is not None and not learner.reads_partial_labels:
            raise InputError(
                f"{learner.short_title} cannot learn from partly labelled text. Choose the CRF."
            )
        return learner.function()(examples, features, self.options)


class _Fitted(Stored):
    tagger: AnyTagger


@dataclass(frozen=True, eq=False)
class Job:
    labelled: Labelled
    units: np.ndarray
    """For each labelled sentence, the document that it must stay with when folds are drawn."""
    tag_set: TagSet
    features: Features
    raw: RawText
    learner: Fitter
    counted_text: RawText
    """The text that SLF counts: the raw text, or in a transductive run the test text."""
    seed: int = 0
    second_learner: Fitter | None = None
    hidden: HiddenLabels = field(default_factory=HiddenLabels)
    triggers: tuple[Gazetteer, ...] = ()
    checkpoints: Checkpoints = field(default_factory=Checkpoints)

    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    def examples(self, features: Features, labelled: Labelled | None = None) -> Examples:
        return replace(Examples.of(labelled or self.labelled, features, self.tag_set), raw=self.raw)

    def fit(
        self, features: Features | None = None, examples: Examples | None = None
    ) -> SequenceTagger:
        """Fit the run's learner: by default to all labels, with the run's plain features."""
        features = features or self.features
        given = examples or self.examples(features)
        keys = [(each.wide, each.centre) for each in given.channels]
        labels = given.tag_set, given.tags, given.weights, given.soft, given.possible
        tagger = self.checkpoints.step(
            _Fitted,
            (self.learner, features, given.batch, keys, labels, self.raw.key),
            lambda: _Fitted(tagger=self.learner(given, features)),
        ).tagger
        assert isinstance(tagger, SequenceTagger)
        return tagger

    def with_learners_swapped(self) -> "Job":
        assert self.second_learner, "the method declares no second learner"
        return replace(self, learner=self.second_learner, second_learner=self.learner)

    def additions(
        self, stage: str, batch: Batch, spans: Spans, voters: Sequence[str]
    ) -> list["Addition"]:
        assert spans.confidences is not None
        texts = map(batch.in_context, spans.starts, spans.ends)
        labels = (self.tag_set.labels[label] for label in spans.labels)
        rows = zip(
            texts,
            labels,
            spans.confidences.tolist(),
            voters,
            self.hidden.are_right(batch, spans),
            strict=True,
        )
        return [Addition(stage, *row) for row in rows]


class Addition(NamedTuple):
    """An example that a method added to its training data."""

    stage: str
    text: str
    label: str
    confidence: float
    voters: str
    right: bool | None
    """None where the true label is not known."""


Probe = Callable[[Batch, Spans], LabelCounts]
"""Scores some part of a method on gold sentences."""


@dataclass(frozen=True, eq=False)
class Round:
    tagger: Tagger
    title: str = ""
    """What the round brought in, where its number does not say."""
    table: Table | None = None
    """The SLF table that the tagger reads."""
    additions: Sequence[Addition] = ()
    probes: Mapping[str, Probe] = field(default_factory=dict)
    labelled_tokens: int | None = None
    """Where the round uses fewer labels than the job has."""
    without_raw_text: bool = False
    """Whether a round after the first still owes nothing to the raw text."""
    preparatory: bool = False
    """Whether the method must go on even if this round gained nothing."""
    recount: Callable[[SequenceTagger], tuple[Features, Table]] | None = None
    """The round's features and table again, with SLF counted from a better tagger's tags."""
