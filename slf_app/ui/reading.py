"""The fields that say how to read a file."""

from collections.abc import Sequence

import streamlit as st

from slf_app.errors import quote
from slf_app.formats.registry import FORMATS
from slf_app.formats.text_fields import text_fields
from slf_app.options.reading import ReadOptions
from slf_app.raw.shards import RawFile
from slf_app.ui import forms, widgets
from slf_app.ui.messages import plain

FOR_TEXT = ("encoding", "token_column", "text_column", "id_column")
FOR_LABELLED = (
    *FOR_TEXT,
    "task",
    "tag_column",
    "attribute_columns",
    "tag_names",
    "layer",
    "annotator",
    "offsets",
)


def ask(key: str, fields: Sequence[str]) -> ReadOptions:
    specs = {name: ReadOptions.specs()[name] for name in fields}
    with st.expander("How to read it"):
        formats = {"": "Recognise it"} | {name: each.title for name, each in FORMATS.items()}
        chosen = widgets.choose("Format", formats, f"{key} format")
        forms.fields(key, list(specs.values()), 4)
    return ReadOptions.checked(format=chosen or None, **forms.current(key, specs))


@st.cache_data(show_spinner=False, max_entries=8)
def _text_fields(_file: RawFile, identity: str) -> list[str]:
    return text_fields(_file.path, _file.options)


def warn_of_other_texts(file: RawFile) -> None:
    fields = [] if file.options.text_column else _text_fields(file, file.identity())
    if len(fields) > 1:
        message = (
            f"Only {quote(fields[0])} is read, though there is also text in "
            f"{', '.join(map(quote, fields[1:]))}. To read another field, name it as the "
            "“Text column” under “How to read it”."
        )
        st.warning(plain(message), icon=":material/warning:")
