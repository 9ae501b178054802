"""The stages that a model is a list of, in the order in which they act."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from slf_app.compute.ragged import positions_of
from slf_app.learners.linear import LinearTagger
from slf_app.learners.tagger import AnyTagger
from slf_app.model.fused.engine import FusedTagger
from slf_app.model.respelling import Respelling
from slf_app.model.rules.rule import Rules
from slf_app.stored import Stored, require
from slf_app.tokens.batch import Batch, Column
from slf_app.tokens.tokeniser import Tokeniser
from slf_app.tokens.words import Words

_HINT_COLUMN = "hint {}"
_HINT_ROLES = ("outside", "inner", "last", "first", "only")


class Cutting(Stored):
    """From text to tokens and sentences. Input that comes already cut passes it by."""

    kind: Literal["cutting"] = "cutting"
    tokeniser: Tokeniser


class Preparing(Stored):
    """Adds columns for later stages to read."""

    @property
    @abstractmethod
    def columns(self) -> tuple[str, ...]: ...

    @abstractmethod
    def prepare(self, batch: Batch) -> Batch: ...


def prepared(stages: Sequence[Preparing], batch: Batch) -> Batch:
    """Columns that the batch has already are kept."""
    for stage in stages:
        if not batch.columns.keys() >= set(stage.columns):
            batch = stage.prepare(batch)
    return batch


class Filler(Preparing):
    """Guesses an attribute column, such as parts of speech, that new text comes without."""

    kind: Literal["filler"] = "filler"
    column: str
    tagger: LinearTagger

    @model_validator(mode="after")
    def _tags_every_token_from_words(self) -> Self:
        fits = self.tagger.tag_set.task == "tokens" and not self.tagger.columns
        require(fits, "a column's tagger is of the wrong kind")
        return self

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)

    def prepare(self, batch: Batch) -> Batch:
        guesses = self.tagger.find(batch).labels.astype("int32")
        column = Column(Words.of(self.tagger.tag_set.labels), guesses)
        return replace(batch, columns={**batch.columns, self.column: column})


class Hinting(Preparing):
    """A column for each label that has hints, so the tagger learns how far to trust each."""

    kind: Literal["hinting"] = "hinting"
    hints: Rules

    @classmethod
    def of(cls, rules: Rules) -> tuple[Self, ...]:
        """No stage, if there are no hints."""
        return (cls(hints=own),) if (own := rules.only("hint")) else ()

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(map(_HINT_COLUMN.format, self.hints.labels("hint")))

    def prepare(self, batch: Batch) -> Batch:
        roles = {name: np.zeros(batch.token_count, np.int32) for name in self.columns}
        for search, spans in self.hints.hinted(batch):
            own = roles[_HINT_COLUMN.format(search.label)]
            own[positions_of(spans.starts, spans.ends)] = 1
            own[spans.ends - 1] = 2
            own[spans.starts] = np.where(spans.ends - spans.starts > 1, 3, 4)
        columns = {name: Column(Words.of(_HINT_ROLES), ids) for name, ids in roles.items()}
        return replace(batch, columns={**batch.columns, **columns})


class Tagging(Stored):
    kind: Literal["tagging"] = "tagging"
    tagger: AnyTagger

    @cached_property
    def _fused(self) -> list[FusedTagger]:
        return []

    def fused(self, tokeniser: Tokeniser, respelling: Respelling | None) -> FusedTagger | None:
        """Models that differ only in their rules share one, and so the words that it has met."""
        for each in self._fused:
            if each.tokeniser is tokeniser and each.respelling is respelling:
                return each
        if new := FusedTagger.of(tokeniser, respelling, self.tagger):
            self._fused[:] = [new]
        return new


class Ruling(Stored):
    """Musts and nevers, which overrule the tagger."""

    kind: Literal["ruling"] = "ruling"
    rules: Rules

    @classmethod
    def of(cls, rules: Rules) -> tuple[Self, ...]:
        """No stage, if there is neither."""
        return (cls(rules=own),) if (own := rules.only("must", "never")) else ()


Stage = Cutting | Respelling | Preparing | Tagging | Ruling
StoredStage = Annotated[
    Cutting | Respelling | Filler | Hinting | Tagging | Ruling, Field(discriminator="kind")
]
