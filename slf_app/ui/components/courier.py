"""Storing the editor's events, on whichever page they arrive."""

import time
from typing import Any, NamedTuple

import streamlit as st
from pydantic import ValidationError

from slf_app.raw.shards import digest
from slf_app.ui import state
from slf_app.ui.components.passages import component
from slf_app.ui.messages import explained, plain
from slf_app.ui.team import visitor
from slf_app.workspace.annotating import events
from slf_app.workspace.annotating.events import Event, Receipt


class Delivery(NamedTuple):
    key: dict[str, Any]
    """The client and the number that the browser knows the event by."""
    receipt: Receipt
    event: Event | None = None

    def for_browser(self) -> dict[str, Any]:
        return self.key | {"refusal": self.receipt.refusal, "isConflict": self.receipt.is_conflict}


def scope() -> str:
    """A browser keeps unsent events apart for each workspace, and for each person."""
    return digest(str(state.workspace().folder), visitor.signed_in())


def _checked(sent: dict[str, Any]) -> Delivery:
    key = {name: sent.get(name) for name in ("client", "number")}
    try:
        event = Event.model_validate(sent)
    except ValidationError:
        return Delivery(key, Receipt("The editor sent something that cannot be read."))
    if not visitor.allows(event.project, event.annotator, event.settles):
        return Delivery(key, Receipt(visitor.REFUSAL))
    return Delivery(key, Receipt(), event)


def deliver(component_key: str) -> list[Delivery]:
    """The events that a component has sent. If the write fails they get no receipts, and so they
    come again."""
    parcel = st.session_state.get(component_key, {}).get("parcel") or {}
    checked = list(map(_checked, parcel.get("events", ())))
    with explained():
        allowed = [each.event for each in checked if each.event]
        receipts = iter(events.apply(state.workspace().database, allowed) if allowed else ())
        return [each._replace(receipt=next(receipts)) if each.event else each for each in checked]
    return []


def tell_of_refusals(deliveries: list[Delivery]) -> None:
    """Once each, for the events whose editor is not there to show them."""
    told = st.session_state.setdefault("refusals told", set())
    refused = {str(each.key): each.receipt for each in deliveries if each.receipt.refusal}
    for receipt in {receipt for key, receipt in refused.items() if key not in told}:
        advice = " Open its corpus under Annotate to choose a version." * receipt.is_conflict
        message = f"An answer was not saved. {receipt.refusal}{advice}"
        st.toast(plain(message), icon=":material/error:", duration="infinite")
    told.update(refused)


def show() -> None:
    """Before the page is drawn, so that it shows what the events changed."""
    deliveries = deliver("courier")
    tell_of_refusals(deliveries)
    data = {
        "scope": scope(),
        "needsLink": not visitor.shares_the_browser(),
        "receipts": [each.for_browser() for each in deliveries],
        "time": time.time(),  # only new data wakes a component
    }
    component("courier", "outbox")(key="courier", data=data, on_parcel_change=lambda: None)
