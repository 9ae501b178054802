"""Sentences as the editor wants them: in the document's offsets, and with labels as ids."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from slf_app.documents.corpus import Sentence
from slf_app.documents.spans import CharacterSpan, in_order
from slf_app.workspace.annotating import suggestions, team
from slf_app.workspace.annotating.annotations import Annotations, Item
from slf_app.workspace.annotating.suggestions import Suggester
from slf_app.workspace.packing import json_to_sentence

Shown = dict[str, Any]


def _spans(spans: Iterable[CharacterSpan], ids: Mapping[str, int], **more: Any) -> list[Shown]:
    return [each._asdict() | {"label": ids[each.label]} | more for each in spans]


def _words(sentence: Sentence) -> Shown:
    return {
        "start": sentence.start,
        "end": sentence.end,
        "tokens": sentence.tokens,
        "starts": sentence.starts,
        "spaced": [" " * each for each in sentence.gaps()],
    }


def _plainly(item: Item, suggested: Sequence[CharacterSpan], ids: Mapping[str, int]) -> Shown:
    answer, asked = item.answer, item.asked
    later = next((ids[each] for each in asked.labels or ()), None) if asked else None
    offered = {
        CharacterSpan(*each[:3]) for each in (*answer.offered, *(() if later else suggested))
    }
    return _words(item.stored.sentence) | {
        "id": item.id,
        "document": item.stored.document,
        "version": item.version,
        "status": item.status,
        "isScoring": item.stored.is_scoring,
        "isTaken": item.is_taken,
        "cuts": item.answer.cuts,
        "spans": _spans(item.answer.spans, ids) + _spans(suggested, ids, suggested=True),
        "offered": [(each.start, each.end, ids[each.label]) for each in in_order(offered)],
        "asked": asked and {"start": asked.start, "end": asked.end, "label": later},
        "known": sorted(ids[each] for each in answer.labels),
        "parts": [{"start": e.start, "end": e.end} for e in answer.parts if item.status == "new"],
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
            name: _words(json_to_sentence(json.loads(content))) if content else None
            for name, content in dict(row).items()
        }
        for row in annotations.rows(query, ids=json.dumps([item.id for item in items]))
    ]


def _layouts(annotations: Annotations, items: Sequence[Item]) -> list[Shown]:
    """The white space as it was written, before each sentence and between its tokens."""
    documents = annotations.bare_documents(item.stored.document for item in items)

    def layout(item: Item) -> Shown:
        sentence, document = item.stored.sentence, documents[item.stored.document]
        text, edge = document.text, sentence.start
        while edge and text[edge - 1].isspace():
            edge -= 1
        gaps = [text[sentence.end_of(at) : start] for at, start in enumerate(sentence.starts[1:])]
        return {"lead": text[edge : sentence.start], "spaced": [*gaps, ""], "title": document.id}

    return list(map(layout, items))


def _readings(annotations: Annotations, items: Sequence[Item], model: Suggester) -> list[Shown]:
    """Each annotator's answer, and for a dispute the model's view."""
    given = team.accepted_answers(annotations, [item.id for item in items], or_parts=True)
    project, names, found = annotations.project(), team.names(annotations.database), []
    ids = project.label_ids()
    for item, guessed in zip(items, model(items), strict=True):
        readings: list[Shown] = [
            {"name": names[annotator], "spans": _spans(answer.spans, ids)}
            for annotator, answer in given[item.id].items()
        ]
        if len(readings) > 1 and (hint := suggestions.usable(guessed, (), project)):
            spans = _spans(hint, ids, suggested=True)
            readings.append({"name": "The model", "spans": spans, "isHint": True})
        found.append({"readings": readings})
    return found


def shown(
    annotations: Annotations, items: Sequence[Item], suggester: Suggester, as_documents: bool
) -> list[Shown]:
    parts, ids = [], annotations.project().label_ids()
    if annotations.settles and not any(item.asked for item in items):
        parts.append([_plainly(item, (), ids) for item in items])
        parts.append(_readings(annotations, items, suggester))
    else:
        suggested = suggestions.for_items(annotations, items, suggester)
        parts.append([_plainly(*each, ids) for each in zip(items, suggested, strict=True)])
    parts.append((_layouts if as_documents else _neighbours)(annotations, items))
    if team.is_team(annotations):
        parts.append([{"comments": each} for each in team.comments(annotations, items)])
    return [
        {name: value for part in of_one for name, value in part.items()}
        for of_one in zip(*parts, strict=True)
    ]
