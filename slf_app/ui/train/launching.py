"""The buttons that start runs, and the consent that flattering data needs."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from slf_app.options.training import TrainOptions
from slf_app.training.data import Data, Overlap, overlaps
from slf_app.ui import actions, labeller, state, widgets
from slf_app.ui.messages import announce, counted, explained, plain
from slf_app.ui.train import effort
from slf_app.workspace.runs import experiments
from slf_app.workspace.runs.records import Inputs


@st.cache_resource(
    show_spinner="Comparing the sentences", max_entries=16, hash_funcs={TrainOptions: repr}
)
def _overlaps(versions: list[int | None], options: TrainOptions) -> list[Overlap]:
    train = state.joined_corpus(tuple(filter(None, versions[2:])))
    dev, test = (state.corpus(each) if each else None for each in versions[:2])
    return overlaps(Data(train, dev, test), options) if train.sentences else []


def _has_consent(inputs: Inputs, options: TrainOptions) -> bool:
    corpora = (inputs.dev, inputs.test, inputs.train, *inputs.more_train)
    versions = [state.workspace().version(each).id if each else None for each in corpora]
    found = _overlaps(versions, options)
    for overlap in found:
        (st.warning if overlap.is_large else st.caption)(plain(overlap.in_words()))
    if effort.lacks_a_labeller(inputs, options):
        st.caption("This run needs a labeller. Name one above.")
        return False
    budget = (
        f"up to {options.texts:,} sentences"
        if options.texts
        else f"{options.minutes:g} minutes' worth"
    )
    what = f"For each run, {budget} of the raw text"
    if options.labeller and not labeller.may_send(options.url, what, "train"):
        return False
    return not any(each.is_large for each in found) or st.checkbox(
        "Train all the same: I know that the scores will be too high", key=f"consent {versions}"
    )


def _values_to_sweep(options: TrainOptions) -> tuple[str, list[str]]:
    specs = TrainOptions.specs()
    numbers = {
        each: specs[each].title
        for each in options.relevant()
        if specs[each].kind in (int, float) and not specs[each].many
    }
    option = widgets.choose("Option to vary", numbers, "sweep option")
    typed = st.text_input(
        "Its values", placeholder="50 100 200", key="sweep values", **widgets.KEPT
    )
    if values := experiments.numbers_in(typed, specs[option].kind):
        st.caption(plain(f"{counted(len(values), 'run')}: {' · '.join(values)}"))
    return option, values


def _name_and_seeds(options: TrainOptions) -> tuple[str, int]:
    left, right = st.columns([2, 1])
    traits = options.learner_traits if options.fine_tunes else options.method_traits
    usual = "Taught" if options.teacher else "Student" if options.labeller else traits.short_title
    name = left.text_input("Name of the run", placeholder=usual, key="run name", **widgets.KEPT)
    hint = "Repeats with other seeds show as a mean with a band."
    seeds = right.number_input("Seeds", 1, 10, help=hint, key="repeats", **widgets.KEPT)
    return name.strip() or usual, seeds


def _follow(started: list[int]) -> None:
    if compared := st.session_state.get("compared"):
        st.session_state["compared"] = list(dict.fromkeys([*compared, *started]))
    st.session_state["run"] = started[0]
    announce(f"Queued {counted(len(started), 'run')}.")
    st.rerun()


def show(inputs: Inputs, options: TrainOptions) -> None:
    name, seeds = _name_and_seeds(options)
    with st.container():
        common: Any = {"about": inputs.by_role(), "disabled": not _has_consent(inputs, options)}

    def button(label: str, start: Callable[..., list[int]], *more: Any, **look: Any) -> list[int]:
        done = actions.once(
            label, start, state.workspace(), inputs, options, *more, **common, **look
        )
        return done.result if done else []

    with st.container(horizontal=True):
        icon, swept = ":material/play_arrow:", []
        started = button(
            "Start training", experiments.repeats, name, seeds, type="primary", icon=icon
        )
        hint = "Baseline; word, boundary, attribute and clustered SLF; and self-training."
        ladder = button("Run Qi's ladder", experiments.ladder, help=hint)
        with st.popover("Sweep"), explained():
            values = _values_to_sweep(options)
            swept = button("Start a run for each", experiments.sweep, name, *values, type="primary")
    if started:
        _follow(started)
    if ladder or swept:
        widgets.go("compare", compared=ladder or swept, compare_section="Curves")
