"""Between the editor and the annotations: what it is to show, and what it reports back."""

from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import Any, Literal

from pydantic import BaseModel

from slf_app.documents.corpus import TokenSpan
from slf_app.documents.edits import overlaid, rewritten
from slf_app.errors import InputError, quote
from slf_app.workspace.annotating.annotations import SCORING_SHARE, Annotations, Item, Status
from slf_app.workspace.annotating.assistant import Advice

AHEAD = 120
"""The sentences that the editor holds, so that it never waits for the next."""


def next_items(annotations: Annotations, advice: Advice | None) -> list[Item]:
    """The most instructive sentences or else random ones, and among them those for scoring."""
    ranked = [
        item for item in annotations.items(advice.ranking if advice else ()) if item.status == "new"
    ]
    taught = list(
        {item.id: item for item in [*ranked, *annotations.at_random(False, AHEAD)]}.values()
    )[:AHEAD]
    period, done = round(1 / SCORING_SHARE), annotations.counts()
    # The queue is drawn anew after each sentence, so the rhythm must follow the count
    # of those done.
    first = -(done.total() - done["new"] + 1) % period
    runs = [
        taught[:first],
        *(taught[at : at + period - 1] for at in range(first, len(taught), period - 1)),
    ]
    scored = ([item] for item in annotations.at_random(True, AHEAD))
    return list(chain.from_iterable(chain.from_iterable(zip_longest(runs, scored, fillvalue=[]))))[
        :AHEAD
    ]


def shown(annotations: Annotations, items: Sequence[Item], advice: Advice) -> list[dict[str, Any]]:
    """Sentences that nobody has worked on come with suggestions."""
    suggestions = advice.suggest([item.sentence for item in items])
    return [
        {
            "id": item.id,
            "status": item.status,
            "heldOut": item.held_out,
            "tokens": item.sentence.tokens,
            "spaced": item.sentence.gaps(),
            "spans": [
                {**span._asdict(), "suggested": span not in item.sentence.spans}
                for span in overlaid(
                    suggested if item.status in ("new", "skipped") else (), item.sentence.spans
                )
            ],
            "before": before,
            "after": after,
            "next": following,
        }
        for item, suggested, (before, after, following) in zip(
            items, suggestions, annotations.neighbours(items), strict=True
        )
    ]


class Event(BaseModel):
    """The sentence as it now stands in the editor, and perhaps a change to where it ends."""

    number: int
    id: int
    status: Status
    tokens: list[str]
    spans: list[tuple[int, int, str]]
    action: Literal["save", "split", "join"] = "save"
    at: int = 0


def apply(annotations: Annotations, event: Event) -> None:
    project, found = annotations.project(), annotations.items([event.id])
    if not found:
        raise InputError(
            "That sentence was joined to the one before it, so the change was not stored."
        )
    known = {label.name for label in project.labels}
    if unknown := next((label for _, _, label in event.spans if label not in known), None):
        raise InputError(
            f"The label {quote(unknown)} no longer exists, so the sentence was not stored."
        )
    sentence = rewritten(
        found[0].sentence, event.tokens, [TokenSpan(*each) for each in event.spans]
    )
    if (
        project.task == "tokens"
        and event.status == "accepted"
        and len(sentence.spans) < len(sentence.tokens)
    ):
        raise InputError("Every token needs a tag before the sentence can be accepted.")
    item = found[0]._replace(status=event.status, sentence=sentence)
    if event.action == "split":
        annotations.split(item, event.at)
    elif event.action == "join":
        annotations.join_next(item)
    else:
        annotations.save([item])
