"""The methods and learners that there are, and what each says about itself. One entry adds one.
Other code asks its traits, and never its name."""

import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from slf_app.options.base import OptionSet
from slf_app.options.bootstrapping import CoTrainingOptions, SelfTrainingOptions, TwoStageOptions
from slf_app.options.methods import ActiveLearningOptions, RecommendedOptions, SlfOptions
from slf_app.options.tagger import CrfOptions, CrfsuiteOptions, NetworkOptions
from slf_app.options.transformer import TransformerOptions


@dataclass(frozen=True)
class Component:
    title: str
    target: str
    """Its function, as module:name. It is imported only when it is used."""
    options: type[OptionSet] = OptionSet
    """What its function is given. These become flags, fields of the form and lines of the card."""
    taggers: Mapping[str, str] = field(default_factory=dict)
    """For each kind of tagger that it brings, the class that loads it, as module:name."""

    @property
    def short_title(self) -> str:
        return self.title.partition(":")[0].partition(" (")[0]

    def function(self) -> Any:
        return pkgutil.resolve_name(self.target)


@dataclass(frozen=True)
class Learner(Component):
    """Its function is `fit(examples, features, options)`, and returns a tagger."""

    fine_tunes: bool = False
    """Whether the pretrained model is fine-tuned once the method has run with that function."""
    reads_partial_labels: bool = False


@dataclass(frozen=True)
class Method(Component):
    """Its function is `run(job, options)`, and yields rounds."""

    reads_raw_text: bool = True
    uses_learner: bool = True
    second_learner: str | None = None
    """One that its job holds beside the user's choice."""
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """Its values for options that the user left to be automatic."""
    marks_ends: bool = False
    """Whether it tags in IOBES unless it is told otherwise."""
    reads_shape_pairs: bool = False
    starts_from_labels: bool = False
    """Whether its first round is what the labels give alone, so that the rest is the raw text's."""
    adds_examples: bool = False
    reads_triggers: bool = False


METHODS = {
    "recommended": Method(
        "Recommended: vectors and SLF",
        "slf_app.methods.recommended:run",
        RecommendedOptions,
        defaults={"l2": 0.4},
        reads_shape_pairs=True,
        marks_ends=True,
        starts_from_labels=True,
    ),
    "supervised": Method(
        "Supervised: labels only",
        "slf_app.methods.recommended:labels_only",
        reads_raw_text=False,
        starts_from_labels=True,
    ),
    "slf": Method(
        "Self-learned features (Qi et al.)",
        "slf_app.methods.slf:run",
        SlfOptions,
        starts_from_labels=True,
    ),
    "self-training": Method(
        "Self-training: phrases vote",
        "slf_app.methods.self_training:run",
        SelfTrainingOptions,
        starts_from_labels=True,
        adds_examples=True,
    ),
    "co-training": Method(
        "Co-training of spelling and usage",
        "slf_app.methods.co_training:run",
        CoTrainingOptions,
        starts_from_labels=True,
        adds_examples=True,
    ),
    "two-stage": Method(
        "Find, then classify (Kozareva et al.)",
        "slf_app.methods.two_stage:run",
        TwoStageOptions,
        taggers={
            "two-stage": "slf_app.learners.instances.detector:TwoStageTagger",
            "find and classify": "slf_app.learners.instances.logistic:LogisticTagger",
        },
        uses_learner=False,
        adds_examples=True,
        reads_triggers=True,
    ),
    "active-learning": Method(
        "Active learning, simulated",
        "slf_app.methods.selection:simulate",
        ActiveLearningOptions,
        marks_ends=True,
    ),
}
LEARNERS = {
    "crf": Learner(
        "CRF",
        "slf_app.learners.crf:fit",
        CrfOptions,
        taggers={"linear": "slf_app.learners.linear:LinearTagger"},
        reads_partial_labels=True,
    ),
    "crfsuite": Learner("CRFsuite", "slf_app.learners.crfsuite:fit", CrfsuiteOptions),
    "window-net": Learner(
        "Window network",
        "slf_app.learners.window_net:fit",
        NetworkOptions,
        taggers={"network": "slf_app.learners.network:NetworkTagger"},
    ),
    "transformer": Learner(
        "Transformer, fine-tuned",
        "slf_app.learners.crf:fit",
        TransformerOptions,
        taggers={"transformer": "slf_app.learners.transformer.tagger:TransformerTagger"},
        fine_tunes=True,
        reads_partial_labels=True,
    ),
}
