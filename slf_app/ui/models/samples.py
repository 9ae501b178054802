"""Choosing a text for a model to work on."""

from typing import NamedTuple

import streamlit as st

from slf_app.documents.corpus import Corpus, Document
from slf_app.formats.blocks import blocks_to_tag
from slf_app.raw.shards import RawFile
from slf_app.ui import state, uploads, widgets
from slf_app.workspace.runs.records import Run

TYPED, LABELLED, ANOTHER = "typed", "labelled", "another"
_NAMES = {TYPED: "Typed text", LABELLED: "The labelled data", ANOTHER: "Another file or folder"}
_TYPED_CHARS = 20_000
_SAMPLE_CHARS = 300_000


class TrialText(NamedTuple):
    corpus: Corpus
    """The first documents, as far as a page can work through them at each click."""
    is_labelled: bool = False


def _beginning(corpus: Corpus) -> Corpus:
    room, documents = _SAMPLE_CHARS, list[Document]()
    for document in corpus.documents:
        if room > 0:
            documents.append(document.excerpt([s for s in document.sentences if s.start < room]))
            room -= len(document.text)
    return Corpus(tuple(documents), corpus.task, corpus.tokenised)


def _cut(run: Run, ids: list[str], texts: list[str]) -> Corpus:
    return Corpus(tuple(state.model(run).tokeniser.cut(texts).documents(ids, texts)))


@st.cache_resource(show_spinner="Reading", max_entries=4, hash_funcs=state.BY_KEPT_ROUND)
def _opening(run: Run, _file: RawFile, identity: str) -> Corpus:
    block = next(blocks_to_tag(_file.path, _file.options))
    texts = [text[:_SAMPLE_CHARS] for text in block.texts]
    return _beginning(block.tokenised or _cut(run, block.ids, texts))


def _example(run: Run) -> str:
    documents = state.joined_corpus(run.inputs.train_versions[:1]).documents
    return next((each.text for each in documents if each.spans), "")[:_TYPED_CHARS]


def another_file(key: str) -> RawFile | None:
    path, options = uploads.ask(key), uploads.ask_how_to_read(f"{key} read", uploads.FOR_TEXT)
    return None if path is None else RawFile(path, options)


def choose(run: Run, key: str, *kinds: str) -> Corpus | str | RawFile | None:
    """The choice is among these kinds of text, and the workspace's raw text."""
    corpora = state.workspace().corpora
    names: dict[str | int, str] = {
        each: _NAMES[each] for each in kinds if each != LABELLED or run.inputs.train
    }
    names |= {each.id: each.name for each in corpora.all("raw")}
    chosen = widgets.choose("Text", names, f"{key} source", width=420)
    if chosen == LABELLED:
        return state.joined_corpus(run.inputs.train_versions)
    if chosen == TYPED:
        return st.text_area(
            "Your text",
            _example(run),
            max_chars=_TYPED_CHARS,
            key=f"typed {run.inputs.train}",
            height=110,
            label_visibility="collapsed",
            **widgets.KEPT,
        )
    return corpora.file(chosen) if isinstance(chosen, int) else another_file(key)


def ask(run: Run, key: str, *kinds: str) -> TrialText | None:
    chosen = choose(run, key, *kinds)
    if isinstance(chosen, Corpus):
        return TrialText(_beginning(chosen), is_labelled=True)
    if isinstance(chosen, str):
        return TrialText(_cut(run, [_NAMES[TYPED]], [chosen]))
    if chosen is None:
        return None
    uploads.warn_of_other_texts(chosen)
    return TrialText(_opening(run, chosen, chosen.identity()))
