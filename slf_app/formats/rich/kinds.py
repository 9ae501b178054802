"""The kinds of rich file, each as a `Format`. Their libraries are imported when one is met."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from importlib import import_module
from typing import IO

from slf_app.documents import limits
from slf_app.formats.format import Edited, Format, Output
from slf_app.formats.records import Marked, Reading
from slf_app.formats.rich.extract import Extract, UnreadableError
from slf_app.formats.source import Source
from slf_app.formats.text import write_back_bare

_WORD_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
_WORD_START = rb"(?s)PK\x03\x04.*word/(?:_rels/)?document\d?\.xml"
_PAGE_START = rb"(?is)(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*|<!--.{0,500}?-->\s*)?<(!doctype )?html"
# Headers alone would take in a note that starts "From: …", so one of them must be a machine's.
_MAIL_START = (
    rb"(?i)(?:[\w-]+:[^\n]*\n(?:[ \t][^\n]*\n)*)*?"
    rb"(?:mime-version|content-transfer-encoding|content-type): *(?:1\.0|base64|quoted|\w+/)"
)


@dataclass(frozen=True)
class Kind:
    name: str
    title: str
    module: str
    type: str
    suffixes: tuple[str, ...]
    start: bytes
    """A pattern for its first bytes, which tell it under any name."""

    def read(self, data: bytes, extract: Extract) -> Callable[[], bytes]:
        """Fills the extract. What it returns writes the file, once edits have been applied."""
        return import_module(f"{__package__}.{self.module}").read(data, extract)

    def claims(self, source: Source) -> bool:
        """By its content, or else by its name."""
        head = source.first_bytes
        fitting = next((each for each in KINDS if re.match(each.start, head)), None)
        return fitting is self if fitting else source.suffix in self.suffixes

    def _opened(self, reading: Reading) -> tuple[Extract, Callable[[], bytes]]:
        source, extract = reading.source, Extract(reading.source.named_encoding)
        source.limit = min(source.limit, limits.RICH_FILE_BYTES)
        try:
            write = self.read(source.all_bytes(), extract)
            extract.check_length()
        except UnreadableError as error:
            raise source.error(None, str(error)) from None
        source.share_read = 1.0
        return extract, write

    def _texts(self, reading: Reading) -> Iterator[Marked]:
        extract, _ = self._opened(reading)
        for kind, where, what in dict.fromkeys(extract.omissions):
            reading.omit(kind, where, what)
        text = extract.text if reading.whole_file else extract.body.text
        yield Marked(reading.source, reading.source.name, text, None)

    def _write_back(
        self, stream: IO[bytes], edited: Iterable[Edited], reading: Reading, _: Output
    ) -> None:
        if not reading.whole_file:
            write_back_bare(stream, edited)
            return
        [(document, edits, _values)] = edited
        extract, write = self._opened(reading)
        if extract.text != document.text:
            raise reading.source.error(None, "it changed while it was being read. Try again.")
        extract.apply(edits)
        stream.write(write())

    def as_format(self) -> Format:
        return Format(
            name=self.name,
            title=self.title,
            claims=self.claims,
            read=self._texts,
            has_labels=False,
            has_layout=True,
            suffixes=self.suffixes,
            write_back=self._write_back,
        )


KINDS = (
    Kind("docx", "Word", "word", _WORD_TYPE, (".docx",), _WORD_START),
    Kind("pdf", "PDF", "pdf", "application/pdf", (".pdf",), rb"%PDF-"),
    Kind("html", "Web page", "web_page", "text/html", (".html", ".htm", ".xhtml"), _PAGE_START),
    Kind("eml", "E-mail", "mail", "message/rfc822", (".eml",), _MAIL_START),
)
FORMATS = tuple(kind.as_format() for kind in KINDS)
