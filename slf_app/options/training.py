"""All the options of a run."""

from typing import Self

from pydantic import model_validator

from slf_app.options.base import OptionSet, option
from slf_app.options.bootstrapping import BootstrappingOptions
from slf_app.options.data import DataOptions
from slf_app.options.methods import MethodOptions
from slf_app.options.registry import LEARNERS, METHODS, Entry
from slf_app.options.tagger import FITTED, TaggerOptions


def _titles(entries: dict[str, Entry]) -> dict[str, str]:
    return {name: entry.title for name, entry in entries.items()}


class _MainOptions(OptionSet):
    method: str = option(
        "recommended", "Method", "How the raw text is used.", choices=_titles(METHODS)
    )
    learner: str = option(
        "crf",
        "Learner",
        "What fits the tagger. The CRF is the fastest; the others are those of Qi et al.",
        choices=_titles(LEARNERS),
        when=FITTED,
    )


class TrainOptions(BootstrappingOptions, MethodOptions, TaggerOptions, DataOptions, _MainOptions):
    """Flags and forms list the options from the last of these bases to the first."""

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if len(self.class_ratio) != 3 or min(self.class_ratio) < 1 or max(self.class_ratio) > 1000:
            raise ValueError(
                "Ratio of O, B and I: give three numbers from 1 to 1000, such as 5,3,2."
            )
        if self.window % 2 == 0:
            raise ValueError("Window: it needs a middle word. Give an odd number, such as 5.")
        return self

    @property
    def penalty(self) -> float:
        return self.l2 or (0.4 if self.method == "recommended" else 0.1)

    @property
    def transductive(self) -> bool:
        return any(
            self.relevant().get(each) == "test" for each in ("slf_source", "frequency_source")
        )

    def relevant(self) -> dict[str, object]:
        """The options that matter to this method and learner."""
        values = self.model_dump()
        return {name: values[name] for name, spec in self.specs().items() if spec.matters(values)}

    @property
    def reads_raw_text(self) -> bool:
        pretrains = self.learner == "window-net" and self.pretrain > 0
        return pretrains or self.method != "supervised"
