"""The stages that a model is a list of, in the order in which they act."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from slf_app.learners.kinds import AnyTagger
from slf_app.learners.linear import LinearTagger
from slf_app.stored import Stored, require
from slf_app.tokens.batch import Batch, Column
from slf_app.tokens.tokeniser import Tokeniser
from slf_app.tokens.words import Words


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


class Tagging(Stored):
    kind: Literal["tagging"] = "tagging"
    tagger: AnyTagger


Stage = Cutting | Preparing | Tagging
StoredStage = Annotated[Cutting | Filler | Tagging, Field(discriminator="kind")]
