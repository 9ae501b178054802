"""The other mentions, in one record, of what was found in it."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import regex

from slf_app.documents.spans import CharacterSpan
from slf_app.model.rules.overrides import TextSpans, paragraphs
from slf_app.model.rules.phrases import PhraseFinder
from slf_app.model.rules.texts import JoinedTexts

_LONGEST = 200
_FEWEST_LETTERS, _FEWEST_DIGITS = 3, 5  # "24" may be an age once, and a dose the next time
_TELLING_LENGTH = 6  # a name of this length is seldom also a word, as "Will" and "Mark" are
_NAME = regex.compile(r"[\p{L}\p{M}\p{Cf}\p{Pd}\s.,'’]+")
_WORD, _UNSEEN = regex.compile(r"\p{L}[\p{L}\p{M}]{2,}"), regex.compile(r"\p{Cf}")
_SHORTEST_NEW_WORD = 5  # a small corpus lacks many of the short ordinary words
_LETTER, _DIGIT = regex.compile(r"\p{L}"), regex.compile(r"\d")
_GOES_ON = regex.compile(r"[\w.@/-]?\w")  # as in an address or a file's name
_IDEOGRAPHS = regex.compile(r"\p{Han}{2}")

NewWords = Callable[[Sequence[str]], set[str]]
"""Those of the words that the model has never met."""


class _Name(NamedTuple):
    label: str
    is_part: bool
    """Whether it is only a word of a longer name."""
    in_any_case: bool


def _is_telling(name: str) -> bool:
    return len(name) <= _LONGEST and bool(
        len(_LETTER.findall(name)) >= _FEWEST_LETTERS
        or len(_DIGIT.findall(name)) >= _FEWEST_DIGITS
        or _IDEOGRAPHS.search(name)
    )


def _sought(
    texts: Sequence[str], found: Sequence[TextSpans], records: Sequence[int], new_words: NewWords
) -> dict[tuple[int, str], _Name]:
    """By record and phrase."""
    sought: dict[tuple[int, str], _Name] = {}
    for text, spans, record in zip(texts, found, records, strict=True):
        for start, end, label, _ in spans:
            if (record, name := text[start:end]) not in sought and _is_telling(name):
                sought[record, name] = _Name(label, False, len(name) >= _TELLING_LENGTH)
    parts = [
        (record, word, own.label)
        for (record, name), own in sought.items()
        for word in (_WORD.findall(_UNSEEN.sub("", name)) if _NAME.fullmatch(name) else ())
        if word[0].isupper() or name.islower()
    ]
    new = new_words(list({word for _, word, _ in parts if len(word) >= _SHORTEST_NEW_WORD}))
    for record, word, label in parts:
        if word in new or word[0].isupper():
            sought.setdefault((record, word), _Name(label, True, word in new))
    return sought


def mentions(
    texts: Sequence[str],
    found: Sequence[TextSpans],
    records: Sequence[int],
    new_words: NewWords = lambda words: set(),
) -> Iterator[tuple[int, CharacterSpan]]:
    """With the number of their text. `records` has that of each text's record.

    A span is sought whole, and by each of its capitalised words. A word in small letters is no
    mention of a short name or of a part of one, and shows that such a part is an ordinary word.
    A part that is new to the model is no ordinary word, so it is sought in any case.
    """
    if not (sought := _sought(texts, found, records, new_words)):
        return
    keys, joined = list(sought), JoinedTexts.of(texts)
    finder = PhraseFinder([name for _, name in keys], np.array([own for own, _ in keys], np.int64))
    matches, ordinary = [], set()
    for start, end, number in finder.search(joined, np.array(records, np.int64)):
        name, (label, is_part, in_any_case) = keys[number][1], sought[keys[number]]
        is_lowered = joined.text[start:end].islower() and name.isalpha() and not name.islower()
        if not is_lowered or in_any_case:
            matches.append((start, end, number, label))
        elif is_part and joined.text[start - 1].isspace() and not _GOES_ON.match(joined.text, end):
            ordinary.add(number)
    for start, end, number, label in matches:
        if number not in ordinary:
            shift = joined.starts[owner := joined.owner(start)]
            for first, last in paragraphs(joined.text, start, end):
                yield owner, CharacterSpan(first - shift, last - shift, label)
