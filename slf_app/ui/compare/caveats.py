"""What a reader must know before believing the scores of some runs."""

from collections import defaultdict
from collections.abc import Sequence

import streamlit as st

from slf_app.ui.messages import plain
from slf_app.workspace.runs.records import Run

_MOST_NAMES = 3


def _names(runs: Sequence[Run]) -> str:
    names = [f"“{run.title}”" for run in runs[:_MOST_NAMES]]
    return ", ".join(names) + f" and {len(runs) - _MOST_NAMES} more" * (len(runs) > _MOST_NAMES)


def show(runs: Sequence[Run]) -> None:
    flattered = defaultdict(list)
    for run in runs:
        for overlap in run.facts.overlaps:
            if overlap.is_large:
                flattered[overlap.in_words()].append(run)
    with st.container():
        for warning, some in flattered.items():
            st.warning(plain(f"{warning} This concerns {_names(some)}."))
        if rebalanced := [run for run in runs if run.caution]:
            st.caption(
                plain(
                    f"The balance of precision and recall has been moved for {_names(rebalanced)}. "
                    "Scores here are as trained; the model's card has them as it is now."
                )
            )
