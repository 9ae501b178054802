"""Marking many occurrences of a phrase at once, and taking that back."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from slf_app.documents.corpus import TokenSpan
from slf_app.documents.edits import occurrences, overlaid
from slf_app.errors import InputError
from slf_app.workspace.annotating import sentences
from slf_app.workspace.annotating.annotations import Annotations, Item
from slf_app.workspace.annotating.history import Change
from slf_app.workspace.annotating.settings import read_project


class Occurrence(NamedTuple):
    item: Item
    span: TokenSpan
    replaced: tuple[TokenSpan, ...]
    """The spans inside it, which marking it would replace."""

    @property
    def overrules(self) -> bool:
        """Whether marking it would replace a span that has been accepted."""
        return bool(self.replaced) and self.item.status == "accepted"


class Marking(NamedTuple):
    change: int
    phrase: str


def unmarked(annotations: Annotations, phrase: str, label: str) -> list[Occurrence]:
    """The phrase's occurrences that lack the label, less those that another span reaches out of."""
    is_token_task, found = annotations.project().task == "tokens", []
    for item in annotations.containing(phrase):
        for start, end in occurrences(item.sentence, phrase):
            span = TokenSpan(start, end, label)
            touched = tuple(s for s in item.sentence.spans if s.start < end and start < s.end)
            fits = all(start <= each.start and each.end <= end for each in touched)
            if fits and span not in touched and not (is_token_task and end - start > 1):
                found.append(Occurrence(item, span, touched))
    return found


def mark(annotations: Annotations, phrase: str, chosen: Sequence[Occurrence]) -> None:
    """No sentence becomes accepted by this: the rest of it has not been looked at."""
    corpus_id, layer = annotations.corpus_id, annotations.layer
    items, spans = {each.item.id: each.item for each in chosen}, defaultdict(list)
    for each in chosen:
        spans[each.item.id].append(each.span)
    with annotations.database.writing() as connection:
        known = {label.name for label in read_project(connection, corpus_id).labels}
        change = Change.begin(connection, corpus_id, annotations.annotator, "phrase", phrase)
        for item in items.values():
            stored = sentences.read(connection, corpus_id, item.id)
            is_stale = not stored.is_live or change.is_overtaken(stored, layer, item.version)
            if is_stale or spans[item.id][0].label not in known:
                raise InputError("Something was changed in another tab. Look at the list again.")
            marked = replace(item.sentence, spans=overlaid(item.sentence.spans, spans[item.id]))
            answer = replace(item.answer, spans=tuple(marked.character_spans()))
            change.say(stored, layer, answer, item.version)


def last_marking(annotations: Annotations) -> Marking | None:
    query = (
        "SELECT id, detail FROM changes WHERE corpus = :corpus AND author = :annotator "
        "AND kind = 'phrase' AND NOT is_undone ORDER BY id DESC LIMIT 1"
    )
    return next((Marking(*row) for row in annotations.rows(query)), None)


def undo(annotations: Annotations, marking: Marking) -> None:
    """A sentence that has been edited or accepted since stays as it is."""
    with annotations.database.writing() as connection:
        change = Change.begin(connection, annotations.corpus_id, annotations.annotator, "undo")
        change.set_undone(marking.change, True)
