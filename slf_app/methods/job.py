"""What a method is given, and what it yields."""

import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from slf_app.errors import InputError
from slf_app.evaluation.scores import Scores
from slf_app.features.features import Features
from slf_app.features.gazetteer import Gazetteer
from slf_app.features.slf_table import Table
from slf_app.learners.examples import Examples
from slf_app.learners.tagger import SequenceTagger, Tagger
from slf_app.methods.checkpoints import Checkpoints
from slf_app.methods.hidden_labels import HiddenLabels
from slf_app.model.pipeline import AnyTagger
from slf_app.options.registry import LEARNERS
from slf_app.options.training import TrainOptions
from slf_app.raw.text import RawText
from slf_app.stored import Stored
from slf_app.tokens.batch import Batch, Labelled, Spans
from slf_app.tokens.tag_set import TagSet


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
    options: TrainOptions
    counted_text: RawText
    """The text that SLF counts: the raw text, or in a transductive run the test text."""
    hidden: HiddenLabels = field(default_factory=HiddenLabels)
    triggers: tuple[Gazetteer, ...] = ()
    checkpoints: Checkpoints = field(default_factory=Checkpoints)

    def rounds(self, usual: int) -> int:
        return usual if self.options.rounds is None else self.options.rounds

    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.options.seed)

    def require_raw(self, purpose: str) -> None:
        if not self.raw.shards:
            raise InputError(
                f"{purpose} needs raw text. Add some (--unlabeled FILE), or keep the labels of "
                "only some sentences (--sentences N) so that the rest serve as raw text."
            )

    def examples(self, features: Features, labelled: Labelled | None = None) -> Examples:
        return Examples.of(labelled or self.labelled, features, self.tag_set)

    def fit(
        self, features: Features | None = None, examples: Examples | None = None
    ) -> SequenceTagger:
        """Fit the run's learner: by default to all labels, with the run's plain features."""
        features, options = features or self.features, self.options
        learner = pkgutil.resolve_name(LEARNERS[options.learner].target)
        if options.learner == "window-net" and options.pretrain:
            from slf_app.learners.language_model import pretrained_lookup  # imports torch

            self.require_raw("Language-model pretraining")
            learner = partial(
                learner, pretrained=pretrained_lookup(self.raw, options.pretrain, options.seed)
            )

        def fit() -> _Fitted:
            return _Fitted(tagger=learner(examples or self.examples(features), features, options))

        tagger = self.checkpoints.step(_Fitted, fit).tagger
        assert isinstance(tagger, SequenceTagger)
        return tagger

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


Probe = Callable[[Batch, Spans], Scores]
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
    preparatory: bool = False
    """Whether the method must go on even if this round gained nothing."""
