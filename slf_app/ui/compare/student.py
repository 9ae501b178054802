"""A run's labeller beside its student, on sentences that a person has checked."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

import pandas as pd
import streamlit as st

from slf_app.documents.corpus import Corpus
from slf_app.evaluation.scores import Counts, Predictions, score, total
from slf_app.evaluation.significance import paired_bootstrap
from slf_app.training.data import TEST, VALIDATION, Data
from slf_app.training.model_labels import asker_of, labeller_predictions
from slf_app.ui import labeller, state, widgets
from slf_app.ui.messages import counted, explained, plain
from slf_app.workspace.runs.outputs import predictions_of
from slf_app.workspace.runs.records import Run

_SPLITS = {VALIDATION: "Its held-out data", TEST: "Its test set"}
_MOST_SENTENCES = 1000


def _checked_data(run: Run) -> dict[str | int, str]:
    """Whatever the run has not learned from, an audit's sample too."""
    used = set(run.inputs.labelled().values())
    others = (each for each in state.workspace().corpora.all("labelled") if each.id not in used)
    names: dict[str | int, str] = {each: _SPLITS[each] for each in run.facts.gold_sets}
    return names | {each.id: each.name for each in others}


def _gold(run: Run, chosen: str | int) -> tuple[Corpus, object]:
    """Its first documents, and what they are known by."""
    if isinstance(chosen, str):
        whole, key = state.gold_set(run, chosen), run.facts.gold_sets[chosen]
    else:
        version = state.workspace().version(chosen).id
        data, _ = Data(state.corpus(version)).learnable(run.options.nested)
        whole, key = data.train, str(version)
    before = accumulate((len(each.sentences) for each in whole.documents), initial=0)
    count = sum(each < _MOST_SENTENCES for each in before)
    return replace(whole, documents=whole.documents[:count]), key


def _ask(run: Run, gold: Corpus) -> tuple[Predictions, list[str]]:
    """Just as it was asked in the run."""
    dev = state.gold_set(run, VALIDATION) if run.inputs.dev else None
    train = state.joined_corpus(run.inputs.train_versions)
    data, _ = Data(train, dev).learnable(run.options.nested)
    with widgets.progress_bar("Asking the labeller"):
        asker = asker_of(data, run.options, state.workspace().cache)
        found = labeller_predictions(asker, gold, run.facts.labels, run.options.nested)
    return found, list(asker.usage.in_words())


def _frame(gold: Corpus, both: dict[str, Predictions]) -> pd.DataFrame:
    scores = {name: score(gold, each) for name, each in both.items()}
    labels = sorted({label for each in scores.values() for label in each})
    counts = {
        name: [total(each.values()), *(each.get(label, Counts()) for label in labels)]
        for name, each in scores.items()
    }
    rates = {
        f"{name} {title}": 100 * pd.Series([getattr(x, title.lower()) for x in some], dtype=float)
        for title in ("F1", "precision", "recall")
        for name, some in counts.items()
    }
    spans = [each.gold for each in counts["Student"]]
    return pd.DataFrame({"Label": ["All labels", *labels], "Spans": spans, **rates})


def _side_by_side(run: Run, chosen: str | int) -> None:
    gold, identity = _gold(run, chosen)
    if not gold.labels or gold.task != "spans":
        st.info("No span of this data has been checked yet. Choose other data, or check some.")
        return
    key, size = f"labeller's spans {run.id} {identity}", counted(len(gold.sentences), "sentence")
    if key not in st.session_state:
        may_send = labeller.may_send(run.options.url, f"The text of {size}", f"compare {run.id}")
        if not st.button(
            "Score the labeller", key=f"score {key}", type="primary", disabled=not may_send
        ):
            return
        st.session_state[key] = _ask(run, gold)
        st.rerun()
    theirs, usage = st.session_state[key]
    if isinstance(chosen, str):
        ours = state.predictions(run, chosen)[: len(gold.documents)]
    else:
        ours = predictions_of(state.model(run), gold)
    lead = paired_bootstrap(gold, ours, theirs)
    st.write(plain(f"On {size}: {lead.in_words('the student', 'the labeller', 'F1')}"))
    widgets.table(frame := _frame(gold, {"Labeller": theirs, "Student": ours}), "labeller")
    widgets.download_table(frame, "labeller and student")
    st.caption(
        plain(" ".join(usage)) + " A text that the labeller fails on counts as missed. Sentences "
        "that were checked from the suggestions of either tend to favour it."
    )


def show(compared: Sequence[Run]) -> None:
    if not (runs := [run for run in compared if run.options.labeller and run.kept is not None]):
        st.info("This needs a finished round of a run that had a labeller.")
        return
    with st.container(horizontal=True):
        run = widgets.choose_run(runs)
        names = _checked_data(run)
        chosen = widgets.choose("Checked sentences", names, "checked") if names else None
    if chosen is None:
        st.info("No sentence has been checked yet. Audit the model, and both are scored on that.")
        if st.button("Audit the model", type="primary"):
            widgets.go("models", run=run.id, models_section="Audit")
        return
    with explained():
        _side_by_side(run, chosen)
