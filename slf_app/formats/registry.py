"""The formats, and which of them a file is in."""

from collections.abc import Iterable

from slf_app.errors import InputError, quote
from slf_app.formats import answers, text
from slf_app.formats.columns import conll, conllu, table
from slf_app.formats.format import Format
from slf_app.formats.objects import argilla, label_studio, parquet, span_json, token_json
from slf_app.formats.records import Reading
from slf_app.formats.refusals import refuse_foreign, refuse_foreign_bytes
from slf_app.formats.rich import kinds
from slf_app.formats.standoff import brat, docbin, pubtator, uima, webanno

# The first that recognises a file reads it.
_READ = (
    brat.FORMAT,
    docbin.FORMAT,
    uima.FORMAT,
    webanno.FORMAT,
    parquet.FORMAT,
    label_studio.FORMAT,
    argilla.FORMAT,
    token_json.GLINER,
    token_json.FORMAT,
    span_json.FORMAT,
    pubtator.FORMAT,
    conllu.FORMAT,
    table.FORMAT,
    answers.FORMAT,
    conll.FORMAT,
    *kinds.FORMATS,
    text.BY_LINE,
    text.FORMAT,
)
# The first that has a suffix is the usual one for it.
_WRITTEN = (
    conll.FORMAT,
    token_json.FORMAT,
    span_json.FORMAT,
    label_studio.FORMAT,
    token_json.GLINER,
    parquet.FORMAT,
    docbin.FORMAT,
    brat.FORMAT,
    table.OF_TOKENS,
    table.FORMAT,
    table.REPORT,
)
FORMATS = {each.name: each for each in _READ}
WRITERS = {each.name: each for each in _WRITTEN}


def not_a_format(asked: str, valid: Iterable[str]) -> InputError:
    return InputError(f"{quote(asked)} is not a format. Choose from {', '.join(valid)}.")


def _named(reading: Reading, asked: str) -> Format:
    """One name may stand for several formats, or for the records inside another."""
    formats = FORMATS.values()
    if not (named := [each for each in formats if each.answers_to(asked)]):
        raise not_a_format(asked, [*FORMATS, *sorted({a for f in formats for a in f.aliases})])
    possible = (each for each in formats if {each, *each.contains}.intersection(named))
    return next((each for each in possible if each.claims(reading.source)), named[-1])


def format_of(reading: Reading) -> Format:
    source, formats = reading.source, FORMATS.values()
    if reading.options.format:
        return _named(reading, reading.options.format.lower())
    if claiming := next((each for each in formats if each.claims(source)), None):
        return claiming
    refuse_foreign_bytes(source)
    for each in formats:
        if each.opening and each.opening.match(source.head):
            return each
    refuse_foreign(source)
    return next(each for each in formats if each.resembles(reading))
