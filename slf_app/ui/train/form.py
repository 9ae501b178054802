"""Choosing the data and the options of a run, for `launching` to start."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import streamlit as st

from slf_app.options.base import Spec
from slf_app.options.data import DATA
from slf_app.options.methods import METHOD
from slf_app.options.presets import PRESETS
from slf_app.options.registry import METHODS, Method
from slf_app.options.tagger import TAGGER
from slf_app.options.training import TrainOptions
from slf_app.options.transformer import TRANSFORMER
from slf_app.ui import forms, state, uploads, widgets
from slf_app.ui.messages import explained
from slf_app.ui.train import effort, label_sets, launching
from slf_app.workspace.corpora import EntryKind
from slf_app.workspace.runs.records import Inputs, Run
from slf_app.workspace.trash import Trash

_SPECS = TrainOptions.specs()
_UP_FRONT = ("method", "learner", "sentences", "raw_tokens", "vectors")
_NONE = 0


def showing(inputs: Inputs) -> dict[str, Any]:
    return {
        f"data {role}": list(ids) if isinstance(ids, tuple) else ids or _NONE
        for role, ids in inputs.model_dump(exclude={"versions"}).items()
    }


def filled_with(run: Run) -> dict[str, Any]:
    """The session state that makes the form show this run."""
    options = forms.widget_values("option", _SPECS, run.options.model_dump())
    return showing(run.inputs) | options | effort.showing(run.options) | label_sets.showing(run)


def for_corpus(train: int) -> dict[str, Any]:
    """The session state that puts this corpus in the form, with nothing that was meant for another.
    It gets the data of its last run, or else its own raw text, or else the newest unclaimed one."""
    workspace, in_form = state.workspace(), st.session_state.get("data train")
    runs = workspace.runs.all()
    if own := [run.inputs for run in runs if run.inputs.train == train]:
        return {} if in_form == train else showing(own[-1])
    if workspace.corpora.get(train).is_project and (
        raw := workspace.annotations(train).project().raw
    ):
        kept = {} if in_form == train else showing(Inputs(train=train))
        return kept | {"data raw": [raw]}
    claimed = {need.needed.id for need in Trash(workspace).needs() if need.needed.table != "runs"}
    free = [each for each in _names("raw") if each not in claimed]
    if len(_names("labelled")) > 1:
        free = [each for each in free if each not in st.session_state.get("data raw", ())]
    return {} if in_form == train else showing(Inputs(train=train, raw=tuple(free[-1:])))


def _names(kind: EntryKind) -> dict[int, str]:
    return {entry.id: entry.name for entry in state.workspace().corpora.all(kind)}


def _data() -> dict[str, Any]:
    labelled, raw = _names("labelled"), _names("raw")
    left, right = st.columns(2)
    with left:
        choices = labelled | {_NONE: "None: only a model's labels"}
        train = widgets.choose("Labelled data", choices, "data train") if labelled else _NONE
        if not labelled:
            st.info("There are no labels yet. Annotate some text, or have a model label it below.")
    with right:
        texts = widgets.choose_many("Raw text", raw, "data raw", list(raw)[-1:], placeholder="None")
    others, more = {each: name for each, name in labelled.items() if each != train}, []
    if others and train:
        hint = "They are learned from together, and each may have labels of its own."
        more = widgets.choose_many(
            "More labelled data", others, "data more_train", placeholder="None", help=hint
        )
    others = {each: name for each, name in others.items() if each not in more}
    left, right = st.columns(2)
    with left:
        dev = widgets.choose(
            "Dev set",
            {_NONE: "Hold out part of the labelled data" if train else "None"} | others,
            "data dev",
            help="It chooses the round to keep.",
        )
    with right:
        test = widgets.choose(
            "Test set",
            {_NONE: "None"} | others,
            "data test",
            help="It is scored, and steers nothing.",
        )
    chosen = {"train": train, "more_train": more, "raw": texts}
    return chosen | {"dev": dev or None, "test": test or None}


def _lists(method: Method) -> dict[str, Any]:
    lists, tables, chosen = _names("lists"), _names("table"), dict[str, Any]()
    if not (lists or tables):
        st.caption(
            "Word lists and other runs' SLF tables can be features too. "
            "Add them on the Corpora page."
        )
    if lists:
        chosen["gazetteers"] = widgets.choose_many(
            "Word lists (gazetteers)", lists, "data gazetteers"
        )
    if lists and method.reads_triggers:
        chosen["triggers"] = widgets.choose_many("Trigger words", lists, "data triggers")
    if rules := _names("rules"):
        chosen["rules"] = widgets.choose_many("Rules", rules, "data rules")
    if tables:
        chosen["table"] = (
            widgets.choose("SLF table of another run", {_NONE: "None"} | tables, "data table")
            or None
        )
    return chosen


def _silver(method: Method, train: int) -> dict[str, Any]:
    others = {each: name for each, name in _names("labelled").items() if each != train}
    if not (others and method.starts_from_labels):
        return {}
    hint = "Another tool's predictions, such as an LLM's. They count less than gold labels."
    chosen = widgets.choose("Silver labels", {_NONE: "None"} | others, "data silver", help=hint)
    return {"silver": chosen or None}


@st.cache_resource(show_spinner=False, max_entries=16)
def _inner_spans(version_id: int) -> tuple[int, int]:
    """Those that a flat model leaves out, and all."""
    corpus = state.corpus(version_id)
    return len(corpus.flattened()[1]), corpus.label_counts.total()


def _offer_nesting(trained: Iterable[int]) -> None:
    counts = [_inner_spans(state.workspace().version(each).id) for each in trained]
    inner, spans = map(sum, zip((0, 0), *counts, strict=True))
    if not inner:
        st.session_state.update(forms.widget_values("option", _SPECS, {"nested": False}))
        return
    forms.field("option", _SPECS["nested"])
    st.caption(
        f"Of the {spans:,} spans, {inner:,} lie inside or overlap a longer one. A flat model "
        "neither learns them nor is scored on them. A nested one does, in about twice the time."
    )


def _apply_preset() -> None:
    preset = PRESETS.get(st.session_state["preset"])
    data = {name for name, spec in _SPECS.items() if spec.group == DATA}
    options = TrainOptions(**(preset.options if preset else {}))
    values = forms.widget_values("option", _SPECS, options.model_dump(exclude=data))
    st.session_state.update(values | effort.showing(options))


def _more_options(values: dict[str, Any], settled: Iterable[str], train: int) -> dict[str, Any]:
    with st.expander("More options"):
        titles = {"": "Our defaults"} | {name: preset.title for name, preset in PRESETS.items()}
        widgets.choose("Start from", titles, "preset", on_change=_apply_preset)
        shown = (*_UP_FRONT, *settled, "nested", "minutes", "unknown_labels")
        for group in (METHOD, TAGGER, TRANSFORMER, DATA):
            specs = [
                each
                for each in _SPECS.values()
                if each.group == group and each.name not in shown and each.matters(values)
            ]
            if specs:
                st.markdown(f"**{group}**")
                forms.fields("option", specs, 2)
        method = METHODS[values["method"]]
        return _lists(method) | _silver(method, train)


def _up_front(settled: dict[str, Any]) -> list[Spec]:
    """With only the methods and learners that go with the kind of model."""
    needs_labels = any(settled.values())
    methods = [
        name for name, each in METHODS.items() if each.starts_from_labels or not needs_labels
    ]
    learners = [name for name in _SPECS["learner"].choices if name != "transformer"]
    specs = dict(_SPECS)
    for option, names in (("method", methods), ("learner", learners)):
        titles = {each: specs[option].choices[each] for each in names}
        specs[option] = replace(specs[option], choices=titles)
        if st.session_state.get(f"option {option}") not in (None, *names):
            st.session_state[f"option {option}"] = specs[option].default
    values = forms.current("option", _SPECS) | settled
    return [
        specs[name] for name in _UP_FRONT if name not in settled and specs[name].matters(values)
    ]


def show() -> None:
    forms.keep_in_address("option", _SPECS)
    data = _data()
    uploads.ask_for_moved(data["raw"], "form")
    trained, unknown_labels = [*filter(None, [data["train"], *data["more_train"]])], st.container()
    settled = effort.show(trained, data["raw"])
    _offer_nesting(trained)
    forms.fields("option", _up_front(settled), 2)
    values = forms.current("option", _SPECS) | settled
    data |= _more_options(values, settled, data["train"])
    with explained():
        with unknown_labels:
            values["unknown_labels"] = label_sets.choose(Inputs(**data))
        options = TrainOptions.checked(
            **{name: value for name, value in values.items() if _SPECS[name].matters(values)}
        )
        launching.show(Inputs(**data), options)
