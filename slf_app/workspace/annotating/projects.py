"""Starting to annotate, and taking in a raw text, a large part at a time."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from slf_app.compute.garbage import collection_paused
from slf_app.documents.corpus import Corpus, Document
from slf_app.errors import InputError, quote
from slf_app.formats.blocks import Block, read_blocks
from slf_app.raw.shards import RawFile
from slf_app.tokens.cutting import tokeniser_for
from slf_app.tokens.tokeniser import Tokeniser
from slf_app.workspace.annotating import history, sentences
from slf_app.workspace.annotating.annotations import Annotations
from slf_app.workspace.annotating.answers import OWNER, Answer
from slf_app.workspace.annotating.history import Change
from slf_app.workspace.annotating.settings import (
    Label,
    Project,
    read_project,
    update_project,
    with_keys,
)
from slf_app.workspace.corpora import About, insert_entry, insert_version
from slf_app.workspace.workspace import Workspace

PART_SENTENCES = 100_000
_LONGEST_DOCUMENT = 50_000
_PAGE_ENDS = (r"\Z", r"\n\s*\n", r"[.!?]\s*\n", r"\n", r"[.!?]\s", r"\s", "")
_PAGE = re.compile("|".join(f".{{1,6000}}{end}" for end in _PAGE_ENDS), re.DOTALL)


class _Intake(NamedTuple):
    documents: list[Document]
    tokeniser: Tokeniser
    tokenised: bool
    is_last: bool


def _pages(document: Document) -> Iterator[Document]:
    if len(document.text) <= _LONGEST_DOCUMENT:
        yield document
        return
    for number, page in enumerate(_PAGE.findall(document.text), 1):
        yield replace(document, id=f"{document.id}, page {number}", text=page)


def _uncut(block: Block) -> list[Document]:
    whole = [Document(*each, cut=()) for each in zip(block.ids, block.texts, strict=True)]
    return [page for document in block.with_fields(whole) for page in _pages(document)]


def _cut(pages: list[Document], tokeniser: Tokeniser) -> list[Document]:
    names, texts = [each.id for each in pages], [each.text for each in pages]
    cut = tokeniser.cut(texts).documents(names, texts)
    return [replace(page, cut=each.cut) for page, each in zip(pages, cut, strict=True)]


@collection_paused()
def _read_part(file: RawFile, tokeniser: Tokeniser, skipped: int = 0) -> _Intake:
    """The documents after the first `skipped`, until there are enough sentences."""
    documents, sentences, tokenised = list[Document](), 0, False
    for block in read_blocks(file.path, file.options):
        found = list(block.tokenised.documents) if block.tokenised else _uncut(block)
        found, skipped = found[skipped:], max(skipped - len(found), 0)
        if block.tokenised:
            tokeniser, tokenised = tokeniser_for(block.tokenised), True
        elif found:
            tokeniser = tokeniser_for(Corpus(tuple(found), tokenised=False), tokeniser.splits)
            found = _cut(found, tokeniser)
        for document in found:
            if sentences >= PART_SENTENCES:
                return _Intake(documents, tokeniser, tokenised, is_last=False)
            documents.append(document)
            sentences += len(document.sentences)
    return _Intake(documents, tokeniser, tokenised, is_last=True)


_FEWEST_LEFT = 5_000
_CLAIM = "UPDATE corpora SET project = ? WHERE id = ? AND project IS NULL"


def start_project(workspace: Workspace, name: str, project: Project) -> int:
    assert project.raw is not None
    credit, labels = workspace.corpora.get(project.raw).about.credit, with_keys(project.labels)
    part = _read_part(workspace.corpora.file(project.raw), project.tokeniser)
    found = {"tokeniser": part.tokeniser, "tokenised": part.tokenised}
    project = project.model_copy(
        update={"labels": labels, "has_more_text": not part.is_last, **found}
    )
    with workspace.database.writing() as connection:
        corpus_id = insert_entry(connection, name, "labelled", About(credit=credit))
        insert_version(connection, corpus_id, 0, Corpus((), project.task, project.tokenised))
        connection.execute(_CLAIM, (project.model_dump_json(), corpus_id))
        sentences.add_documents(connection, corpus_id, part.documents)
    return corpus_id


def take_in_more(workspace: Workspace, corpus_id: int) -> None:
    """The next part of the project's raw text."""
    project = workspace.annotations(corpus_id).project()
    assert project.raw is not None
    with workspace.database.reading() as connection:
        count = sentences.count_documents(connection, corpus_id)
        last = sentences.read_document(connection, corpus_id, count - 1)
    part = _read_part(workspace.corpora.file(project.raw), project.tokeniser, count - 1)
    if not part.documents or part.documents[0].text != last.text:
        raise InputError(
            "The raw text has changed since its first part was taken in. "
            "Put it back as it was, or start a new corpus on it."
        )
    with workspace.database.writing() as connection:
        if sentences.count_documents(connection, corpus_id) == count:  # or another tab was first
            sentences.add_documents(connection, corpus_id, part.documents[1:])
            update_project(connection, corpus_id, has_more_text=not part.is_last)


def keep_supplied(workspace: Workspace, corpus_id: int) -> None:
    """Take in more of the text before the annotators run out."""
    settled = workspace.annotations(corpus_id).settled()
    if settled.project().has_more_text and settled.counts()["new"] < _FEWEST_LEFT:
        take_in_more(workspace, corpus_id)


def open_for_editing(workspace: Workspace, corpus_id: int) -> None:
    """The corpus's labels become its owner's accepted answers."""
    corpus = workspace.corpora.load(workspace.version(corpus_id).id)
    names = [name for name, _ in corpus.label_counts.most_common()] or ["ENTITY"]
    project = Project(
        task=corpus.task,
        labels=with_keys([Label(name=name) for name in names]),
        tokeniser=tokeniser_for(corpus),
        tokenised=corpus.tokenised,
    )
    with workspace.database.writing() as connection:
        if not connection.execute(_CLAIM, (project.model_dump_json(), corpus_id)).rowcount:
            return  # another tab was first
        stored = sentences.add_documents(connection, corpus_id, corpus.documents)
        answers = (
            Answer("accepted", tuple(span._replace(confidence=None) for span in spans))
            for spans in (each.character_spans() for each in corpus.sentences)
        )
        Change.begin(connection, corpus_id, OWNER, "import").say_first(stored, OWNER, answers)


def set_labels(
    annotations: Annotations, labels: Sequence[Label], renames: Mapping[str, str]
) -> None:
    """`renames` maps old names to new ones. A label that is still in use cannot be removed."""
    checked, corpus_id = with_keys(labels), annotations.corpus_id
    names = {each.name for each in checked}
    with annotations.database.writing() as connection:
        for name in history.labels_in_use(connection, corpus_id):
            if renames.get(name, name) not in names:
                raise InputError(
                    f"{quote(name)} is in use, so it cannot be removed. Relabel its spans first."
                )
        if any(old != new for old, new in renames.items()):
            history.rename_labels(connection, corpus_id, renames)
        update_project(connection, corpus_id, labels=checked)


def set_guidelines(annotations: Annotations, overall: str, by_label: Mapping[str, str]) -> None:
    with annotations.database.writing() as connection:
        labels = [
            each.model_copy(update={"guideline": by_label.get(each.name, each.guideline).strip()})
            for each in read_project(connection, annotations.corpus_id).labels
        ]
        update_project(connection, annotations.corpus_id, guidelines=overall.strip(), labels=labels)
