"""Starting to annotate, and taking in a raw text, a large part at a time."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from slf_app.compute.garbage import collection_paused
from slf_app.documents.corpus import Corpus, Document
from slf_app.errors import InputError
from slf_app.formats.blocks import read_blocks
from slf_app.raw.shards import RawFile
from slf_app.tokens.cutting import as_cut_by, tokeniser_for
from slf_app.tokens.tokeniser import Tokeniser
from slf_app.workspace.annotating import sentences
from slf_app.workspace.annotating.answers import OWNER, Answer
from slf_app.workspace.annotating.history import Change
from slf_app.workspace.annotating.settings import (
    Label,
    Project,
    completed,
    update_project,
)
from slf_app.workspace.corpora import About, insert_entry, insert_version
from slf_app.workspace.workspace import Workspace

PART_SENTENCES = 100_000
_LONGEST_DOCUMENT = 1_000_000
_PAGE_ENDS = (r"\Z", r"\n\s*\n", r"[.!?]\s*\n", r"\n", r"[.!?]\s", r"\s", "")
_PAGE = re.compile("|".join(f".{{1,6000}}{end}" for end in _PAGE_ENDS), re.DOTALL)


class _Intake(NamedTuple):
    documents: list[Document]
    tokeniser: Tokeniser
    tokenised: bool
    is_last: bool


def _pages(document: Document, longest: int) -> Iterator[Document]:
    if len(document.text) <= longest:
        yield document
        return
    for number, page in enumerate(_PAGE.findall(document.text), 1):
        yield replace(document, id=f"{document.id}, page {number}", text=page)


@collection_paused()
def _read_part(file: RawFile, project: Project, skipped: int = 0) -> _Intake:
    """The documents after the first `skipped`, until there are enough sentences."""
    documents, sentences, tokenised, tokeniser = list[Document](), 0, False, project.tokeniser
    for block in read_blocks(file.path, file.options):
        found = list(block.documents)
        if not block.tokenised:
            found = [page for each in found for page in _pages(each, project.longest_document)]
        found, skipped = found[skipped:], max(skipped - len(found), 0)
        if block.tokenised:
            tokeniser, tokenised = tokeniser_for(block.tokenised), True
        elif found:
            plain = Corpus(tuple(found), tokenised=False)
            tokeniser = tokeniser_for(plain, tokeniser.splits)
            found = list(as_cut_by(tokeniser, plain).documents)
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
    credit, labels = workspace.corpora.get(project.raw).about.credit, completed(project.labels)
    file = workspace.corpora.file(project.raw)
    project = project.model_copy(update={"longest_document": _LONGEST_DOCUMENT})
    part = _read_part(file, project)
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
    part = _read_part(workspace.corpora.file(project.raw), project, count - 1)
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


def _as_answers(document: Document, labels: frozenset[str]) -> Iterator[Answer]:
    """One for each annotated stretch of each sentence. A span that lies outside them all has an
    answer of its own, which is for no label."""
    for sentence, found in zip(document.sentences, document.by_sentence(), strict=True):
        spans = [span._replace(confidence=None) for span in found]
        parts = [
            Answer(
                max(start, sentence.start),
                min(end, sentence.end),
                "accepted",
                labels if own is None else own,
            )
            for start, end, own in document.annotated
            if start < sentence.end and sentence.start < end
        ]
        lone = (each for each in spans if not any(part.touches(each) for part in parts))
        for part in [*(Answer(each.start, each.end, "accepted") for each in lone), *parts]:
            yield replace(part, spans=part.touching(spans))


def open_for_editing(workspace: Workspace, corpus_id: int) -> None:
    """The corpus's labels become its owner's accepted answers."""
    corpus = workspace.corpora.load(workspace.version(corpus_id).id)
    sought = {
        label for each in corpus.documents for s in each.annotated for label in s.labels or ()
    }
    names = [name for name, _ in corpus.label_counts.most_common()]
    names += sorted(sought.difference(names))
    project = Project(
        task=corpus.task,
        labels=completed([Label(name=name) for name in names or ["ENTITY"]]),
        nests=corpus.nests,
        tokeniser=tokeniser_for(corpus),
        tokenised=corpus.tokenised,
    )
    with workspace.database.writing() as connection:
        if not connection.execute(_CLAIM, (project.model_dump_json(), corpus_id)).rowcount:
            return  # another tab was first
        sentences.add_documents(connection, corpus_id, corpus.documents)
        said = (
            (number, answer)
            for number, document in enumerate(corpus.documents)
            for answer in _as_answers(document, project.label_set)
        )
        Change.begin(connection, corpus_id, OWNER, "import").say_many(OWNER, said)
