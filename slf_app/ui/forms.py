"""Widgets made from the declared options."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import streamlit as st

from slf_app.options.base import Spec
from slf_app.ui import address
from slf_app.ui.widgets import KEPT

_LARGEST = 2**53 - 1  # that a browser can count to


def _as_widget_value(spec: Spec, value: Any) -> Any:
    if spec.many:
        return list(value) if spec.choices else ", ".join(map(str, value))
    return "" if value is None and spec.kind is str else value


def _as_option_value(spec: Spec, value: Any) -> Any:
    if spec.many:
        return tuple(value if spec.choices else filter(None, map(str.strip, value.split(","))))
    return spec.default if value in ("", None) else value


def widget_values(
    prefix: str, specs: Mapping[str, Spec], values: Mapping[str, Any]
) -> dict[str, Any]:
    """The session state that makes the form show these options."""
    return {
        f"{prefix} {name}": _as_widget_value(specs[name], value) for name, value in values.items()
    }


def _from_address(spec: Spec, text: str) -> Any:
    if spec.choices:
        known = {each: each for each in spec.choices}
        chosen = [known[each] for each in text.split(",") if each]
        return chosen if spec.many else chosen[0]
    if spec.many or spec.kind is str:
        return text
    if spec.kind is bool:
        return text == "True"
    least, most = (-_LARGEST if spec.least is None else spec.least), spec.most or _LARGEST
    if text and not least <= spec.kind(text) <= most:
        raise ValueError(text)
    return spec.kind(text) if text else None


def keep_in_address(prefix: str, specs: Mapping[str, Spec]) -> None:
    for name, spec in specs.items():
        default = _as_widget_value(spec, spec.default)
        address.recall(f"{prefix} {name}", default, partial(_from_address, spec))


def current(prefix: str, specs: Mapping[str, Spec]) -> dict[str, Any]:
    """Every option, whether or not its field is on the page."""
    return {
        name: _as_option_value(
            spec, st.session_state.get(f"{prefix} {name}", _as_widget_value(spec, spec.default))
        )
        for name, spec in specs.items()
    }


def field(prefix: str, spec: Spec) -> None:
    key = f"{prefix} {spec.name}"
    address.hold(key, st.session_state.get(key, _as_widget_value(spec, spec.default)))
    common: Any = {"key": key, "help": spec.help, **KEPT}
    if spec.kind is bool:
        st.checkbox(spec.title, **common)
    elif spec.choices:
        names = ({"": spec.unset} if spec.default is None else {}) | spec.choices
        widget: Any = st.multiselect if spec.many else st.selectbox
        widget(spec.title, list(names), format_func=names.__getitem__, **common)
    elif spec.many or spec.kind is str:
        st.text_input(
            spec.title, placeholder=spec.unset if spec.default is None else None, **common
        )
    else:
        least, most = (
            None if bound is None else spec.kind(bound) for bound in (spec.least, spec.most)
        )
        shape: Any = {"format": "%g", "step": 0.1} if spec.kind is float else {"step": 1}
        st.number_input(
            spec.title, least, most, value=None, placeholder=spec.unset, **shape, **common
        )


def fields(prefix: str, specs: Sequence[Spec], across: int = 3) -> None:
    for first in range(0, len(specs), across):
        for spec, column in zip(
            specs[first : first + across],
            st.columns(across, vertical_alignment="bottom"),
            strict=False,
        ):
            with column:
                field(prefix, spec)
