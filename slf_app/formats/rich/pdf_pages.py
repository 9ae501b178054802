"""One page of a PDF as PDFium sees it: its characters with their boxes, and its picture."""

import ctypes
import math
import unicodedata
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

Point = tuple[float, float]
Box = tuple[float, float, float, float]
"""Left, bottom, right and top, in points."""

UNKNOWN = "\ufffd"
_HAIR = 0.01
_LETTER_POINTS = 36  # a larger ring is a frame, and no "o"
_TILED = (191, 191, 191)  # the colour that PDFium reports for a fill with a tiled picture
_FULL_LINE_CHARS = 30
_DEPTH = 100  # past that to which PDFium draws forms within forms


class Glyph(NamedTuple):
    text: str
    """One character, or none for a hyphen that only breaks a word."""
    box: Box | None = None
    """None for white space."""
    quarter: int = 0
    """By how many right angles it is turned to the left."""
    visible: bool = True
    baseline: float = 0.0
    owner: int | None = None
    """The address of the text object that draws it."""


def around(boxes: list[Box]) -> Box:
    lefts, bottoms, rights, tops = zip(*boxes, strict=True)
    return min(lefts), min(bottoms), max(rights), max(tops)


def load(document: pdfium.PdfDocument, number: int) -> pdfium.PdfPage:
    """With its form fields and stamps made part of its content, where they are read as text."""
    page = document[number]
    if annotations := list(annotations_of(page)):
        for index, subtype, _, _ in reversed(annotations):
            if subtype in (raw.FPDF_ANNOT_TEXT, raw.FPDF_ANNOT_FILEATTACHMENT):  # mere icons
                raw.FPDFPage_RemoveAnnot(page, index)
        raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY)
        page.close()
        page = document[number]
    return page


def _character(text_page: pdfium.PdfTextPage, index: int) -> str:
    code = raw.FPDFText_GetUnicode(text_page, index)
    if code > 0x10FFFF or raw.FPDFText_HasUnicodeMapError(text_page, index) == 1:
        return UNKNOWN
    character = chr(code)
    is_control = unicodedata.category(character) == "Cc" and not character.isspace()
    return UNKNOWN if is_control else character


def _address(pointer: Any) -> int | None:
    return ctypes.cast(pointer, ctypes.c_void_p).value


def _quarter(text_page: pdfium.PdfTextPage, index: int) -> int:
    return round(-raw.FPDFText_GetCharAngle(text_page, index) / (math.pi / 2)) % 4


def _characters(page: pdfium.PdfPage, quarter: int, met: set[int]) -> Iterator[Glyph]:
    """Those that run in one direction. PDFium puts only upright text in order, so the page is
    turned. `met` gets the directions of all."""
    page.set_rotation(90 * quarter)
    text_page, rectangle, is_wanted = page.get_textpage(), raw.FS_RECTF(), False
    x, y = ctypes.c_double(), ctypes.c_double()
    for index in range(text_page.count_chars()):
        is_hyphen = raw.FPDFText_IsHyphen(text_page, index) == 1
        character = "-" if is_hyphen else _character(text_page, index)
        if character.isspace():
            if is_wanted and character != "\r":
                yield Glyph("\n" if character == "\n" else " ")
            continue
        met.add(direction := _quarter(text_page, index))
        if not (is_wanted := direction == quarter):
            continue
        raw.FPDFText_GetCharOrigin(text_page, index, x, y)
        raw.FPDFText_GetLooseCharBox(text_page, index, rectangle)
        line_high = rectangle.left, rectangle.bottom, rectangle.right, rectangle.top
        owner = raw.FPDFText_GetTextObject(text_page, index)
        mode = raw.FPDFTextObj_GetTextRenderMode(owner)
        yield Glyph(
            "" if is_hyphen else character,
            around([line_high, text_page.get_charbox(index)]),
            quarter,
            mode != raw.FPDF_TEXTRENDERMODE_INVISIBLE,
            y.value,
            _address(owner),
        )
    text_page.close()


def _mended(glyphs: list[Glyph]) -> list[Glyph]:
    """Joins the halves of a surrogate pair, and decides what each doubtful character is."""
    for at, (this, following) in enumerate(pairwise([*glyphs, Glyph(" ")])):
        kinds = [unicodedata.category(each.text or "-") for each in (this, following)]
        if kinds == ["Cs", "Cs"] and glyphs[at].text:
            pair = (this.text + following.text).encode("utf-16", "surrogatepass")
            glyphs[at] = this._replace(text=pair.decode("utf-16", "replace")[0])
            glyphs[at + 1] = following._replace(text="")
        elif kinds[0] == "Cs" and glyphs[at].text:
            glyphs[at] = this._replace(text=UNKNOWN)
        elif kinds == ["Co", "Co"]:  # alone it is a bullet, but in a row they may spell a name
            glyphs[at : at + 2] = [each._replace(text=UNKNOWN) for each in (this, following)]
        elif not this.text and not following.text.islower():  # "Smith-" and then "Jones"
            glyphs[at] = this._replace(text="-")
    return glyphs


def _spaced(glyphs: list[Glyph]) -> Iterator[Glyph]:
    """Parts a word from a footnote's raised number."""
    for last, glyph in pairwise([Glyph("\n"), *glyphs]):
        if last.box and glyph.box and (last.text.islower() or glyph.text.isdigit()):
            height = last.box[3] - last.box[1]
            if glyph.text.isalnum() and height / 6 < glyph.baseline - last.baseline < height:
                yield Glyph(" ")
        yield glyph


def _unwrapped(glyphs: list[Glyph]) -> list[Glyph]:
    """A line that ended because the next word did not fit goes on with a space."""
    breaks = [at for at, glyph in enumerate(glyphs) if glyph.text == "\n"]
    lines = [glyphs[a + 1 : b] for a, b in pairwise([-1, *breaks, len(glyphs)])]
    boxes = [around([each.box for each in line if each.box] or [(0, 0, 0, 0)]) for line in lines]
    for number, at in enumerate(breaks):
        (left, bottom, right, top), below = boxes[number], boxes[number + 1]
        height = top - bottom
        words = (list(word) for is_word, word in groupby(lines[number + 1], has_box) if is_word)
        word = around([each.box for each in next(words, []) if each.box] or [below])
        near = boxes[max(0, number - 3) : number + 4]
        margin = max(each[2] for each in near if abs(each[0] - left) < 4 * height or not height)
        is_next = -height / 2 < bottom - below[3] < height * 0.6
        is_full = right + word[2] - word[0] + height / 3 > margin
        is_same_line = below[3] > bottom + height / 2 > below[1] and 0 <= below[0] - right < height
        if is_same_line or (is_next and is_full and len(lines[number]) >= _FULL_LINE_CHARS):
            glyphs[at] = Glyph(" ")
    return [b for a, b in pairwise([Glyph(""), *glyphs]) if not a.text == b.text == " "]


def has_box(glyph: Glyph) -> bool:
    return glyph.box is not None


def glyphs_of(page: pdfium.PdfPage) -> list[Glyph]:
    """This leaves the page unturned."""
    met = set[int]()
    glyphs = _unwrapped(list(_spaced(_mended(list(_characters(page, 0, met))))))
    for quarter in sorted(met - {0}):
        glyphs += [Glyph("\n"), Glyph("\n"), *_mended(list(_characters(page, quarter, set())))]
    page.set_rotation(0)
    return glyphs


def _strokes(path: pdfium.PdfObject) -> list[list[Point]]:
    x, y, strokes = ctypes.c_float(), ctypes.c_float(), list[list[Point]]()
    for number in range(raw.FPDFPath_CountSegments(path)):
        segment = raw.FPDFPath_GetPathSegment(path, number)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        if not strokes or raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_MOVETO:
            strokes.append([])
        strokes[-1].append((x.value, y.value))
    return strokes


def _is_loop(stroke: list[Point]) -> bool:
    """Whether it goes round once, as a bullet or a box with round corners does."""
    for axis in (0, 1):
        steps = (b[axis] - a[axis] for a, b in pairwise(stroke))
        if len(list(groupby(step > 0 for step in steps if abs(step) > _HAIR))) > 3:
            return False
    return math.dist(stroke[0], stroke[-1]) < _HAIR


def _is_ruling(path: pdfium.PdfObject) -> bool:
    """Rules, frames and bullets are layout. Any other shape could be handwriting or a letter."""
    strokes = _strokes(path)
    steps = (pair for stroke in strokes for pair in pairwise(stroke))
    if all(min(abs(a[0] - b[0]), abs(a[1] - b[1])) < _HAIR for a, b in steps):
        return True
    left, bottom, right, top = path.get_bounds()
    most = 2 if max(right - left, top - bottom) > _LETTER_POINTS else 1
    return len(strokes) <= most and all(map(_is_loop, strokes))


def _is_unread_text(text: pdfium.PdfObject, glyphs: list[Glyph]) -> bool:
    """Of a text that gave no glyph: a space, an accent or a second print for boldness is not."""
    left, bottom, right, top = text.get_bounds()
    x, y = (left + right) / 2, (bottom + top) / 2
    boxes = (glyph.box for glyph in glyphs if glyph.box)
    is_on_a_glyph = (box[0] - 1 <= x <= box[2] + 1 and box[1] <= y <= box[3] for box in boxes)
    return min(right - left, top - bottom) > _HAIR and not any(is_on_a_glyph)


def _may_be_tiled(path: pdfium.PdfObject) -> bool:
    channels = [ctypes.c_uint() for _ in "rgba"]
    raw.FPDFPageObj_GetFillColor(path, *channels)
    return tuple(each.value for each in channels[:3]) == _TILED


def _thumbnail(page: pdfium.PdfPage) -> bytes:
    return bytes(page.render(400 / max(*page.get_size(), 1), draw_annots=False).buffer)


def leave_out_unread(page: pdfium.PdfPage, glyphs: list[Glyph]) -> set[str]:
    """Takes off the page all that could show words other than these glyphs, and says what."""
    left_out, tiled, read = set[str](), [], {glyph.owner for glyph in glyphs}
    for each in list(page.get_objects(max_depth=_DEPTH)):
        if each.type == raw.FPDF_PAGEOBJ_IMAGE:
            left_out.add("a picture")
        elif each.type == raw.FPDF_PAGEOBJ_PATH and not _is_ruling(each):
            left_out.add("a drawing")
        elif (
            each.type == raw.FPDF_PAGEOBJ_TEXT
            and _address(each.raw) not in read
            and _is_unread_text(each, glyphs)
        ):
            left_out.add("letters that are not in the text layer")
        else:
            tiled += [each] * (each.type == raw.FPDF_PAGEOBJ_PATH and _may_be_tiled(each))
            continue
        raw.FPDFPageObj_SetIsActive(each, False)
    if tiled:
        before = _thumbnail(page)
        for each in tiled:
            raw.FPDFPageObj_SetFillColor(each, *_TILED, 255)
        left_out |= {"a picture"} if _thumbnail(page) != before else set()
    return left_out


def _annotation_string(annotation: Any, key: bytes) -> str:
    size = raw.FPDFAnnot_GetStringValue(annotation, key, None, 0)
    buffer = ctypes.create_string_buffer(size)
    raw.FPDFAnnot_GetStringValue(annotation, key, ctypes.cast(buffer, raw.FPDF_WIDESTRING), size)
    return buffer.raw[:-2].decode("utf-16-le", "replace")


def annotations_of(page: pdfium.PdfPage) -> Iterator[tuple[int, int, Box, str]]:
    """Each one's number, subtype, place and comment."""
    rectangle = raw.FS_RECTF()
    for number in range(raw.FPDFPage_GetAnnotCount(page)):
        if annotation := raw.FPDFPage_GetAnnot(page, number):
            raw.FPDFAnnot_GetRect(annotation, rectangle)
            box = rectangle.left, rectangle.bottom, rectangle.right, rectangle.top
            subtype = raw.FPDFAnnot_GetSubtype(annotation)
            comment = _annotation_string(annotation, b"Contents")
            raw.FPDFPage_CloseAnnot(annotation)
            yield number, subtype, box, comment
