"""The runs side by side, and what a reader must know before believing their scores."""

from collections import defaultdict
from collections.abc import Sequence

import pandas as pd
import streamlit as st

from slf_app.errors import first_few
from slf_app.evaluation.scores import f1_of
from slf_app.training.data import TEST, VALIDATION
from slf_app.ui import actions, deleting, state, widgets
from slf_app.ui.compare import curves
from slf_app.ui.messages import explained, plain
from slf_app.ui.train import form, queue
from slf_app.workspace.runs.records import Run
from slf_app.workspace.trash import Deletable

_MOST_NAMES = 3


def _differences(runs: Sequence[Run]) -> pd.DataFrame:
    names = {each.id: each.name for each in state.workspace().corpora.all()}
    both = pd.DataFrame([run.settings(names) for run in runs])
    versions = [", ".join(map(str, run.inputs.train_versions)) for run in runs]
    if len({(run.inputs.train, run.inputs.more_train) for run in runs}) < len(set(versions)):
        both["Data version"] = versions
    return both.loc[:, both.nunique() > 1]


def _overlap_f1(run: Run, split: str) -> float | None:
    scores = state.overlap_scores(run, split)
    return None if scores is None else 100 * f1_of(scores)


def frame(runs: Sequence[Run]) -> pd.DataFrame:
    scores = pd.DataFrame(
        {
            "Run": [run.title for run in runs],
            "Status": [run.status for run in runs],
            **{
                f"{split.capitalize()} {runs[0].measure}": 100
                * pd.Series([run.f1(split) for run in runs], dtype=float)
                for split in (VALIDATION, TEST)
            },
            **{
                f"{split.capitalize()} overlap F1": pd.Series(
                    [_overlap_f1(run, split) for run in runs], dtype=float
                )
                for split in (VALIDATION, TEST)
            },
            "Kept round": pd.Series([run.kept for run in runs], dtype="Int64"),
            "Seconds": pd.Series(
                [round(run.rounds[-1].seconds) if run.rounds else None for run in runs],
                dtype="Int64",
            ),
        }
    )
    return pd.concat([scores.dropna(axis=1, how="all"), _differences(runs)], axis=1)


def _manage(run: Run) -> None:
    runs = state.workspace().runs
    if st.button("Rerun with changes", icon=":material/replay:", key=f"rerun {run.id}"):
        widgets.go("train", **form.filled_with(run))
    if run.is_active and actions.once("Cancel", runs.cancel, run.id, about=run.id):
        st.rerun()
    with st.popover("Rename", icon=":material/edit:"), explained():
        name = st.text_input("New name", run.name, key=f"rename run {run.id}")
        if actions.once("Rename it", runs.rename, run.id, name, about=run.id, type="primary"):
            st.rerun()
    deleting.button(Deletable("runs", run.id, run.name), "Its model goes with it.")


def show(runs: Sequence[Run]) -> None:
    for split in (VALIDATION, TEST):
        if curves.warn_if_unlike(runs, split):
            break
    widgets.table(table := frame(runs), "runs")
    widgets.download_table(table, "runs")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        _manage(run := widgets.choose_run(runs))
    if run.status in ("failed", "interrupted", "cancelled"):
        queue.trouble(run)
    queue.notes(run)
    deleting.list_deleted("runs")


def _names(runs: Sequence[Run]) -> str:
    return first_few([f"“{run.title}”" for run in runs], _MOST_NAMES)


def show_caveats(runs: Sequence[Run]) -> None:
    flattered, flat = defaultdict(list), defaultdict(list)
    for run in runs:
        if words := queue.left_out_in_words(run):
            flat[words].append(run)
        for overlap in run.facts.overlaps:
            if overlap.is_large:
                flattered[overlap.in_words()].append(run)
    with st.container():
        for warning, some in flattered.items():
            st.warning(plain(f"{warning} This concerns {_names(some)}."))
        for words, some in flat.items():
            st.caption(plain(f"{words.strip()} This concerns {_names(some)}."))
        if rebalanced := [run for run in runs if run.outside_bias]:
            st.caption(
                plain(
                    f"The balance of precision and recall has been moved for {_names(rebalanced)}. "
                    "Scores here are as trained; the model's card has them as it is now."
                )
            )
