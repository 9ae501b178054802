"""Redacting: a document before and after, the places to check, and the whole file."""

from collections.abc import Sequence
from functools import partial

import pandas as pd
import streamlit as st

from slf_app.documents.corpus import Document
from slf_app.model.redaction.files import redact_files
from slf_app.model.redaction.hiding import Doubt, doubts_in
from slf_app.model.redaction.redactor import Redactor
from slf_app.options.redaction import RedactOptions
from slf_app.raw.shards import RawFile
from slf_app.ui import state, widgets
from slf_app.ui.components import passages
from slf_app.ui.messages import counted, explained, plain
from slf_app.ui.models import files, samples
from slf_app.workspace.runs.records import Run

_SPECS = RedactOptions.specs()
_COVERAGES = (0.9, 0.95, 0.98, 0.99, 0.995, 0.999)
_HEIGHT = 340
_MOST_SENTENCES = 300


def _options(labels: Sequence[str]) -> RedactOptions:
    style, coverage, keep, key = (_SPECS[name] for name in ("style", "coverage", "keep", "key"))
    shares = {0.0: coverage.unset} | {each: f"{100 * each:g}% of true spans" for each in _COVERAGES}
    with st.container(horizontal=True):
        chosen = {
            "style": widgets.choose(style.title, style.choices, "redact style", help=style.help),
            "coverage": widgets.choose(coverage.title, shares, "coverage", help=coverage.help)
            or None,
            "keep": widgets.choose_many(keep.title, widgets.as_names(labels), "kept labels"),
        }
        if key.matters(chosen):
            secret = st.text_input(
                key.title, type="password", help=key.help, key="redact key", **widgets.KEPT
            )
            chosen["key"] = secret or None
    return RedactOptions.checked(**chosen)


def _before_and_after(redactor: Redactor, marked: Sequence[Document]) -> None:
    names = {number: each.id for number, each in enumerate(marked)}
    number = widgets.choose("Document", names, "redacted", width=420) if len(marked) > 1 else 0
    document = marked[number].excerpt(marked[number].sentences[:_MOST_SENTENCES])
    left, right = st.columns(2)
    with left:
        st.markdown("**Before**")
        with st.container(height=_HEIGHT):
            lines = [each._replace(joined=True) for each in passages.lines_of(document)]
            passages.clickable(lines, "before")
    with right:
        st.markdown("**After**")
        st.code(redactor.text_of(document), language=None, wrap_lines=True, height=_HEIGHT)
    if document is not marked[number]:
        st.caption(f"These are the first {_MOST_SENTENCES} sentences of the document.")


def _open_the_document(key: str, doubts: Sequence[Doubt]) -> None:
    for row, _ in st.session_state[key].selection.cells:
        if row < len(doubts):
            st.session_state["redacted"] = doubts[row].document


def _ranking(title: str, doubts: Sequence[Doubt], marked: Sequence[Document]) -> None:
    st.markdown(f"**{title}**")
    if not doubts:
        st.caption("The model has no such doubts.")
        return
    rows = [(100 * each.probability, each.context, each.label) for each in doubts]
    frame = pd.DataFrame(rows, columns=["Chance, %", "Place", "Label"])
    if len(marked) > 1:
        frame["Document"] = [marked[each.document].id for each in doubts]
    on_select = partial(_open_the_document, title, doubts)
    digits = {"Chance, %": st.column_config.NumberColumn(format="%.2g")}
    widgets.table(
        frame, title, clickable=True, most_rows=6, on_select=on_select, column_config=digits
    )


def _doubts(redactor: Redactor, marked: Sequence[Document]) -> None:
    if doubts := doubts_in(marked, redactor.hiding):
        _ranking("Left visible: the likeliest misses", doubts.visible, marked)
        _ranking("Hidden: the likeliest false alarms", doubts.hidden, marked)
        st.caption(
            f"From the first {counted(len(marked), 'document')}; a click opens one. "
            * (len(marked) > 1)
            + "To settle a place, add a must or a never under Rules."
        )


def _whole_file(run: Run, redactor: Redactor, file: RawFile) -> None:
    files.offer(
        run,
        "Redact all of it",
        lambda target: redact_files(redactor, file.path, target, file.options),
        (file.identity(), redactor.options),
        f"{file.path.stem} redacted",
        ".zip" if file.path.is_dir() else "".join(file.path.suffixes[-2:]) or ".txt",
    )


def show(run: Run) -> None:
    model = state.model(run)
    with explained():
        redactor = Redactor(model, _options(model.labels))
        st.caption(
            plain(redactor.estimate() or "No model finds everything.")
            + " Other fields and file names pass through unchanged."
        )
        for warning in redactor.warnings():
            st.warning(plain(warning), icon=":material/warning:")
        if not (sample := samples.ask(run, "redact", samples.TYPED, samples.ANOTHER)):
            return
        if sample.file:
            _whole_file(run, redactor, sample.file)
        marked = redactor.hiding.tag_corpus(sample.corpus, confidence=False).documents
        _before_and_after(redactor, marked)
        _doubts(redactor, marked)
