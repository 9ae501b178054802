"""Reading any supported file, folder or zip: as a labelled corpus, or as text alone."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from slf_app.documents import limits
from slf_app.documents.corpus import Corpus
from slf_app.errors import InputError, quote
from slf_app.formats import text
from slf_app.formats.building.marked import marked_to_corpus
from slf_app.formats.building.tagged import tagged_to_corpus
from slf_app.formats.columns import conll, conllu, table
from slf_app.formats.labels import near_twins, parse_renames, relabel
from slf_app.formats.objects import label_studio, span_json, token_json
from slf_app.formats.records import Change, Format, Marked, Reading, Tagged, count_changes
from slf_app.formats.refusals import is_workbook, refuse_foreign
from slf_app.formats.source import Source, sources_of
from slf_app.formats.standoff import brat, pubtator
from slf_app.options.reading import ReadOptions

# The first that recognises a file reads it.
FORMATS: dict[str, Format] = {
    "brat": brat.FORMAT,
    "label-studio": label_studio.FORMAT,
    "huggingface": token_json.FORMAT,
    "spans": span_json.FORMAT,
    "pubtator": pubtator.FORMAT,
    "conllu": conllu.FORMAT,
    "table": table.FORMAT,
    "conll": conll.FORMAT,
    "text": text.FORMAT,
}
_ALIASES = {"doccano": "spans", "prodigy": "spans", "spacy": "spans", "csv": "table"}
AS_FOUND = ReadOptions()


class NoLabelsError(InputError):
    """The file can be read, but only as raw text."""


def format_of(source: Source, options: ReadOptions) -> Format:
    if options.format:
        name = _ALIASES.get(options.format.lower(), options.format.lower())
        if name not in FORMATS:
            valid = ", ".join([*FORMATS, *_ALIASES])
            raise InputError(f"{quote(options.format)} is not a format. Choose from {valid}.")
        return FORMATS[name]
    refuse_foreign(source)
    if is_workbook(source):
        return table.FORMAT
    return next(each for each in FORMATS.values() if each.recognises(source, options))


def _is_blank(source: Source) -> bool:
    short = source.size < 1000 and not is_workbook(source) and source.suffix != ".ann"
    return short and not source.read_bytes(1000).strip(b" \t\r\n\0\xef\xbb\xbf\xff\xfe")


def _empty(path: Path) -> InputError:
    kind = "folder" if path.is_dir() else "file"
    return InputError(f"{path.name}: the {kind} is empty: it holds no text. Choose another.")


@dataclass(frozen=True)
class Import:
    corpus: Corpus
    format: str
    changes: list[Change]

    @property
    def lost(self) -> int:
        return sum(change.lost for change in self.changes)

    def warnings(self, examples: int | None = 5) -> Iterator[str]:
        """What was changed, kind by kind, with the first places or with all of them."""
        for kind, count, lost in count_changes(self.changes):
            yield f"{kind}: {count:,}" + (
                f" ({lost:,} span{'s' * (lost > 1)} lost)" if lost else ""
            )
            listed = [change for change in self.changes if change.kind == kind][:examples]
            yield from (f"  {each.place}: {each.detail}".rstrip(": ") for each in listed)
            if count > len(listed):
                yield f"  and {count - len(listed):,} more; --all-changes lists them"
        for twins in near_twins(self.corpus.labels):
            names = " and ".join(map(quote, twins))
            yield f"The labels {names} look like one. Merge them with --relabel OLD=NEW."


def _annotated(documents: list[Tagged | Marked], changes: list[Change]) -> list[Tagged | Marked]:
    """A text that nobody annotated must not pass for one without entities."""
    kind, kept = "Text that nobody annotated, left out", list[Tagged | Marked]()
    for each in documents:
        if isinstance(each, Tagged):
            bare = [row.places[0] for row in each.sentences if row.tags is None and row.tokens]
            changes += [Change(kind, each.source.place(where), "", 0) for where in bare]
            if tagged := [row for row in each.sentences if row.tags is not None]:
                kept.append(replace(each, sentences=tagged))
        elif each.marks is None:
            changes.append(Change(kind, each.source.place(each.where), quote(each.text), 0))
        else:
            kept.append(each)
    return kept


def check_labels(path: Path, corpus: Corpus) -> None:
    if len(corpus.labels) > limits.LABELS:
        raise InputError(
            f"{path.name}: it has {len(corpus.labels):,} different labels, past the limit of "
            f"{limits.LABELS}. Choose the right column with --tag-column, or merge labels."
        )
    for label in corpus.labels:
        if len(label) > limits.LABEL_CHARS or not label.isprintable():
            raise InputError(
                f"{path.name}: the label {quote(label)} is longer than {limits.LABEL_CHARS} "
                "characters, or holds a control character. Rename it with --relabel."
            )


@contextmanager
def collection_paused() -> Iterator[None]:
    """Reading makes millions of small objects and no cycles: collecting would double its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@collection_paused()
def read_corpus(path: Path, options: ReadOptions = AS_FOUND) -> Import:
    changes: list[Change] = []
    documents: list[Tagged | Marked] = []
    titles, size = dict[str, None](), 0
    sources = [source for source in sources_of(path, options.encoding) if not _is_blank(source)]
    for source in sources:
        source.limit = limits.LABELLED_BYTES
        chosen = format_of(source, options)
        size += 0 if chosen is text.FORMAT else source.size
        if size > source.limit:
            raise source.too_large()
        if chosen is text.FORMAT:  # there is nothing more to learn from reading it
            documents.append(Marked(source, source.name, source.head, None))
        else:
            titles[chosen.title] = None
            documents += chosen.read(Reading(source, options, changes))
    if not any(each.sentences if isinstance(each, Tagged) else each.text for each in documents):
        if changes:
            raise InputError(f"{changes[0].place}: nothing is left. {changes[0].kind}.")
        raise _empty(path)
    documents = _annotated(documents, changes)
    tagged = [each for each in documents if isinstance(each, Tagged)]
    marked = [each for each in documents if isinstance(each, Marked)]
    if not documents:
        raise NoLabelsError(
            f"{path.name}, line 1: no labels were found, only text. Use it as raw text; or, if it "
            "has labels, name its format with --format or its column with --tag-column."
        )
    if tagged and marked:
        raise InputError(
            f"{path.name}: {tagged[0].source.name} has tokens and tags, but "
            f"{marked[0].source.name} has character spans. Load the two kinds apart."
        )
    if tagged:
        corpus = tagged_to_corpus(tagged, options, changes)
    else:
        corpus = marked_to_corpus(marked, options, changes)
    if not corpus.documents:
        raise _empty(path)
    if renames := parse_renames(options.relabel):
        for old, new in renames.items():
            count = corpus.label_counts[old]
            kind = "Label renamed" if new else "Label dropped"
            kind = kind if count else "Label to rename or drop that does not occur"
            changes.append(Change(kind, path.name, quote(old), 0 if new else count))
        corpus = relabel(corpus, renames)
    check_labels(path, corpus)
    return Import(corpus, ", ".join(titles), changes)


@dataclass(frozen=True)
class Block:
    """A few megabytes of input, without labels: either texts, or sentences that come tokenised."""

    ids: list[str]
    texts: list[str]
    tokenised: Corpus | None
    share_read: float


def _block(documents: list[Tagged | Marked], first: int, share: float) -> Block:
    if tagged := [each for each in documents if isinstance(each, Tagged)]:
        corpus = tagged_to_corpus(tagged, AS_FOUND.but(task="spans"), [], first)
        return Block([], [], corpus, share)
    marked = [each for each in documents if isinstance(each, Marked)]
    ids = [each.id or str(number) for number, each in enumerate(marked, first)]
    return Block(ids, [each.text for each in marked], None, share)


def read_blocks(path: Path, options: ReadOptions = AS_FOUND) -> Iterator[Block]:
    sources = [source for source in sources_of(path, options.encoding) if not _is_blank(source)]
    total, done = sum(source.size for source in sources), 0
    pending, length, number, found = list[Tagged | Marked](), 0, 1, False
    for source in sources:
        for each in format_of(source, options).read(Reading(source, options, [], False)):
            share = (done + source.share_read * source.size) / total
            if pending and type(each) is not type(pending[0]):
                yield _block(pending, number, share)
                pending, length, number = [], 0, number + len(pending)
            if isinstance(each, Tagged):
                size = sum(6 * len(row.tokens) for row in each.sentences)
            else:
                size = 0 if each.text.isspace() else len(each.text)
            if size:
                pending.append(each)
                length, found = length + size, True
            if length >= 0.95 * text.PART_CHARS:
                yield _block(pending, number, share)
                pending, length, number = [], 0, number + len(pending)
        done += source.size
    if pending:
        yield _block(pending, number, 1.0)
    if not found:
        raise _empty(path)
