"""Saying things. Most of Streamlit renders Markdown, so users' text goes through `plain` first."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import streamlit as st

from slf_app.errors import in_words
from slf_app.options.reading import ReadOptions
from slf_app.options.training import TrainOptions
from slf_app.ui.team import visitor

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Streamlit finds links, emoji codes and arrows even in escaped text. A word joiner hides them.
_AUTOMATIC_MARKUP = re.compile(
    r"(?<=www)(?=\.)|(?<=:)(?=[\w/+-])|(?=@)|(?<=[<>~-])(?=[->=])", re.IGNORECASE
)
_FLAG = re.compile(r" \(--[\w-]+ [A-Z]+\)|--([\w-]+)( OLD=NEW)?")


def plain(text: object) -> str:
    """Markdown that shows as exactly this text."""
    return _PUNCTUATION.sub(
        r"\\\g<0>", _AUTOMATIC_MARKUP.sub("\u2060", " ".join(str(text).split()))
    )


def without_flags(message: str, of_reading: bool = False) -> str:
    """The engine's messages name flags, where the app has fields. One flag may stand for a field
    of reading and for one of training."""
    kinds = (TrainOptions, ReadOptions) if of_reading else (ReadOptions, TrainOptions)
    specs = {each.flag[2:]: each.title for kind in kinds for each in kind.specs().values()}
    return _FLAG.sub(
        lambda found: f"“{specs[found[1]]}”" if found[1] in specs else found[0] * bool(found[1]),
        message,
    )


@contextmanager
def explained() -> Iterator[None]:
    """Show what the user can put right as a message, and go on with the rest of the page."""
    try:
        yield
    except Exception as error:
        if (message := in_words(error)) is None:
            raise
        st.error(
            plain(visitor.told(without_flags(message, of_reading=True))), icon=":material/error:"
        )


def warn_with_lines(warning: str, lines: Sequence[str]) -> None:
    st.warning(warning, icon=":material/warning:")
    height: Any = 200 if len(lines) > 8 else "content"
    st.code("\n".join(lines), language=None, wrap_lines=True, height=height)


def warn(warning: str | None) -> None:
    if warning:
        st.warning(plain(warning), icon=":material/warning:")


def announce(message: str) -> None:
    """A toast that outlives the rerun or the change of page that follows."""
    st.session_state["announcement"] = message


def show_pending() -> None:
    if message := st.session_state.pop("announcement", None):
        st.toast(plain(message))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
