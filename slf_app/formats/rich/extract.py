"""The text of a rich file, and the way back from edits of that text to the file's own strings.

A reader puts each string of the file in a `Slot`, and shows slots in the body or in the side
places, which a person who opens the file does not see. Its writer passes on nothing else that
could hold words.
"""

import io
import unicodedata
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple
from urllib.parse import unquote

import regex

from slf_app.documents import limits
from slf_app.documents.spans import Edit, spliced
from slf_app.errors import InputError, quote
from slf_app.formats.alterations import STRIPPED, UNREAD
from slf_app.formats.source import Source

PARAGRAPH = "\n\n"
NOWHERE = "about:blank"
GREY_PNG = bytes.fromhex(
    "89504e470d0a1a0a0000000d49484452000000010000000108000000003a7e9b55"
    "0000000a49444154789c63b80b0000df00de297970b60000000049454e44ae426082"
)
"""One pixel, which is stretched over the place of a picture."""

_GAPS = ("", " ", "\t", "\n", PARAGRAPH)
_LIMITS = {
    "bytes unpacked": limits.RICH_FILE_BYTES,
    "bytes of markup": limits.RICH_MARKUP_BYTES,
    "characters of text": limits.RICH_TEXT_CHARS,
    "pages": limits.PDF_PAGES,
}
_MEANT = {"us-ascii": None, "ascii": None, "iso-8859-1": "cp1252", "gb2312": "gb18030"}
_LETTERS_TO_JOIN = 5  # a word so long is known even when other letters touch it


class UnreadableError(InputError):
    """A whole file or attachment cannot be read. Whoever knows its name adds that."""


class Omission(NamedTuple):
    kind: str
    where: str | None
    what: str


@dataclass(eq=False, slots=True)
class Slot:
    """One string of the file. Edits count from its start."""

    text: str
    store: Callable[[str], object] | None = None
    """Puts a changed string in the file."""
    edits: list[Edit] = field(default_factory=list)

    def merged_edits(self) -> list[Edit]:
        """A slot that is shown twice can get edits that overlap."""
        merged = list[Edit]()
        ordered = sorted(self.edits, key=lambda each: (each.start, -each.end, not each.replacement))
        for start, end, replacement in ordered:
            if merged and start < merged[-1].end:
                merged[-1] = merged[-1]._replace(end=max(end, merged[-1].end))
            else:
                merged.append(Edit(start, end, replacement))
        return merged

    @property
    def result(self) -> str:
        return spliced(self.text, self.merged_edits())


class _Piece(NamedTuple):
    text: str
    slot: Slot | None
    offset: int = 0


class Flow:
    """Running text, made of stretches of slots and the gaps between them."""

    def __init__(self) -> None:
        self.pieces = list[_Piece]()
        self._gap = ""

    def gap(self, gap: str) -> None:
        """Of the gaps between two pieces, the widest is kept."""
        self._gap = max(self._gap, gap, key=_GAPS.index)

    def _append(self, piece: _Piece) -> None:
        if self._gap and self.pieces:
            self.pieces.append(_Piece(self._gap, None))
        self._gap = ""
        self.pieces.append(piece)

    def show(self, slot: Slot, start: int = 0, end: int | None = None) -> None:
        if text := slot.text[start:end]:
            self._append(_Piece(text, slot, start))

    def say(self, text: str) -> None:
        """Words that give a slot its context, and are not in the file."""
        if text:
            self._append(_Piece(text, None))

    def extend(self, other: "Flow") -> None:
        self.gap(PARAGRAPH)
        for piece in other.pieces:
            self._append(piece)
        self.gap(PARAGRAPH)

    def slots_since(self, count: int) -> list[Slot]:
        return [piece.slot for piece in self.pieces[count:] if piece.slot]

    @property
    def text(self) -> str:
        return "".join(piece.text for piece in self.pieces)


class Extract:
    """All that was read of a file, and all that was not."""

    def __init__(self, encoding: str | None, spent: Counter[str] | None = None) -> None:
        self.encoding = encoding
        """The one that the user named, for text that declares none or a wrong one."""
        self.body, self.side = Flow(), Flow()
        self.omissions = list[Omission]()
        self.spent = Counter[str]() if spent is None else spent
        """Against the limits, which a message shares with its attachments."""
        self._terse = list[Slot]()
        self._asides = dict[str, Slot]()
        self._neutral = dict[str, str]()
        self._copies = list[tuple[Slot, Slot]]()
        self._links = list[tuple[Slot, list[Slot]]]()

    def decoded(self, data: bytes, declared: str | None) -> str:
        """A byte-order mark counts for more than a declaration, and "ASCII" for nothing."""
        declared = _MEANT.get((declared or "").lower(), declared)
        for encoding in (declared or self.encoding, self.encoding or declared):
            source = Source("", len(data), partial(io.BytesIO, data))
            source.named_encoding = None if source.has_bom else encoding
            with suppress(InputError):
                if "\0" not in (text := source.text()):
                    return text
        expected = quote(declared) if declared else "a known encoding"
        raise UnreadableError(f"this is not text in {expected}. Name its encoding with --encoding.")

    def spend(self, count: int, what: str) -> None:
        self.spent[what] += count
        if self.spent[what] > _LIMITS[what]:
            raise UnreadableError(
                f"it has more than the limit of {_LIMITS[what]:,} {what}. Split it up."
            )

    def check_length(self) -> None:
        self.spent["characters of text"] = 0  # a reader may have counted some already
        self.spend(len(self.text), "characters of text")

    def unread(self, what: str, where: str | None = None) -> None:
        self.omissions.append(Omission(UNREAD, where, what))

    def stripped(self, what: str) -> None:
        self.omissions.append(Omission(STRIPPED, None, what))

    def terse(self, slot: Slot) -> Slot:
        """Marks a slot as too short of context for a model to be trusted with it: it also loses
        the words that are hidden elsewhere in the file."""
        self._terse.append(slot)
        return slot

    def aside(self, text: str, store: Callable[[str], object] | None = None) -> Slot:
        """A side place. Equal strings are read once and change alike, so references hold."""
        slot = Slot(text, store)
        if first := self._asides.get(text):
            self._copies.append((slot, first))
        elif any(map(str.isalnum, text)):
            self._asides[text] = self.terse(slot)
            self.side.gap(PARAGRAPH)
            self.side.show(slot)
            self.side.gap(PARAGRAPH)
        return slot

    def address(self, address: str, clear: Callable[[], object]) -> Slot:
        """Half an address leads nowhere, and may still tell who: it goes whole or stays whole."""
        return self.aside(unquote(address), lambda _: clear())

    def identifier(self, name: str, store: Callable[[str], object], read: bool = True) -> None:
        """A name that others refer to: of a style, a class or a bookmark. If any of it is hidden,
        it gets a neutral one of its own. One that is not read only loses words hidden elsewhere."""

        def rename(_: str) -> None:
            store(self._neutral.setdefault(name, f"hidden{len(self._neutral) + 1}"))

        if read:
            self.aside(name, rename)
        else:
            self.terse(Slot(name, rename))

    def tie(self, target: Slot, shown: list[Slot]) -> None:
        """A link's target goes if any of the words that stand for it do."""
        self._links.append((target, shown))

    def include(self, other: "Extract", name: str | None, as_side: bool = False) -> None:
        """Takes in a part of a message, once that has been read to its end."""
        (self.side if as_side else self.body).extend(other.body)
        self.side.extend(other.side)
        self._terse += other._terse
        self._copies += other._copies
        self._links += other._links
        for kind, where, what in other.omissions:
            self.omissions.append(
                Omission(kind, ", ".join(filter(None, [name, where])) or None, what)
            )

    def _whole(self) -> Flow:
        whole = Flow()
        whole.extend(self.body)
        whole.extend(self.side)
        return whole

    @property
    def text(self) -> str:
        """The body, and then the side places."""
        return self._whole().text

    def apply(self, edits: Iterable[Edit]) -> None:
        """Hands edits of `text` to the slots, and stores those that change. Only once."""
        whole, edits = self._whole(), list(edits)
        _deal(whole.pieces, edits)
        _hide_again(self._terse, whole.text, edits)
        for copy, first in self._copies:
            copy.edits = list(first.edits)
        for target, shown in self._links:
            if any(slot.edits for slot in shown):
                target.edits = [Edit(0, len(target.text), NOWHERE)]
        others = (pair[0] for pair in (*self._copies, *self._links))
        for slot in dict.fromkeys([*whole.slots_since(0), *self._terse, *others]):
            if slot.edits and slot.store:
                slot.store(slot.result)


def _deal(pieces: list[_Piece], edits: list[Edit]) -> None:
    """A replacement goes to the first slot that its edit touches, and the others lose their part.
    A mask is shared out, so that each character keeps its place and its looks."""
    starts = [0]
    for piece in pieces:
        starts.append(starts[-1] + len(piece.text))
    for start, end, replacement in edits:
        is_mask = len(replacement) == end - start and not any(map(str.isalnum, replacement))
        for number in range(bisect_right(starts, start) - 1, bisect_right(starts, end - 1)):
            if (slot := pieces[number].slot) is None:
                continue
            first, last = max(start, starts[number]), min(end, starts[number + 1])
            shift = pieces[number].offset - starts[number]
            share = replacement[first - start : last - start] if is_mask else replacement
            slot.edits.append(Edit(first + shift, last + shift, share))
            replacement = replacement if is_mask else ""


def _telling_words(hidden: str) -> Iterator[str]:
    """Names and long numbers, also as an address would spell them, with no accents."""
    if "@" in hidden or "://" in hidden or hidden.startswith("www."):
        return
    for word in regex.findall(r"\p{L}[\p{L}\p{M}]{2,}|\d{5,}", hidden):
        if not word.islower() or hidden.islower():
            yield word
            yield regex.sub(r"\p{M}", "", unicodedata.normalize("NFKD", word))


def _hide_again(slots: list[Slot], text: str, edits: list[Edit]) -> None:
    stand_ins = dict[str, str]()
    for start, end, replacement in edits:
        for word in _telling_words(text[start:end]):
            stand_ins.setdefault(word.casefold(), " ".join(replacement.split()))
    if not stand_ins:
        return
    # Between letters, a capital starts a new word: "notesOakhurst".
    pattern = regex.compile(
        r"(?fi:\L<long>)|(?:(?<!\p{L})|(?=\p{Lu})(?<=\p{Ll}))(?fi:\L<short>)(?!\p{Ll})",
        long=[word for word in stand_ins if len(word) >= _LETTERS_TO_JOIN] or ["\0"],
        short=[word for word in stand_ins if len(word) < _LETTERS_TO_JOIN] or ["\0"],
    )
    for slot in slots:
        is_prose = " " in slot.text  # where "may" and "the" are only words
        for found in pattern.finditer(slot.text):
            if not (is_prose and found[0].islower() and len(found[0]) < _LETTERS_TO_JOIN):
                stand_in = stand_ins.get(found[0].casefold(), "*")
                slot.edits.append(Edit(found.start(), found.end(), stand_in))
