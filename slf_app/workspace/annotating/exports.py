"""From answers to a corpus. A document is always whole, and says which parts are annotated: what
nobody has accepted is never taken for text without entities."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from slf_app.compute.garbage import collection_paused
from slf_app.documents.corpus import Corpus, Document
from slf_app.documents.spans import EVERYWHERE, Stretch, in_order
from slf_app.workspace.annotating import answers, history, sentences
from slf_app.workspace.annotating.annotations import Annotations, cut_for
from slf_app.workspace.annotating.answers import SETTLED, Answer
from slf_app.workspace.annotating.history import Neighbourhood
from slf_app.workspace.annotating.settings import Project, read_project
from slf_app.workspace.corpora import insert_version


def _pieces(near: Neighbourhood, layer: int, project: Project) -> Iterator[Answer]:
    if layer not in near.layers:
        yield from (Answer(each.sentence.start, each.sentence.end) for each in near.sentences)
        return
    if layer != SETTLED:
        yield from near.layers[layer]
        return
    for piece in answers.settled(near.layers, project.majority_vote):
        is_lacking = project.task == "tokens" and any(
            len(answers.tokens_in(piece, each.sentence)) > len(piece.spans)
            for each in near.sentences
        )  # a vote may leave a token without a tag
        yield replace(piece, status="disputed") if is_lacking else piece


def _annotated(pieces: Sequence[Answer], labels: frozenset[str]) -> tuple[Stretch, ...]:
    """The pieces follow each other, and hold all the tokens. `labels` are the project's."""
    stretches, follows = list[Stretch](), False
    for piece in pieces:
        if is_known := piece.status == "accepted" and bool(piece.labels & labels):
            known = None if piece.labels >= labels else piece.labels & labels
            is_joined = follows and stretches[-1].labels == known
            stretches.append(
                Stretch(stretches.pop().start if is_joined else piece.start, piece.end, known)
            )
        follows = is_known
    return (
        EVERYWHERE if stretches == [Stretch(pieces[0].start, pieces[-1].end)] else tuple(stretches)
    )


def _labelled(
    document: Document, found: Iterable[Neighbourhood], layer: int, project: Project
) -> Document:
    pieces, cut = [], []
    for near in found:
        pieces += (own := list(_pieces(near, layer, project)))
        accepted = [each for each in own if each.status == "accepted"]
        cut += [cut_for(each.sentence, accepted) for each in near.sentences]
    spans = in_order({span for each in pieces if each.status == "accepted" for span in each.spans})
    annotated = _annotated(pieces, project.label_set)
    return replace(document, spans=spans, annotated=annotated, cut=tuple(cut))


@collection_paused()
def corpus_of(annotations: Annotations) -> Corpus:
    """One annotator's own work, or the settled corpus: each document with an accepted part."""
    corpus_id, documents = annotations.corpus_id, []
    with annotations.database.reading() as connection:
        connection.execute("BEGIN")  # all of it as of one moment
        project = read_project(connection, corpus_id)
        names = project.label_names()
        for number in history.answered_documents(connection, corpus_id):
            found = history.neighbourhoods(connection, corpus_id, number, names)
            bare = sentences.read_document(connection, corpus_id, number)
            documents.append(_labelled(bare, found, annotations.layer, project))
    begun = tuple(each for each in documents if each.annotated or each.spans)
    return Corpus(begun, project.task, project.tokenised)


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
