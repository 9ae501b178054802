"""Files that cannot be read: what to export instead, or which library to install."""

import codecs
import re

from slf_app.formats.source import Source, is_workbook

_EXPORT = "Export CoNLL columns, or JSON Lines with text and spans."
_BY_FIRST_BYTES = {
    b"ARROW1": "an Arrow file. Export Parquet, as with dataset.to_parquet().",
    b"\xd0\xcf\x11\xe0": "an old Office file. Save it as xlsx, CSV or plain text.",
    b"SQLite format": f"a database. {_EXPORT}",
    b"{\\rtf": "a rich-text file. Save it as .docx.",
    b"\x89PNG": "an image. Give text.",
    b"\xff\xd8\xff": "an image. Give text.",
    b"\x1f\x8b": "gzip-compressed. End its name in .gz.",
    b"\x80\x04": f"a pickle, which is not safe to open. {_EXPORT}",
    b"\x80\x05": f"a pickle, which is not safe to open. {_EXPORT}",
    b"7z\xbc\xaf": "a 7z archive. Pack it as a zip.",
    b"Rar!\x1a": "a RAR archive. Pack it as a zip.",
}
_BY_SUFFIX = {
    ".doc": "an old Word file. Save it as .docx.",
    ".msg": "an Outlook message. Save it as .eml.",
    ".mbox": "a mailbox. Save its messages as .eml files.",
    ".odt": "an OpenDocument text. Save it as .docx.",
    ".ods": "an OpenDocument sheet. Save it as xlsx or CSV.",
    ".ser": "a serialised CAS. In INCEpTION, export UIMA CAS XMI or JSON, or WebAnno TSV 3.",
    ".tar": "a tar archive. Unpack it and give the folder, or pack it as a zip.",
    ".tgz": "a tar archive. Unpack it and give the folder, or pack it as a zip.",
    ".zip": "an archive inside a folder or another archive. Unpack it.",
    ".slf": "a model, not a corpus. Check the order of the arguments.",
}
_BY_FIRST_TEXT = {
    r"#FORMAT=WebAnno|# ?webanno\.": "WebAnno TSV before version 3. Export version 3.",
    r"<\?xml|<collection": f"XML other than UIMA XMI (such as BioC or TEI). {_EXPORT}",
    r"From \S+ +\w{3} \w{3} [ \d]\d \d\d:": "a mailbox. Save its messages as .eml files.",
}


def _has_many_nulls(text: str) -> bool:
    return text.count("\0") > max(1, len(text) / 500)


def refuse_foreign_bytes(source: Source) -> None:
    first = source.first_bytes
    what = _BY_SUFFIX.get(source.suffix) or next(
        (what for start, what in _BY_FIRST_BYTES.items() if first.startswith(start)), None
    )
    if not what and first.startswith(b"PK\3\4"):
        what = "a zip. End its name in .zip, or in .xlsx if it is a workbook."
    if not what and not first.startswith(codecs.BOM_UTF8) and _has_many_nulls(source.head):
        what = "not text in a known encoding. Save it as UTF-8, or name it with --encoding."
    if what:
        raise source.error(1, f"this is {what}")


def refuse_foreign(source: Source) -> None:
    if is_workbook(source):
        return
    refuse_foreign_bytes(source)
    for start, what in _BY_FIRST_TEXT.items():
        if re.match(start, source.head.lstrip()):
            raise source.error(1, f"this is {what}")
