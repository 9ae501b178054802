"""The annotator, as a component."""

import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, Literal

from slf_app.errors import InputError
from slf_app.ui import state
from slf_app.ui.components import courier
from slf_app.ui.components.passages import component
from slf_app.ui.team import visitor
from slf_app.workspace.annotating import display, team
from slf_app.workspace.annotating.annotations import Annotations, Item
from slf_app.workspace.annotating.suggestions import Advice, Suggester

EditorMode = Literal["stream", "document", "list", "lines"]
"""The first two may change their order ahead of the user; the others stay as they are. A stream and
a list show one sentence at a time."""
_SCRIPTS = ("outbox", "desk", "editor_marking", "editor_commands", "editor_view", "editor_mouse")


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
    queue: Callable[[], Sequence[Item]],
    suggester: Suggester | None = None,
    notes: Mapping[int, str] | None = None,
) -> None:
    """When `source` changes the editor starts afresh. `queue` is called after its events are
    stored."""
    key = f"editor {annotations.corpus_id} {annotations.annotator} {annotations.settles}"
    if not visitor.allows(annotations.corpus_id, annotations.annotator, annotations.settles):
        raise InputError(visitor.REFUSAL)
    receipts, changed = _deliver(annotations, key)
    project, queued = annotations.project(), queue()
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
        "layout": layout,
        "task": project.task,
        "nests": project.nests,
        "names": project.label_names(),
        "labels": [
            {"id": label.id, "name": label.name, "key": label.key} for label in project.labels
        ],
        "colours": {label.name: colours.get(label.name) for label in project.labels},
        "items": [each | {"note": (notes or {}).get(each["id"])} for each in shown],
        "queue": [item.id for item in queued],
        "receipts": receipts,
        "time": time.time(),  # only new data wakes a component
    }
    component("editor", *_SCRIPTS)(key=key, data=data, on_parcel_change=lambda: None)
