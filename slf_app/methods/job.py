"""What a method is given, and what it yields."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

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
from slf_app.options.registry import LEARNERS
from slf_app.options.training import TrainOptions
from slf_app.raw.text import RawText
from slf_app.stored import Stored
from slf_app.tokens.batch import Batch, Labelled, Spans
from slf_app.tokens.phrases import sentence_fingerprints
from slf_app.tokens.tag_set import TagSet

_WORTH_KEEPING_SECONDS = 1.0


class Checkpoints:
    """For one chain of steps, taken one after another."""

    def __init__(self, folder: Path | None = None, chain: int = 0) -> None:
        self._folder, self._chain, self._steps = folder, chain, 0

    def draft(self, name: str) -> Path | None:
        """Where a long step may keep its unfinished work."""
        if self._folder is None:
            return None
        self._folder.mkdir(parents=True, exist_ok=True)
        return self._folder / f"{self._chain}-{name}"

    def step(self, kind: type[stored.S], compute: Callable[[], stored.S]) -> stored.S:
        if self._folder is None:
            return compute()
        self._steps += 1
        path = self._folder / f"{self._chain}-{self._steps}"
        try:
            return stored.load(kind, path)
        except InputError:
            started = time.monotonic()
            value = compute()
            if time.monotonic() - started >= _WORTH_KEEPING_SECONDS:
                self._folder.mkdir(parents=True, exist_ok=True)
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
        known[tokens] = True
        spans = self._labelled.select(twins[found]).spans
        return known, Spans(tokens[spans.starts], tokens[spans.ends - 1] + 1, spans.labels)

    def verdicts(self, batch: Batch, spans: Spans) -> list[bool | None]:
        """Whether each span is there with just these edges and this label."""
        known, truth = self.look_up(batch)
        true = set(
            zip(truth.starts.tolist(), truth.ends.tolist(), truth.labels.tolist(), strict=True)
        )
        guesses = zip(
            spans.starts.tolist(), spans.ends.tolist(), spans.labels.tolist(), strict=True
        )
        return [guess in true if known[guess[0]] else None for guess in guesses]


Fit = Callable[[Examples, Features], SequenceTagger]
"""A learner, with its options."""


def learner_of(name: str, options: TrainOptions) -> Fit:
    learner = LEARNERS[name]
    own = options.part(learner.options)

    def fit(examples: Examples, features: Features) -> SequenceTagger:
        if examples.known is not None and not learner.reads_partial_labels:
            raise InputError(
                f"{learner.short_title} cannot learn from partly labelled text. Choose the CRF."
            )
        return learner.function()(examples, features, own)

    return fit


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
    learner: Fit
    counted_text: RawText
    """The text that SLF counts: the raw text, or in a transductive run the test text."""
    seed: int = 0
    second_learner: Fit | None = None
    hidden: HiddenLabels = field(default_factory=HiddenLabels)
    silver: Labelled | None = None
    """Sentences that another tool labelled. They are learned from, and never scored against."""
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

        def fit() -> _Fitted:
            return _Fitted(tagger=self.learner(examples or self.examples(features), features))

        tagger = self.checkpoints.step(_Fitted, fit).tagger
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
            self.hidden.verdicts(batch, spans),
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
"""LabelCounts some part of a method on gold sentences."""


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
    taught: bool = False
    """Whether it learned from silver labels. A held-out part is too small to tell two such rounds
    apart, so the later one is kept, as long as it beats every round without them."""
    teacher: Tagger | None = None
    note: str = ""
    """For the user, if this round is the last."""
    recount: Callable[[SequenceTagger], tuple[Features, Table]] | None = None
    """The round's features and table again, with SLF counted from a better tagger's tags."""
