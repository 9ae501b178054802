"""The stage that writes new text as the training text was written, before the tagger sees it.

Only the tagger's view changes. Tokens keep their places, and rules match the untouched text.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from slf_app.compute.kernel import plain_kernel
from slf_app.compute.keys import KeyIndex, absorb, position_of, seed_of
from slf_app.features.truecasing import Truecaser, upper_case
from slf_app.stored import Characters, IdMatrix, Keys, Stored, require
from slf_app.tokens.batch import Batch, Column, Spans
from slf_app.tokens.chunks import class_of
from slf_app.tokens.gaps import GLUED
from slf_app.tokens.words import DIGIT, TABLE_SIZE, Words, character_tables, text_to_chars

WORD, NUMBER, ADDRESS, EMOJI = range(4)
"""Kinds of token. A token without letters and digits is of the kind of its first character."""
STOPS = ".!?…。！？"
_AT, _HASH, _SLASH, _COLON = map(ord, "@#/:")
_SHOWN, _LINK, _BARRIER = range(3)
_LINKS = tuple(map(ord, "&-–/:+"))  # these may lie between the words of one span
_WWW = tuple(map(ord, "www."))
_CHAR_BITS, LONGEST_REPLACEMENT = 16, 3


@plain_kernel
def _kind(word: Any, classes: Any) -> Any:
    letters, digits, is_address = 0, 0, word[0] == _HASH
    for at, char in enumerate(word):
        letters += class_of(classes, char) < DIGIT or 0x20000 <= char < 0x40000
        digits += class_of(classes, char) == DIGIT
        is_address |= char == _AT or (char == _SLASH and at > 0 and word[at - 1] == _COLON)
    if letters:
        is_address |= len(word) > 4 and (word[0] | 32, word[1] | 32, word[2] | 32, word[3]) == _WWW
        return ADDRESS if is_address else WORD
    is_emoji = word[0] >= TABLE_SIZE or 0x2600 <= word[0] < 0x27C0 or word[-1] == 0xFE0F
    return NUMBER if digits else EMOJI if is_emoji else max(np.int64(word[0]), EMOJI)


@plain_kernel
def write_kinds(
    chars: np.ndarray, bounds: np.ndarray, classes: np.ndarray, kinds: np.ndarray
) -> None:
    for word in range(len(bounds) - 1):
        letters = chars[bounds[word] : bounds[word + 1]]
        kinds[word] = _kind(letters, classes) if len(letters) else WORD


def token_kinds(chars: np.ndarray, bounds: np.ndarray, classes: np.ndarray) -> np.ndarray:
    write_kinds(chars, bounds, classes, kinds := np.empty(len(bounds) - 1, np.int64))
    return kinds


@plain_kernel
def write_respelled(
    chars: np.ndarray, bounds: np.ndarray, tables: Any, out: np.ndarray, edges: np.ndarray
) -> bool:
    """Returns whether anything changed. `places` says where each character's replacement starts
    and ends."""
    places, replacements, index, accents, lower, upper = tables
    edges[0] = filled = 0
    has_changed = False
    for word in range(len(bounds) - 1):
        for char in chars[bounds[word] : bounds[word + 1]]:
            first, end = places[min(char, TABLE_SIZE - 1), 0], places[min(char, TABLE_SIZE - 1), 1]
            if first < 0:
                out[filled], filled = char, filled + 1
            for position in range(first, end):
                out[filled], filled = replacements[position], filled + 1
            has_changed |= first >= 0
        if filled == edges[word] and bounds[word] < bounds[word + 1]:  # no token may vanish
            out[filled], filled = chars[bounds[word]], filled + 1
        edges[word + 1], key = filled, seed_of(0)
        if not len(accents):
            continue
        for char in out[edges[word] : filled]:
            key = absorb(key, lower[char] if char < TABLE_SIZE else char)
        row = position_of(index, key)
        if row >= 0:
            for accent in accents[row]:
                at, char = edges[word] + (accent >> _CHAR_BITS), accent & (TABLE_SIZE - 1)
                if accent and at < filled and out[at] < TABLE_SIZE:
                    out[at], has_changed = char if lower[out[at]] == out[at] else upper[char], True
    return has_changed


@plain_kernel
def write_parts(
    kinds: np.ndarray,
    tables: Any,
    ids: np.ndarray,
    bounds: np.ndarray,
    gaps: np.ndarray,
    parts: np.ndarray,
) -> bool:
    """Each token's part: a mark that joins two words stays. Returns whether any is hidden."""
    (is_known, is_stop), count = tables, 0
    for sentence in range(len(bounds) - 1):
        first, end, is_last = bounds[sentence], bounds[sentence + 1], True
        for token in range(end - 1, first - 1, -1):
            kind = kinds[ids[token]]
            joins = (
                kind > EMOJI
                and first < token < end - 1
                and gaps[token] == gaps[token + 1] == GLUED
                and max(kinds[ids[token - 1]], kinds[ids[token + 1]]) <= NUMBER
            )
            if (is_known[kind] or joins) and not (is_last and is_stop[kind]):
                parts[token], is_last, count = _SHOWN, False, count + 1
            else:
                parts[token] = _LINK if kind in _LINKS else _BARRIER
    return count < len(ids)


@plain_kernel
def leave_out(
    parts: np.ndarray,
    bounds: np.ndarray,
    gaps: np.ndarray,
    tokens: np.ndarray,
    is_barred: np.ndarray,
    new_bounds: np.ndarray,
    new_gaps: np.ndarray,
) -> int:
    """Writes what a `View` holds, and returns its number of sentences. A token inherits the
    widest gap of those that were left out before it."""
    new_bounds[0], sentences, count, gap, barred = 0, 0, 0, 0, False
    for sentence in range(len(bounds) - 1):
        for token in range(bounds[sentence], bounds[sentence + 1]):
            gap, barred = max(gap, gaps[token]), barred or parts[token] == _BARRIER
            if parts[token] == _SHOWN:
                tokens[count], is_barred[count], new_gaps[count] = token, barred, gap
                count, gap, barred = count + 1, 0, False
        if count > new_bounds[sentences]:
            new_bounds[sentences + 1], sentences = count, sentences + 1
    return sentences


@plain_kernel
def write_pieces(
    starts: np.ndarray, ends: np.ndarray, tokens: np.ndarray, is_barred: np.ndarray, out: np.ndarray
) -> int:
    """A span falls into pieces at a barrier. The rows of `out` get their starts and ends in the
    whole batch, and their spans' numbers. Returns how many there are."""
    count = 0
    for span in range(len(starts)):
        first = starts[span]
        for end in range(starts[span] + 1, ends[span] + 1):
            if end == ends[span] or is_barred[end]:
                out[0, count], out[1, count] = tokens[first], tokens[end - 1] + 1
                out[2, count], count, first = span, count + 1, end
    return count


@dataclass(frozen=True, eq=False)
class View:
    """A batch as the tagger sees it, and the way back."""

    batch: Batch
    tokens: np.ndarray | None = None
    """Where each of its tokens stands in the whole batch. None if it has them all."""
    is_barred: np.ndarray | None = None
    """For each of its tokens, whether one was left out before it that no span may reach across."""

    @classmethod
    def of(cls, batch: Batch, parts: np.ndarray) -> Self:
        count, bounds = np.count_nonzero(parts == _SHOWN), np.empty_like(batch.bounds)
        tokens, is_barred, gaps = (np.empty(count, each) for each in (np.int64, bool, np.uint8))
        sentences = leave_out(parts, batch.bounds, batch.gaps, tokens, is_barred, bounds, gaps)
        shown = Batch(
            replace(batch.words, ids=batch.words.ids[tokens]),
            bounds[: sentences + 1],
            gaps,
            {name: replace(each, ids=each.ids[tokens]) for name, each in batch.columns.items()},
        )
        return cls(shown, tokens, is_barred)

    def places(self, tokens: np.ndarray) -> np.ndarray:
        """Where these positions of the whole batch lie in this one."""
        return tokens if self.tokens is None else self.tokens.searchsorted(tokens)

    def spans(self, found: Spans) -> Spans:
        """In the whole batch. A span falls into pieces at a barrier. Spans may overlap."""
        if self.tokens is None or not len(found):
            return found
        pieces = np.empty((3, (found.ends - found.starts).sum()), np.int64)
        count = write_pieces(found.starts, found.ends, self.tokens, self.is_barred, pieces)
        starts, ends, owners = pieces[:, :count].copy()
        return replace(found.take(owners), starts=starts, ends=ends)

    def rows(self, values: np.ndarray, token_count: int) -> np.ndarray:
        """From a row for each token that was shown. The others get zeros."""
        if self.tokens is None:
            return values
        rows = np.zeros((token_count, values.shape[1]), values.dtype)
        rows[self.tokens] = values
        return rows


_Character = Annotated[str, Field(min_length=1, max_length=1)]


class Respelling(Stored):
    kind: Literal["respelling"] = "respelling"
    replacements: dict[_Character, Annotated[str, Field(max_length=LONGEST_REPLACEMENT)]]
    """For characters that the training text lacks, what it has in their place."""
    bare_words: Keys
    """Words without their accents, where the text mostly has the accents."""
    accents: IdMatrix
    """For each of those, its accented letters, each after its position. 0 is none."""
    case: Truecaser | Literal["lower", "upper", "kept"]
    """What restores the case, or the one case that the training text has."""
    kinds: Characters | None
    """The `token_kinds` that the training text has. No other is shown, unless this is None."""
    has_final_stops: bool = True

    @model_validator(mode="after")
    def _is_in_range(self) -> Self:
        require(len(self.bare_words) == len(self.accents), "a table lacks rows")
        require((self.accents >= 0).all(), "an accent is out of range")
        highest = max(
            [*map(ord, self.replacements), *([] if self.kinds is None else self.kinds), 0]
        )
        require(highest < TABLE_SIZE - 1, "a character is out of range")
        return self

    @cached_property
    def for_spelling(self) -> tuple[Any, ...]:
        new, places = (
            Words.of([*self.replacements.values()]),
            np.full((TABLE_SIZE, 2), -1, np.int32),
        )
        old = text_to_chars("".join(self.replacements))
        places[old] = np.column_stack([new.bounds[:-1], new.bounds[1:]])
        index = KeyIndex(self.bare_words).parts
        return places, new.chars, index, self.accents, character_tables()[0], upper_case()

    @cached_property
    def for_parts(self) -> tuple[np.ndarray, ...]:
        is_known, is_stop = np.zeros((2, TABLE_SIZE), np.bool_)
        is_known[self.kinds] = is_known[WORD] = True
        is_stop[text_to_chars(STOPS)] = not self.has_final_stops
        return is_known, is_stop

    def spelled(self, types: Words) -> Words:
        """The step that each word takes alone."""
        types = types.composed()
        chars = np.empty(LONGEST_REPLACEMENT * len(types.chars), np.uint32)
        bounds = np.empty(len(types) + 1, np.int64)
        if write_respelled(types.chars, types.bounds, self.for_spelling, chars, bounds):
            types = Words(chars[: bounds[-1]], bounds)
        if not isinstance(self.case, str):
            return types
        if self.case == "upper":
            return Words.of([each.upper() for each in types.strings])
        return types.lowered() if self.case == "lower" else types

    def view(self, batch: Batch) -> View:
        types = self.spelled(batch.words.types)
        if types is not batch.words.types:
            batch = replace(batch, words=Column(types, batch.words.ids))
        if not isinstance(self.case, str):
            batch = self.case.restore(batch)
        if self.kinds is None:
            return View(batch)
        types, tokens = batch.words.types, (batch.words.ids, batch.bounds, batch.gaps)
        kinds = token_kinds(types.chars, types.bounds, character_tables()[1])
        parts = np.empty(batch.token_count, np.uint8)
        hides = write_parts(kinds, self.for_parts, *tokens, parts)
        return View.of(batch, parts) if hides else View(batch)
