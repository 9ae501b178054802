"""All the options of a run: the common ones, and those that methods and learners declare."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from inspect import get_annotations
from typing import TYPE_CHECKING, Any, Self, TypeVar

from pydantic import create_model, model_validator

from slf_app.errors import InputError
from slf_app.options.base import GIVEN, Condition, OptionSet, Spec, option
from slf_app.options.bootstrapping import SelfTrainingOptions, TwoStageOptions
from slf_app.options.data import DataOptions
from slf_app.options.labeller import AskingOptions
from slf_app.options.methods import (
    ActiveLearningOptions,
    PretrainedOptions,
    SlfOptions,
    VocabularyOptions,
)
from slf_app.options.registry import LEARNERS, METHODS, Component, Learner, Method
from slf_app.options.tagger import CrfsuiteOptions, FeatureOptions, NetworkOptions
from slf_app.options.transformer import FineTuningOptions, TeachingOptions, TransformerOptions

Some = TypeVar("Some", bound=OptionSet)
_USES_LEARNER = {"method": tuple(name for name, each in METHODS.items() if each.uses_learner)}
_TEACHABLE = tuple(name for name, each in METHODS.items() if each.starts_from_labels)


def _titles(parts: Mapping[str, Component]) -> dict[str, str]:
    return {name: part.title for name, part in parts.items()}


class _MainOptions(OptionSet):
    method: str = option(
        "recommended", "Method", "How the raw text is used.", choices=_titles(METHODS)
    )
    learner: str = option(
        "crf",
        "Learner",
        "What fits the tagger. The CRF is the fastest, and the transformer the most accurate. "
        "The others are those of Qi et al.",
        choices=_titles(LEARNERS),
        when=_USES_LEARNER,
    )


def _declarations() -> Iterator[tuple[type[OptionSet], Condition]]:
    """Each set of options, and when it is in use. Flags and forms keep this order."""
    yield _MainOptions, {}
    yield DataOptions, {}
    yield FeatureOptions, _USES_LEARNER
    for name, learner in LEARNERS.items():
        yield learner.options, {"learner": (name,), **_USES_LEARNER}
    for name, method in METHODS.items():
        yield method.options, {"method": (name,)}
        if method.second_learner:
            yield LEARNERS[method.second_learner].options, {"method": (name,)}
    yield TeachingOptions, {"method": _TEACHABLE}
    yield AskingOptions, {"method": _TEACHABLE}
    yield FineTuningOptions, {"method": _TEACHABLE, "teacher": GIVEN}
    yield VocabularyOptions, {"method": _TEACHABLE, "labeller": GIVEN}
    yield VocabularyOptions, {"method": _TEACHABLE, "teacher": GIVEN}


def _all_fields() -> type[OptionSet]:
    """Sets share an option by inheriting it. Two options of one name would share a flag."""
    owners: dict[str, type[OptionSet]] = {}
    for options, _ in _declarations():
        for name in options.model_fields:
            owner = next(each for each in options.__mro__ if name in get_annotations(each))
            if owners.setdefault(name, owner) is not owner:
                raise TypeError(f"{owner} and {owners[name]} both declare the option {name}")
    fields: dict[str, Any] = {
        name: (owner.model_fields[name].annotation, owner.model_fields[name])
        for name, owner in owners.items()
    }
    return create_model("AllOptions", __base__=OptionSet, **fields)


if TYPE_CHECKING:  # for their types: a real subclass would run the checks of sets not in use

    class _AllOptions(
        _MainOptions, DataOptions, FeatureOptions, TransformerOptions, CrfsuiteOptions,
        NetworkOptions, SlfOptions, SelfTrainingOptions, TwoStageOptions, ActiveLearningOptions,
        TeachingOptions, AskingOptions,
    ): ...  # fmt: skip

else:
    _AllOptions = _all_fields()


class TrainOptions(_AllOptions):
    """What flags, forms and records hold. The engine is handed only the parts that it uses."""

    @classmethod
    @cache
    def specs(cls) -> dict[str, Spec]:
        specs, uses = {}, defaultdict[str, list[Condition]](list)
        for options, in_use in _declarations():
            for name, spec in options.specs().items():
                uses[name] += [{**in_use, **own} for own in spec.when]
                specs[name] = replace(spec, when=tuple(uses[name]))
        return specs

    @model_validator(mode="after")
    def _parts_are_valid(self) -> Self:
        self.part(FeatureOptions)
        if self.labeller:
            self.require_teachable("A labeller")
        if self.too_costly_for_folds:
            self.require_teachable("A transformer")
        if self.nested:
            self.require_teachable("Nesting")
        self._parts_in_use()
        return self

    def require_teachable(self, what: str) -> None:
        if self.method not in _TEACHABLE:
            raise InputError(
                f"{what} cannot be used with the method {self.method}. "
                f"Choose one of {', '.join(_TEACHABLE)}."
            )

    @property
    def method_traits(self) -> Method:
        return METHODS[self.method]

    @property
    def learner_traits(self) -> Learner:
        return LEARNERS[self.learner]

    def part(self, kind: type[Some]) -> Some:
        values = {name: getattr(self, name) for name in kind.model_fields}
        automatic = {name for name, value in values.items() if value is None}
        defaults = self.method_traits.defaults
        return kind.checked(**values | {name: defaults[name] for name in automatic & {*defaults}})

    def of_method(self) -> OptionSet:
        own = self.part(self.method_traits.options)
        if self.fine_tunes and isinstance(own, PretrainedOptions):
            return own.but(pretrained=None)  # the encoder itself reads its word pieces
        return own

    def _traits_in_use(self) -> list[Component]:
        method = self.method_traits
        learners = [method.uses_learner and self.learner, method.second_learner]
        return [method, *(LEARNERS[name] for name in learners if name)]

    def _parts_in_use(self) -> list[OptionSet]:
        own = [self.part(each.options) for each in self._traits_in_use()]
        return [*own, self.part(TeachingOptions), self.part(AskingOptions)]

    def relevant(self) -> dict[str, object]:
        """The options that matter to this method and learner."""
        values = self.model_dump()
        return {name: values[name] for name, spec in self.specs().items() if spec.matters(values)}

    @property
    def transductive(self) -> bool:
        return any(each.transductive for each in self._parts_in_use())

    @property
    def reads_raw_text(self) -> bool:
        parts = self._parts_in_use()
        return self.method_traits.reads_raw_text or any(each.reads_raw_text for each in parts)

    @property
    def fine_tunes(self) -> bool:
        return self.method_traits.uses_learner and self.learner_traits.fine_tunes

    @property
    def reads_partial_labels(self) -> bool:
        learners = (each for each in self._traits_in_use() if isinstance(each, Learner))
        return all(each.reads_partial_labels for each in learners)

    @property
    def too_costly_for_folds(self) -> bool:
        return bool(self.teacher or self.labeller or self.fine_tunes)
