"""What a method or a learner says about itself. Other code asks these, and never its name."""

import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from slf_app.options.base import OptionSet


@dataclass(frozen=True)
class Part:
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
class Learner(Part):
    """Its function is `fit(examples, features, options)`, and returns a tagger."""

    sequel: str | None = None
    """For one that is too costly to fit in every round and fold. The method runs with the function
    above, and this one, `run(jobs, rounds, options)`, makes the run's rounds out of its own."""
    reserves: tuple[str, ...] = ()
    """Options that are then its alone, though the method has them too."""
    reads_partial_labels: bool = False


@dataclass(frozen=True)
class Method(Part):
    """Its function is `run(job, options)`, and yields rounds."""

    reads_raw_text: bool = True
    uses_learner: bool = True
    second_learner: str | None = None
    """One that its job holds beside the user's choice."""
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """Its values for options that the user left to be automatic."""
    marks_ends: bool = False
    """Whether it tags in IOBES unless it is told otherwise."""
    starts_from_labels: bool = False
    """Whether its first round is what the labels give alone, so that the rest is the raw text's."""
    adds_examples: bool = False
    reads_triggers: bool = False
