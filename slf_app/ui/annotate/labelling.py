"""The editor at work: on sentences, on documents or on disputes, with the guidelines beside it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import streamlit as st

from slf_app.ui import actions, state, widgets
from slf_app.ui.annotate import suggesting
from slf_app.ui.components import editor
from slf_app.ui.messages import counted, explained, plain
from slf_app.ui.team import visitor
from slf_app.workspace.annotating import projects, queues, team
from slf_app.workspace.annotating.annotations import Annotations, Item
from slf_app.workspace.annotating.answers import OWNER
from slf_app.workspace.annotating.queues import Pool


@contextmanager
def beside_guidelines(annotations: Annotations) -> Iterator[None]:
    """What is drawn within takes the full width if there are none."""
    project = annotations.project()
    labels = [each for each in project.labels if each.guideline]
    if not (project.guidelines or labels):
        yield
        return
    main, side = st.columns([3, 1])
    with side, st.container(height=460):
        st.markdown("**Guidelines**")
        if project.guidelines:
            st.text(project.guidelines)
        for label in labels:
            with st.container(gap=None):
                st.markdown(f"**{plain(label.name)}**")
                st.text(label.guideline)
    with main:
        yield


_SENTENCE_ORDERS = {
    "instructive": "Sentences that teach most",
    "random": "Random sentences",
    "ordered": "In order",
    "search": "By search",
}
_DOCUMENT_ORDERS = {"document": "Whole documents"}
_LISTED_DOCUMENTS, _MOST_FOUND = 5_000, 20_000
_UNFINISHED = -1

Queue = Callable[[], Sequence[Item]]


def _standing(annotations: Annotations, learned: int) -> str:
    assistant, curve = state.assistant(annotations.corpus_id), annotations.learning_curve()
    model = (
        f"the model has learned from {counted(learned, 'sentence')}"
        if learned
        else "the model starts after about ten sentences"
    )
    if suggesting.names_lead(annotations, learned):
        model, curve = "suggestions come from your names for now", []
    score = f" · it scores {100 * curve[-1].f1:.0f}" if curve else ""
    busy = " · :material/progress_activity: learning" * assistant.is_learning
    return (
        f"**{annotations.counts()['accepted']:,} accepted** · {Pool(annotations).size():,} to go · "
        f"{model}{score}{busy} {plain(visitor.told(assistant.trouble))}"
    )


@st.fragment(run_every=1.5)
def _desk(annotations: Annotations, source: str, layout: editor.EditorMode, queue: Queue) -> None:
    place, trouble = st.container(), st.container()
    with trouble, explained():
        assistant = state.assistant(annotations.corpus_id)
        advice = assistant.advice  # read once: the caption must speak of the editor's own model
        with place:
            editor.show(
                annotations, source, layout, queue, suggesting.suggester(annotations, advice)
            )
        assistant.keep_up()
        st.caption(_standing(annotations, advice.sentences))


def _choose_documents(annotations: Annotations) -> tuple[str, Queue]:
    first = _UNFINISHED
    if not team.is_team(annotations):
        names = dict(enumerate(annotations.document_names(_LISTED_DOCUMENTS)))
        first = widgets.choose(
            "Document",
            {_UNFINISHED: "From the first unfinished one"} | names,
            f"document {annotations.corpus_id}",
            label_visibility="collapsed",
            width=340,
        )
    start = None if first == _UNFINISHED else first
    return f"document {first}", partial(queues.documents, annotations, start)


def _choose_sentences(annotations: Annotations, order: str) -> tuple[str, Queue]:
    assistant, text = state.assistant(annotations.corpus_id), ""
    if order == "search":
        text = st.text_input(
            "Search",
            key="sought",
            placeholder="A word or phrase",
            label_visibility="collapsed",
            **widgets.KEPT,
        )
    found = annotations.ids_containing(text)[:_MOST_FOUND] if text else []
    draws: dict[str, queues.Draw] = {
        "instructive": lambda pool, count: pool.ranked(count, assistant.advice.ranking),
        "random": Pool.ranked,
        "ordered": Pool.in_order,
        "search": (lambda pool, count: pool.among(found, count)) if text else Pool.in_order,
    }
    source = f"{order} {text}"
    return source, partial(queues.sentences, annotations, source, draws[order])


def _orders(annotations: Annotations) -> dict[str, str]:
    """A team shares out either sentences or documents."""
    if not team.is_team(annotations):
        return _SENTENCE_ORDERS | _DOCUMENT_ORDERS
    return _DOCUMENT_ORDERS if annotations.project().by_document else _SENTENCE_ORDERS


def _offer_more_text(annotations: Annotations) -> None:
    corpus_id, total = annotations.corpus_id, annotations.counts().total()
    hint = f"These {total:,} sentences are the first part of the raw text."
    with explained():
        if actions.once(
            "Take in more of the text",
            projects.take_in_more,
            state.workspace(),
            corpus_id,
            about=(corpus_id, total),
            type="tertiary",
            help=hint,
        ):
            st.rerun()


def show(annotations: Annotations) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        order = widgets.choose_in_address(
            "Next", _orders(annotations), "order", label_visibility="collapsed", width=260
        )
        if order == "document":
            source, queue = _choose_documents(annotations)
        else:
            source, queue = _choose_sentences(annotations, order)
        if annotations.annotator == OWNER:
            suggesting.menu(annotations)
            if annotations.project().has_more_text:
                _offer_more_text(annotations)
    with beside_guidelines(annotations):
        _desk(annotations, source, "document" if order == "document" else "stream", queue)


_DISPUTES_AHEAD = 60


@st.fragment(run_every=3)
def _disputes_desk(settled: Annotations) -> None:
    place, trouble = st.container(), st.container()
    with trouble, explained():
        assistant = state.assistant(settled.corpus_id)
        hints = suggesting.suggester(settled, assistant.advice)
        with place:
            editor.show(
                settled,
                "disputes",
                "stream",
                lambda: settled.with_status("disputed", _DISPUTES_AHEAD),
                hints,
            )
        assistant.keep_up()
        st.caption(
            f"**{counted(settled.counts()['disputed'], 'sentence')} to settle** · the ruling "
            "starts with the spans that all agree on · click a span or a name to take it"
        )


def adjudicate(annotations: Annotations) -> None:
    with beside_guidelines(annotations):
        _disputes_desk(annotations.settled())
