"""The Annotate page: choosing what to annotate, and the sections that someone gets."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from slf_app.options.reading import ReadOptions
from slf_app.options.training import TrainOptions
from slf_app.tokens.tokeniser import Tokeniser
from slf_app.ui import actions, address, state, widgets
from slf_app.ui.annotate import (
    agreement,
    labelling,
    labels,
    members,
    phrases,
    progress,
    review,
)
from slf_app.ui.annotate.labels import NESTING
from slf_app.ui.annotate.names import show as show_names
from slf_app.ui.messages import explained
from slf_app.ui.team import visitor
from slf_app.ui.train import form
from slf_app.workspace.annotating import projects, team
from slf_app.workspace.annotating.annotations import Annotations
from slf_app.workspace.annotating.answers import OWNER
from slf_app.workspace.annotating.settings import Label, Project

_NEW, _FROM_NAMES = 0, -1
_PURPOSE = "Label text, with a model that learns as you go."


def _start(texts: dict[int, str]) -> None:
    workspace = state.workspace()
    with st.container(border=True, width=640), explained():
        raw = widgets.choose("Raw text", texts, "project_raw")
        names = widgets.text(
            "Labels, with commas between them",
            "project labels",
            placeholder="Person, Place, Organisation",
        )
        with st.container(horizontal=True):
            task = widgets.choose("Task", ReadOptions.specs()["task"].choices, "project task")
            styles = TrainOptions.specs()["tokens"].choices
            splits = widgets.choose("Token style", styles, "project tokens", Tokeniser().splits)
        lists = {each.id: each.name for each in workspace.corpora.all("lists")}
        hint = "Each list suggests the label of its name, or else the first label."
        listed = (
            widgets.choose(
                "Word lists, for the first suggestions",
                {0: "None"} | lists,
                "project lists",
                help=hint,
            )
            if lists
            else 0
        )
        nests = task == "spans" and widgets.toggle(NESTING, "project nests")
        labels = [name for name in dict.fromkeys(map(str.strip, names.split(","))) if name]
        project = Project.model_validate(
            {
                "task": task,
                "labels": [Label(name=name) for name in labels],
                "tokeniser": Tokeniser.model_validate({"splits": splits}),
                "nests": nests,
                "raw": raw,
                "word_lists": listed or None,
            }
        )
        starting = (projects.start_project, workspace, f"{texts[raw]}, annotated", project)
        with st.spinner("Cutting the text into sentences"):
            started = actions.once("Start labelling", *starting, about=raw, type="primary")
        if started:
            widgets.go(
                "annotate",
                project=started.result,
                annotate_section="Label",
                **form.for_corpus(started.result),
            )


def _offer_review(corpus_id: int) -> None:
    st.write(
        "Open this corpus to look for likely mistakes and to fix them. "
        "Earlier runs keep the version that they saw."
    )
    opening = (projects.open_for_editing, state.workspace(), corpus_id)
    with st.spinner("Opening"):
        opened = actions.once("Open it for review", *opening, about=corpus_id, type="primary")
    if opened:
        widgets.go("annotate", annotate_section="Review")


def _choices(texts: dict[int, str]) -> dict[int, str]:
    """The projects that this session may work on and, for the owner, all that could become one."""
    entries, annotator = state.workspace().corpora.all("labelled"), visitor.signed_in()
    names = {
        each.id: each.name
        for each in reversed(entries)
        if each.is_project and visitor.allows(each.id, annotator)
    }
    if annotator == OWNER:
        names |= (
            {_NEW: "Start on a raw text", _FROM_NAMES: "Start from a few names"} if texts else {}
        )
        names |= {each.id: each.name for each in entries if not each.is_project}
    return names


def _choose_annotator(annotations: Annotations) -> int:
    """Those who have left stay on the list, or their open page would become the owner's."""
    if not (team.is_team(annotations) and visitor.shares_the_browser()):
        return visitor.signed_in()
    names = {
        each.id: f"As {each.name}{' (removed)' * each.has_left}"
        for each in team.members(annotations)
    }
    return widgets.choose("Annotator", names, "annotator", label_visibility="collapsed", width=170)


def _choose(top: DeltaGenerator, bar: DeltaGenerator) -> Annotations:
    """Ends the page unless a corpus is open for editing."""
    workspace = state.workspace()
    texts = {each.id: each.name for each in workspace.corpora.all("raw")}
    former = team.former_projects(workspace.database, visitor.signed_in())
    names = _choices(texts) | {each: f"{name} (closed)" for each, name in former.items()}
    if not names and visitor.signed_in() != OWNER:
        st.info("You are not an annotator of any corpus. Ask the owner to add you.")
        address.stop()
    if not names:
        top.caption(_PURPOSE)
        widgets.dead_end(
            "Add some raw text to label, or a labelled corpus to review.",
            "corpora",
            "Go to Corpora",
        )
    with bar:
        chosen = widgets.choose("Corpus", names, "project", label_visibility="collapsed", width=300)
        annotator = _choose_annotator(workspace.annotations(chosen))
    if chosen in former or not visitor.allows(chosen, annotator):
        st.warning("You are no longer an annotator of this corpus. Your answers have been kept.")
        address.stop()
    if chosen in (_NEW, _FROM_NAMES) or not workspace.corpora.get(chosen).is_project:
        top.caption(_PURPOSE)
        if chosen in (_NEW, _FROM_NAMES):
            (_start if chosen == _NEW else show_names)(texts)
        else:
            _offer_review(chosen)
        address.stop()
    return workspace.annotations(chosen, annotator)


def _sections(
    annotations: Annotations, bar: DeltaGenerator
) -> dict[str, Callable[[Annotations], None]]:
    """Those for teams appear with the second annotator."""
    shared = {"Label": partial(labelling.show, bar=bar), "Mark a phrase": phrases.show}
    annotators = {"Your answers": partial(review.show_own, bar=bar)}
    owners = {
        "Review": partial(review.show, bar=bar),
        "Progress": progress.show,
        "Labels": labels.show,
    }
    settling = {"Agreement": agreement.show, "Adjudicate": labelling.adjudicate}
    parts: list[Any] = [shared, owners]
    if annotations.annotator != OWNER:
        parts = [shared, annotators]
    elif team.is_team(annotations):
        parts = [shared, annotators, settling, owners, {"Team": members.show}]
    return {name: section for part in parts for name, section in part.items()}


def show() -> None:
    """All choices share two rows, so that the editor gets the rest of the window."""
    top = st.container(horizontal=True, vertical_alignment="center", gap="medium")
    bar = st.container(horizontal=True, vertical_alignment="center", gap="xsmall")
    top.title("Annotate", width="content")
    annotations = _choose(top, bar)
    sections = _sections(annotations, bar)
    with top:
        chosen = widgets.section("annotate_section", list(sections))
    sections[chosen](annotations)
