"""What a model's labelled text was like, and how new text differs from it."""

import math
import threading
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np
from pydantic import Field

from slf_app.compute.keys import KeyIndex, distinct, pair_keys
from slf_app.documents.corpus import Document
from slf_app.features.embedding import Embedding
from slf_app.features.spelling import word_keys
from slf_app.stored import Keys, Stored
from slf_app.tokens.batch import Batch
from slf_app.tokens.words import LOWER, Words, classes_of

_COMMON_WORDS, _FEWEST_UNITS = 50, 3
_STRAY_LETTERS = 0.02
# On nine corpora, a corpus's own dev set stays within each of the limits below.
_FOREIGN_LETTERS, _FEWEST_LETTERS = 0.3, 8
_COMMON_LEFT, _KNOWN_LEFT, _FEWEST_WORDS = 0.25, 0.6, 15  # in another language, of what is usual
_MORE_UNKNOWN, _CHANCE = 0.12, 4.0  # a short text may stray by _CHANCE / its words' square root
_MORE_UNHEARD, _TIMES_UNHEARD = 0.06, 3
_SPANS_LEFT, _FEWEST_SPANS = 0.4, 40


def _uses(batch: Batch) -> tuple[Words, np.ndarray]:
    """The types, with how often each occurs. Numbers and marks get 0."""
    types = batch.words.types
    is_word = classes_of(types.chars.take(types.bounds[:-1], mode="clip")) <= LOWER
    return types, np.bincount(batch.words.ids, minlength=len(types)) * is_word


def _letters_by_script(types: Words, uses: np.ndarray) -> Counter[str]:
    """A letter's name in Unicode starts with its script."""
    counts, found = np.bincount(types.chars, uses.repeat(np.diff(types.bounds))), Counter[str]()
    for point in np.flatnonzero(counts).tolist():
        if (letter := unicodedata.normalize("NFKC", chr(point))[0]).isalpha():
            script = unicodedata.name(letter, "UNNAMED").split()[0]
            found[script if script == "CJK" else script.capitalize()] += int(counts[point])
    return found


def _is_unheard(types: Words, raw_words: Embedding | None) -> np.ndarray:
    return raw_words.ranks(types) < 0 if raw_words else np.ones(len(types), bool)


class TextProfile(Stored):
    words: Keys
    """In any case. Those that are spread most widely over the text come first."""
    common: int = Field(ge=0)
    """So many of them tell its language."""
    common_share: float = Field(ge=0, le=1)
    unknown_share: float = Field(ge=0, le=1)
    """Of the words of more text like it."""
    unheard_share: float = Field(ge=0, le=1)
    """The part of that which the raw text lacks too."""
    scripts: tuple[str, ...]
    spans_a_word: float = Field(ge=0)
    """That the model finds in text like it. 0 where every token has a tag."""

    @classmethod
    def of(
        cls, batch: Batch, units: np.ndarray, spans: float, raw_words: Embedding | None = None
    ) -> Self | None:
        """`units` has each sentence's document, or whatever else is drawn as one. A word that is in
        just one would be unknown without it, which gives the share to expect (Good-Turing)."""
        types, uses = _uses(batch)
        is_word = uses.take(batch.words.ids) > 0
        if not is_word.any():
            return None
        keys = word_keys(types).take(batch.words.ids)[is_word]
        firsts, numbers = distinct(keys)
        spread = np.bincount(
            numbers[distinct(pair_keys(keys, units.repeat(batch.lengths)[is_word]))[0]]
        )
        order, shares = np.argsort(-spread, kind="stable"), np.bincount(numbers) / len(keys)
        common = min(_COMMON_WORDS, int((spread >= _FEWEST_UNITS).sum()))
        letters = _letters_by_script(types, uses)
        is_unheard = _is_unheard(types, raw_words).take(batch.words.ids)[is_word][firsts]
        return cls(
            words=keys[firsts[order]],
            common=common,
            common_share=min(shares[order[:common]].sum(), 1),
            unknown_share=min(shares[spread == 1].sum(), 1),
            unheard_share=min(shares[(spread == 1) & is_unheard].sum(), 1),
            scripts=tuple(
                name
                for name, count in letters.most_common()
                if count > _STRAY_LETTERS * letters.total()
            ),
            spans_a_word=spans / len(keys),
        )

    @cached_property
    def index(self) -> KeyIndex:
        return KeyIndex(self.words)


class InputCheck:
    """Counts text as it is tagged, on any thread, to say once whether it is unlike the labelled
    text. Without a profile it says nothing."""

    def __init__(
        self,
        profile: TextProfile | None,
        raw_words: Embedding | None = None,
        spelled: Callable[[Words], Words] = lambda types: types,
    ) -> None:
        """`spelled` gives the words as the tagger reads them."""
        self._profile, self._raw_words, self._spelled = profile, raw_words, spelled
        self._lock = threading.Lock()
        self._letters = Counter[str]()
        self._words = self._common = self._unknown = self._unheard = self._spans = 0

    def add(self, batch: Batch, spans: int) -> None:
        if self._profile is None or not batch.token_count:
            return
        types, uses = _uses(batch)
        types = self._spelled(types)
        ranks, letters = self._profile.index.find(word_keys(types)), _letters_by_script(types, uses)
        is_unheard = (ranks < 0) & _is_unheard(types, self._raw_words)
        with self._lock:
            self._unheard += int(uses[is_unheard].sum())
            self._letters += letters
            self._words += int(uses.sum())
            self._common += int(uses[(ranks >= 0) & (ranks < self._profile.common)].sum())
            self._unknown += int(uses[ranks < 0].sum())
            self._spans += spans

    def new_words(self, words: Sequence[str]) -> set[str]:
        """Those that neither the labelled nor the raw text has, in any case."""
        if self._profile is None or not words:
            return set()
        types = self._spelled(Words.of(words))
        is_unknown = self._profile.index.find(word_keys(types)) < 0
        return set(compress(words, is_unknown & _is_unheard(types, self._raw_words)))

    def add_tagged(self, documents: Sequence[Document]) -> Self:
        if self._profile is not None:
            sentences = [each for document in documents for each in document.sentences]
            self.add(Batch.of(sentences), sum(len(each.spans) for each in documents))
        return self

    def _wording(self, usual: TextProfile) -> Iterator[str]:
        """At most one of these, since each explains those after it."""
        foreign = self._letters - Counter({name: self._letters[name] for name in usual.scripts})
        if foreign.total() >= max(_FEWEST_LETTERS, _FOREIGN_LETTERS * self._letters.total()):
            yield (
                f"{foreign.total() / self._letters.total():.0%} of its letters are in another "
                f"script: {foreign.most_common(1)[0][0]}, not {' or '.join(usual.scripts)}."
            )
        elif self._words >= _FEWEST_WORDS:
            unknown, common = self._unknown / self._words, self._common / self._words
            figures = (
                f"{unknown:.0%} of its words are not in the labelled text, "
                f"where {usual.unknown_share:.0%} is usual."
            )
            is_foreign = 1 - unknown < _KNOWN_LEFT * (1 - usual.unknown_share)
            unheard, chance = self._unheard / self._words, _CHANCE / math.sqrt(self._words)
            most_unheard = max(
                usual.unheard_share + max(_MORE_UNHEARD, chance),
                usual.unheard_share * _TIMES_UNHEARD,
            )
            if is_foreign and common < _COMMON_LEFT * usual.common_share:
                yield f"It seems to be in another language, or not to be running text: {figures}"
            elif unknown > usual.unknown_share + max(_MORE_UNKNOWN, chance):
                yield f"It has far more unknown words: {figures}"
            elif unheard > most_unheard:
                yield (
                    f"It has far more unknown words: {unheard:.0%} of its words are new to the "
                    f"model, where {usual.unheard_share:.0%} is usual."
                )

    def notice(self) -> str | None:
        if (usual := self._profile) is None:
            return None
        ways, expected = list(self._wording(usual)), usual.spans_a_word * self._words
        if expected >= _FEWEST_SPANS and self._spans < _SPANS_LEFT * expected:
            ways.append(
                f"The model finds far fewer spans in it: {1000 * self._spans / self._words:.0f} "
                f"in 1,000 words, where {1000 * usual.spans_a_word:.0f} is usual."
            )
        if not ways:
            return None
        return (
            f"This text is unlike the model's training text. {' '.join(ways)} The model's scores "
            "may not hold for it: check the result, or label some of this text and train again."
        )
