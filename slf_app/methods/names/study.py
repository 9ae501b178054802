"""What a raw text makes of some names: the phrases that go with them, and sentences so labelled."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from slf_app.compute.keys import distinct
from slf_app.features.embedding import Embedding
from slf_app.features.instances import starts_with_capital
from slf_app.features.lexicon import Lexicon
from slf_app.methods.names import candidates, spreading
from slf_app.methods.names.candidates import PhraseTable
from slf_app.methods.names.spreading import NO_NAME, Guesses, Names, Seeds
from slf_app.methods.pseudo_labels import up_to
from slf_app.tokens.batch import Batch, Labelled, Spans
from slf_app.tokens.phrases import phrase_keys, without_overlaps

_TAUGHT_TOKENS = 60_000
_DOUBTFUL_SHARE = 0.1
_MENTIONS_OF_A_NAME = 5
_MOSTLY = 0.7


@dataclass(frozen=True, eq=False)
class RawSample:
    """Raw text, with what is known of it before any name is given."""

    batch: Batch
    embedding: Embedding
    capital_rates: Lexicon

    @cached_property
    def capitalised(self) -> PhraseTable:
        return self.table(candidates.by_capitals(self.batch, self.capital_rates))

    @cached_property
    def recurring(self) -> PhraseTable:
        return self.table(candidates.by_recurrence(self.batch, self.embedding))

    def table(self, spans: Spans) -> PhraseTable:
        return PhraseTable.of(self.batch, spans, self.embedding)


class Proposal(NamedTuple):
    phrase: str
    label: str
    mentions: int
    example: str


@dataclass(frozen=True, eq=False)
class Study:
    sample: RawSample
    names: Names
    is_known: np.ndarray
    """For each name, whether the raw text has it. The others say nothing."""

    @property
    def missing(self) -> list[str]:
        is_missing = ~self.is_known & (self.names.spans.labels != NO_NAME)
        return [self.names.texts[each] for each in np.flatnonzero(is_missing)]

    @cached_property
    def _named(self) -> Spans:
        return self.names.mentions(self.sample.batch)

    def _has_capitals(self, batch: Batch, spans: Spans) -> np.ndarray:
        capitals = starts_with_capital(batch.words.types).take(batch.words.ids)
        return capitals[spans.starts] & capitals[spans.ends - 1]

    @cached_property
    def goes_by_capitals(self) -> np.ndarray:
        """For each label: whether most of its names are written so, as typed or in the text."""
        names, named = self.names, self._named
        written = self._has_capitals(self.sample.batch, named)
        lead = np.bincount(named.labels, 2.0 * written - 1, len(names.keys))
        has_capitals = (lead > 0) | self._has_capitals(names.batch, names.spans)
        owners = (self.is_known & (names.spans.labels == each) for each in range(len(names.labels)))
        return np.array([has_capitals[own].mean() > _MOSTLY for own in owners])

    def _seeds(self, table: PhraseTable, is_wanted: np.ndarray) -> Seeds:
        """A name that is no candidate has only its own words to go by."""
        names = self.names
        vectors = PhraseTable.of(names.batch, names.spans, self.sample.embedding).vectors
        rows = table.index.find(names.keys)
        vectors[rows >= 0] = table.vectors[rows[rows >= 0]]
        is_struck = names.spans.labels == NO_NAME
        chosen = np.where(is_struck, rows >= 0, is_wanted[names.spans.labels] & self.is_known)
        return Seeds(vectors[chosen], names.spans.labels[chosen])

    def _guess(self) -> Iterator[tuple[PhraseTable, Guesses]]:
        by_capitals, sample = self.goes_by_capitals, self.sample
        if by_capitals.any() and len(table := sample.capitalised):
            yield table, spreading.by_neighbours(table, self._seeds(table, by_capitals))
        if not by_capitals.all() and len(table := sample.recurring):
            yield table, spreading.by_likeness(table, self._seeds(table, ~by_capitals))

    @cached_property
    def _guesses(self) -> list[tuple[PhraseTable, Guesses]]:
        """Of the phrases that the user has not spoken of."""
        with threadpool_limits(1):  # so that the result does not depend on the cores
            guessed = list(self._guess())
        for table, guesses in guessed:
            rows = table.index.find(self.names.keys)
            guesses.labels[rows[rows >= 0]] = NO_NAME
        return guessed

    def proposals(self, count: int) -> list[Proposal]:
        """For each label, the phrases that it would take next: the sure and frequent ones."""
        batch, found = self.sample.batch, list[Proposal]()
        for table, guesses in self._guesses:
            order = np.argsort(-guesses.margins * np.log1p(table.counts), kind="stable")
            for number, label in enumerate(self.names.labels):
                for phrase in order[guesses.labels[order] == number][:count]:
                    own = table.mentions.take(table.mentions.labels == phrase)
                    found.append(_proposal(batch, own, label))
        return found

    def silver(self, rng: np.random.Generator) -> Labelled:
        """Sentences as the names and the guesses label them: some for each name, and then random
        ones that hold no doubtful phrase."""
        batch, spans = self.sample.batch, self._spans()
        is_wanted = ~self._doubtful_sentences()
        if not self.goes_by_capitals.any():  # a sentence without a find may well hold a miss
            is_wanted &= np.bincount(batch.sentence_of(spans.starts), minlength=len(batch)) > 0
        drawn = up_to(_TAUGHT_TOKENS, rng.permutation(np.flatnonzero(is_wanted)), batch.lengths)
        return Labelled(batch, spans).select(np.union1d(drawn, self._examples(rng)))

    def _spans(self) -> Spans:
        """The user's word goes before a guess, unless the guess is the longer phrase."""
        parts = [replace(self._meant, labels=self.names.spans.labels[self._meant.labels])]
        for table, guesses in self._guesses:
            guessed = replace(table.mentions, labels=guesses.labels[table.mentions.labels])
            parts.append(guessed.take(guessed.labels != NO_NAME))
        spans = Spans.joined(parts)
        spans = spans.take(without_overlaps(spans))
        return spans.take(spans.labels != NO_NAME)

    def _doubtful_sentences(self) -> np.ndarray:
        batch = self.sample.batch
        is_doubtful = np.zeros(len(batch), bool)
        for table, guesses in self._guesses:
            found = table.mentions.take(guesses.labels[table.mentions.labels] != NO_NAME)
            weakest = np.argsort(guesses.margins[found.labels], kind="stable")
            weakest = weakest[: int(_DOUBTFUL_SHARE * len(found))]
            is_doubtful[batch.sentence_of(found.starts[weakest])] = True
        return is_doubtful

    @cached_property
    def _meant(self) -> Spans:
        """The names' mentions, less a common word that is spelled like one: bush for Bush."""
        named = self._named
        labels = self.names.spans.labels[named.labels]
        batch = self.sample.batch
        has_capital = starts_with_capital(batch.words.types)[batch.words.ids[named.starts]]
        is_typed_so = self._has_capitals(self.names.batch, self.names.spans)[named.labels]
        return named.take(has_capital | ~is_typed_so | (labels == NO_NAME))

    def _examples(self, rng: np.random.Generator) -> np.ndarray:
        """The sentences of a few mentions of each name."""
        named = self._meant.take(rng.permutation(len(self._meant)))
        order = np.argsort(named.labels, kind="stable")
        places = np.arange(len(order)) - np.searchsorted(named.labels[order], named.labels[order])
        return self.sample.batch.sentence_of(named.starts[order[places < _MENTIONS_OF_A_NAME]])


def _proposal(batch: Batch, mentions: Spans, label: str) -> Proposal:
    """In the phrase's commonest spelling."""
    firsts, spellings = distinct(phrase_keys(batch.words.ids, mentions))
    usual = firsts[np.bincount(spellings).argmax()]
    start, end = mentions.starts[usual], mentions.ends[usual]
    return Proposal(
        " ".join(batch.tokens(start, end)), label, len(mentions), batch.in_context(start, end)
    )
