"""Finding out how a file's offsets count, and checking them against its texts.

Tools that run in a browser or in Java count an emoji as two characters, and some count a Windows
line end as one. A reading is judged by the words that the file quotes, or else by word edges.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, combinations

import regex

from slf_app.documents.spans import EVERYWHERE, solid
from slf_app.errors import InputError, quote
from slf_app.formats.alterations import Alteration
from slf_app.formats.building.placing import INSIDE_A_WORD, Placed, Quote, place_quotes
from slf_app.formats.records import FileSpan, Marked

Counting = tuple[str, ...]
"""The ways in which offsets differ from characters. With none, they count characters."""

_WAYS = {
    "utf-16": "an emoji as two characters",
    "crlf": "a Windows line end as one character",
    "bom": "the byte-order mark",
    "utf-8": "bytes",
    "inclusive": "a span's last character as its end",
}
_ASTRAL = regex.compile(r"[^\0-\uffff]")
_FEW = 0.05  # the share of texts whose offsets may be wrong without the whole file being so
_BOM = "\ufeff"
_CUT_WORD = 3  # the doubt that it raises, where a stray space at a span's edge raises 1


def _widths(text: str, counting: Counting) -> list[int]:
    if "utf-8" in counting:
        return [len(char.encode(errors="surrogatepass")) for char in text]
    widths = [1] * len(text)
    for match in _ASTRAL.finditer(text) if "utf-16" in counting else ():
        widths[match.start()] = 2
    for match in regex.finditer("\r\n", text) if "crlf" in counting else ():
        widths[match.start()] = 0
    return widths


def utf16_offsets(text: str) -> list[int] | None:
    """For each position in the text, its offset in UTF-16. None where that is the same."""
    if text.isascii() or not _ASTRAL.search(text):
        return None
    return list(accumulate(_widths(text, ("utf-16",)), initial=0))


def recounted(text: str, marks: Sequence[FileSpan], counting: Counting) -> list[FileSpan] | None:
    """The marks in characters, or None if one of them falls outside the text or in a character."""
    if "inclusive" in counting:
        marks = [mark._replace(span=mark.span._replace(end=mark.span.end + 1)) for mark in marks]
        counting = tuple(way for way in counting if way != "inclusive")
    if not counting:
        return list(marks) if all(mark.span.end <= len(text) for mark in marks) else None
    shift = 0
    if "bom" in counting:  # one side has the mark, and the other has not
        shift = -1 if text.startswith(_BOM) else 1
    counted = list(accumulate(_widths(text, counting), initial=shift))
    moved = []
    for mark in marks:
        first, last = max(mark.span.start, shift), max(mark.span.end, shift)
        start, end = bisect_right(counted, first) - 1, bisect_left(counted, last)
        if end > len(text) or (counted[start], counted[end]) != (first, last):
            return None
        moved.append(mark._replace(span=mark.span._replace(start=min(start, end), end=end)))
    return moved


def _countings(document: Marked) -> Iterator[Counting]:
    """Those that could make a difference to this text, the simplest first."""
    text = document.text
    matters = {
        "utf-16": _ASTRAL.search(text),
        "crlf": "\r\n" in text,
        "bom": document.lost_bom or text.startswith(_BOM),
    }
    ways = [way for way in matters if matters[way]]
    for count in range(len(ways) + 1):
        yield from combinations(ways, count)


def _is_quoted_rightly(text: str, mark: FileSpan) -> bool:
    found = mark.words_in(text)
    if mark.quoted is None:
        return True
    return solid(found) in (solid(mark.quoted), solid(mark.quoted.replace("\\n", "\n")))


def _doubt(text: str, marks: Sequence[FileSpan]) -> int:
    doubt = 0
    for (start, end, *_), *_ in marks:
        doubt += _CUT_WORD * sum(bool(INSIDE_A_WORD.match(text, edge)) for edge in (start, end))
        doubt += text[start : start + 1].isspace() + text[end - 1 : end].isspace()
    return doubt


def _bare(text: str, marks: Sequence[FileSpan]) -> tuple[tuple[int, str], ...]:
    """What the marks cover, whatever white space they take in."""
    return tuple(
        (mark.span.end - len(words.lstrip()), words.strip())
        for mark in marks
        for words in [mark.words_in(text)]
    )


def _best_readings(
    document: Marked, countings: Sequence[Counting]
) -> dict[Counting, list[FileSpan]]:
    text, marks = document.text, document.marks or []
    readings = {
        counting: moved
        for counting in countings
        if (moved := recounted(text, marks, counting)) is not None
        and all(_is_quoted_rightly(text, mark) for mark in moved)
    }
    if len(readings) < 2:
        return readings
    if any(mark.quoted for mark in marks):
        return dict([next(iter(readings.items()))])
    doubts = {counting: _doubt(text, moved) for counting, moved in readings.items()}
    return {each: readings[each] for each in readings if doubts[each] == min(doubts.values())}


def _agree(document: Marked, readings: dict[Counting, list[FileSpan]]) -> bool:
    return len({_bare(document.text, marks) for marks in readings.values()}) == 1


def _as_written(document: Marked, changes: list[Alteration]) -> list[FileSpan]:
    """No counting fits. That is harmless only if the quoted words differ in punctuation."""
    text, source = document.text, document.source
    for mark in document.marks or ():
        if (end := mark.span.end) > len(text):
            raise source.error(
                mark.where,
                f"a span ends at {end}, past the end of its text ({len(text)} characters). "
                "Export the text and its spans again, without editing the text.",
            )
        if not _is_quoted_rightly(text, mark):
            found = mark.words_in(text)
            detail = f"{quote(mark.quoted)} is quoted, but the offsets point at {quote(found)}"
            if list(filter(str.isalnum, found)) != list(filter(str.isalnum, mark.quoted or "")):
                advice = "The text was changed after it was annotated: use the original."
                raise source.error(mark.where, f"{detail}. {advice}")
            kind = "Quoted text differs in punctuation"
            changes.append(Alteration(kind, source.place(mark.where), detail, 0))
    return document.marks or []


def take_placed(document: Marked, found: Placed, changes: list[Alteration]) -> None:
    """Gives the document these spans, and says what is not certain."""
    where, annotated = document.where, found.document.annotated
    document.marks = [FileSpan(span, where) for span in found.document.spans]
    document.exact = True
    for words, label, *_ in found.unplaced:
        kind = "Quoted span that is not in its text, which is not taken as fully labelled"
        changes.append(Alteration(kind, document.place, f"{quote(words)} {label}", 1))
    if annotated != EVERYWHERE:
        document.annotated = annotated
        for start, end in found.document.unknown() if not found.unplaced else ():
            kind = "Words that the answer leaves open, such as a name's other mentions"
            changes.append(Alteration(kind, document.place, quote(document.text[start:end]), 0))


def _misfits(document: Marked, are_few: bool, changes: list[Alteration]) -> list[FileSpan]:
    """No counting fits. Where that is rare, or a model's doing, the quoted words are looked for."""
    marks = document.marks or []
    is_quoted = all(mark.quoted for mark in marks)
    if not (are_few or (is_quoted and document.may_be_off)):
        return _as_written(document, changes)
    with suppress(InputError):
        if all(0 <= mark.span.start < mark.span.end for mark in marks):
            notes = list[Alteration]()
            kept = _as_written(document, notes)
            changes += notes
            return kept
    if not is_quoted:
        kind = "Offsets that do not fit their text, which is taken as not labelled"
        changes.append(Alteration(kind, document.place, quote(document.text), len(marks)))
        document.annotated = ()
        return []
    quotes = [Quote(mark.quoted or "", mark.span.label, mark.span.start) for mark in marks]
    kind = "Offsets that miss their quoted words; the words were looked for"
    changes.append(Alteration(kind, document.place, "", 0))
    take_placed(document, place_quotes(document.text, quotes), changes)
    return document.marks or []


def _unclear(document: Marked) -> Exception:
    ways = [each[0] for each in _countings(document) if len(each) == 1]
    return document.source.error(
        document.where,
        f"the offsets may count {' or '.join(_WAYS[way] for way in ways)}, and nothing in the "
        f"file shows whether they do. Say so with --offsets {','.join(ways)} if they do, or with "
        "--offsets characters.",
    )


def _candidates(document: Marked, asked: Sequence[str]) -> dict[Counting, list[FileSpan]]:
    for mark in document.marks or ():
        if not 0 <= mark.span.start <= mark.span.end:
            if document.may_be_off and mark.quoted:
                return {}
            message = f"a span runs from {mark.span.start} to {mark.span.end}. Correct its offsets."
            raise document.source.error(mark.where, message)
    if asked:
        return _best_readings(document, [tuple(way for way in _WAYS if way in asked)])
    if document.exact:
        return _best_readings(document, [()])
    readings = _best_readings(document, list(_countings(document)))
    if not readings and all(mark.quoted for mark in document.marks or ()):
        inclusive = [(*each, "inclusive") for each in _countings(document)]
        return _best_readings(document, [*inclusive, ("utf-8",)])
    return readings


def verified_marks(
    documents: Sequence[Marked], asked: Sequence[str], changes: list[Alteration]
) -> Iterator[list[FileSpan]]:
    """Each document's marks, in characters. One that leaves the counting open follows the rest."""
    candidates = [_candidates(each, asked) for each in documents]
    votes, are_few = Counter[str](), candidates.count({}) <= _FEW * len(documents)
    for document, readings in zip(documents, candidates, strict=True):
        for way in max(_countings(document), key=len) if readings else ():
            votes[way] += all(way in each for each in readings)
            votes[way] -= all(way not in each for each in readings)
    for document, readings in zip(documents, candidates, strict=True):
        if not readings:
            yield _misfits(document, are_few, changes)
            continue
        support = {each: sum(votes[way] for way in each) for each in readings}
        liked = {
            each: readings[each] for each in readings if support[each] == max(support.values())
        }
        counting, marks = next(iter(liked.items()))
        is_guess = counting and not asked and not any(mark.quoted for mark in marks)
        cuts_words = is_guess and _doubt(document.text, marks) >= _CUT_WORD * len(marks)
        if cuts_words or (len(liked) > 1 and not _agree(document, liked)):
            raise _unclear(document)
        if marks != (document.marks or []):
            kind = f"Offsets counted {' and '.join(_WAYS[way] for way in counting)}; corrected"
            changes.append(Alteration(kind, document.source.place(document.where), "", 0))
        yield marks
