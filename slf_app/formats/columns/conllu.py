"""CoNLL-U. The tags are the entities in MISC where there are any, and otherwise UPOS."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from slf_app.documents import limits
from slf_app.errors import quote
from slf_app.formats.columns import conll
from slf_app.formats.columns.conll import METADATA, PREFIXED
from slf_app.formats.columns.grid import CHUNKS, TokenRow, documents_of
from slf_app.formats.format import Format, ending_in
from slf_app.formats.records import Reading, Tagged
from slf_app.tokens.schemes import parse_tag

_FIELDS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_MISC = _FIELDS.index("misc")
_MENTIONS = re.compile(r"(?:^|\|)Entity=([^|]*)")
_RANGE = re.compile(r"(\d{1,4})-(\d{1,4})")
_BRACKET = re.compile(r"\(([^()]+)(\))?|([^()]+)\)")
_USUAL_LABEL = re.compile(r"(?i)per(s|son)?|loc(ation)?|org(ani[sz]ation)?|gpe|misc")
_TAG_KEYS = ("ner", "ne", "name", "nertag", "ner_tag", "entity", "namedentity", "ent")


def recognises(reading: Reading) -> bool:
    source = reading.source
    rows = [line for line in source.head_lines if line.strip() and not line.startswith("#")]
    shaped = all(row.count("\t") == 9 and row[0].isdecimal() for row in rows)
    return source.suffix == ".conllu" or (bool(rows) and shaped)


def _entity_tag(misc: str, own_key: str | None) -> str | None:
    """The tag in MISC: under the file's own key, or else bare or under one of the usual keys."""
    for item in misc.split("|") if misc != "_" else ():
        key, sign, value = item.rpartition("=")
        is_tag = value == "O" or PREFIXED.match(value)
        is_usual = key.lower() in _TAG_KEYS[:3] or (
            is_tag and (not sign or key.lower() in _TAG_KEYS)
        )
        if key == own_key if own_key else is_usual:
            return value
    return None


def _misc_values(reading: Reading) -> dict[str, Counter[str]]:
    values = defaultdict[str, Counter[str]](Counter)
    for _, line in reading.source.lines(limits.COLUMN_LINE_CHARS):
        if "=" in (misc := line.strip().rpartition("\t")[2]) and not line.startswith("#"):
            for key, _, value in (item.rpartition("=") for item in misc.split("|")):
                values[key][value] += 1
    return values


def _holds_entities(values: Counter[str]) -> bool:
    tags = [each for each in values if PREFIXED.match(each) or _USUAL_LABEL.fullmatch(each)]
    is_mostly = sum(values[each] for each in [*tags, "O"]) > 0.9 * values.total()
    return bool(tags) and is_mostly and not {parse_tag(each).label for each in tags} & CHUNKS


def _own_key(reading: Reading) -> str | None:
    """The key of MISC that was asked for, or the one that has entities under an unusual name."""
    values, asked = _misc_values(reading), reading.options.tag_column or reading.options.layer
    if asked and asked.lower() not in (*_FIELDS, "entity"):
        return next((key for key in values if key.lower() == asked.lower()), None)
    found = [key for key in values if key and _holds_entities(values[key])]
    others = [key for key in found if key.lower() not in _TAG_KEYS]
    if asked or not others:
        return None
    if len(others) < len(found) or "Entity" in values:
        kind = "Further tags in MISC, not read; choose them with --tag-column"
        reading.note(kind, None, ", ".join(others))
        return None
    if len(others) > 1:
        message = f"MISC has entity tags under several keys: {', '.join(others)}."
        raise reading.source.error(None, f"{message} Choose one, or upos, with --tag-column.")
    return others[0]


def _shared(tag: str, count: int) -> list[str]:
    """The tag of a multiword token, as a tag for each of its words."""
    role, label = parse_tag(tag)
    if role not in ("B", "I", "E", "S") or count < 2:
        return [tag] * count
    first, last = "B" if role in "BS" else "I", "E" if role in "ES" else "I"
    return [f"{letter}-{label}" for letter in (first, *"I" * (count - 2), last)]


def _sentences(
    reading: Reading, key: str | None
) -> Iterator[tuple[list[TokenRow], dict[str, str]]]:
    numbered = reading.source.lines(limits.COLUMN_LINE_CHARS)
    for filled, lines in groupby(numbered, key=lambda pair: bool(pair[1].strip())):
        rows, notes, inherited = [], {}, list[str]()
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
                from_range = inherited.pop(0) if inherited else "O"
                rows.append(
                    TokenRow(number, [*cells, _entity_tag(cells[_MISC], key) or from_range])
                )
            elif (words := _RANGE.fullmatch(cells[0])) and (tag := _entity_tag(cells[_MISC], key)):
                inherited = _shared(tag, int(words[2]) - int(words[1]) + 1)
            elif found := _MENTIONS.search(cells[_MISC]):
                kind = "Mention on an empty node, dropped"
                reading.note(kind, number, quote(found[1]), found[1].count("("))
        yield rows, notes


def _add_mentions(reading: Reading, rows: list[TokenRow], layout: list[str]) -> None:
    """Mentions are bracketed, as in Entity=(1-person … Entity=1)."""
    names = [name.lower() for name in layout]
    kind = next((names.index(name) for name in ("etype", "entity") if name in names), 1)
    key = next((names.index(name) for name in ("eid", "grp") if name in names), 0)
    opened: list[tuple[str, int, str]] = []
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
                rows[match[1]].opens_spans += ((position + 1 - match[1], match[2]),)
    for _, position, label in opened:
        reading.note("Mention not closed in its sentence, dropped", rows[position].line, label, 1)


def _rows(reading: Reading, wants_entities: bool, key: str | None) -> Iterator[TokenRow]:
    """Each with an eleventh cell, for its entity tag."""
    layout, document = list[str](), None
    for rows, notes in _sentences(reading, key):
        layout = notes["global.Entity"].split("-") if "global.Entity" in notes else layout
        document = notes.get("newdoc id", notes.get("newdoc", document))
        if rows:
            rows[0].opens_sentence, rows[0].text = True, notes.get("text")
            rows[0].document, document = document, None
            if wants_entities and not key:
                _add_mentions(reading, rows, layout)
            yield from rows


def read(reading: Reading) -> Iterator[Tagged]:
    looks = reading.wants_labels and reading.options.task != "tokens"
    key = _own_key(reading) if looks else None
    asked = None if key else reading.options.tag_column
    wants_entities = (asked or "entity").lower() == "entity" and reading.options.task != "tokens"
    rows = _rows(reading if wants_entities else replace(reading, changes=[]), wants_entities, key)
    if not asked and wants_entities and reading.wants_labels:
        rows = iter(all_rows := list(rows))
        if any(row.cells[-1] != "O" or row.opens_spans for row in all_rows):
            asked = "entity"
            detail = f"{key}; " * bool(key) + "for parts of speech, use --tag-column upos"
            reading.note("The entities in MISC were read as the tags", None, detail)
    options = reading.options.but(
        tag_column=asked or "upos", token_column=reading.options.token_column or "2"
    )
    header = ["position", *_FIELDS[1:], "entity"]
    return documents_of(replace(reading, options=options), rows, header)


FORMAT = Format(
    name="conllu",
    title="CoNLL-U",
    resembles=recognises,
    read=read,
    write_back=conll.FORMAT.write_back,
    name_back=ending_in(conll.FORMAT.suffix),
)
