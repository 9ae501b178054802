"""A look at data: its sizes and its first lines."""

from itertools import chain, islice
from pathlib import Path

import pandas as pd
import streamlit as st

from slf_app.documents.corpus import Corpus
from slf_app.features.table_files import read_table
from slf_app.formats.alterations import logging_omissions, omissions_in_words
from slf_app.formats.blocks import read_blocks
from slf_app.formats.word_lists import read_word_lists
from slf_app.model.rules.files import read_rules
from slf_app.raw.shards import RawFile
from slf_app.ui import charts, state, widgets
from slf_app.ui.components import passages
from slf_app.ui.messages import counted, warn_with_lines
from slf_app.workspace import colours
from slf_app.workspace.corpora import EntryKind, Summary

KINDS: dict[EntryKind, str] = {
    "labelled": "Labelled data",
    "raw": "Raw text",
    "lists": "Word lists",
    "table": "SLF table",
    "rules": "Rules",
}
_PAGE = 8
_MOST_BARS = 15


def sizes(summary: Summary) -> str:
    spans = sum(summary.labels.values())
    task = f"{counted(spans, 'span')}" if summary.task == "spans" else "one tag a token"
    counts = {
        "document": summary.documents,
        "sentence": summary.sentences,
        "token": summary.tokens,
        "label": len(summary.labels),
    }
    if summary.documents == summary.sentences:
        del counts["document"]
    return " · ".join([*(counted(count, noun) for noun, count in counts.items()), task])


def labelled(corpus: Corpus, key: str) -> None:
    known = state.label_colours()
    palette = known | colours.assign([dict(corpus.label_counts.most_common())], known)
    left, right = st.columns([3, 1], gap="medium")
    with right:
        pages = widgets.page_count(corpus.sentences, _PAGE)
        page = st.number_input(f"Page, of {pages:,}", 1, pages, key=f"{key} page {pages}")
        counts = dict(corpus.label_counts.most_common(_MOST_BARS))
        chart = charts.figure(height=70 + 24 * len(counts))
        chart.add_bar(
            x=list(counts.values()),
            y=list(map(charts.text, counts)),
            orientation="h",
            marker_color=[palette[each] for each in counts],
        )
        charts.show(chart.update_yaxes(autorange="reversed", type="category"), f"labels {key}")
    with left:
        lines = chain.from_iterable(map(passages.lines_of, corpus.documents))
        passages.show(islice(lines, (page - 1) * _PAGE, page * _PAGE), key, colours=palette)


@st.cache_data(show_spinner="Reading", max_entries=8)
def _opening(file: RawFile, identity: str) -> str:
    block = next(read_blocks(file.path, file.options))
    texts = [each.text for each in block.tokenised.documents] if block.tokenised else block.texts
    return "\n\n".join(text[:1200] for text in texts[:6])[:1200] + " …"


def _word_lists(path: Path) -> None:
    with logging_omissions() as log:
        lists = read_word_lists(path)
    if log:
        warn_with_lines("Some of it is left out.", list(omissions_in_words(log)))
    rows = [(name, len(entries), ", ".join(entries[:12])) for name, entries in lists.items()]
    widgets.table(pd.DataFrame(rows, columns=["List", "Entries", "The first ones"]), "word lists")


def other(kind: EntryKind, file: RawFile) -> None:
    """Raises if the file is not what it should be."""
    if kind == "raw":
        st.code(_opening(file, file.identity()), language=None, wrap_lines=True, height=220)
    elif kind == "lists":
        _word_lists(file.path)
    elif kind == "rules":
        rules = pd.DataFrame([each.model_dump() for each in read_rules(file.path)])
        widgets.table(rules.rename(columns=str.capitalize), "rules")
    else:
        table = read_table(file.path)
        st.write(
            f"{counted(len(table.keys), 'word')}, each with "
            f"{counted(table.values.shape[1], 'value')}."
        )
