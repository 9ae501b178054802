"""Reading any supported file, folder or zip as a labelled corpus, and looking over its labels."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from slf_app.compute.garbage import collection_paused
from slf_app.documents import limits
from slf_app.documents.corpus import Corpus, Document
from slf_app.documents.label_sets import portions_of, unannotated_labels
from slf_app.documents.spans import Stretch
from slf_app.errors import InputError, quote
from slf_app.formats.alterations import (
    NOT_ANNOTATED,
    Alteration,
    SpanOrigins,
    listed_changes,
    noting_hidden,
)
from slf_app.formats.answers import take_answers
from slf_app.formats.building import annotators
from slf_app.formats.building.marked import join_spans, keep_layers, marked_to_corpus
from slf_app.formats.building.tagged import tagged_to_corpus
from slf_app.formats.objects.fields import list_paths
from slf_app.formats.objects.label_studio import UNACCEPTED
from slf_app.formats.records import Marked, Reading, SpanRow, Tagged
from slf_app.formats.registry import format_of
from slf_app.formats.source import Source, empty_error, sources_of
from slf_app.formats.standoff.inception import project_files
from slf_app.options.reading import AS_FOUND, ReadOptions

_SHORT_FORMS = {
    "person": "per",
    "pers": "per",
    "location": "loc",
    "organization": "org",
    "organisation": "org",
    "miscellaneous": "misc",
}


def near_twins(labels: Iterable[str]) -> list[list[str]]:
    """Groups of labels that are probably one, such as PER and per."""
    groups = defaultdict(list)
    for label in labels:
        bare = re.sub(r"[\s_\-]+", "", label.casefold())
        if bare:
            groups[_SHORT_FORMS.get(bare, bare)].append(label)
    return [group for group in groups.values() if len(group) > 1]


def parse_renames(rules: Iterable[str]) -> dict[str, str]:
    renames = {}
    for rule in rules:
        old, sign, new = rule.rpartition("=")
        if not sign or not old:
            raise InputError(
                f"{quote(rule)} is not a rule. Write OLD=NEW, or OLD= to drop a label."
            )
        renames[old.strip()] = " ".join(new.split())
    return renames


def relabel(corpus: Corpus, renames: Mapping[str, str]) -> Corpus:
    """An empty new name drops the label's spans."""
    if not renames:
        return corpus
    if corpus.task == "tokens" and not all(renames.values()):
        raise InputError("Every token needs a tag, so none can be dropped. Merge it into another.")

    def for_new_labels(stretch: Stretch) -> Stretch:
        """A merged label has been looked for only where all of its parts were."""
        if stretch.labels is None:
            return stretch
        known = {renames.get(each, each) for each in stretch.labels}
        unknown = {renames.get(each, each) for each in corpus.labels if each not in stretch.labels}
        return stretch._replace(labels=frozenset(known - unknown - {""}))

    def renamed(document: Document) -> Document:
        spans = (
            each._replace(label=renames.get(each.label, each.label)) for each in document.spans
        )
        return replace(
            document,
            spans=tuple(dict.fromkeys(each for each in spans if each.label)),
            annotated=tuple(map(for_new_labels, document.annotated)),
        )

    return replace(corpus, documents=tuple(map(renamed, corpus.documents)))


class NoLabelsError(InputError):
    """The file can be read, but only as raw text."""


def _flat(build: Callable[[], Corpus]) -> Corpus:
    return build().flattened()[0]


@dataclass(frozen=True)
class Import:
    corpus: Corpus
    """With all its spans, nested too, and with sentences only where the file gave them."""
    format: str
    changes: list[Alteration]
    annotators: dict[str, Callable[[], Corpus]] = field(default_factory=dict)
    """The people whom the export names, each with what builds their own corpus."""
    places: SpanOrigins = field(default_factory=SpanOrigins)

    def flattened(self) -> "Import":
        """Without overlaps. Each span that this drops is among the changes, with its place."""
        corpus, lost = self.places.flattened(self.corpus)
        own = {name: partial(_flat, build) for name, build in self.annotators.items()}
        return replace(self, corpus=corpus, changes=self.changes + lost, annotators=dict(own))

    def by_annotator(self) -> dict[str, Corpus]:
        """The texts that each of them labelled. A text has the same id for all."""
        return {name: build() for name, build in self.annotators.items()}

    def of_all_annotators(self) -> "Import":
        """For the warnings of whoever reads everyone's work, so that no version is set aside."""
        choices = (annotators.SAME_AGAIN, annotators.DIFFERING)
        changes = [change for change in self.changes if change.kind not in choices]
        return replace(self, changes=changes, annotators={})

    @property
    def lost(self) -> int:
        return sum(change.lost for change in self.changes)

    def warnings(self, examples: int | None = 5) -> Iterator[str]:
        """What was changed, kind by kind, with the first places or with all of them."""
        yield from listed_changes(self.changes, examples)
        if len(self.annotators) > 1:
            names = ", ".join(map(quote, self.annotators))
            yield f"The export has the work of {names}. --annotator NAME reads one person's."
        for twins in near_twins(self.corpus.labels):
            names = " and ".join(map(quote, twins))
            yield f"The labels {names} look like one. Merge them with --relabel OLD=NEW."


def _annotated(
    documents: list[Tagged | Marked], changes: list[Alteration]
) -> list[Tagged | Marked]:
    """A text that nobody annotated must not pass for one without entities."""
    kept = list[Tagged | Marked]()
    for each in documents:
        if isinstance(each, Tagged):
            bare = [row.places[0] for row in each.sentences if row.tags is None and row.tokens]
            changes += [
                Alteration(NOT_ANNOTATED, each.source.place(where), "", 0) for where in bare
            ]
            if tagged := [row for row in each.sentences if row.tags is not None]:
                kept.append(replace(each, sentences=tagged))
        elif each.marks is None:
            changes.append(Alteration(NOT_ANNOTATED, each.place, quote(each.text), 0))
        else:
            kept.append(each)
    return kept


def _no_labels(
    documents: list[Tagged | Marked], options: ReadOptions, changes: list[Alteration]
) -> str:
    """The cause, with the lists that could be the labels."""
    lists, flag = dict[str, None](), "--layer"
    for each in documents:
        if isinstance(each, Marked):
            lists |= dict.fromkeys(list_paths(each.fields))
        else:
            flag = "--tag-column"
            for row in each.sentences:
                others = (row.fields or {}).items()
                lists |= dict.fromkeys(list_paths({k: v for k, v in others if v != row.tokens}))
    if any(each.kind == UNACCEPTED for each in changes):
        return "no labels were found, only a model's guesses. --layer predictions reads those."
    if not lists:
        return (
            "no labels were found, only text. Use it as raw text; or, if it has labels, name its "
            "format with --format or its column with --tag-column."
        )
    choice = options.layer or options.tag_column
    under = f"under {quote(choice)}" if choice else "under the usual names"
    both = ", or read all that hold tags with --nested" * (flag != "--layer" and not options.nested)
    return (
        f"no labels were found {under}. Its records have the lists "
        f"{', '.join(map(quote, list(lists)[:20]))}. Choose one with {flag}{both}."
    )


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


def _read_files(
    path: Path, options: ReadOptions, changes: list[Alteration]
) -> tuple[list[Tagged | Marked], str]:
    """What every file holds, and the titles of their formats."""
    documents, rows = list[Tagged | Marked](), list[SpanRow]()
    titles, size, plain = dict[str, None](), 0, list[Marked]()
    sources = project_files(sources_of(path, options.encoding, noting_hidden(changes)))
    for source in (each for each in sources if not each.is_blank):
        source.limit = limits.LABELLED_BYTES
        reading = Reading(source, options, changes, span_rows=rows)
        chosen = format_of(reading)
        size += source.size if chosen.has_labels else 0
        if size > source.limit:
            raise source.too_large()
        if chosen.has_layout:
            documents += chosen.read(reading)
        elif not chosen.has_labels:  # there is nothing more to learn from reading it
            plain.append(Marked(source, source.name, source.head, None))
            documents.append(plain[-1])
        else:
            titles[chosen.title] = None
            found = list(chosen.read(reading))
            take_answers(reading, [each for each in found if isinstance(each, Marked)])
            documents += _as_one(source, found)
        source.forget()
    if rows:
        for each in plain:
            each.text, each.lost_bom = each.source.text(), each.source.has_bom
        join_spans([each for each in documents if isinstance(each, Marked)], rows)
    return documents, ", ".join(titles)


def _as_one(source: Source, documents: list[Tagged | Marked]) -> list[Tagged | Marked]:
    """In a project's export a file is one document, whatever its format says."""
    sentences = [row for each in documents if isinstance(each, Tagged) for row in each.sentences]
    if source.document and sentences:
        return [Tagged(source, source.document, sentences)]
    return documents


def _relabelled(
    path: Path, corpus: Corpus, options: ReadOptions, changes: list[Alteration]
) -> Corpus:
    renames = parse_renames(options.relabel)
    for old, new in renames.items():
        count = corpus.label_counts[old]
        kind = "Label renamed" if new else "Label dropped"
        kind = kind if count else "Label to rename or drop that does not occur"
        changes.append(Alteration(kind, path.name, quote(old), 0 if new else count))
    return relabel(corpus, renames)


def _corpus(
    path: Path,
    documents: list[Tagged | Marked],
    options: ReadOptions,
    changes: list[Alteration],
    places: SpanOrigins,
) -> Corpus:
    tagged = [each for each in documents if isinstance(each, Tagged)]
    marked = [each for each in documents if isinstance(each, Marked)]
    if tagged and marked:
        raise InputError(
            f"{path.name}: {tagged[0].source.name} has tokens and tags, but "
            f"{marked[0].source.name} has character spans. Load the two kinds apart."
        )
    if tagged:
        corpus = tagged_to_corpus(tagged, options, changes, places)
    else:
        corpus = marked_to_corpus(marked, options, changes, places)
    corpus = _relabelled(path, corpus, options, changes)
    check_labels(path, corpus)
    return corpus


def _mixed_label_sets(corpus: Corpus) -> Iterator[Alteration]:
    for portion, missing in unannotated_labels(portions_of(corpus)).items():
        if missing:
            detail = f"it has no {', '.join(missing)}, and may not have been annotated for that"
            yield Alteration("File that never uses a label of the others", portion.name, detail, 0)


@collection_paused()
def read_corpus(path: Path, options: ReadOptions = AS_FOUND) -> Import:
    changes: list[Alteration] = []
    documents, titles = _read_files(path, options, changes)
    if not any(each.sentences if isinstance(each, Tagged) else each.text for each in documents):
        if changes:
            raise InputError(f"{changes[0].place}: nothing is left. {changes[0].kind}.")
        raise empty_error(path)
    if not (annotated := _annotated(documents, changes)):
        raise NoLabelsError(f"{path.name}, line 1: {_no_labels(documents, options, changes)}")
    documents = annotated
    keep_layers([each for each in documents if isinstance(each, Marked)], options, changes)
    texts = annotators.gathered(documents, changes)
    works = annotators.work_by_annotator(texts)
    if options.annotator:
        chosen, works = annotators.work_of(options.annotator, works, path.name), {}
    else:
        chosen = annotators.one_of_each(texts, changes)
    corpus = _corpus(path, chosen, options, changes, places := SpanOrigins())
    if not corpus.documents:
        raise empty_error(path)
    changes += _mixed_label_sets(corpus)
    builders = {
        name: partial(_corpus, path, work, options, [], SpanOrigins())
        for name, work in works.items()
    }
    return Import(corpus, titles, changes, dict(builders), places)
