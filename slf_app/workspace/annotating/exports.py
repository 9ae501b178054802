"""From answers to a corpus. Only accepted sentences are part of it: one that nobody has looked at
is never taken for one without entities."""

from collections.abc import Sequence
from itertools import groupby

from slf_app.documents.corpus import Corpus, Document
from slf_app.workspace.annotating import answers, sentences, team
from slf_app.workspace.annotating.annotations import Annotations, Item
from slf_app.workspace.annotating.settings import Project
from slf_app.workspace.corpora import insert_version


def _by_majority(annotations: Annotations, project: Project) -> list[Item]:
    disputed, decided = annotations.with_status("disputed"), []
    given = team.accepted_answers(annotations, [each.id for each in disputed])
    for item in disputed:
        votes = list(given[item.id].values())
        answer = answers.voted(votes, len(votes) // 2 + 1, "accepted")
        sentence = answer.on(item.stored.sentence)
        if project.task == "spans" or len(sentence.spans) == len(sentence.tokens):
            decided.append(item._replace(answer=answer, sentence=sentence))
    return decided


def accepted_items(annotations: Annotations) -> list[Item]:
    items, project = annotations.with_status("accepted"), annotations.project()
    if annotations.settles and project.majority_vote:
        items += _by_majority(annotations, project)
    return sorted(items, key=lambda item: (item.stored.document, item.sentence.start))


def _documents(annotations: Annotations, items: Sequence[Item]) -> list[Document]:
    """A document of which some sentences are missing loses their text too."""
    corpus_id, documents = annotations.corpus_id, []
    query = "SELECT count(*) FROM sentences WHERE corpus = ? AND is_live = 1 AND document = ?"
    with annotations.database.reading() as connection:
        for number, group in groupby(items, lambda item: item.stored.document):
            kept = tuple(item.sentence for item in group)
            document = sentences.read_document(connection, corpus_id, number)
            (total,) = connection.execute(query, (corpus_id, number)).fetchone()
            documents.append(
                document.with_sentences(kept)
                if len(kept) == total
                else document.with_sentences(kept).only(kept)
            )
    return documents


def corpus_of(annotations: Annotations) -> Corpus:
    """One annotator's own work, or the settled corpus."""
    project = annotations.project()
    documents = _documents(annotations, accepted_items(annotations))
    return Corpus(tuple(documents), project.task, project.tokenised)


def store_version(annotations: Annotations) -> None:
    """Earlier versions stay only if a run saw them."""
    corpus_id = annotations.corpus_id
    with annotations.database.writing() as connection:  # nobody answers while it is read
        query = "SELECT revision FROM corpora WHERE id = ?"
        (revision,) = connection.execute(query, (corpus_id,)).fetchone()
        corpus = corpus_of(annotations.settled())
        connection.execute(
            "DELETE FROM versions WHERE corpus = ? AND revision BETWEEN 1 AND ? - 1 "
            "AND id NOT IN (SELECT value FROM runs, json_each(inputs, '$.versions'))",
            (corpus_id, revision),
        )
        insert_version(connection, corpus_id, revision, corpus)
