"""Other ways to write the same text, with its spans carried along. A score should survive them."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import accumulate, pairwise

from slf_app.documents.corpus import Corpus, Document
from slf_app.documents.spans import EVERYWHERE, Edit, spliced
from slf_app.evaluation.gold_set import GoldSet
from slf_app.tokens.tokeniser import Tokeniser

TextChange = Callable[[Document], Iterable[Edit]]
"""No edit reaches across a span's edge."""

UNCHANGED = "as it is"
_COLUMNS = 40
_CLOSES = re.compile(r"[.,;:!?%)\]]+|['’](?i:s|re|ve|ll|d|m)?|(?i:n['’]t)")
_OPENS = frozenset("([¿¡$")


def _each(pattern: str, new: Callable[[str], str]) -> TextChange:
    return lambda document: (
        Edit(*found.span(), new(found[0])) for found in re.finditer(pattern, document.text)
    )


def _titled(document: Document) -> Iterator[Edit]:
    for found in re.finditer(r"(?<![\w'’])[^\W\d_]|(?<=\w)(\w)", document.text):
        yield Edit(*found.span(), found[0].lower() if found[1] else found[0].title())


def _wrapped(document: Document) -> Iterator[Edit]:
    line_start = 0
    for found in re.finditer(r"(\s*)(\S+)", document.text):
        if "\n" in found[1]:
            line_start = found.start(2)
        elif found[1] and found.end() - line_start > _COLUMNS:
            line_start = found.start(2)
            yield Edit(*found.span(1), "\n")


def _curly(document: Document) -> Iterator[Edit]:
    for found in re.finditer(r"""(?<![^\s(\[])(["'])(?=\w)|["']""", document.text):
        yield Edit(*found.span(), {'"': "”“", "'": "’‘"}[found[0]][bool(found[1])])


def _without_accents(letter: str) -> str:
    parts = unicodedata.normalize("NFD", letter)
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", parts))


def _emoji(document: Document) -> Iterator[Edit]:
    """After every other span, where it tempts most, and at the end."""
    text = document.text
    ends = {span.end for span in document.spans[::2] if not text[span.end : span.end + 1].strip()}
    inside = {at for span in document.spans for at in range(span.start + 1, span.end)}
    return (Edit(at, at, " 😀") for at in sorted({*ends, len(text.rstrip())} - inside))


CHANGES: dict[str, TextChange] = {
    "in lower case": _each(r"\w", str.lower),
    "in title case": _titled,
    "in capitals": _each(r"\w", str.upper),
    f"wrapped at {_COLUMNS} columns": _wrapped,
    "with curly quotes": _curly,
    "with a final full stop": _each(r"(?<=\w)\Z", lambda _: "."),
    "without accents": _each(r"[^\0-\x7f]", _without_accents),
    "with doubled spaces and tabs": _each(" ", lambda _: " \t"),
    "with emoji": _emoji,
    "with soft hyphens": _each(r"(?<=\b[^\W\d_]{3})(?=[^\W\d_]{3})", lambda _: "\u00ad"),
    "with full-width digits": _each("[0-9]", lambda digit: chr(ord(digit) + 0xFEE0)),
}


def _edited(document: Document, edits: Iterable[Edit]) -> Document:
    """What is put in at a span's edge stays outside it."""
    listed = list(edits)
    starts, ends = [each.start for each in listed], [each.end for each in listed]
    growth = list(accumulate((len(new) - (end - start) for start, end, new in listed), initial=0))

    def moved(ranges: tuple) -> tuple:
        return tuple(
            each._replace(
                start=each.start + growth[bisect_right(ends, each.start)],
                end=each.end + growth[bisect_left(starts, each.end)],
            )
            for each in ranges
        )

    return replace(
        document,
        text=spliced(document.text, listed),
        spans=moved(document.spans),
        annotated=EVERYWHERE if document.annotated == EVERYWHERE else moved(document.annotated),
        cut=None,
    )


def changed(corpus: Corpus, change: TextChange) -> Corpus:
    """As text, without tokens."""
    documents = tuple(_edited(each, change(each)) for each in corpus.documents)
    return Corpus(documents, corpus.task, tokenised=False)


def punctuation_attached(document: Document) -> Iterator[Edit]:
    """Given tokens as people write them: no space before a comma, or inside quotes."""
    for sentence in document.cut or ():
        is_quoted = sentence.tokens[0] == '"'
        for at, (before, token) in enumerate(pairwise(sentence.tokens)):
            opens = before in _OPENS or (before == '"' and is_quoted)
            if opens or _CLOSES.fullmatch(token) or (token == '"' and is_quoted):
                yield Edit(sentence.end_of(at), sentence.starts[at + 1], "")
            is_quoted ^= token == '"'


def as_text(corpus: Corpus, attach: bool = True) -> Corpus:
    """What the changes start from. Tokens that were cut at spaces have nothing to `attach`."""
    return changed(corpus, punctuation_attached if attach and corpus.tokenised else lambda _: ())


def versions(corpus: Corpus, tokeniser: Tokeniser) -> dict[str, GoldSet]:
    """The corpus as text, and under each change, as this tokeniser cuts them."""
    plain = as_text(corpus, attach=tokeniser.splits != "spaces")
    texts = {UNCHANGED: plain} | {name: changed(plain, each) for name, each in CHANGES.items()}
    return {name: GoldSet(each, tokeniser) for name, each in texts.items()}
