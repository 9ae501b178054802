"""The menu that writes a corpus in any format."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count, groupby

import streamlit as st

from slf_app.documents.corpus import Corpus, Document, Task
from slf_app.documents.spans import CharacterSpan
from slf_app.formats.writer import (
    WRITERS,
    Output,
    corpus_to_bytes,
    documents_left_out,
    written_part,
)
from slf_app.tokens.cutting import fitted_to_spans, with_sentences
from slf_app.tokens.schemes import SCHEMES
from slf_app.ui import widgets
from slf_app.ui.messages import counted
from slf_app.workspace.workspace import Workspace

_PARTIAL = {
    "none": "Leave them out",
    "parts": "Write their accepted sentences, as documents with ids of their own",
    "whole": "Write them whole: the rest will seem to have no spans",
}


def choose_format(label: str, key: str, usual: str) -> str:
    titles = {each: WRITERS[each].title_to_write for each in [usual, *WRITERS]}
    chosen = widgets.choose(label, titles, key)
    if not WRITERS[chosen].reads_back:
        st.caption("This one is for reading. It lacks the text, so it cannot be imported again.")
    return chosen


def _finished_runs(document: Document) -> Iterator[Document]:
    """Each run of accepted sentences under an id of its own, since its offsets are its own."""
    if any(
        span.end > each.end
        for each, spans in zip(document.sentences, document.by_sentence(), strict=True)
        for span in spans
    ):
        document = fitted_to_spans(document)
    stretches = tuple(each._replace(labels=None) for each in document.annotated)
    gaps = (CharacterSpan(*each, "") for each in replace(document, annotated=stretches).unknown())
    numbered = zip(
        document.with_spans(gaps).by_sentence(), count(1), document.sentences, strict=False
    )
    for is_finished, group in groupby(numbered, lambda each: not each[0]):
        _, numbers, sentences = zip(*group, strict=True)
        if is_finished and len(sentences) == len(document.sentences):
            yield document
        elif is_finished:
            name = f"{document.id}, sentences {numbers[0]} to {numbers[-1]}"
            yield replace(document.excerpt(sentences), id=name, fields={}, text_field="text")


def _as_chosen(corpus: Corpus, output: Output, choice: str) -> tuple[Corpus, Output]:
    corpus = with_sentences(corpus)
    if choice == "parts":
        runs = (
            run
            for each in corpus.documents
            for run in (_finished_runs(each) if each.unknown() else [each])
        )
        corpus = replace(corpus, documents=tuple(runs))
    return corpus, replace(
        output, mark_documents=corpus.has_documents, keep_partial=choice != "none"
    )


def _ask_about_partial(corpus: Corpus, output: Output, key: str) -> tuple[str, bool]:
    """Says what the file will lack. Returns the user's choice, and whether anything is left."""
    choice, partly = "none", documents_left_out(corpus, output)
    if partly:
        able = [
            each.title_to_write
            for each in WRITERS.values()
            if each.holds_unknown and each.reads_back
        ]
        st.warning(
            f"Only partly annotated: {partly:,} of {counted(len(corpus.documents), 'document')}. "
            f"This format cannot say which parts. These can: {'; '.join(able)}."
        )
        choice = st.radio(
            "Those documents",
            list(_PARTIAL),
            index=list(_PARTIAL).index("parts" if partly == len(corpus.documents) else "none"),
            format_func=_PARTIAL.__getitem__,
            key=f"{key} partial",
        )
        sought = {each.labels for document in corpus.documents for each in document.annotated}
        if sought - {None}:
            st.caption(
                "Some sentences were accepted before a label was added. If they are written, "
                "they will seem to have no span with that label."
            )
    corpus, output = _as_chosen(corpus, output, choice)
    written, everything = (
        written_part(corpus, each) for each in (output, replace(output, keep_partial=True))
    )
    if nested := corpus.label_counts.total() - everything.label_counts.total():
        st.warning(
            f"This format cannot hold spans that overlap. Left out: {counted(nested, 'span')}."
        )
    if partly:
        st.caption(f"The file will hold {counted(len(written.documents), 'document')}.")
    return choice, bool(written.documents) or not partly


def menu(
    load: Callable[[], Corpus], task: Task, name: str, label: str = "Export", key: str = ""
) -> None:
    """`load` is called again at the click and outside the script, so the file is as new as that."""
    key = key or label
    popover = st.popover(label, icon=":material/download:", key=f"{key} menu", on_change="rerun")
    with popover:
        chosen, scheme = choose_format("Format", f"{key} format", "conll"), "iob2"
        if WRITERS[chosen].has_tags and task == "spans":
            schemes = {each: each.upper() for each in SCHEMES}
            scheme = widgets.choose("Tag scheme", schemes, f"{key} scheme")
        if not popover.open:
            return
        output = Output(chosen, scheme)
        choice, has_content = _ask_about_partial(load(), output, key)

        def make() -> bytes:
            return corpus_to_bytes(*_as_chosen(load(), output, choice))

        if has_content:
            widgets.download("Download", make, name, WRITERS[chosen].suffix, key=f"{key} file")


def corpus_menu(workspace: Workspace, corpus_id: int) -> None:
    """With all that has been accepted by the time of the click, in any tab."""
    menu(
        lambda: workspace.corpora.load(workspace.version(corpus_id).id),
        workspace.corpora.latest(corpus_id).summary.task,
        workspace.corpora.get(corpus_id).name,
    )
