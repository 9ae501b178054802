"""Looking over what is labelled, and fixing it in the same editor."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from slf_app.documents.edits import occurrences
from slf_app.errors import InputError
from slf_app.training import review
from slf_app.ui import address, state, widgets
from slf_app.ui.components import editor
from slf_app.ui.messages import counted, explained
from slf_app.workspace.annotating import learning, team
from slf_app.workspace.annotating.annotations import Annotations, Item
from slf_app.workspace.annotating.queues import Pool

_LISTED, _FEW = 200, 3
_FEWEST_SENTENCES = 20
Listing = Mapping[int, str]
"""The ids of sentences, each with a note to show beside it."""


def _disagreement(suspect: review.Suspect) -> str:
    sees = [f"“{phrase}” as {label} ({sureness:.0%})" for phrase, label, sureness in suspect.seen]
    doubts = [f"no span at “{phrase}”" for phrase in suspect.doubted]
    return f"A model that never saw this sentence reads {'; '.join((sees + doubts)[:4])}."


def _suspects(annotations: Annotations) -> Listing | None:
    key = f"suspects {annotations.corpus_id}"
    asked = f"searched {annotations.corpus_id}"
    is_return = address.recall(asked, False, "True".__eq__) and key not in st.session_state
    is_first = not (is_return or key in st.session_state)
    title = "Find likely mistakes" if is_first else "Look again"
    if st.button(title, type="primary" if is_first else "secondary") or is_return:
        st.session_state[asked] = False
        items = annotations.with_status("accepted")
        if len(items) < _FEWEST_SENTENCES or not any(item.answer.spans for item in items):
            raise InputError(
                f"Accept at least {_FEWEST_SENTENCES} sentences first, some of them with spans."
            )
        with st.spinner("Cross-validating", show_time=True):
            tokeniser = annotations.project().tokeniser
            raw = state.assistant(annotations.corpus_id).raw_text(tokeniser)
            found = review.suspects(learning.corpus_of(annotations, items), tokeniser, raw)[
                :_LISTED
            ]
        st.session_state[key] = {items[each.sentence].id: _disagreement(each) for each in found}
        st.session_state[asked] = True
    return st.session_state.get(key)


def _held(name: str, source: object, make: Any) -> Any:
    """A list must stand still while its sentences are being fixed."""
    if st.session_state.get(name, (None,))[0] != source:
        st.session_state[name] = source, make()
    return st.session_state[name][1]


def _inconsistent(annotations: Annotations, visit: int) -> Listing | None:
    def find() -> tuple[Sequence[Item], dict[str, str]]:
        items = annotations.with_status("accepted")
        mixed = review.inconsistent_phrases(learning.corpus_of(annotations, items))[:_LISTED]
        return items, {
            phrase: f"{phrase}: "
            + ", ".join(f"{label} × {count}" for label, count in uses.most_common())
            for phrase, uses in mixed
        }

    items, phrases = _held("inconsistent", (annotations, visit), find)
    if not phrases:
        return {}
    phrase = widgets.choose("Phrase", phrases, "inconsistent phrase", label_visibility="collapsed")
    by_label: dict[str, list[int]] = {}
    for item in (each for each in items if phrase in " ".join(each.sentence.tokens)):
        labels = {item.sentence.token_range(*span[:2]): span.label for span in item.answer.spans}
        for place in occurrences(item.sentence, phrase):
            by_label.setdefault(labels.get(place, review.NO_LABEL), []).append(item.id)
    rarest_first = [each for ids in sorted(by_label.values(), key=len) for each in ids]
    return dict.fromkeys(rarest_first[:_LISTED], phrases[phrase])


def _browse(annotations: Annotations, visit: int) -> Listing:
    hidden: Any = {"label_visibility": "collapsed"}
    statuses: Any = {"accepted": "Accepted", "flagged": "Flagged"}
    statuses |= {"disputed": "Unsettled"} if annotations.settles else {"skipped": "Skipped"}
    begun = annotations.begun()
    statuses |= {"begun": "Accepted in part"} if begun else {}
    status = widgets.choose("Status", statuses, "browse status", width=160, **hidden)
    label = widgets.choose(
        "Label",
        {"": "Any label"} | widgets.as_names([each.name for each in annotations.project().labels]),
        "browse label",
        width=170,
        **hidden,
    )
    text = widgets.text("Text", "browse text", placeholder="Holding the text…", **hidden)

    def find() -> list[int]:
        if status == "begun":
            found = set(annotations.ids_containing(text))
            items = [item for item in begun if item.id in found]
        else:
            items = annotations.containing(text, status)
        return [
            item.id
            for item in items
            if not label or any(span.label == label for span in item.answer.spans)
        ]

    ids = _held("browsed", (annotations, visit, status, label, text), find)
    pages = {
        first: f"{first + 1:,} to {min(first + _LISTED, len(ids)):,}"
        for first in range(0, len(ids), _LISTED)
    }
    first = (
        widgets.choose("Page", pages, "browse page", width=170, **hidden) if len(pages) > 1 else 0
    )
    return dict.fromkeys(ids[first:][:_LISTED], "")


@st.fragment(run_every=3)
def _desk(annotations: Annotations, listing: Listing, layout: editor.EditorMode) -> None:
    with explained():
        source = str(hash(tuple(listing)))
        editor.show(
            annotations, source, layout, lambda _: annotations.items(listing), notes=listing
        )


def _awaited(settled: Annotations, listing: Listing) -> list[int]:
    """The sentences that the owner may still be handed, and so should not see an answer to."""
    awaited = set(Pool(replace(settled, settles=False), respected=0).awaiting_a_second_answer())
    if not (hidden := [each for each in listing if each in awaited]):
        return []
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(
            f"Left out until a second answer is in: {counted(len(hidden), 'sentence')}.",
            width="content",
        )
        is_shown = widgets.toggle("Show them, though my own answer is then not blind", "unblind")
    return [] if is_shown else hidden


def _comments_alone(settled: Annotations, ids: Sequence[int]) -> None:
    items = settled.items(ids)
    with st.container(border=True, height=260 if len(items) > _FEW else "content"):
        for item, comments in zip(items, team.comments(settled, items), strict=True):
            lines = (f"    {name}: {text}" for name, text in comments)
            st.text("\n".join([item.sentence.written(), *lines]))


def show_sentences(
    annotations: Annotations, listing: Listing, layout: editor.EditorMode, of_comments: bool = False
) -> None:
    hidden = _awaited(annotations, listing) if annotations.settles else []
    if hidden and of_comments:
        _comments_alone(annotations, hidden)
    if shown := {each: note for each, note in listing.items() if each not in hidden}:
        _desk(annotations, shown, layout)
    elif not hidden:
        st.success("Nothing was found.")


def _revision(annotations: Annotations) -> int:
    return state.workspace().corpora.get(annotations.corpus_id).revision


def _commented(annotations: Annotations, visit: int) -> Listing:
    return {item.id: "" for item in team.commented(annotations)[:_LISTED]}


def show_own(annotations: Annotations, bar: DeltaGenerator) -> None:
    with bar:
        listing = _browse(annotations, _revision(annotations))
    show_sentences(annotations, listing, "lines")


def show(annotations: Annotations, bar: DeltaGenerator) -> None:
    """In a team this is the settled corpus, and a correction is a ruling."""
    ways = {
        "suspects": "Likely mistakes",
        "inconsistent": "Inconsistent phrases",
        "browse": "Browse",
    }
    if team.is_team(annotations):
        annotations, ways["comments"] = annotations.settled(), "Comments"
    listing = None
    with explained(), bar:
        way = widgets.choose("Review", ways, "review", label_visibility="collapsed", width=210)
        if way == "suspects":
            listing = _suspects(annotations)
        else:
            find = {"inconsistent": _inconsistent, "browse": _browse, "comments": _commented}[way]
            listing = find(annotations, _revision(annotations))
    if listing is not None:
        show_sentences(
            annotations, listing, "lines" if way == "browse" else "list", way == "comments"
        )
    else:
        st.caption(
            "Each sentence is judged by a model that was trained on the others. "
            "The most suspect come first."
        )
