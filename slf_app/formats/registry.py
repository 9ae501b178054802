"""The formats that can be read, and which of them a file is in."""

from slf_app.errors import InputError, quote
from slf_app.formats import text
from slf_app.formats.columns import conll, conllu, table
from slf_app.formats.objects import gliner, label_studio, span_json, token_json
from slf_app.formats.objects.parquet import is_parquet
from slf_app.formats.records import Format, Reading
from slf_app.formats.refusals import is_workbook, refuse_foreign, refuse_foreign_bytes
from slf_app.formats.standoff import brat, docbin, pubtator, uima, webanno

# The first that recognises a file reads it.
FORMATS: dict[str, Format] = {
    "brat": brat.FORMAT,
    "docbin": docbin.FORMAT,
    "uima": uima.FORMAT,
    "webanno": webanno.FORMAT,
    "label-studio": label_studio.FORMAT,
    "gliner": gliner.FORMAT,
    "huggingface": token_json.FORMAT,
    "spans": span_json.FORMAT,
    "pubtator": pubtator.FORMAT,
    "conllu": conllu.FORMAT,
    "table": table.FORMAT,
    "conll": conll.FORMAT,
    "text": text.FORMAT,
}
_ALIASES = {"doccano": "spans", "prodigy": "spans", "spacy": "spans", "csv": "table", "xmi": "uima"}
_OF_RECORDS = ("gliner", "huggingface", "spans")


def _first_to_recognise(reading: Reading, *names: str) -> str | None:
    return next((name for name in names if FORMATS[name].recognises(reading)), None)


def format_name(reading: Reading) -> str:
    source, asked = reading.source, (reading.options.format or "").lower()
    if asked and asked != "parquet":
        if (name := _ALIASES.get(asked, asked)) not in FORMATS:
            valid = ", ".join([*FORMATS, "parquet", *_ALIASES])
            raise InputError(f"{quote(asked)} is not a format. Choose from {valid}.")
        return "docbin" if asked == "spacy" and docbin.recognises(reading) else name
    if by_name := _first_to_recognise(reading, "brat", "docbin"):
        return by_name
    if is_workbook(source):
        return "table"
    if is_parquet(source):
        return _first_to_recognise(reading, *_OF_RECORDS) or "spans"
    refuse_foreign_bytes(source)
    if by_opening := _first_to_recognise(reading, "uima", "webanno"):
        return by_opening
    refuse_foreign(source)
    return _first_to_recognise(reading, *FORMATS) or "text"
