"""Naming a labeller, and saying where text will go before any does."""

from collections.abc import Iterable

import streamlit as st

from slf_app.asking.endpoint import host_of, is_this_machine
from slf_app.learners.transformer import is_installed
from slf_app.options.labeller import KEY_VARIABLE, LabellerOptions
from slf_app.ui import forms
from slf_app.ui.messages import plain

SPECS = LabellerOptions.specs()


def fields(prefix: str, more: Iterable[str] = ()) -> None:
    """Of `more`, those are shown that matter to the kind of labeller."""
    forms.fields(prefix, [SPECS["labeller"], SPECS["url"]], 2)
    values = forms.current(prefix, SPECS) | {"labeller": "any"}
    forms.fields(prefix, [SPECS[name] for name in more if SPECS[name].matters(values)], 2)
    if not (values["url"] or is_installed()):
        st.warning("Without an address this needs: `pip install 'slf-workbench[transformers]'`")


def may_send(url: str | None, what: str, key: str) -> bool:
    """The consent is for one address, and is never in a link, which anyone may have written."""
    if not url:
        st.caption(
            "The labeller is downloaded once and runs here. Your text stays on this computer."
        )
        return True
    where = (
        "That address is on this computer."
        if is_this_machine(url)
        else "**The text leaves this computer**, and the service may charge for it."
        + " The connection is not encrypted." * url.lower().startswith("http:")
    )
    st.warning(
        f"{what} will be sent to **{plain(host_of(url))}**, with the labels' descriptions and a "
        f"few labelled sentences as examples. {where} A key is read from `{KEY_VARIABLE}`, and "
        "is stored nowhere.",
        icon=":material/outbound:",
    )
    return st.checkbox("Send the text there", key=f"send {key} {url}")
