"""Sentences as the editor wants them."""

import json
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from slf_app.documents.corpus import Sentence, TokenSpan
from slf_app.documents.edits import overlaid
from slf_app.workspace.annotating import sentences, suggestions, team
from slf_app.workspace.annotating.annotations import Annotations, Item
from slf_app.workspace.annotating.suggestions import Suggester
from slf_app.workspace.packing import json_to_sentence

Shown = dict[str, Any]


def _spans(sentence: Sentence, suggested: Sequence[TokenSpan] = ()) -> list[Shown]:
    return [
        span._asdict() | {"suggested": span in suggested}
        for span in overlaid(suggested, sentence.spans)
    ]


def _plainly(item: Item, suggested: Sequence[TokenSpan]) -> Shown:
    sentence = item.sentence
    offered = [
        (sentence.starts[each.start], sentence.end_of(each.end - 1), each.label)
        for each in suggested
    ]
    return {
        "id": item.id,
        "document": item.stored.document,
        "start": sentence.start,
        "end": sentence.end,
        "version": item.version,
        "status": item.status,
        "isScoring": item.stored.is_scoring,
        "tokens": sentence.tokens,
        "spaced": sentence.gaps(),
        "spans": _spans(sentence, suggested),
        "offered": [each[:3] for each in item.answer.offered] or offered,
    }


def _neighbours(annotations: Annotations, items: Sequence[Item]) -> list[Shown]:
    side = (
        "(SELECT content FROM sentences WHERE corpus = s.corpus AND is_live = 1 "
        "AND document = s.document AND start {} s.start ORDER BY start {} LIMIT 1)"
    )
    query = (
        f"SELECT {side.format('<', 'DESC')} AS before, {side.format('>', 'ASC')} AS after "
        "FROM json_each(:ids) j CROSS JOIN sentences s ON s.id = j.value ORDER BY j.key"
    )
    return [
        {
            name: json_to_sentence(json.loads(content)).written() if content else ""
            for name, content in dict(row).items()
        }
        for row in annotations.rows(query, ids=json.dumps([item.id for item in items]))
    ]


def _layouts(annotations: Annotations, items: Sequence[Item]) -> list[Shown]:
    """The white space as it was written, before each sentence and between its tokens."""
    with annotations.database.reading() as connection:
        documents = {
            number: sentences.read_document(connection, annotations.corpus_id, number)
            for number in {item.stored.document for item in items}
        }

    def layout(item: Item) -> Shown:
        sentence, document = item.sentence, documents[item.stored.document]
        text, edge = document.text, sentence.start
        while edge and text[edge - 1].isspace():
            edge -= 1
        gaps = [
            text[sentence.end_of(token) : start]
            for token, (_, start) in enumerate(pairwise(sentence.starts))
        ]
        return {"lead": text[edge : sentence.start], "spaced": [*gaps, ""], "title": document.id}

    return list(map(layout, items))


def _readings(annotations: Annotations, items: Sequence[Item], model: Suggester) -> list[Shown]:
    """Each annotator's answer, and for a dispute the model's view, over the same tokens."""
    given = team.accepted_answers(annotations, [item.id for item in items])
    names, found = team.names(annotations.database), []
    for item, hint in zip(items, model(items), strict=True):
        readings: list[Shown] = [
            {"name": names[annotator], "spans": _spans(answer.on(item.sentence))}
            for annotator, answer in given[item.id].items()
        ]
        if hint and len(readings) > 1:
            spans = [span._asdict() | {"suggested": True} for span in hint]
            readings.append({"name": "The model", "spans": spans, "isHint": True})
        found.append({"readings": readings})
    return found


def _with_every_cut(annotations: Annotations, items: Sequence[Item]) -> list[Item]:
    given = team.accepted_answers(annotations, [item.id for item in items])
    return [
        item._replace(sentence=item.answer.on(team.shared_tokens(item, given[item.id])))
        for item in items
    ]


def shown(
    annotations: Annotations, items: Sequence[Item], suggester: Suggester, as_documents: bool
) -> list[Shown]:
    parts = []
    if annotations.settles:
        items = _with_every_cut(annotations, items)
        parts += [[_plainly(item, ()) for item in items], _readings(annotations, items, suggester)]
    else:
        suggested = suggestions.for_items(annotations, items, suggester)
        parts.append(list(map(_plainly, items, suggested)))
    parts.append((_layouts if as_documents else _neighbours)(annotations, items))
    if team.is_team(annotations):
        parts.append([{"comments": each} for each in team.comments(annotations, items)])
    return [
        {name: value for part in of_one for name, value in part.items()}
        for of_one in zip(*parts, strict=True)
    ]
