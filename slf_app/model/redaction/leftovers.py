"""Searching what is passed on for what has just been hidden."""

import html
import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import unquote

import regex

from slf_app.model.rules.phrases import PhraseFinder

_BARRIER = "\0"
_WORD = re.compile(r"[^\W\d_]+|\d+|\0")
_SIGN = re.compile(r"[^\w\s\0]")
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


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text.replace("\u00ad", ""))


def _words(text: str) -> str:
    return " ".join(_WORD.findall(_bare(text).casefold()))


class _Sought(NamedTuple):
    written: str
    label: str
    needs_capital: bool
    is_part: bool
    is_faint: bool


def _doubt(sought: _Sought) -> tuple[bool, bool]:
    return sought.is_faint, sought.is_part


def _keep_surer(known: dict[str, _Sought], key: str, new: _Sought) -> None:
    known[key] = min(known.get(key, new), new, key=_doubt)


class Sighting(NamedTuple):
    written: str
    """As it stood where it was hidden."""
    label: str
    line: int


class HiddenTexts:
    """What has been hidden in one record or file: each place, and its names and long numbers."""

    def __init__(self, allowed: Iterable[str] = ()) -> None:
        """What is `allowed` is never sought, though a longer place that holds it is."""
        self._allowed = set(map(_words, allowed))
        self._phrases, self._joined = dict[str, _Sought](), dict[str, _Sought]()
        self._finders = dict[bool, tuple[PhraseFinder, list[_Sought]]]()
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
        self._finders.clear()
        self._seek(text, label, False, is_faint)
        if "@" not in text and "://" not in text:
            for part in re.findall(r"[^\W\d_]{3,}|\d{5,}", _composed(text)):
                if part != text and not part.islower():
                    self._seek(part, label, True, is_faint)
                elif part != text and text.islower() and len(part) >= _DISTINCTIVE:
                    self._seek(part, label, True, True)  # nothing tells a name from a word here

    def _seek(self, text: str, label: str, is_part: bool, is_faint: bool) -> None:
        if (words := _words(text)) in self._allowed:
            return
        joined, is_capital = words.replace(" ", ""), text[:1].isupper()
        is_short = len(joined) < _DISTINCTIVE
        sought = _Sought(text, label, is_capital and (is_part or is_short), is_part, is_faint)
        has_few_letters = text.istitle() or _UNSPACED.search(text)
        if len(joined) >= (2 if has_few_letters else 4 if joined.isdigit() else 3):
            _keep_surer(self._phrases, words, sought)
            if not is_short:
                _keep_surer(self._joined, joined, sought)

    def _without_stand_ins(self, text: str) -> str:
        if "[" not in text:
            return text
        return _BRACKETED.sub(lambda m: _BARRIER if m[0] in self._stand_ins else m[0], text)

    def _finder(self, was_read: bool) -> tuple[PhraseFinder, list[_Sought]]:
        """With what each of its phrases stands for. Of two alike, it finds the first."""
        if was_read not in self._finders:
            surest_first = sorted(self._phrases.items(), key=lambda each: _doubt(each[1]))
            wanted = {key: each for key, each in surest_first if not (each.is_faint and was_read)}
            self._finders[was_read] = PhraseFinder(list(wanted)), list(wanted.values())
        return self._finders[was_read]

    def _as_words(self, text: str, is_prose: bool, was_read: bool) -> Iterator[tuple[_Sought, int]]:
        """Whatever signs stand between them. In prose, part of a name is only an ordinary word if
        it is also met in lower case."""
        finder, phrases = self._finder(was_read)
        found = finder.find(_SIGN.sub(" ", text).replace(_BARRIER, "|")) if phrases else []
        lowered = {number for start, end, number in found if text[start:end].islower()}
        for start, _, number in found:
            sought = phrases[number]
            is_common = text[start].islower() or (sought.is_part and number in lowered)
            if not (is_prose and sought.needs_capital and is_common):
                yield sought, start

    def _inside_words(self, text: str, is_prose: bool) -> Iterable[_Sought]:
        """As in "bnorwick@example.org". In prose, only addresses and files' names are so made."""
        pieces = [text]
        if is_prose:
            signs = [each for each in ("@", "_", "://") if each in text]
            pieces = [each for each in text.split() if any(map(each.count, signs))] if signs else []
        joined = _BARRIER.join("".join(_WORD.findall(each.casefold())) for each in pieces)
        return [sought for word, sought in self._joined.items() if word in joined] if joined else []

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
