"""The labels that a run's corpora seem not to be annotated for, and overruling that."""

from collections import defaultdict
from typing import Any

import streamlit as st

from slf_app.training.joining import NamedCorpus, label_sets, parse_unknown
from slf_app.ui import state, widgets
from slf_app.ui.messages import plain
from slf_app.workspace.runs.records import Inputs, Run


def _by_rule_name(inputs: Inputs) -> dict[str, int]:
    """Rules go by number or role, since a corpus may be renamed."""
    return {
        "1" if key == "train" else key.split()[-1]: each for key, each in inputs.labelled().items()
    }


def _key(inputs: Inputs, name: str) -> str:
    """A choice holds only beside the same corpora."""
    ids = "-".join(f"{role}.{each}" for role, each in _by_rule_name(inputs).items())
    return f"unknown {name} {ids}"


def showing(run: Run) -> dict[str, Any]:
    said = parse_unknown(run.options.unknown_labels)
    return {_key(run.inputs, name): labels for name, labels in said.items()}


@st.cache_resource(show_spinner="Comparing the labels", max_entries=16)
def _judged(versions: dict[str, int]) -> dict[str, tuple[list[str], list[str]]]:
    """For each corpus: the training labels that it never uses, and those that seem unknown."""
    roles = defaultdict(list)
    for key, version in versions.items():
        roles[key.split()[0]].append(NamedCorpus("", state.corpus(version)))
    labels = {label for each in roles["train"] for label in each.corpus.labels}
    return {
        each.key: (
            sorted(labels.difference(each.corpus.labels)),
            [label for unknown in each.unknown.values() for label in unknown],
        )
        for each in label_sets(roles)
        if each.corpus.task == "spans"
    }


def choose(inputs: Inputs) -> tuple[str, ...]:
    """The option `unknown_labels`. It is empty as long as the user agrees."""
    workspace, ids, rules = state.workspace(), _by_rule_name(inputs), []
    judged = _judged({key: workspace.version(each).id for key, each in inputs.labelled().items()})
    if not (lacking := {name: each for name, each in judged.items() if each[0]}):
        return ()
    with st.expander(
        "Labels that a corpus was not annotated for",
        expanded=any(likely for _, likely in lacking.values()),
    ):
        st.caption(
            "Where a label is never used although the other data uses it often, it is taken as "
            "unknown: neither learned nor scored as absent. Remove it if it truly is absent."
        )
        for name, (unused, likely) in lacking.items():
            title = f"Unknown in {plain(workspace.corpora.get(ids[name]).name)}"
            chosen = widgets.choose_many(
                title, widgets.as_names(unused), _key(inputs, name), likely, placeholder="None"
            )
            if set(chosen) != set(likely):
                rules += [f"{name}={label}" for label in chosen or [""]]
    return tuple(rules)
