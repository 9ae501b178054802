"""The annotator, as a component."""

import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Annotated, Any, Literal

import streamlit as st
from pydantic import BaseModel, Field, ValidationError

from slf_app.errors import InputError
from slf_app.ui import state
from slf_app.ui.components import courier
from slf_app.ui.components.passages import component
from slf_app.ui.team import visitor
from slf_app.workspace.annotating import display, team
from slf_app.workspace.annotating.annotations import Annotations, Item
from slf_app.workspace.annotating.answers import OWNER
from slf_app.workspace.annotating.queues import Position
from slf_app.workspace.annotating.suggestions import Advice, Suggester

EditorMode = Literal["stream", "document", "list", "lines"]
"""The first two may change their order ahead of the user; the others stay as they are. A stream and
a list show one sentence at a time."""
_SCRIPTS = ("outbox", "desk", "editor_marking", "editor_commands", "editor_view", "editor_mouse")
Queue = Callable[[Position], Sequence[Item]]


class _Report(BaseModel):
    """What the browser says of its place in the queue, until it is sent the same back."""

    source: str = ""
    passed: list[Annotated[int, Field(ge=0, le=2**53)]] = []
    is_touched: bool = False


def _report(key: str) -> _Report:
    try:
        return _Report.model_validate(st.session_state.get(key, {}).get("report") or {})
    except ValidationError:
        return _Report()


def _position(annotations: Annotations, report: _Report, source: str) -> Position:
    """The owner comes for many reasons, and so takes no work from the team by just looking."""
    report = report if report.source == source else _Report()
    is_looking = annotations.layer == OWNER and not report.is_touched
    return Position(report.passed, not (is_looking and team.is_team(annotations)))


def _deliver(annotations: Annotations, key: str) -> tuple[list[dict[str, Any]], list[Item]]:
    """The receipts, and the events' sentences as they now are. Where the browser cannot tell what
    an event led to, its receipt names them."""
    own = (annotations.corpus_id, annotations.annotator, annotations.settles)
    receipts, changed, others = [], [], []
    for delivery in courier.deliver(key):
        event, receipt = delivery.event, delivery.for_browser()
        receipts.append(receipt)
        if not event or (event.project, event.annotator, event.settles) != own:
            others.append(delivery)
            continue
        changed.append(event.sentence)
        if receipt["refusal"] or event.action != "answer":
            receipt["became"] = [item.id for item in annotations.items([event.sentence])]
    courier.tell_of_refusals(others)
    return receipts, annotations.items(changed)


def show(
    annotations: Annotations,
    source: str,
    layout: EditorMode,
    queue: Queue,
    suggester: Suggester | None = None,
    notes: Mapping[int, str] | None = None,
    ending: Callable[[], str] = str,
) -> None:
    """When `source` changes the editor starts afresh. `queue` is called after its events are
    stored. `ending` says where the rest is, once the queue is empty."""
    key = f"editor {annotations.corpus_id} {annotations.annotator} {annotations.settles}"
    if not visitor.allows(annotations.corpus_id, annotations.annotator, annotations.settles):
        raise InputError(visitor.REFUSAL)
    receipts, changed = _deliver(annotations, key)
    report = _report(key)
    position = _position(annotations, report, source)
    project, queued = annotations.project(), queue(position)
    items = list({item.id: item for item in [*changed, *queued]}.values())
    suggester = suggester or partial(Advice().suggest, annotations)
    shown = display.shown(annotations, items, suggester, layout == "document")
    colours = state.label_colours()
    data = {
        "scope": courier.scope(),
        "sender": {
            "project": annotations.corpus_id,
            "annotator": annotations.annotator,
            "settles": annotations.settles,
        },
        "isTeam": team.is_team(annotations),
        "source": source,
        "report": report.model_dump(),
        "isPreview": not position.is_at_work,
        "ending": "" if queued else ending(),
        "suggesting": f"{project.suggester} {project.doubled_unaided and project.doubled_percent}",
        "guidelines": project.guidelines,
        "layout": layout,
        "task": project.task,
        "nests": project.nests,
        "names": project.label_names(),
        "labels": [
            label.model_dump(include={"id", "name", "key", "guideline"}) for label in project.labels
        ],
        "colours": {label.name: colours.get(label.name) for label in project.labels},
        "items": [each | {"note": (notes or {}).get(each["id"])} for each in shown],
        "queue": [item.id for item in queued],
        "receipts": receipts,
        "time": time.time(),  # only new data wakes a component
    }
    component("editor", *_SCRIPTS)(
        key=key, data=data, on_parcel_change=lambda: None, on_report_change=lambda: None
    )
