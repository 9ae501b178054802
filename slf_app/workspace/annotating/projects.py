"""Starting to annotate, and changes to a whole project."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from slf_app.documents import limits
from slf_app.documents.corpus import Corpus, Document, Task, TokenSpan
from slf_app.documents.edits import occurrences, overlaid
from slf_app.errors import InputError, quote
from slf_app.formats.reader import read_blocks
from slf_app.raw.shards import RawFile
from slf_app.tokens.style import infer_tokeniser, lines_end_sentences
from slf_app.tokens.tokeniser import Tokeniser
from slf_app.workspace.annotating.annotations import (
    Annotations,
    Item,
    Label,
    Project,
    insert_project,
)
from slf_app.workspace.corpora import About, insert_entry, insert_version
from slf_app.workspace.workspace import Workspace

POOL_SENTENCES = 30_000
LABEL_KEYS = "1234567890abcdeghiklmnopqrtuvw"
"""The editor's own commands have the other letters."""
_PAGE = re.compile(
    r"(?s).{1,6000}\Z|.{1,6000}\n\s*\n|.{1,6000}[.!?]\s*\n|.{1,6000}\n|.{1,6000}[.!?]\s|.{1,6000}\s|.{1,6000}"
)
_LONGEST_DOCUMENT = 50_000


def with_keys(labels: Sequence[Label]) -> list[Label]:
    """Check the labels, and give a free key to each that has none."""
    names, keys = [each.name for each in labels], [each.key for each in labels if each.key]
    if not 0 < len(names) <= limits.LABELS or len(set(names)) < len(names):
        raise InputError(f"Give from 1 to {limits.LABELS} labels, each with a name of its own.")
    for each in labels:
        if not (0 < len(each.name) <= limits.LABEL_CHARS and each.name.isprintable()):
            raise InputError(
                f"A label's name must have from 1 to {limits.LABEL_CHARS} printable characters."
            )
        if each.key and (each.key not in set(LABEL_KEYS) or keys.count(each.key) > 1):
            raise InputError(
                f"The key {quote(each.key)} is taken. Give each label its own, from {LABEL_KEYS}."
            )
    free = (key for key in LABEL_KEYS if key not in keys)
    return [each.model_copy(update={"key": each.key or next(free, "")}) for each in labels]


def _pages(name: str, text: str) -> Iterator[tuple[str, str]]:
    if len(text) <= _LONGEST_DOCUMENT:
        yield name, text
    else:
        yield from (
            (f"{name}, page {number}", page) for number, page in enumerate(_PAGE.findall(text), 1)
        )


def _pool(file: RawFile, tokeniser: Tokeniser, task: Task) -> tuple[Corpus, Tokeniser]:
    """The text's first documents. More than these would only slow the choice of sentences."""
    documents, sentences, tokenised = list[Document](), 0, False
    for block in read_blocks(file.path, file.options):
        if block.tokenised:
            found, tokenised = list(block.tokenised.documents), True
            tokeniser = infer_tokeniser(block.tokenised.sentences)
        else:
            tokeniser = tokeniser.but(lines_end_sentences=lines_end_sentences(block.texts[:200]))
            names, texts = zip(
                *(
                    page
                    for each in zip(block.ids, block.texts, strict=True)
                    for page in _pages(*each)
                ),
                strict=True,
            )
            found = tokeniser.cut(texts).documents(names, texts)
        for document in found:
            documents.append(document.excerpt(document.sentences[:POOL_SENTENCES]))
            sentences += len(document.sentences)
            if sentences >= POOL_SENTENCES:
                return Corpus(tuple(documents), task, tokenised), tokeniser
    return Corpus(tuple(documents), task, tokenised), tokeniser


def start_project(workspace: Workspace, name: str, project: Project) -> int:
    assert project.raw is not None
    credit = workspace.corpora.get(project.raw).about.credit
    labels = with_keys(project.labels)
    pool, tokeniser = _pool(workspace.corpora.file(project.raw), project.tokeniser, project.task)
    project = project.model_copy(
        update={"labels": labels, "tokeniser": tokeniser, "tokenised": pool.tokenised}
    )
    with workspace.database.writing() as connection:
        corpus_id = insert_entry(connection, name, "labelled", About(credit=credit))
        insert_version(connection, corpus_id, 0, replace(pool, documents=()))
        insert_project(connection, corpus_id, project, pool, "new")
    return corpus_id


def open_for_editing(workspace: Workspace, corpus_id: int) -> None:
    corpus = workspace.corpora.load(workspace.version(corpus_id).id)
    labels = [Label(name=name) for name, _ in corpus.label_counts.most_common()] or [
        Label(name="ENTITY")
    ]
    project = Project(
        task=corpus.task,
        labels=with_keys(labels),
        tokeniser=infer_tokeniser(corpus.sentences),
        tokenised=corpus.tokenised,
    )
    with workspace.database.writing() as connection:
        insert_project(connection, corpus_id, project, corpus, "accepted")


def set_labels(annotations: Annotations, labels: Sequence[Label], renames: dict[str, str]) -> None:
    """`renames` maps old names to new ones. A label that is still in use cannot be removed."""
    checked, changed = with_keys(labels), []
    names = {each.name for each in checked}
    for item in annotations.containing(""):
        spans = tuple(
            each._replace(label=renames.get(each.label, each.label)) for each in item.sentence.spans
        )
        if lost := next((each.label for each in spans if each.label not in names), None):
            raise InputError(
                f"{quote(lost)} is in use, so it cannot be removed. Relabel its spans first."
            )
        if spans != item.sentence.spans:
            changed.append(item._replace(sentence=replace(item.sentence, spans=spans)))
    annotations.save(changed)
    annotations.set_project(annotations.project().model_copy(update={"labels": checked}))


def unmarked(annotations: Annotations, phrase: str, label: str) -> list[tuple[Item, TokenSpan]]:
    """The phrase's occurrences that lack the label, less those that are part of another span."""
    return [
        (item, TokenSpan(start, end, label))
        for item in annotations.containing(phrase)
        for start, end in occurrences(item.sentence, phrase)
        if all(
            each.end <= start
            or end <= each.start
            or (each[:2] == (start, end) and each.label != label)
            for each in item.sentence.spans
        )
    ]


def mark(annotations: Annotations, places: Sequence[tuple[Item, TokenSpan]]) -> None:
    """No sentence becomes accepted by this: the rest of it has not been looked at."""
    items = {item.id: item for item, _ in places}
    for item, span in places:
        sentence = items[item.id].sentence
        items[item.id] = item._replace(
            sentence=replace(sentence, spans=overlaid(sentence.spans, [span]))
        )
    annotations.save(items.values())
