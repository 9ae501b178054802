"""PDFs with a text layer. Each page is drawn anew as a picture, less what is hidden or unread."""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby

import pypdfium2 as pdfium
import pypdfium2.raw as raw
from PIL import ImageDraw
from PIL.Image import Image

from slf_app.errors import quote
from slf_app.formats.rich import pdf_pages
from slf_app.formats.rich.extract import PARAGRAPH, Extract, Slot, UnreadableError
from slf_app.formats.rich.pdf_output import PicturePdf, Word
from slf_app.formats.rich.pdf_pages import UNKNOWN, Box, Glyph, around

_PDFIUM = threading.RLock()  # it is not safe in two threads, even on two files
_PIXELS_A_POINT = 150 / 72
_MOST_PIXELS = 16_000_000
_COVER = (221, 221, 221)
_PROPERTIES = ("Title", "Subject", "Keywords")
_NO_COMMENT = (raw.FPDF_ANNOT_POPUP, raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_WIDGET)


@dataclass
class _PageText:
    text: Slot
    comments: list[tuple[Box, Slot]]


@contextmanager
def _opened(data: bytes) -> Iterator[pdfium.PdfDocument]:
    try:
        with _PDFIUM, pdfium.PdfDocument(data) as document:
            if document.get_formtype() == raw.FORMTYPE_ACRO_FORM:
                document.init_forms()
            yield document
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise UnreadableError("this PDF is encrypted. Save it with no password.") from None
        raise UnreadableError("this PDF is damaged. Save or print it to PDF again.") from None


def _comments(page: pdfium.PdfPage, where: str, extract: Extract) -> Iterator[tuple[Box, Slot]]:
    for _, subtype, box, comment in pdf_pages.annotations_of(page):
        if subtype == raw.FPDF_ANNOT_FILEATTACHMENT:
            extract.unread("an attachment", where)
        elif subtype == raw.FPDF_ANNOT_LINK:
            extract.stripped("links' targets")
        if comment.strip() and subtype not in _NO_COMMENT:
            yield box, extract.aside(comment)
    page.close()


def _read_page(document: pdfium.PdfDocument, number: int, extract: Extract) -> _PageText:
    where = f"page {number + 1}"
    comments = list(_comments(document[number], where, extract))
    page = pdf_pages.load(document, number)
    glyphs = pdf_pages.glyphs_of(page)
    text = "".join(glyph.text for glyph in glyphs)
    unread = sorted(pdf_pages.leave_out_unread(page, glyphs))
    page.close()
    if unread and not text.strip():
        unread = ["a page with no text, such as a scan"]
    if UNKNOWN in text:
        unread.append("characters whose font does not say what they are")
    for what in unread:
        extract.unread(what, where)
    extract.spend(len(text), "characters of text")
    extract.body.gap(PARAGRAPH)
    extract.body.show(slot := Slot(text))
    return _PageText(slot, comments)


def _lines(glyphs: list[Glyph]) -> Iterator[Box]:
    """A box for each stretch of glyphs that touch or nearly do, so for each line of a name."""
    current: Box | None = None
    for box in (glyph.box for glyph in glyphs if glyph.box):
        if current:
            both = around([current, box])
            sizes = [(each[2] - each[0], each[3] - each[1]) for each in (current, box, both)]
            along = glyphs[0].quarter % 2
            height = max(sizes[0][1 - along], sizes[1][1 - along])
            is_near = sizes[2][along] < sizes[0][along] + sizes[1][along] + height
            if is_near and sizes[2][1 - along] < 1.3 * height:
                current = both
                continue
            yield current
        current = box
    if current:
        yield current


def _words(glyphs: list[Glyph], page_text: Slot) -> tuple[list[Word], list[Box]]:
    """The page's new text, and the boxes to cover."""
    owners, position = list[int | None](), 0
    edits, number = page_text.merged_edits(), 0
    for glyph in glyphs:
        while number < len(edits) and edits[number].end <= position:
            number += 1
        is_hidden = number < len(edits) and edits[number].start <= position
        owners.append(number if is_hidden else None)
        position += len(glyph.text)
    words, covered = list[Word](), list[Box]()
    for owner, pairs in groupby(zip(owners, glyphs, strict=True), lambda pair: pair[0]):
        stretch = [glyph for _, glyph in pairs]
        if owner is None:
            covered += [each.box for each in stretch if each.box and each.text == UNKNOWN]
            words += _kept_words(stretch)
        elif boxes := list(_lines(stretch)):
            covered += boxes
            if stand_in := " ".join(edits[owner].replacement.split()):
                widest = max(boxes, key=lambda box: (box[2] - box[0]) * (box[3] - box[1]))
                words.append(Word(stand_in, widest, stretch[0].quarter, visible=True))
    return words, covered


def _kept_words(glyphs: list[Glyph]) -> Iterator[Word]:
    """Text that lay unseen behind a scan is shown, since the scan is left out."""
    word = list[Glyph]()
    for glyph in [*glyphs, Glyph(" ")]:
        if glyph.box and word and len(list(_lines([word[-1], glyph]))) == 1:
            word.append(glyph)
            continue
        if word:
            text = "".join(each.text for each in word) + "-" * (not word[-1].text)
            box = around([each.box for each in word if each.box])
            yield Word(text, box, word[0].quarter, visible=not word[0].visible)
        word = [glyph] if glyph.box else []


def _picture(page: pdfium.PdfPage, covered: list[Box]) -> Image:
    width, height = page.get_size()
    scale = min(_PIXELS_A_POINT, math.sqrt(_MOST_PIXELS / max(width * height, 1)))
    bitmap = page.render(scale, draw_annots=False, may_draw_forms=False)
    picture, place = bitmap.to_pil().convert("RGB"), bitmap.get_posconv(page).to_bitmap
    pen = ImageDraw.Draw(picture)
    for left, bottom, right, top in covered:
        (x0, y0), (x1, y1) = place(left, top), place(right, bottom)
        pen.rectangle((x0 - 1, y0 - 1, x1 + 1, y1 + 1), _COVER)
    bitmap.close()
    return picture


def _draw(document: pdfium.PdfDocument, number: int, read: _PageText, output: PicturePdf) -> None:
    page = pdf_pages.load(document, number)
    rotation = page.get_rotation()
    glyphs = pdf_pages.glyphs_of(page)
    words, covered = _words(glyphs, read.text)
    pdf_pages.leave_out_unread(page, glyphs)
    output.add_page(_picture(page, covered), page.get_bbox(), rotation, words)
    page.close()
    for box, comment in read.comments:
        output.add_comment(box, comment.result)


def _page_of(bookmark: pdfium.PdfBookmark) -> int:
    destination = bookmark.get_dest()
    return (destination.get_index() if destination else None) or 0


def read(data: bytes, extract: Extract) -> Callable[[], bytes]:
    with _opened(data) as document:
        extract.spend(len(document), "pages")
        pages = [_read_page(document, number, extract) for number in range(len(document))]
        if not any(page.text.text.strip(f"{UNKNOWN} \n") for page in pages):
            raise UnreadableError(
                "this PDF has no text that can be read, as with a scan. Run it through OCR first."
            )
        bookmarks = [
            (extract.aside(each.get_title()), each.level, _page_of(each))
            for each in document.get_toc()
        ]
        properties = {key: extract.aside(document.get_metadata_value(key)) for key in _PROPERTIES}
        if document.get_metadata_value("Author"):
            extract.stripped("authors' names")
        if document.get_formtype() in (raw.FORMTYPE_XFA_FULL, raw.FORMTYPE_XFA_FOREGROUND):
            extract.unread("an XFA form")
        for number in range(document.count_attachments()):
            extract.unread(f"the attachment {quote(document.get_attachment(number).get_name())}")

    def write() -> bytes:
        output = PicturePdf()
        with _opened(data) as document:
            for number, page in enumerate(pages):
                _draw(document, number, page, output)
        for title, level, target in bookmarks:
            output.add_bookmark(title.result, level, min(target, len(pages) - 1))
        return output.written({key: slot.result for key, slot in properties.items() if slot.text})

    return write
