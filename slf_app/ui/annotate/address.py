"""Choices that are kept in the page's address, so that a reload changes none of them."""

from collections.abc import Mapping
from typing import Any, TypeVar

import streamlit as st

from slf_app.ui import widgets

T = TypeVar("T", int, str)


def choose(label: str, names: Mapping[T, str], key: str, **more: Any) -> T:
    written = {str(value): value for value in names}
    if key not in st.session_state and st.query_params.get(key) in written:
        st.session_state[key] = written[st.query_params[key]]
    chosen = widgets.choose(label, names, key, **more)
    if st.query_params.get(key) != str(chosen):
        st.query_params[key] = str(chosen)
    return chosen
