"""Getting a file from the user, uploaded or named where it lies, and how to read it."""

import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

import streamlit as st

from slf_app.errors import InputError, quote
from slf_app.files import remove_stale, write_whole
from slf_app.formats.alterations import omissions_in_words
from slf_app.formats.blocks import omissions_of, text_fields
from slf_app.formats.registry import FORMATS
from slf_app.options.reading import ReadOptions
from slf_app.raw.shards import RawFile, digest
from slf_app.ui import actions, forms, state, widgets
from slf_app.ui.messages import explained, plain, warn_with_lines
from slf_app.ui.widgets import KEPT

_FOR_ALL = ("encoding", "token_column", "text_column", "id_column")
FOR_TEXT = (*_FOR_ALL, "skip_unreadable")
FOR_LABELLED = (
    *_FOR_ALL,
    "task",
    "tag_column",
    "attribute_columns",
    "tag_names",
    "layer",
    "nested",
    "annotator",
    "offsets",
)


def _staged(uploads: list[Any]) -> Path:
    """One file, or a folder of several."""
    incoming = state.workspace().cache / "incoming"
    remove_stale(incoming)
    folder = incoming / digest([each.file_id for each in uploads]) / "uploaded files"
    folder.mkdir(parents=True, exist_ok=True)
    paths = [
        folder / (PureWindowsPath(each.name).name.replace("\0", "").lstrip(".")[-60:] or "upload")
        for each in uploads
    ]
    if twin := next((path for path in paths if paths.count(path) > 1), None):
        raise InputError(f"Two of the files are called {quote(twin.name)}. Remove or rename one.")
    for upload, path in zip(uploads, paths, strict=True):
        if not path.exists():
            write_whole(path, upload.getvalue())
    return paths[0] if len(paths) == 1 else folder


def is_upload(path: Path) -> bool:
    return path.is_relative_to(state.workspace().cache)


def _drop(key: str) -> None:
    st.session_state.pop(f"{key} staged", None)


def _uploaded(key: str) -> Path | None:
    """The uploader forgets its files when it leaves the page, so their copy is remembered."""
    uploads = st.file_uploader(
        "Upload a file, a zip, or several files",
        accept_multiple_files=True,
        key=key,
        on_change=_drop,
        args=(key,),
    )
    if uploads:
        st.session_state[f"{key} staged"] = path = _staged(uploads)
        return path
    if (earlier := st.session_state.get(f"{key} staged")) and earlier.exists():
        label = f"Remove {plain(earlier.name)}"
        st.button(label, key=f"{key} drop", icon=":material/close:", on_click=_drop, args=(key,))
        return earlier
    return None


def ask(key: str) -> Path | None:
    key = f"{key} {st.session_state.get('uploads_used', 0)}"
    left, right = st.columns([3, 2])
    with left:
        uploaded = _uploaded(key)
    hint = "For large files. Raw text is read where it lies, and is not copied."
    typed = right.text_input(
        "Or name a file or folder on this computer",
        key=f"{key} path",
        help=hint,
        on_change=_drop,
        args=(key,),
        **KEPT,
    ).strip(" \"'")
    return uploaded or (Path(typed).expanduser() if typed else None)


def ask_for_moved(ids: Iterable[int], key: str) -> bool:
    """Asks where these raw texts are, if any is not where it was, and returns whether so."""
    corpora = state.workspace().corpora
    moved = [entry for entry in map(corpora.get, ids) if entry.has_moved]
    with st.container():
        for entry in moved:
            st.warning(plain(f"“{entry.name}” is no longer at {entry.about.path}."))
            typed = st.text_input("Its new place", key=f"moved {key} {entry.id}").strip(" \"'")
            path, about = Path(typed or entry.about.path).expanduser(), (key, entry.id)
            with explained():
                if actions.once(
                    "Read it from there", corpora.relocate, entry.id, path, about=about
                ):
                    st.rerun()
    return bool(moved)


def forget(path: Path) -> None:
    st.session_state["uploads_used"] = st.session_state.get("uploads_used", 0) + 1
    if is_upload(path):
        shutil.rmtree(path if path.is_dir() else path.parent, ignore_errors=True)


def ask_how_to_read(key: str, fields: Sequence[str]) -> ReadOptions:
    specs = {name: ReadOptions.specs()[name] for name in fields}
    with st.expander("How to read it"):
        formats = {"": "Recognise it"} | {name: each.title for name, each in FORMATS.items()}
        chosen = widgets.choose("Format", formats, f"{key} format")
        forms.fields(key, list(specs.values()), 4)
    return ReadOptions.checked(format=chosen or None, **forms.current(key, specs))


@st.cache_data(show_spinner=False, max_entries=8)
def _text_fields(_file: RawFile, identity: str) -> list[str]:
    return [path for path, is_text in text_fields(_file.path, _file.options).items() if is_text]


@st.cache_data(show_spinner="Reading", max_entries=8)
def _omissions(_file: RawFile, identity: str) -> list[str]:
    return list(omissions_in_words(omissions_of(_file.path, _file.options)))


def warn_of_other_texts(file: RawFile) -> None:
    if omissions := _omissions(file, file.identity()):
        warn_with_lines("Some of it cannot be read, and is left out.", omissions)
    fields = [] if file.options.text_column else _text_fields(file, file.identity())
    if len(fields) > 1:
        message = (
            f"Only {quote(fields[0])} is read, though there is also text in "
            f"{', '.join(map(quote, fields[1:]))}. To read another field, name it as the "
            "“Text column” under “How to read it”."
        )
        st.warning(plain(message), icon=":material/warning:")
