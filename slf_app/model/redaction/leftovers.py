"""Searching what is passed on for what has just been hidden."""

import html
import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple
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
    is_faint: bool


def _keep_surer(known: dict[Any, _Sought], key: object, new: _Sought) -> None:
    known[key] = min(known.get(key, new), new, key=lambda each: (each.is_faint, each.is_part))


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
        self._texts, self._stand_ins = set[tuple[str, bool]](), set[str]()

    def __bool__(self) -> bool:
        return bool(self._texts)

    def add(self, text: str, label: str, stand_in: str, is_faint: bool = False) -> None:
        """A high coverage also hides many ordinary words, on a faint doubt. Those are sought only
        where the model has not judged them, and not at all if they are in lower case."""
        self._stand_ins.add(stand_in)
        if (text, is_faint) in self._texts or (is_faint and text.islower()):
            return
        self._texts.add((text, is_faint))
        self._seek(text, label, False, is_faint)
        if "@" not in text and "://" not in text:
            for part in re.findall(r"[^\W\d_]{3,}|\d{5,}", unicodedata.normalize("NFC", text)):
                if part != text and not part.islower():
                    self._seek(part, label, True, is_faint)

    def _seek(self, text: str, label: str, is_part: bool, is_faint: bool) -> None:
        words = tuple(_WORD.findall(_bare(text).casefold()))
        joined, is_capital = "".join(words), text[:1].isupper()
        is_short = len(joined) < _DISTINCTIVE
        sought = _Sought(text, label, is_capital and (is_part or is_short), is_part, is_faint)
        if not text.isascii() and _UNSPACED.search(text) and len(text) > 1:
            _keep_surer(self._unspaced, joined, sought)
        elif len(joined) >= (2 if text.istitle() else 4 if joined.isdigit() else 3):
            _keep_surer(self._by_first_word.setdefault(words[0], {}), words, sought)
            if not is_short:
                _keep_surer(self._joined, joined, sought)

    def _without_stand_ins(self, text: str) -> str:
        if "[" not in text:
            return text
        return _BRACKETED.sub(lambda m: _BARRIER if m[0] in self._stand_ins else m[0], text)

    def _as_words(self, text: str, is_prose: bool, was_read: bool) -> Iterator[tuple[_Sought, int]]:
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
                if (sought := starting[phrase]).is_faint and was_read:
                    continue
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

    def sightings(self, text: str, was_read: bool = False) -> list[Sighting]:
        """Each once, at its first line. That is 0 where it was found inside a word."""
        is_prose = text.count(" ", 0, 2000) > 2
        text = _bare(self._without_stand_ins(text))
        lines, line, position = dict[_Sought, int](), 1, 0
        for sought, start in self._as_words(text, is_prose, was_read):
            line, position = line + text.count("\n", position, start), start
            lines.setdefault(sought, line)
        for sought in self._inside_words(text, is_prose):
            is_known = any(sought.written in each.written for each in lines)
            if not is_known and not (sought.is_faint and was_read):
                lines[sought] = 0
        return [Sighting(each.written, each.label, line) for each, line in lines.items()]
