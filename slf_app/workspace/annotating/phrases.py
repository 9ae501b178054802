"""Marking many occurrences of a phrase at once, and taking that back."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from slf_app.documents.edits import occurrences
from slf_app.documents.spans import CharacterSpan, in_order
from slf_app.errors import InputError
from slf_app.workspace.annotating import sentences
from slf_app.workspace.annotating.annotations import Annotations, Item
from slf_app.workspace.annotating.answers import Answer
from slf_app.workspace.annotating.history import Change


class Occurrence(NamedTuple):
    item: Item
    span: CharacterSpan
    replaced: tuple[CharacterSpan, ...]
    """The spans inside it, which marking it would replace."""

    @property
    def overrules(self) -> bool:
        """Whether marking it would replace a span that has been accepted."""
        return bool(self.replaced) and self.item.status == "accepted"


class MarkedPhrase(NamedTuple):
    change: int
    phrase: str


def unmarked(annotations: Annotations, phrase: str, label: str) -> list[Occurrence]:
    """The phrase's occurrences that lack the label, less those that another span reaches out of.
    Where spans nest, marking replaces only a span with the same edges."""
    project, found = annotations.project(), []
    for item in annotations.containing(phrase):
        sentence = item.sentence
        for first, last in occurrences(sentence, phrase):
            span = sentence.span(first, last, label)
            touched = Answer(span.start, span.end).touching(item.answer.spans)
            touched = tuple(each for each in touched if not project.nests or each[:2] == span[:2])
            fits = all(span.start <= each.start and each.end <= span.end for each in touched)
            if fits and span not in touched and not (project.task == "tokens" and last - first > 1):
                found.append(Occurrence(item, span, touched))
    return found


def mark(annotations: Annotations, phrase: str, chosen: Sequence[Occurrence]) -> None:
    """No sentence becomes accepted by this: the rest of it has not been looked at."""
    corpus_id, layer, by_sentence = annotations.corpus_id, annotations.layer, defaultdict(list)
    for each in chosen:
        by_sentence[each.item.id].append(each)
    with annotations.database.writing() as connection:
        change = Change.begin(connection, corpus_id, annotations.annotator, "phrase", phrase)
        known = change.project.label_set
        for found in by_sentence.values():
            item = found[0].item
            stored = sentences.read(connection, corpus_id, item.id)
            is_stale = not stored.is_live or change.is_overtaken(stored, layer, item.version)
            replaced = {span for each in found for span in each.replaced}
            spans = in_order({*item.answer.spans, *(each.span for each in found)} - replaced)
            if is_stale or any(each.label not in known for each in spans):
                raise InputError("Something was changed in another tab. Look at the list again.")
            answer = replace(
                change.current(stored, layer), status="edited", labels=known, spans=spans, parts=()
            )
            change.say(stored.document, layer, answer, item.version)


def last_marking(annotations: Annotations) -> MarkedPhrase | None:
    query = (
        "SELECT id, detail FROM changes WHERE corpus = :corpus AND author = :annotator "
        "AND kind = 'phrase' AND NOT is_undone ORDER BY id DESC LIMIT 1"
    )
    return next((MarkedPhrase(*row) for row in annotations.rows(query)), None)


def undo(annotations: Annotations, marking: MarkedPhrase) -> None:
    """A sentence that has been edited or accepted since stays as it is."""
    with annotations.database.writing() as connection:
        change = Change.begin(connection, annotations.corpus_id, annotations.annotator, "undo")
        change.set_undone(marking.change, True, annotations.layer)
