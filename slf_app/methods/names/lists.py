"""The user's names, as phrases that can be looked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from slf_app.compute.keys import distinct
from slf_app.documents import limits
from slf_app.errors import InputError, quote
from slf_app.formats.word_lists import WordLists
from slf_app.methods.names.phrase_table import token_keys
from slf_app.methods.names.spreading import NO_NAME
from slf_app.tokens.batch import Batch, Spans
from slf_app.tokens.phrases import occurrences, phrase_keys
from slf_app.tokens.tokeniser import Tokeniser

MOST_NAMES = 20_000


@dataclass(frozen=True, eq=False)
class Names:
    labels: tuple[str, ...]
    texts: list[str]
    batch: Batch
    spans: Spans
    """Each name in `batch`, with its label. A phrase that was struck out has NO_NAME."""
    keys: np.ndarray

    @classmethod
    def of(cls, lists: WordLists, struck: Sequence[str], tokeniser: Tokeniser) -> Self:
        listed = [(text, label) for label, some in enumerate(lists.values()) for text in some]
        _check(lists, len(listed) + len(struck))
        listed += [(text, NO_NAME) for text in struck]
        cut = tokeniser.cut([text for text, _ in listed])
        edges = cut.batch.bounds[cut.text_bounds]
        spans = Spans(edges[:-1], edges[1:], np.array([label for _, label in listed]))
        has_words = np.flatnonzero(spans.ends > spans.starts)
        spans, texts = spans.take(has_words), [listed[each][0] for each in has_words]
        keys = phrase_keys(token_keys(cut.batch), spans)
        firsts, numbers = distinct(keys)
        differs = (spans.labels != spans.labels[firsts][numbers]) & (spans.labels != NO_NAME)
        if differs.any():
            raise InputError(
                f"{quote(texts[differs.argmax()])} is listed under two labels. Keep it under one, "
                "or choose a name that always means the same."
            )
        kept = [texts[each] for each in firsts]
        return cls(tuple(lists), kept, cut.batch, spans.take(firsts), keys[firsts])

    def mentions(self, batch: Batch) -> Spans:
        """With the number of the name as the label. They may overlap."""
        longest = (self.spans.ends - self.spans.starts).max(initial=0)
        return occurrences(batch, token_keys(batch), self.keys, longest)

    def counts(self, batch: Batch) -> np.ndarray:
        return np.bincount(self.mentions(batch).labels, minlength=len(self.keys))


def _check(lists: WordLists, count: int) -> None:
    if not lists or not all(lists.values()):
        raise InputError("Give at least one label, and a few names for each.")
    if count > MOST_NAMES:
        raise InputError(
            f"There are {count:,} names, past the limit of {MOST_NAMES:,}. Keep the commonest."
        )
    for label in lists:
        if len(label) > limits.LABEL_CHARS or not label.isprintable():
            raise InputError(
                f"{quote(label)} cannot be a label. Give up to {limits.LABEL_CHARS} printable "
                "characters, with the name first and its label second."
            )
