"""Searching what is passed on for what has just been hidden."""

import html
import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import unquote

import regex

_BARRIER = "\0"
_WORD = re.compile(r"[^\W\d_]+|\d+|\0")
_UNSEEN = regex.compile(r"[\p{M}\p{Cf}]+")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]")
_ESCAPE = re.compile(r"\\u([\da-fA-F]{4})|\\[nrt]")
_BRACKETED = re.compile(r"\[[^\[\]]*\]")
_DISTINCTIVE = 5  # so many letters or digits are known in any case, and inside another word


def _bare(text: str) -> str:
    """Without accents and invisible characters, and with escapes resolved as a reader would."""
    if "\\" in text:
        text = _ESCAPE.sub(lambda found: chr(int(found[1] or "20", 16)), text)
    text = html.unescape(unquote(text))
    if text.isascii():
        return text
    return _UNSEEN.sub("", unicodedata.normalize("NFKD", text)).replace("ı", "i")


class _Sought(NamedTuple):
    written: str
    label: str
    needs_capital: bool
    is_part: bool


class Sighting(NamedTuple):
    written: str
    """As it stood where it was hidden."""
    label: str
    line: int


class Hidden:
    """What has been hidden in one record or file: each place, and its names and long numbers."""

    def __init__(self) -> None:
        self._by_first_word = dict[str, dict[tuple[str, ...], _Sought]]()
        self._joined = dict[str, _Sought]()
        self._unspaced = dict[str, _Sought]()
        self._texts, self._stand_ins = set[str](), set[str]()

    def __bool__(self) -> bool:
        return bool(self._texts)

    def add(self, text: str, label: str, stand_in: str) -> None:
        self._stand_ins.add(stand_in)
        if text in self._texts:
            return
        self._texts.add(text)
        self._seek(text, label, is_part=False)
        if "@" not in text and "://" not in text:
            for part in re.findall(r"[^\W\d_]{3,}|\d{5,}", unicodedata.normalize("NFC", text)):
                if not part.islower():
                    self._seek(part, label, is_part=True)

    def _seek(self, text: str, label: str, is_part: bool) -> None:
        words = tuple(_WORD.findall(_bare(text).casefold()))
        joined, is_capital = "".join(words), text[:1].isupper()
        is_short = len(joined) < _DISTINCTIVE
        sought = _Sought(text, label, is_capital and (is_part or is_short), is_part)
        if not text.isascii() and _UNSPACED.search(text) and len(text) > 1:
            self._unspaced.setdefault(joined, sought)
        elif len(joined) >= (2 if text.istitle() else 4 if joined.isdigit() else 3):
            same_start = self._by_first_word.setdefault(words[0], {})
            if words not in same_start or not is_part:
                same_start[words] = sought
            if not is_short:
                self._joined.setdefault(joined, sought)

    def _without_stand_ins(self, text: str) -> str:
        if "[" not in text:
            return text
        return _BRACKETED.sub(lambda m: _BARRIER if m[0] in self._stand_ins else m[0], text)

    def _as_words(self, text: str, is_prose: bool) -> Iterator[tuple[_Sought, int]]:
        """In prose, part of a name is only an ordinary word if it is also met in lower case."""
        written = set(_WORD.findall(text))
        if self._by_first_word.keys().isdisjoint(map(str.casefold, written)):
            return
        found = list(_WORD.finditer(text))
        words, end = [each[0].casefold() for each in found], 0
        for at, word in enumerate(words):
            if at < end or word not in self._by_first_word:
                continue
            starting = self._by_first_word[word]
            for phrase in sorted(starting, key=len, reverse=True):
                sought = starting[phrase]
                is_common = found[at][0].islower() or (sought.is_part and word in written)
                if tuple(words[at : at + len(phrase)]) == phrase and not (
                    is_prose and sought.needs_capital and is_common
                ):
                    yield sought, found[at].start()
                    end = at + len(phrase)
                    break

    def _inside_words(self, text: str, is_prose: bool) -> Iterable[_Sought]:
        """As in "bnorwick@example.org". In prose, only addresses and files' names are so made."""
        pieces = [text]
        if is_prose:
            signs = [each for each in ("@", "_", "://") if each in text]
            pieces = [each for each in text.split() if any(map(each.count, signs))] if signs else []
        joined = _BARRIER.join("".join(_WORD.findall(each.casefold())) for each in pieces)
        found = (
            [sought for word, sought in self._joined.items() if word in joined] if joined else []
        )
        whole = "".join(_WORD.findall(text.casefold())) if self._unspaced else ""
        return found + [sought for word, sought in self._unspaced.items() if word in whole]

    def sightings(self, text: str) -> list[Sighting]:
        """Each once, at its first line. That is 0 where it was found inside a word."""
        is_prose = text.count(" ", 0, 2000) > 2
        text = _bare(self._without_stand_ins(text))
        lines, line, position = dict[_Sought, int](), 1, 0
        for sought, start in self._as_words(text, is_prose):
            line, position = line + text.count("\n", position, start), start
            lines.setdefault(sought, line)
        for sought in self._inside_words(text, is_prose):
            if not any(sought.written in each.written for each in lines):
                lines[sought] = 0
        return [Sighting(each.written, each.label, line) for each, line in lines.items()]
