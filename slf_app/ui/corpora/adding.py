"""Importing a file, after a look at what it holds and at whatever must change."""

from pathlib import Path

import pandas as pd
import streamlit as st

from slf_app.documents.corpus import Corpus
from slf_app.errors import quote
from slf_app.formats.labels import near_twins, relabel
from slf_app.formats.reader import FORMATS, Import, check_labels, read_corpus
from slf_app.formats.records import count_changes
from slf_app.options.reading import ReadOptions
from slf_app.raw.shards import RawFile
from slf_app.ui import forms, state, uploads, widgets
from slf_app.ui.corpora import preview
from slf_app.ui.messages import announce, counted, explained, plain
from slf_app.workspace.corpora import EntryKind, Summary

_FIELDS: dict[EntryKind, list[str]] = {
    "labelled": [
        "encoding",
        "task",
        "token_column",
        "tag_column",
        "attribute_columns",
        "text_column",
        "tag_names",
    ],
    "raw": ["encoding", "token_column", "text_column"],
}


def _reading(kind: EntryKind) -> ReadOptions:
    if kind not in _FIELDS:
        return ReadOptions()
    specs = {name: ReadOptions.specs()[name] for name in _FIELDS[kind]}
    with st.expander("How to read it"):
        formats = {"": "Recognise it"} | {name: each.title for name, each in FORMATS.items()}
        chosen = widgets.choose("Format", formats, "read format")
        forms.fields("read", list(specs.values()), 4)
    return ReadOptions.checked(format=chosen or None, **forms.current("read", specs))


@st.cache_resource(show_spinner="Reading", max_entries=2)
def _read(identity: str, _file: RawFile) -> Import:
    return read_corpus(_file.path, _file.options)


def _changes(found: Import) -> None:
    lines = [
        f"- {plain(kind)}: {count:,}" + f" (**{counted(lost, 'span')} lost**)" * bool(lost)
        for kind, count, lost in count_changes(found.changes)
    ]
    st.warning(
        "The import has to change these things:\n" + "\n".join(lines), icon=":material/warning:"
    )
    with st.expander("Each change, with its line"):
        frame = pd.DataFrame(found.changes, columns=["Change", "Where", "What", "Spans lost"])
        widgets.table(frame, "changes")
        widgets.download_table(frame, "changes")


def _relabelled(corpus: Corpus, key: str) -> Corpus:
    twins = near_twins(corpus.labels)
    for group in twins:
        st.warning(
            plain(
                f"The labels {' and '.join(map(quote, group))} look like one. "
                "Give them one name below to merge them."
            )
        )
    with st.expander("Rename, merge or drop labels", expanded=bool(twins)):
        st.caption("Labels with the same new name are merged. One with no new name is dropped.")
        frame = pd.DataFrame(
            [(label, count, label) for label, count in corpus.label_counts.most_common()],
            columns=["Label", "Spans", "New name"],
        )
        edited = st.data_editor(frame, disabled=["Label", "Spans"], hide_index=True, key=key)
    names = zip(edited["Label"], edited["New name"].fillna(""), strict=True)
    renames = {old: " ".join(new.split()) for old, new in names if new != old}
    if dropped := sum(corpus.label_counts[old] for old, new in renames.items() if not new):
        st.warning(f"{counted(dropped, 'span')} will be dropped with their labels.")
    return relabel(corpus, renames) if renames else corpus


def _confirmed(path: Path) -> str | None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input(
            "Name", Path(path.name.removesuffix(".gz")).stem, key=f"name {path}", width=360
        )
        return name if st.button("Add to the workspace", type="primary") else None


def _finish(path: Path, corpus_id: int) -> None:
    uploads.forget(path)
    announce(f"Added {state.workspace().corpora.get(corpus_id).name}.")
    blank = forms.widget_values("read", ReadOptions.specs(), ReadOptions().model_dump())
    widgets.go("corpora", corpora_section="Your data", corpus=corpus_id, **blank)


def _labelled(file: RawFile) -> None:
    found = _read(file.identity(), file)
    summary = st.empty()
    if found.changes:
        _changes(found)
    corpus = _relabelled(found.corpus, f"labels {file.identity()}")
    check_labels(file.path, corpus)
    summary.write(f"Read as **{plain(found.format)}**: {preview.sizes(Summary.of(corpus))}")
    if (name := _confirmed(file.path)) is not None:
        _finish(file.path, state.workspace().corpora.add({name: corpus})[0])
    preview.labelled(corpus, "import")


def show() -> None:
    kind = st.radio(
        "What is it?",
        list(preview.KINDS),
        format_func=preview.KINDS.__getitem__,
        horizontal=True,
        key="kind",
        **widgets.KEPT,
    )
    with explained():
        path, options = uploads.ask("add"), _reading(kind)
        if path is None:
            st.caption(
                "Labelled data: CoNLL, CoNLL-U, CSV, xlsx, Hugging Face, doccano, Prodigy, "
                "Label Studio, spaCy JSON, brat or PubTator. "
                "Raw text: plain or compressed files, or a text column. Word lists: "
                "an entry a line."
            )
        elif kind == "labelled":
            _labelled(RawFile(path, options))
        else:
            preview.other(kind, file := RawFile(path, options))
            if (name := _confirmed(path)) is not None:
                _finish(
                    path,
                    state.workspace().corpora.add_file(
                        name, kind, file, uploads.is_upload(path) or kind != "raw"
                    ),
                )
