"""Between a project and a model: the documents that it learns from and is scored on, and what it
finds in a sentence. Both see the sentence in its document, as a run does."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from slf_app.documents.corpus import Corpus, Document
from slf_app.documents.edits import words_of
from slf_app.documents.spans import CharacterSpan
from slf_app.evaluation.forecast import CurvePoint
from slf_app.features.gazetteer import Gazetteer
from slf_app.formats.word_lists import WordLists
from slf_app.model.pipeline import Pipeline
from slf_app.tokens.batch import Batch, with_found
from slf_app.workspace.annotating.annotations import Annotations, Item
from slf_app.workspace.annotating.settings import Project

_FEWEST_SCORED = 5
_CURVE_GROWTH = 1.1
_CONTEXT = 10_000  # characters, at least, on either side of a sentence
_Passage = tuple[int, int, int]
"""A document's number, and a start and an end in it."""


def _by_document(items: Sequence[Item]) -> dict[int, list[Item]]:
    grouped = defaultdict(list)
    for item in sorted(items, key=lambda each: (each.stored.document, each.sentence.start)):
        grouped[item.stored.document].append(item)
    return grouped


def corpus_of(annotations: Annotations, items: Sequence[Item]) -> Corpus:
    """Their documents, in which only these sentences are cut, and only their accepted parts are
    annotated."""
    project, bare, documents = (
        annotations.project(),
        annotations.bare_documents(_by_document(items)),
        [],
    )
    for number, own in _by_document(items).items():
        cut = tuple(item.sentence for item in own)
        annotated = tuple(
            each._replace(labels=None) if all(map(each.is_for, project.label_set)) else each
            for item in own
            for each in item.answer.accepted_parts
        )
        spans = {
            span
            for item in own
            for part in item.answer.accepted_parts
            for span in item.answer.within(part.start, part.end).spans
        }
        documents.append(replace(bare[number], cut=cut, annotated=annotated).with_spans(spans))
    return Corpus(tuple(documents), project.task, project.tokenised or project.task == "tokens")


def _passages(annotations: Annotations, items: Sequence[Item], model: Pipeline) -> list[_Passage]:
    """For each sentence, as much of its document as the model can make use of."""
    if not model.reads_documents:
        return [(item.stored.document, item.sentence.start, item.sentence.end) for item in items]
    return [
        (
            item.stored.document,
            max(item.sentence.start // _CONTEXT - 1, 0) * _CONTEXT,
            (item.sentence.end // _CONTEXT + 2) * _CONTEXT,
        )
        for item in items
    ]


def _found_in(
    annotations: Annotations, passages: Sequence[_Passage], model: Pipeline
) -> Iterator[Sequence[CharacterSpan]]:
    project = annotations.project()
    documents = annotations.bare_documents(number for number, _, _ in passages)
    if project.tokenised or project.task == "tokens":
        where = "s.document = :at AND s.start >= :start AND s.start < :end"
        given = []
        for number, start, end in passages:
            items = annotations.select(where, at=number, start=start, end=end)
            given.append(replace(documents[number], cut=tuple(each.sentence for each in items)))
        yield from (each.spans for each in model.tag_corpus(Corpus(tuple(given))).documents)
        return
    found = model.spans_of([documents[at].text[start:end] for at, start, end in passages])
    for (_, shift, _), spans in zip(passages, found, strict=True):
        yield [each._replace(start=each.start + shift, end=each.end + shift) for each in spans]


def found_by(
    model: Pipeline, annotations: Annotations, items: Sequence[Item]
) -> list[tuple[CharacterSpan, ...]]:
    """For each sentence, the model's spans that touch it."""
    if not items:
        return []
    passages = _passages(annotations, items, model)
    distinct = list(dict.fromkeys(passages))
    found = dict(zip(distinct, _found_in(annotations, distinct, model), strict=True))
    return [
        tuple(
            span
            for span in found[passage]
            if span.start < item.sentence.end and item.sentence.start < span.end
        )
        for item, passage in zip(items, passages, strict=True)
    ]


def listed_in(
    phrases: Mapping[str, Gazetteer], items: Sequence[Item]
) -> list[tuple[CharacterSpan, ...]]:
    """For each sentence, the phrases in it. Those of a later label come first."""
    alone = [Document("", "", cut=(item.sentence,)) for item in items]
    batch, found = (
        Batch.of([item.sentence for item in items]),
        [tuple[CharacterSpan, ...]()] * len(items),
    )
    for label, gazetteer in phrases.items():
        matched = with_found(alone, gazetteer.matches(batch), [label])
        found = [each.spans + spans for each, spans in zip(matched, found, strict=True)]
    return found


def phrases_of(project: Project, lists: WordLists, marked: Sequence[Item]) -> dict[str, Gazetteer]:
    """For each label, its word list and the phrases that got it more often than any other."""
    names = project.matches(lists)
    entries: WordLists = defaultdict(list)
    for name, words in lists.items():
        entries[names.get(name, project.labels[0].name)] += words
    uses = Counter(
        (words_of(item.sentence, span), span.label) for item in marked for span in item.answer.spans
    )
    for phrase, label in dict(pair for pair, _ in reversed(uses.most_common())).items():
        entries[label].append(phrase)
    return {label: Gazetteer.of(label, each, project.tokeniser) for label, each in entries.items()}


def is_curve_due(
    curve: Sequence[CurvePoint], taught: Sequence[Item], sample: Sequence[Item]
) -> bool:
    if len(sample) < _FEWEST_SCORED or not any(item.answer.spans for item in sample):
        return False
    counts = Counter(span.label for item in taught for span in item.answer.spans)
    return not (
        curve
        and curve[-1].counts.keys() == counts.keys()
        and all(counts[label] < 2 * count for label, count in curve[-1].counts.items())
        and curve[-1].learned_from <= len(taught) < _CURVE_GROWTH * curve[-1].learned_from
        and curve[-1].scored_on <= len(sample) < curve[-1].scored_on + _FEWEST_SCORED
    )
