"""A new PDF, whose pages are pictures with their text behind them. Nothing is copied into it."""

import io
import unicodedata
import zlib
from typing import Any, NamedTuple

from PIL.Image import Image
from pypdf import PdfWriter, generic
from pypdf.annotations import Text

from slf_app.formats.rich.pdf_pages import Box

_CODES = range(33, 127)  # those that every viewer's Courier has a glyph for
_ADVANCE = 0.6  # of each of them, in ems
_DESCENT = 0.22


class Word(NamedTuple):
    text: str
    box: Box
    quarter: int
    visible: bool


def _object(value: Any) -> Any:
    if isinstance(value, generic.PdfObject):
        return value
    if isinstance(value, dict):
        pairs = {_object(key): _object(each) for key, each in value.items()}
        return generic.DictionaryObject(pairs)
    return (generic.NameObject if isinstance(value, str) else generic.NumberObject)(value)


def _placing(word: Word) -> str:
    """The text matrix that fits a word into its box."""
    left, bottom, right, top = word.box
    cos, sin = [(1, 0), (0, 1), (-1, 0), (0, -1)][word.quarter]
    x, y = [(left, bottom), (right, bottom), (right, top), (left, top)][word.quarter]
    length, height = (top - bottom, right - left) if sin else (right - left, top - bottom)
    wide, high = max(length, 0.1) / (_ADVANCE * len(word.text)), max(height, 0.1) * 0.9
    if word.visible:
        wide = min(wide, high)
    rise = _DESCENT * height
    matrix = (wide * cos, wide * sin, -high * sin, high * cos, x - rise * sin, y + rise * cos)
    return " ".join(f"{each:.3f}" for each in matrix) + " Tm"


class PicturePdf:
    """Hidden text is set in Courier, which needs no embedding. Each copy of that font stands for
    another 94 characters of any script, as its ToUnicode map says."""

    def __init__(self) -> None:
        self._writer = PdfWriter()
        self._numbers = dict[str, int]()
        self._fonts: Any = self._writer._add_object(generic.DictionaryObject())
        self._outline = list[Any]()

    def _stream(self, data: bytes, entries: dict[str, Any] | None = None) -> Any:
        stream = generic.StreamObject()
        stream.set_data(zlib.compress(data))
        stream.update(_object({"/Filter": "/FlateDecode", **(entries or {})}))
        return self._writer._add_object(stream)

    def _shown(self, word: Word) -> str:
        seen = word.text.encode("cp1252", "replace")
        if word.visible and seen.decode("cp1252") == word.text:
            return f"0 Tr /Seen 1 Tf {_placing(word)} <{seen.hex()}> Tj"
        is_backwards = any(unicodedata.bidirectional(each) in ("R", "AL") for each in word.text)
        operators, current = [f"3 Tr {_placing(word)}"], None
        for character in word.text[::-1] if is_backwards else word.text:
            number = self._numbers.setdefault(character, len(self._numbers))
            font, code = divmod(number, len(_CODES))
            if font != current:
                operators.append(f"{'> Tj ' * (current is not None)}/F{font} 1 Tf <")
            operators.append(f"{_CODES[code]:02x}")
            current = font
        return " ".join(operators) + "> Tj"

    def add_page(self, picture: Image, box: Box, rotation: int, words: list[Word]) -> None:
        left, bottom, right, top = box
        page = self._writer.add_blank_page(1, 1)
        page.mediabox, page.rotation = generic.RectangleObject(box), rotation
        grey = picture.convert("L")
        is_grey = grey.convert("RGB") == picture  # which halves the file
        colours, picture = ("/DeviceGray", grey) if is_grey else ("/DeviceRGB", picture)
        image = {"/Subtype": "/Image", "/Width": picture.width, "/Height": picture.height}
        image |= {"/Type": "/XObject", "/ColorSpace": colours, "/BitsPerComponent": 8}
        pictures = {"/Page": self._stream(picture.tobytes(), image)}
        drawing = f"q {right - left:f} 0 0 {top - bottom:f} {left:f} {bottom:f} cm /Page Do Q"
        content = "\n".join([drawing, "BT", *map(self._shown, words), "ET"])
        resources = {"/Font": self._fonts, "/XObject": pictures}
        page.update(_object({"/Resources": resources, "/Contents": self._stream(content.encode())}))

    def add_comment(self, box: Box, text: str) -> None:
        """On the last page."""
        self._writer.add_annotation(len(self._writer.pages) - 1, Text(rect=box, text=text))

    def add_bookmark(self, title: str, level: int, page: int) -> None:
        del self._outline[level:]
        parent = self._outline[-1] if self._outline else None
        self._outline.append(
            self._writer.add_outline_item(title=title, page_number=page, parent=parent)
        )

    def _to_unicode(self, characters: list[str]) -> Any:
        pairs = [
            f"<{code:02x}> <{character.encode('utf-16-be').hex()}>"
            for code, character in zip(_CODES, characters, strict=False)
        ]
        lines = [
            "/CIDInit /ProcSet findresource begin 12 dict begin begincmap /CMapType 2 def",
            "/CMapName /Text def 1 begincodespacerange <00> <ff> endcodespacerange",
            f"{len(pairs)} beginbfchar",
            *pairs,
            "endbfchar endcmap CMapName currentdict /CMap defineresource pop end end",
        ]
        return self._stream("\n".join(lines).encode())

    def written(self, metadata: dict[str, str]) -> bytes:
        courier = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Courier"}
        courier["/Encoding"] = "/WinAnsiEncoding"
        fonts, characters = {"/Seen": courier}, list(self._numbers)
        for font, first in enumerate(range(0, len(characters), len(_CODES))):
            fonts[f"/F{font}"] = courier | {"/ToUnicode": self._to_unicode(characters[first:])}
        self._fonts.get_object().update(_object(fonts))
        self._writer.add_metadata({f"/{key}": value for key, value in metadata.items()})
        output = io.BytesIO()
        self._writer.write(output)
        return output.getvalue()
