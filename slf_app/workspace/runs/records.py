"""What is known of a run: its inputs, its state and its rounds."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

from pydantic import BaseModel, Field

from slf_app.documents.corpus import Task
from slf_app.evaluation.scores import Counts, LabelCounts, f1_of, measure_of
from slf_app.options.training import TrainOptions
from slf_app.training.data import VALIDATION, Overlap
from slf_app.training.scoring import MAIN

RunStatus = Literal["queued", "running", "finished", "failed", "cancelled", "interrupted"]


class Inputs(BaseModel, frozen=True):
    """By the ids of corpora."""

    train: int = Field(title="Labelled data")
    """0 if a model's labels are all that it learns from."""
    more_train: tuple[int, ...] = Field((), title="More labelled data")
    dev: int | None = Field(None, title="Dev set")
    test: int | None = Field(None, title="Test set")
    raw: tuple[int, ...] = Field((), title="Raw text")
    gazetteers: tuple[int, ...] = Field((), title="Word lists")
    triggers: tuple[int, ...] = Field((), title="Trigger words")
    table: int | None = Field(None, title="SLF table")
    rules: tuple[int, ...] = Field((), title="Rules")
    silver: int | None = Field(None, title="Silver labels")
    versions: dict[str, int] = {}
    """The exact version of each labelled corpus that the run sees."""

    def labelled(self) -> dict[str, int]:
        """The labelled corpora, by their keys in `versions`: a role, and perhaps a number."""
        more = {f"train {number}": each for number, each in enumerate(self.more_train, 2)}
        others = {"dev": self.dev, "test": self.test, "silver": self.silver}
        return {key: each for key, each in ({"train": self.train} | more | others).items() if each}

    @property
    def train_versions(self) -> tuple[int, ...]:
        return tuple(each for key, each in self.versions.items() if key.startswith("train"))

    def by_role(self) -> dict[str, tuple[int, ...]]:
        roles = self.model_dump(exclude={"versions"})
        return {
            role: ids if isinstance(ids, tuple) else (ids,) for role, ids in roles.items() if ids
        }


class TradeOff(NamedTuple):
    outside_bias: float
    precision: float
    recall: float
    f1: float

    @classmethod
    def of(cls, outside_bias: float, counts: Counts) -> Self:
        return cls(outside_bias, counts.precision or 0, counts.recall or 0, counts.f1 or 0)


class Facts(BaseModel, validate_by_name=True, serialize_by_alias=True):
    """What the worker found out."""

    task: Task = "spans"
    labels: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    gold_sets: dict[str, str] = Field({}, alias="exams")
    """For each split, a digest of what it is scored on."""
    shards: tuple[tuple[str, int, int], ...] = ()
    """The tokenised raw text: a folder in the cache, its tokens and its sentences."""
    trade_off: tuple[TradeOff, ...] = ()
    gain_interval: tuple[float, float] | None = None
    """The 95% interval of the kept round's held-out gain over `Run.baseline`."""
    spans_left_out: dict[str, int] = {}
    """For each corpus, the gold spans that a flat run neither learns nor is scored on."""
    overlaps: tuple[Overlap, ...] = ()
    named_files: dict[int, str] | None = None
    """For each raw text that lies outside the workspace, its identity when it was read.
    Version 1 did not note this."""


class RoundRecord(BaseModel):
    number: int
    title: str
    series: dict[str, dict[str, LabelCounts]]
    labelled_tokens: int
    seconds: float
    has_table: bool
    checked: dict[str, tuple[int, int]]
    """For each stage, of the added examples whose true label is known: the right ones, and all."""
    taught: bool = False
    without_raw_text: bool = Field(
        # Version 1 stored only the title.
        default_factory=lambda record: record.get("title") == "pretrained pieces"
    )

    def f1(self, split: str) -> float | None:
        return f1_of(self.series[split][MAIN]) if split in self.series else None


@dataclass(frozen=True)
class Run:
    id: int
    family: int
    """Shared by the runs that differ only in their seed."""
    name: str
    options: TrainOptions
    inputs: Inputs
    status: RunStatus
    activity: str
    share: float | None
    seconds_left: float | None
    cause: str
    facts: Facts
    kept: int | None
    outside_bias: float | None
    rounds: tuple[RoundRecord, ...]
    distinction: str = ""
    """What tells it from the other runs of its name."""

    @property
    def title(self) -> str:
        return self.name + self.distinction + " (transductive)" * self.options.transductive

    def settings(self, names: Mapping[int, str]) -> dict[str, str]:
        """The options that matter to it, and its data, in words. `names` are the corpora's."""
        specs, roles = TrainOptions.specs(), self.inputs.by_role()
        return {
            specs[name].title: specs[name].in_words(value)
            for name, value in self.options.relevant().items()
        } | {
            field.title: ", ".join(names[each] for each in roles.get(role, ())) or "none"
            for role, field in Inputs.model_fields.items()
            if field.title
        }

    @property
    def has_no_true_score(self) -> bool:
        learns_silver = self.options.labeller or self.inputs.silver
        return bool(learns_silver) and self.kept is not None and not self.facts.gold_sets

    @property
    def is_active(self) -> bool:
        return self.status in ("queued", "running")

    @property
    def measure(self) -> str:
        return measure_of(self.facts.task)

    @property
    def baseline(self) -> RoundRecord | None:
        """The best round without teaching if a taught one is kept, and else without raw text."""
        if self.kept is None or self.f1(VALIDATION) is None or len(self.rounds) == 1:
            return None
        if not self.options.method_traits.starts_from_labels:
            return None
        if self.rounds[self.kept].taught:
            before = [each for each in self.rounds if not each.taught]
        else:
            before = [each for each in self.rounds if not each.number or each.without_raw_text]
        return max(before, key=lambda each: each.f1(VALIDATION) or 0)

    def is_scored_by_folds(self, split: str) -> bool:
        """If so, other models than the run's own made that split's predictions."""
        return split == VALIDATION and self.inputs.dev is None

    def f1(self, split: str) -> float | None:
        return None if self.kept is None else self.rounds[self.kept].f1(split)


def _distinctions(runs: Sequence[Run], names: Mapping[int, str]) -> list[str]:
    """Each setting that tells more of them apart is named. Twins get their numbers."""
    settings, told = [run.settings(names) for run in runs], [""] * len(runs)
    for title in dict.fromkeys(title for each in settings for title in each):
        values = [each.get(title) for each in settings]
        if len(set(zip(told, values, strict=True))) > len(set(told)):
            said = f", {title[0].lower()}{title[1:]} "
            told = [a + (said + b if b else "") for a, b in zip(told, values, strict=True)]
    return [
        each + f", run {run.id}" * (told.count(each) > 1)
        for each, run in zip(told, runs, strict=True)
    ]


def told_apart(runs: Sequence[Run], names: Mapping[int, str]) -> list[Run]:
    namesakes, found = defaultdict(list), dict[int, str]()
    for run in runs:
        namesakes[run.name].append(run)
    for some in namesakes.values():
        if len(some) > 1:
            found |= zip((run.id for run in some), _distinctions(some, names), strict=True)
    return [replace(run, distinction=found.get(run.id, "")) for run in runs]
