"""Redacting records and files: the chosen fields together, and then a check of all that is left."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from functools import partial
from itertools import chain, islice
from numbers import Number
from pathlib import Path
from typing import Any, NamedTuple

from slf_app.documents.corpus import Document
from slf_app.documents.spans import CharacterSpan, Edit, in_order, spliced
from slf_app.errors import InputError, quote
from slf_app.formats.alterations import logging_omissions
from slf_app.formats.blocks import Block, Destination
from slf_app.formats.format import Edited, kept_fields
from slf_app.formats.objects.fields import TEXT_NAMES, key_among
from slf_app.formats.objects.paths import FieldChoice, Key, general_path, leaves, looks_like_text
from slf_app.formats.objects.span_json import edited_records
from slf_app.formats.records import NO_TEXT, SHEET
from slf_app.formats.rewriting import Checks, rewrite
from slf_app.model.redaction.leftovers import HiddenTexts
from slf_app.model.redaction.redactor import Redactor, masked, stand_ins
from slf_app.model.redaction.report import Leftover, RedactionReport
from slf_app.model.tag_files import each_block
from slf_app.options.reading import ReadOptions

OWN_TEXT: Key = ()
"""The key of a document's own text. Any other is one in its `kept_fields`."""
_FAINT = 0.1  # a place less likely than this is hidden only as a precaution
_RECORDS_AT_ONCE = 200
_NO_DESTINATION = Destination()


class Decision(NamedTuple):
    """A person's word on some characters, which stands above the model's."""

    place: CharacterSpan
    hides: bool


Decisions = Mapping[tuple[int, Key], Sequence[Decision]]
"""By the record's number from 0 and the text's key. The later of two wins."""


def with_decisions(
    places: Sequence[CharacterSpan], decisions: Iterable[Decision]
) -> Sequence[CharacterSpan]:
    for place, hides in decisions:
        before = (each._replace(end=min(each.end, place.start)) for each in places)
        after = (each._replace(start=max(each.start, place.end)) for each in places)
        rest = [each for each in (*before, *after) if each.start < each.end]
        places = in_order(rest + [place] * hides)
    return places


class Marking(NamedTuple):
    """One record, with the places to hide in each of its texts that was read."""

    document: Document
    texts: dict[Key, str]
    places: dict[Key, Sequence[CharacterSpan]]
    others: dict[Key, Any]
    """Its values that were not read."""


def _written(value: object) -> str | None:
    """A text, number or date as it reads. pandas makes floats of a column of numbers with a gap."""
    if isinstance(value, str):
        return str(value)
    if isinstance(value, bool) or not isinstance(value, Number | date) or value != value:  # NaN
        return None
    is_whole = isinstance(value, float) and value.is_integer()
    return str(value).removesuffix(".0" if is_whole else " 00:00:00")


def path_in(document: Document, key: Key) -> str:
    """Empty for a text that stands in no field."""
    return general_path(key[1:]) if key else document.text_field * bool(document.fields)


class RecordRedactor:
    """For one run. `mark` may be called on any thread, and `edit` with its results in order."""

    def __init__(
        self, redactor: Redactor, chosen: FieldChoice | None, decisions: Decisions | None = None
    ) -> None:
        self.report = RedactionReport()
        self._redactor, self._chosen = redactor, chosen
        self._decisions = {} if decisions is None else decisions
        self._unmet = set(chosen.paths if chosen else ())
        self._has_fields = False
        self._stand_in, self._hidden = (
            stand_ins(redactor.options),
            HiddenTexts(redactor.options.allow),
        )

    def _wanted(self, document: Document, values: dict[Key, Any]) -> set[Key]:
        """A record that has none of the chosen fields still has its usual text redacted."""
        chosen, named = self._chosen, set[Key]()
        if chosen is None:
            return {OWN_TEXT}
        for key in values if chosen.paths else ():
            if paths := chosen.naming(key[1:] or (document.text_field,), document.fields):
                self._unmet.difference_update(paths)
                named.add(key)
        if chosen.everything:
            named.update(key for key, value in values.items() if isinstance(value, str))
        return named if named and document.fields else named | {OWN_TEXT}

    def _unmarked(self, document: Document) -> Marking:
        values: dict[Key, Any] = {} if document.text_field == NO_TEXT else {OWN_TEXT: document.text}
        if document.fields or document.cut:
            fields, own = kept_fields(document), (0, document.text_field)
            values |= {key: each for key, each in leaves(fields) if key[1:] and key != own}
            self.report.dropped.update(document.fields.keys() - fields[0].keys() if fields else ())
        wanted = self._wanted(document, values) - {(0, SHEET)}
        texts = {
            key: text
            for key, value in values.items()
            if key in wanted and (text := _written(value)) is not None
        }
        others = {key: value for key, value in values.items() if key not in texts}
        return Marking(document, texts, {}, others)

    def mark(self, documents: Sequence[Document]) -> list[Marking]:
        """Either all the documents come in tokens, or none does."""
        markings, redactor = list(map(self._unmarked, documents)), self._redactor
        has_tokens = bool(documents) and documents[0].cut is not None
        if not has_tokens or any(len(each.texts) > 1 for each in markings):
            found = redactor.places_of_records([list(each.texts.values()) for each in markings])
            for marking, places in zip(markings, found, strict=True):
                marking.places.update(zip(marking.texts, places, strict=True))
        if has_tokens:
            for marking, own in zip(markings, redactor.places_in_tokens(documents), strict=True):
                marking.places[OWN_TEXT] = own
        return markings

    def _edits(self, text: str, places: Iterable[CharacterSpan], has_tokens: bool) -> list[Edit]:
        """Given tokens each repeat their span's stand-in, but a mask has the token's length."""
        edits = list[Edit]()
        for start, end, label, chance in places:
            stand_in = self._stand_in(text[start:end], label)
            is_faint = chance is not None and chance < _FAINT
            self._hidden.add(text[start:end], label, stand_in, is_faint)
            self.report.hidden[label] += 1
            if has_tokens and self._stand_in is masked:
                edits += (Edit(at, at + 1, sign) for at, sign in enumerate(stand_in, start))
            else:
                edits.append(Edit(start, end, stand_in))
        return edits

    def edit(
        self, marking: Marking, to: Destination = _NO_DESTINATION, continues: bool = False
    ) -> Edited:
        document, texts, places, others = marking
        number, own, new = self.report.records, list[Edit](), dict[Key, str]()
        self.report.records += 1
        self._has_fields |= bool(document.fields)
        if not continues:
            options = self._redactor.options
            self._stand_in, self._hidden = stand_ins(options), HiddenTexts(options.allow)
        for key, text in texts.items():
            final = with_decisions(places[key], self._decisions.get((number, key), ()))
            edits = self._edits(text, final, key == OWN_TEXT and document.cut is not None)
            own = edits if key == OWN_TEXT else own
            if edits:
                new[key] = spliced(text, edits)
        # A field that repeats a text is edited with it.
        results = {text: new.get(key, text) for key, text in texts.items()}
        for key, value in others.items():
            if key != OWN_TEXT and isinstance(value, str) and value in results:
                new[key] = results[value]
            elif value not in (None, "", [], {}) and key != (0, SHEET):
                self._pass_on(path_in(document, key), value)
        self._check(marking, others | texts | new, to)
        return Edited(document, own, {key: text for key, text in new.items() if key != OWN_TEXT})

    def _pass_on(self, path: str, value: Any) -> None:
        if not self.report.unread.get(path):
            self.report.pass_on(path, isinstance(value, bytes) or looks_like_text(value))

    def search(self, text: str, record: str, part: str = "", was_read: bool = True) -> None:
        """For what was hidden in the last record."""
        for written, label, line in self._hidden.sightings(text, was_read) if self._hidden else ():
            self.report.leave(Leftover(written, label, record, part, line if "\n" in text else 0))

    def _check(self, marking: Marking, values: dict[Key, Any], to: Destination) -> None:
        if not self._hidden:
            return
        document = marking.document
        is_record = bool(document.fields) or document.cut is not None or to.has_ids or not to.name
        record = ", ".join(filter(None, [to.name, document.id * is_record]))
        for key, value in values.items():
            if value is not None and not to.has_layout:  # which is read again once it is written
                path = path_in(document, key)
                text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
                self.search(text, record, path and f"field {quote(path)}", key in marking.texts)
        names = dict.fromkeys(step for key in values for step in key if isinstance(step, str))
        self.search("\0".join(names), record, "a field's name")
        self.search(to.name.rpartition(".")[0] or to.name, record, "the file's name", False)
        if to.name and is_record and not document.fields:
            self.search(document.id, record, "its id", False)

    def approve(self, strict: bool) -> None:
        """At the end of the run. A misspelt field would have been passed on unread."""
        if self._unmet and self._has_fields:
            found = ", ".join(map(quote, list(self.report.unread)[:30]))
            others = f" Those that were not read: {found}." * bool(found)
            raise InputError(f"There is no column or field {quote(min(self._unmet))}.{others}")
        if strict:
            self.report.insist()

    def warnings(self, strict: bool) -> list[str]:
        """All there is to say of a run that is approved."""
        self.approve(strict)
        return self._redactor.warnings() + self.report.warnings()

    def _edited(self, documents: Iterable[Document]) -> Iterator[Edited]:
        return map(self.edit, self.mark(list(documents)))

    def texts(self, texts: Iterable[str]) -> list[str]:
        """Each is a record of its own."""
        numbered = enumerate(texts, self.report.records + 1)
        edited = self._edited(Document(f"text {number}", text) for number, text in numbered)
        return [spliced(each.document.text, each.edits) for each in edited]

    def records(self, records: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
        documents = (
            self._document(f"record {at}", dict(each)) for at, each in enumerate(records, 1)
        )
        blocks = iter(lambda: list(islice(documents, _RECORDS_AT_ONCE)), [])
        return list(edited_records(chain.from_iterable(map(self._edited, blocks))))

    def _document(self, name: str, record: dict[str, Any]) -> Document:
        if not all(isinstance(each, str) for each in record):
            raise InputError(f"{name}: the names of its fields must be strings.")
        key = key_among(record, TEXT_NAMES, str) or NO_TEXT
        if key == NO_TEXT and not self._chosen:
            raise InputError(f'{name}: it has no "text". Name the fields to redact, or take all.')
        return Document(name, record.get(key, ""), fields=record | {key: None}, text_field=key)


def redact_files(
    redactor: Redactor,
    source: Path,
    target: Path | None,
    reading: ReadOptions,
    chosen: FieldChoice | None = None,
    *,
    strict: bool = False,
    decisions: Decisions | None = None,
) -> RedactionReport:
    """Without chosen fields, each record's usual text is redacted. If `strict`, nothing is written
    unless all was read and nothing is left."""
    run = RecordRedactor(redactor, chosen, decisions)

    def change(blocks: Iterator[Block]) -> Iterator[Edited]:
        for block, markings in each_block(lambda each: (each, run.mark(each.documents)), blocks):
            for marking, continues in zip(markings, block.continues, strict=True):
                yield run.edit(marking, block.destination, continues)

    may_refuse = strict or (chosen and chosen.paths)
    checks = Checks(run.search, partial(run.approve, strict) if may_refuse else None)
    with logging_omissions() as run.report.omissions:
        run.report.files = rewrite(source, target, reading, change, chosen, checks)
    return run.report
