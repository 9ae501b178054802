"""A model: a tokeniser, taggers that fill in missing columns, and the tagger proper."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from slf_app.documents.corpus import Corpus, Document, Task
from slf_app.learners.instances.two_stage import TwoStageTagger
from slf_app.learners.linear import LinearTagger
from slf_app.learners.network import NetworkTagger
from slf_app.model.card import Card
from slf_app.stored import Stored, require
from slf_app.tokens.batch import Batch, Column
from slf_app.tokens.tag_set import TagSet
from slf_app.tokens.tokeniser import Tokeniser
from slf_app.tokens.words import Words

AnyTagger = Annotated[LinearTagger | NetworkTagger | TwoStageTagger, Field(discriminator="kind")]


class Filler(Stored):
    column: str
    tagger: LinearTagger

    @model_validator(mode="after")
    def _tags_every_token_from_words(self) -> Self:
        fits = self.tagger.tag_set.task == "tokens" and not self.tagger.columns
        require(fits, "a column's tagger is of the wrong kind")
        return self


def fill_columns(fillers: Sequence[Filler], batch: Batch) -> Batch:
    filled = {
        each.column: Column(
            Words.of(each.tagger.tag_set.labels), each.tagger.find(batch).labels.astype("int32")
        )
        for each in fillers
        if each.column not in batch.columns
    }
    return replace(batch, columns={**batch.columns, **filled}) if filled else batch


class Pipeline(Stored):
    tokeniser: Tokeniser
    fillers: tuple[Filler, ...] = ()
    tagger: AnyTagger
    card: Card = Card()

    @classmethod
    def stored_name(cls) -> str:
        return "Model"

    @model_validator(mode="after")
    def _can_fill_its_columns(self) -> Self:
        filled = {filler.column for filler in self.fillers}
        require(filled.issuperset(self.tagger.columns), "a column has no tagger")
        return self

    @property
    def task(self) -> Task:
        return self.tagger.tag_set.task

    @property
    def labels(self) -> tuple[str, ...]:
        return self.tagger.tag_set.labels

    def prepare(self, batch: Batch) -> Batch:
        return fill_columns(self.fillers, batch)

    def tag_texts(
        self, ids: Sequence[str], texts: Sequence[str], confidence: bool = True
    ) -> list[Document]:
        cut = self.tokeniser.cut(texts)
        spans = self.tagger.find(self.prepare(cut.batch), confidence)
        return cut.documents(ids, texts, spans.by_sentence(cut.batch, self.labels))

    def tag_corpus(self, corpus: Corpus, confidence: bool = True) -> Corpus:
        """Keeps the corpus's tokens and sentences."""
        batch = self.prepare(Batch.of(corpus.sentences, self.tagger.columns))
        spans = self.tagger.find(batch, confidence).by_sentence(batch, self.labels)
        return replace(corpus.with_spans(spans), task=self.task)

    @cached_property
    def written_tags(self) -> TagSet:
        return TagSet(labels=self.labels, scheme="tokens" if self.task == "tokens" else "iob2")

    def tag_tokens(self, sentences: Sequence[Sequence[str]]) -> list[list[str]]:
        batch = Batch.of_tokens(list(filter(len, sentences)))
        numbers = self.written_tags.encode(self.tagger.find(self.prepare(batch)), batch.token_count)
        tags = np.array(self.written_tags.names, object).take(numbers).tolist()
        bounds = accumulate(map(len, sentences), initial=0)
        return [tags[first:last] for first, last in pairwise(bounds)]
