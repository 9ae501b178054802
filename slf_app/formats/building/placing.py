"""From what a model says of a text to spans in it.

A language model quotes its entities or marks them inline, and the offsets that it gives are often
wrong. A Hugging Face pipeline gives pieces of words. Each becomes a list of quotes, and each quote
is looked for in the text. `place_answer` does both.
"""

import json
import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from typing import Any, NamedTuple

import regex

from slf_app.documents.corpus import Document
from slf_app.documents.spans import (
    EVERYWHERE,
    CharacterSpan,
    Stretch,
    in_order,
    outside,
    solid,
    trimmed,
    wording,
)
from slf_app.formats.objects.fields import SPAN_KEYS, first_of, key_among, quoted_words, span_parts
from slf_app.tokens.schemes import OUTSIDE, parse_tag

_LETTER = r"[[\p{L}\p{N}]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]]"
INSIDE_A_WORD = regex.compile(rf"(?<={_LETTER}){_LETTER}", regex.V1)
# These write no space between words, or none before an ending.
_UNSPACED = regex.compile(r"[\p{Hangul}\p{Lao}\p{Khmer}\p{Myanmar}]")
_ACCENT = regex.compile(r"[\u0300-\u036f]")
_ALIKE = dict.fromkeys("'`´‘’‚‹›\"“”„«»", "'") | dict.fromkeys("‐‑‒–—−", "-")
_NAME = r"[^\W\d_][\w\-]{0,60}"
_MARK = re.compile(
    rf"<(?P<opens>{_NAME})(?:\s[^<>]{{0,200}}?\b(?i:type|label)=[\"'](?P<type>[^\"'<>]+)[\"'][^<>]*)?>"
    rf"|</(?P<closes>{_NAME})>|(?P<bracket>\[)|\](?:\((?P<label>{_NAME}(?: \w+){{0,3}})\))?"
)
_HTML = re.compile(
    r"[abipus]|em|strong|span|div|su[bp]|code|pre|[uo]l|li|h\d|t[dhr]|table|body|html|head|small"
)
_NEAR = 20  # occurrences on each side of an offset that is wrong
_FENCED = re.compile(r"```[a-z]*\s*(.*?)```", re.DOTALL)
_END_OF_THOUGHT = "</think>"


class Quote(NamedTuple):
    words: str
    label: str
    start: int | None = None
    """Where it is said to be, which need not be so."""
    confidence: float | None = None


class Placed(NamedTuple):
    document: Document
    """It is annotated only as far as the answer can be relied on."""
    unplaced: list[Quote]
    is_understood: bool = True
    """If not, as after a refusal or broken JSON, nothing of the document is annotated."""


def place_answer(
    text: str, answer: Any, name: str = "", labels: Collection[str] | None = None
) -> Placed:
    """The answer is JSON, parsed or not, the text with inline marks, or a pipeline's output. If
    `labels` are given, they are matched in any case, and a quote with another is unplaced."""
    quotes, is_whole = _quotes_in(text, answer)
    if quotes is None:
        return Placed(Document(name, text, annotated=()), [], False)
    foreign = list[Quote]()
    if labels is not None:
        ours = {label.casefold(): label for label in labels} | {label: label for label in labels}
        named = [(each, ours.get(each.label) or ours.get(each.label.casefold())) for each in quotes]
        foreign = [each for each, label in named if not label]
        quotes = [each._replace(label=label) for each, label in named if label]
    return place_quotes(text, quotes, name, is_whole, foreign)


def _quotes_in(text: str, answer: Any) -> tuple[list[Quote] | None, bool]:
    """With whether they are all that the answer has to say of the whole text."""
    if not isinstance(answer, str):
        return _listed_quotes(text, answer), True
    if _END_OF_THOUGHT not in text:
        answer = answer.rpartition(_END_OF_THOUGHT)[2]
    bare, is_alone = _last_block(text, answer)
    with suppress(ValueError, RecursionError):
        if isinstance(parsed := json.loads(bare), list | dict):
            listed = _listed_quotes(text, parsed)
            return listed if is_alone else listed or None, is_alone
    plain, quotes = without_marks(answer if "```" in text else bare)
    if wording(plain) != wording(text):  # cut off, or reworded
        return quotes or None, False
    ours, theirs = _Searched(text), _Searched(plain)
    if ours.folded == theirs.folded:
        places = (ours.origins[bisect_left(theirs.origins, each.start or 0)] for each in quotes)
        quotes = [each._replace(start=at) for each, at in zip(quotes, places, strict=True)]
    return quotes, is_alone or "```" in text


def _last_block(text: str, answer: str) -> tuple[str, bool]:
    """With whether it stands alone. Another may be a draft, an example, or the other half of the
    answer, and one that is not closed was cut off. The text repeated says nothing."""
    fenced = [each.strip() for each in _FENCED.findall(answer)]
    blocks = [each for each in fenced if solid(each) != solid(text)] or fenced or [answer.strip()]
    is_closed = not fenced or answer.count("```") == 2 * len(fenced)
    return blocks[-1], len(set(blocks)) == 1 and is_closed


def _listed_quotes(text: str, answer: Any) -> list[Quote] | None:
    if isinstance(answer, dict):
        if key := key_among(answer, SPAN_KEYS, list | dict):
            return _listed_quotes(text, answer[key])
        if quoted_words(answer) and span_parts(answer)[2]:
            return _listed_quotes(text, [answer])
        if not any(isinstance(each, list) for each in answer.values()) and "error" in answer:
            return None
        answer = [
            {"label": label} | each if isinstance(each, dict) else (each, label)
            for label, group in answer.items()
            for each in (group if isinstance(group, list) else [group] if group else ())
            if each != text or label.lower() != "text"
        ]
    if not isinstance(answer, list):
        return None
    if is_pipeline_output(answer):
        return _joined_pieces(text, answer)
    quotes = [quote for each in answer for quote in _quotes_of(text, each)]
    roles = {parse_tag(each.label).role if each.label else "" for each in quotes}
    if "B" in roles and "" not in roles:  # a tag for each word
        words = [{"word": x.words, "entity": x.label, "index": n} for n, x in enumerate(quotes)]
        return _joined_pieces(text, words)
    return [each for each in quotes if each.label != OUTSIDE]


def _quotes_of(text: str, entity: Any) -> list[Quote]:
    """One for each of its labels. What is no entity has no label, and so cannot be placed."""
    start, end, labels, _ = span_parts(entity)
    words = quoted_words(entity)
    if isinstance(entity, list | tuple) and len(entity) == 2:
        labels = entity[1]
    if words is None and start is not None and end is not None and 0 <= start < end <= len(text):
        words = text[start:end] if _is_edge(text, start) and _is_edge(text, end) else None
    if words is None:
        return [Quote(str(entity), "")]
    listed = labels if isinstance(labels, list) and labels else [labels]
    return [Quote(words, " ".join(x.split()) if isinstance(x, str) else "", start) for x in listed]


def is_pipeline_output(listed: Sequence[Any]) -> bool:
    return bool(listed) and all(
        isinstance(each, dict)
        and isinstance(each.get("word"), str)
        and isinstance(first_of(each, "entity_group", "entity"), str)
        for each in listed
    )


def _joined_pieces(text: str, pieces: list[dict[str, Any]]) -> list[Quote]:
    """A word has the tag of its first piece, and a span the score of its least sure word."""
    quotes, last_end, last_index, is_open = list[Quote](), 0, None, False
    for piece in pieces:
        role, label = parse_tag(piece.get("entity_group") or piece["entity"] or OUTSIDE)
        start, end, _, _ = span_parts(piece)
        word, index = piece["word"].removeprefix("##").lstrip("▁Ġ "), piece.get("index")
        is_next = isinstance(index, int) and index - 1 == last_index
        is_suffix = piece["word"].startswith("##") and (is_next or index is None)
        if start is not None and end is not None and 0 <= start < end <= len(text):
            start, end = trimmed(text, start, end)
        if start is not None and end is not None and _agrees(word, text[start:end]):
            start, end = _whole_words(text, start, end)
            word, gap = text[start:end], text[last_end:start]
            is_suffix, is_next = start < last_end, not gap.strip()
            rest, last_end = text[last_end:end], max(last_end, end)
        else:
            start, rest = None, word if is_suffix else f" {word}"
        last_index = index
        goes_on = is_open and is_next and "entity_group" not in piece and role in ("I", "E", "")
        score = float(piece["score"]) if hasattr(piece.get("score"), "__float__") else None
        if is_suffix:
            if is_open:
                quotes[-1] = quotes[-1]._replace(words=quotes[-1].words + rest)
        elif goes_on and quotes[-1].label == label:
            least = min(filter(None, (score, quotes[-1].confidence)), default=None)
            quotes[-1] = quotes[-1]._replace(words=quotes[-1].words + rest, confidence=least)
        elif is_open := role != OUTSIDE and bool(word):
            quotes.append(Quote(word, label, start, score))
    return quotes


def _agrees(piece: str, words: str) -> bool:
    """A tokeniser may strip accents, show bytes or lack the word, so only ASCII is compared."""
    is_plain = piece.isascii() and words.isascii() and not re.search(r"\[UNK]|<unk>", piece)
    return bool(words) and (not is_plain or wording(piece) == wording(words))


def _is_edge(text: str, at: int) -> bool:
    if _ACCENT.match(text, at) or (
        at and _ACCENT.match(text, at - 1) and text[at : at + 1].isalpha()
    ):
        return False
    return not INSIDE_A_WORD.match(text, at) or bool(_UNSPACED.match(text, at))


def _whole_words(text: str, start: int, end: int) -> tuple[int, int]:
    while start and not _is_edge(text, start):
        start -= 1
    while not _is_edge(text, end):
        end += 1
    return start, end


def without_marks(marked: str) -> tuple[str, list[Quote]]:
    """The text less its <PER>Ada</PER> and [Ada](PER), which may nest, and what they held.
    Brackets and tags that do not pair up, links and HTML's own tags are text."""
    opened, pairs = dict[str, list[re.Match[str]]](), []
    for match in _MARK.finditer(marked):
        name = match["opens"] or match["closes"] or "["
        stack = opened.setdefault(name.lower(), [])
        if match["opens"] or match["bracket"]:
            stack.append(match)
        elif stack:
            opening = stack.pop()
            own = None if name == "[" or _HTML.fullmatch(name) else opening["opens"]
            if label := match["label"] or opening["type"] or own:
                pairs.append((opening, match, label))
    pieces, moved, position, length = [], {}, 0, 0
    for mark in sorted((mark for *marks, _ in pairs for mark in marks), key=re.Match.start):
        pieces.append(marked[position : mark.start()])
        length += len(pieces[-1])
        moved[mark], position = length, mark.end()
    text = "".join([*pieces, marked[position:]])
    bounds = ((*trimmed(text, moved[first], moved[last]), label) for first, last, label in pairs)
    return text, [Quote(text[a:b], label, a) for a, b, label in sorted(bounds) if a < b]


@cache
def _folded_character(character: str) -> str:
    return _ALIKE.get(character) or solid(unicodedata.normalize("NFKD", character.casefold()))


def _fold(text: str) -> str:
    """Equal however it is cased, spaced or quoted."""
    return "".join(map(_folded_character, text))


class _Searched:
    """A text, in which to look for quotes."""

    def __init__(self, text: str) -> None:
        self.text, self._found = text, dict[str, list[tuple[int, int]]]()

    @cached_property
    def folded(self) -> str:
        return _fold(self.text)

    @cached_property
    def origins(self) -> list[int]:
        """For each folded character, its place in the text; and then the text's end."""
        places = (at for at, each in enumerate(self.text) for _ in _folded_character(each))
        return [*places, len(self.text)]

    def _search(self, key: str) -> Iterator[tuple[int, int]]:
        at = -1
        while key and (at := self.folded.find(key, at + 1)) >= 0:
            start, end = self.origins[at], self.origins[at + len(key) - 1] + 1
            is_whole = _fold(self.text[start:end]) == key
            if is_whole and _is_edge(self.text, start) and _is_edge(self.text, end):
                yield start, end

    def occurrences(self, words: str) -> list[tuple[int, int]]:
        """At word edges. Failing that, without the quotation marks or the full stop round them."""
        if (key := _fold(words)) not in self._found:
            self._found[key] = list(self._search(key)) or list(self._search(key.strip("'.,")))
        return self._found[key]


class _Placer:
    def __init__(self, text: str, quotes: Sequence[Quote]) -> None:
        self.text, self.searched = text, _Searched(text)
        self.counts = Counter(_fold(each.words) for each in quotes)
        self.quotes, self.spans = quotes, dict[tuple[int, int, str], CharacterSpan]()
        self.taken, self.position = bytearray(len(text)), 0

    @cached_property
    def _longest(self) -> list[int]:
        """For each character, the length of the longest quote that may lie over it."""
        longest = [0] * len(self.text)
        words = {each.words for each in self.quotes}
        found = {place for each in words for place in self.searched.occurrences(each)}
        for start, end in sorted(found, key=lambda place: place[1] - place[0]):
            longest[start:end] = [end - start] * (end - start)
        return longest

    def is_as_said(self, quote: Quote) -> bool:
        is_inside = quote.start is not None and quote.start >= 0 and bool(quote.words.strip())
        return is_inside and self.text.startswith(quote.words, quote.start)

    def _best(self, quote: Quote, found: list[tuple[int, int]]) -> tuple[int, int]:
        """A free place, outside any longer quote, written as quoted; then the nearest or next."""
        takes_all = self.counts[_fold(quote.words)] >= len(found)
        if quote.start is None:
            first = bisect_left(found, (self.position, 0))
            ordered = found[first:] + found[:first]
        else:
            middle = bisect_right(found, (quote.start, 0))
            near = found[max(middle - _NEAR, 0) : middle + _NEAR]
            ordered = sorted(near, key=lambda place: abs(place[0] - (quote.start or 0)))
        faults = {}
        for start, end in ordered:
            faults[start, end] = (
                (start, end, quote.label) in self.spans,
                quote.start is None and 1 in self.taken[start:end],
                quote.start is None and self._longest[start] > end - start,
                not takes_all and self.text[start:end] != quote.words.strip(),
            )
            if not any(faults[start, end]):
                break
        return min(faults, key=faults.__getitem__)

    def add(self, quote: Quote) -> bool:
        if self.is_as_said(quote) and quote.start is not None:
            start, end = trimmed(self.text, quote.start, quote.start + len(quote.words))
        elif found := self.searched.occurrences(quote.words):
            start, end = self._best(quote, found)
        else:
            return False
        if start < end:
            span = CharacterSpan(start, end, quote.label, quote.confidence)
            self.spans.setdefault(span[:3], span)
            self.taken[start:end], self.position = b"\1" * (end - start), end
        return start < end

    def further_mentions(self) -> set[tuple[int, int]]:
        """Models often list a name once, however often it occurs. So its other places are open."""
        return {
            (start, end)
            for words in {each.words.strip() for each in self.quotes if each.start is None}
            for found in [self.searched.occurrences(words)]
            for written in [{self.text[a:b] for a, b in found if 0 not in self.taken[a:b]}]
            for start, end in found
            if self.text[start:end] in written and 1 not in self.taken[start:end]
        }


def place_quotes(
    text: str,
    quotes: Sequence[Quote],
    name: str = "",
    is_whole: bool = True,
    unplaced: Sequence[Quote] = (),
) -> Placed:
    """A quote that is not found may stand for any of the text, so only the spans are then known."""
    placer, left = _Placer(text, quotes), list(unplaced)
    for quote in sorted(quotes, key=lambda each: not placer.is_as_said(each)):
        if not (quote.label and placer.add(quote)):
            left.append(quote)
    spans = in_order(placer.spans.values())
    annotated = tuple(Stretch(*span[:2]) for span in spans)
    if is_whole and not left:
        annotated = outside(EVERYWHERE, placer.further_mentions())
    return Placed(Document(name, text, spans, annotated=annotated), left)
