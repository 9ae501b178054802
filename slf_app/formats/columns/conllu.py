"""CoNLL-U. The tags are the entities in MISC where there are any, and otherwise UPOS."""

import re
from collections.abc import Iterator
from itertools import groupby

from slf_app.documents import limits
from slf_app.documents.corpus import TokenSpan
from slf_app.errors import quote
from slf_app.formats.columns.conll import METADATA
from slf_app.formats.columns.grid import Grid, Row
from slf_app.formats.records import Format, Reading, Tagged
from slf_app.formats.source import Source
from slf_app.options.reading import ReadOptions
from slf_app.tokens.schemes import spans_to_tags

_FIELDS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_MISC = _FIELDS.index("misc")
_MENTIONS = re.compile(r"(?:^|\|)Entity=([^|]*)")
_BRACKET = re.compile(r"\(([^()]+)(\))?|([^()]+)\)")
_ENTITY_TAG = re.compile(r"(?:^|\|)(?:NER|NE|name|ner)=([^|]*)")


def recognises(source: Source, options: ReadOptions) -> bool:
    rows = [line for line in source.head_lines if line.strip() and not line.startswith("#")]
    shaped = all(row.count("\t") == 9 and row[0].isdecimal() for row in rows)
    return source.suffix == ".conllu" or (bool(rows) and shaped)


def _sentences(reading: Reading) -> Iterator[tuple[list[Row], dict[str, str]]]:
    numbered = reading.source.lines(limits.COLUMN_LINE_CHARS)
    for filled, lines in groupby(numbered, key=lambda pair: bool(pair[1].strip())):
        rows, notes = [], {}
        for number, line in lines if filled else ():
            cells = line.strip().split("\t")
            if line.startswith("#"):
                if match := METADATA.match(line.strip()):
                    notes[match[1] or match[3]] = match[2] or ""
            elif len(cells) != len(_FIELDS):
                raise reading.source.error(
                    number,
                    f"found {len(cells)} columns where CoNLL-U has 10, separated by tabs "
                    f"({quote(line)}). Repair the line, or read the file with --format conll.",
                )
            elif cells[0].isdecimal():
                rows.append(Row(number, cells))
            elif found := _MENTIONS.search(cells[_MISC]):
                kind = "Mention on an empty node, dropped"
                reading.note(kind, number, quote(found[1]), found[1].count("("))
        yield rows, notes


def _mention_tags(reading: Reading, rows: list[Row], layout: list[str]) -> list[str]:
    """Mentions are bracketed, as in Entity=(1-person … Entity=1). The outermost stay."""
    names = [name.lower() for name in layout]
    kind = next((names.index(name) for name in ("etype", "entity") if name in names), 1)
    key = next((names.index(name) for name in ("eid", "grp") if name in names), 0)
    opened: list[tuple[str, int, str]] = []
    mentions = []
    for position, row in enumerate(rows):
        found = _MENTIONS.search(row.cells[_MISC])
        for opening, closed, closing in _BRACKET.findall(found[1] if found else ""):
            if opening:
                parts = [*opening.split("-"), *[""] * len(layout), ""]
                opened.append((parts[key], position, parts[kind] or "mention"))
            wanted = (opened[-1][0],) if closed else closing.split("-")
            match = next((each for each in reversed(opened) if each[0] in wanted), None)
            if match and (closed or closing):
                opened.remove(match)
                mentions.append(TokenSpan(match[1], position + 1, match[2]))
    for _, position, label in opened:
        reading.note("Mention not closed in its sentence, dropped", rows[position].line, label, 1)
    kept: list[TokenSpan] = []
    for span in sorted(mentions, key=lambda span: (span.start - span.end, span.start)):
        if any(span.start < other.end and other.start < span.end for other in kept):
            words = " ".join(row.cells[1] for row in rows[span.start : span.end])
            kind_of_loss = "Nested or overlapping span, dropped in favour of the longer"
            reading.note(kind_of_loss, rows[span.start].line, f"{quote(words)} {span.label}", 1)
        else:
            kept.append(span)
    return spans_to_tags(sorted(kept), len(rows))


def read(reading: Reading) -> Iterator[Tagged]:
    asked = reading.options.tag_column
    wants_entities = (asked or "entity").lower() == "entity" and reading.options.task != "tokens"
    quiet = reading if wants_entities else Reading(reading.source, reading.options, [])
    all_rows, layout, document = list[Row](), list[str](), None
    for rows, notes in _sentences(quiet):
        layout = notes["global.Entity"].split("-") if "global.Entity" in notes else layout
        document = notes.get("newdoc id", notes.get("newdoc", document))
        if rows:
            rows[0].opens_sentence, rows[0].text = True, notes.get("text")
            rows[0].document, document = document, None
            for row, tag in zip(rows, _mention_tags(quiet, rows, layout), strict=True):
                written = _ENTITY_TAG.search(row.cells[_MISC])
                row.cells.append(written[1] if written else tag)
            all_rows += rows
    if not asked:
        asked = "upos"
        if wants_entities and any(row.cells[-1] != "O" for row in all_rows):
            asked = "entity"
            detail = "for parts of speech, use --tag-column upos"
            reading.note("The entities in MISC were read as the tags", None, detail)
    options = reading.options.but(
        tag_column=asked, token_column=reading.options.token_column or "2"
    )
    if all_rows:
        chosen = Reading(reading.source, options, reading.changes, reading.wants_labels)
        yield from Grid(chosen, all_rows, ["position", *_FIELDS[1:], "entity"]).documents()


FORMAT = Format("CoNLL-U", recognises, read)
