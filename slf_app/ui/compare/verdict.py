"""Whether one run beats another, and what it fixed and broke."""

from collections.abc import Sequence

import streamlit as st

from slf_app.evaluation.scores import predictions_to_rows, scorable, spans_of
from slf_app.evaluation.significance import Lead, paired_bootstrap
from slf_app.ui import state, widgets
from slf_app.ui.compare import curves, sentences
from slf_app.ui.messages import plain
from slf_app.workspace.runs.records import Run


@st.cache_resource(show_spinner="Resampling", max_entries=16, hash_funcs=state.BY_KEPT_ROUND)
def _judged(run: Run, other: Run, split: str) -> tuple[Lead, dict[str, list[sentences.Case]]]:
    corpus, both = (
        state.gold_set(run, split),
        [state.predictions(each, split) for each in (run, other)],
    )
    gold, ours, theirs = (
        set(predictions_to_rows(map(scorable, corpus.documents, each)))
        for each in (spans_of(corpus), *both)
    )
    changes = {
        "Fixed: now found": (ours - theirs) & gold,
        "Fixed: no longer claimed": theirs - ours - gold,
        "Broke: no longer found": (theirs - ours) & gold,
        "Broke: wrongly claimed": ours - theirs - gold,
    }
    cases = {name: sorted(each[:3] for each in rows) for name, rows in changes.items()}
    return paired_bootstrap(corpus, *both), cases


def show(compared: Sequence[Run]) -> None:
    if not (runs := curves.scored(compared)):
        return
    with st.container(horizontal=True):
        split = curves.choose_split(runs)
        by_id = {run.id: run for run in runs if split in run.facts.gold_sets}
        if len(by_id) < 2:
            st.info(
                "A verdict needs two runs that were scored on this data. "
                "Choose more above, or train another."
            )
            return
        run = by_id[
            widgets.choose(
                "Is this run better",
                {each.id: each.title for each in reversed(by_id.values())},
                "challenger",
            )
        ]
        gold_set = run.facts.gold_sets[split]
        fair_first = sorted(
            by_id.values(), key=lambda each: each.facts.gold_sets[split] != gold_set
        )
        other = by_id[
            widgets.choose(
                "than this one?",
                {each.id: each.title for each in fair_first if each is not run},
                f"champion {gold_set}",
            )
        ]
    if other.facts.gold_sets[split] != gold_set:
        st.warning(
            "These two were scored on different sentences, so there is no fair verdict. "
            "Give both the same dev or test set."
        )
        return
    verdict, changes = _judged(run, other, split)
    words = verdict.in_words(f"“{run.title}”", f"“{other.title}”", run.measure)
    if verdict.could_be_chance:
        st.info(f"**Too close to call.** {plain(words)}", icon=":material/balance:")
    elif verdict.first > verdict.second:
        st.success(f"**Yes.** {plain(words)}", icon=":material/trending_up:")
    else:
        st.warning(f"**No, it is worse.** {plain(words)}", icon=":material/trending_down:")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(
            f"{100 * verdict.first:.2f} against {100 * verdict.second:.2f}. A paired "
            "bootstrap over the scored text; it does not cover the luck of the seed."
        )
        widgets.download(
            "Verdict", lambda: f"{words}\n".encode(), "verdict", ".txt", type="tertiary"
        )
    kind = widgets.choose(
        "What changed",
        {name: f"{name} ({len(each):,})" for name, each in changes.items()},
        "change",
    )
    sentences.show(changes[kind], [other, run], split, "changes")
