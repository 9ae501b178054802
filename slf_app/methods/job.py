"""What a method is given, and what it yields."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from slf_app.errors import InputError
from slf_app.evaluation.scores import LabelCounts
from slf_app.features.features import Features
from slf_app.features.gazetteer import Gazetteer
from slf_app.features.slf_table import Table
from slf_app.learners.examples import Examples
from slf_app.learners.kinds import AnyTagger
from slf_app.learners.tagger import SequenceTagger, Tagger
from slf_app.methods.checkpoints import Checkpoints
from slf_app.methods.hidden_labels import HiddenLabels
from slf_app.options.registry import LEARNERS
from slf_app.options.training import TrainOptions
from slf_app.raw.text import RawText
from slf_app.stored import Stored
from slf_app.tokens.batch import Batch, Labelled, Spans
from slf_app.tokens.tag_set import TagSet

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
