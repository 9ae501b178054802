"""The editor at work: on sentences, on documents or on disputes."""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from slf_app.errors import quote
from slf_app.ui import actions, state, widgets
from slf_app.ui.annotate import asking, suggesting
from slf_app.ui.components import editor
from slf_app.ui.components.editor import Queue
from slf_app.ui.messages import counted, explained, plain
from slf_app.ui.team import visitor
from slf_app.workspace.annotating import projects, questions, queues, team
from slf_app.workspace.annotating.annotations import Annotations, Item
from slf_app.workspace.annotating.answers import OWNER
from slf_app.workspace.annotating.queues import Pool, Position

_SENTENCE_ORDERS = {
    "instructive": "Sentences that teach most",
    "stretches": "Doubtful stretches",
    "random": "Random sentences",
    "ordered": "In order",
    "search": "By search",
}
_DOCUMENT_ORDERS = {"document": "Whole documents"}
_LISTED_DOCUMENTS, _MOST_FOUND = 5_000, 20_000
_UNFINISHED = -1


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
    begun = f", and {count:,} in part" if (count := len(annotations.begun())) else ""
    return (
        f"**{annotations.counts()['accepted']:,} accepted**{begun} · "
        f"{Pool(annotations).size():,} to go · {model}{score}{busy}{asking.standing(annotations)} "
        f"{plain(visitor.told(assistant.trouble))}"
    )


def _where_the_rest_is(annotations: Annotations, order: str) -> str:
    if not (left := Pool(annotations).size()):
        return ""
    if order == "search":
        return "No other unfinished sentence holds this text."
    where = "in the others' queues" if team.is_team(annotations) else "in earlier documents"
    return f"What is still to go is {where}: {counted(left, 'sentence')}."


@st.fragment(run_every=1.5)
def _desk(annotations: Annotations, order: str, source: str, queue: Queue) -> None:
    if order not in _orders(annotations):  # the owner has changed how work is shared
        st.rerun()
    place, trouble = st.container(), st.container()
    with trouble, explained():
        assistant = state.assistant(annotations.corpus_id)
        advice = assistant.advice  # read once: the caption must speak of the editor's own model
        with place:
            editor.show(
                annotations,
                source,
                "document" if order == "document" else "stream",
                queue,
                suggesting.suggester(annotations, advice),
                ending=partial(_where_the_rest_is, annotations, order),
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
            width=250,
        )
    start = None if first == _UNFINISHED else first
    return f"document {first}", partial(queues.documents, annotations, start)


def _choose_sentences(annotations: Annotations, order: str) -> tuple[str, Queue]:
    assistant, text = state.assistant(annotations.corpus_id), ""
    if order == "stretches":
        return order, lambda at: questions.by_stretches(annotations, assistant.advice.stretches, at)
    if order == "search":
        text = widgets.text(
            "Search",
            "sought",
            placeholder="A word or phrase",
            label_visibility="collapsed",
            width=220,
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
    project, orders = annotations.project(), dict(_SENTENCE_ORDERS)
    if project.task == "tokens":
        del orders["stretches"]
    if not team.is_team(annotations):
        return orders | _DOCUMENT_ORDERS
    return _DOCUMENT_ORDERS if project.by_document else orders


def later_label_order(label_id: int) -> str:
    return f"label {label_id}"


@st.fragment(run_every=1.5)
def _later_label_desk(annotations: Annotations, label: str) -> None:
    place, trouble = st.container(), st.container()
    with trouble, explained():
        assistant = state.assistant(annotations.corpus_id)
        advice = assistant.advice

        def queue(position: Position) -> list[Item]:
            ranking = advice.likeliest.get(label, ())
            return questions.for_later_label(annotations, label, ranking, position)

        with place:
            editor.show(
                annotations,
                f"later {label}",
                "stream",
                queue,
                suggesting.suggester(annotations, advice),
            )
        assistant.keep_up()
        left = counted(len(questions.lacking(annotations, label)), "sentence")
        how = (
            "the likeliest come first"
            if label in advice.likeliest
            else "mark a few, and the model brings the likeliest first"
        )
        st.caption(f"**{plain(quote(label))} is still unknown in {left}** · {how}")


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


def show(annotations: Annotations, bar: DeltaGenerator) -> None:
    answering, ids = questions.answering(annotations), annotations.project().label_ids()
    later = {later_label_order(ids[name]): name for name in questions.later_labels(answering)}
    orders = _orders(annotations) | {key: f"Go back for {name}" for key, name in later.items()}
    with bar:
        order = widgets.choose("Next", orders, "order", label_visibility="collapsed", width=235)
        if order in later:
            desk = partial(_later_label_desk, answering, later[order])
        elif order == "document":
            desk = partial(_desk, annotations, order, *_choose_documents(annotations))
        else:
            desk = partial(_desk, annotations, order, *_choose_sentences(annotations, order))
        if annotations.annotator == OWNER:
            suggesting.menu(annotations)
            if annotations.project().has_more_text:
                _offer_more_text(annotations)
    desk()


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
                lambda at: settled.with_status("disputed", _DISPUTES_AHEAD + len(at.passed)),
                hints,
            )
        assistant.keep_up()
        st.caption(
            f"**{counted(settled.counts()['disputed'], 'sentence')} to settle** · the ruling "
            "starts with the spans that all agree on · click a span or a name to take it"
        )


def adjudicate(annotations: Annotations) -> None:
    _disputes_desk(annotations.settled())
