"""Choosing where suggestions come from."""

from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from slf_app import stored
from slf_app.errors import quote
from slf_app.formats.reader import read_corpus
from slf_app.model.pipeline import Pipeline
from slf_app.options.reading import ReadOptions
from slf_app.ui import actions, address, state, uploads
from slf_app.ui.annotate import asking
from slf_app.ui.messages import announce, counted, explained, plain
from slf_app.workspace.annotating import from_names, predictions
from slf_app.workspace.annotating.annotations import Annotations
from slf_app.workspace.annotating.settings import Project
from slf_app.workspace.annotating.suggestions import Advice, Remembering, Suggester
from slf_app.workspace.runs.records import Run


@st.cache_resource(show_spinner=False, max_entries=2, hash_funcs=state.BY_KEPT_ROUND)
def _remembering(run: Run) -> Remembering:
    return Remembering(state.model(run))


@st.cache_resource(show_spinner=False, max_entries=2)
def _starter(path: Path) -> Remembering:
    return Remembering(stored.load(Pipeline, path))


def _runs(project: Project) -> dict[Any, Run]:
    runs = reversed(state.workspace().runs.all())
    return {run.id: run for run in runs if run.kept is not None and run.facts.task == project.task}


def names_lead(annotations: Annotations, learned: int) -> bool:
    """Whether a tagger from names still stands in for the learning model."""
    return (
        learned < from_names.STARTER_SENTENCES
        and annotations.project().suggester == "learning"
        and from_names.starter_path(state.workspace(), annotations.corpus_id).exists()
    )


def suggester(annotations: Annotations, advice: Advice) -> Suggester:
    """A run that has been deleted gives way to the learning model."""
    project = annotations.project()
    if project.suggester == "imported":
        return partial(predictions.suggest, annotations)
    if ahead := asking.look_ahead(annotations):
        return partial(ahead.suggest, annotations)
    if isinstance(project.suggester, int) and (run := _runs(project).get(project.suggester)):
        return partial(_remembering(run).suggest, annotations)
    if names_lead(annotations, advice.sentences):
        starter = _starter(from_names.starter_path(state.workspace(), annotations.corpus_id))
        draft = from_names.read_draft(state.workspace(), annotations.corpus_id)
        wanted = partial(from_names.less_struck, draft, partial(starter.suggest, annotations))
        return partial(from_names.renamed, project, wanted)
    return partial((Advice() if project.suggester == "none" else advice).suggest, annotations)


def _left_out(labels: list[str]) -> str:
    named = ", ".join(map(quote, labels[:8]))
    return f"These are not labels of this corpus, and are left out: {named}." * bool(labels)


def _import(annotations: Annotations, path: Path) -> str:
    predicted = read_corpus(path, ReadOptions(task=annotations.project().task)).corpus
    imported = predictions.store(annotations, predicted)
    unmatched = imported.unmatched_sentences
    return (
        f"Imported {counted(imported.spans, 'suggestion')}. "
        + f"Not found in this corpus: {counted(unmatched, 'sentence')}. " * bool(unmatched)
        + f"Hidden by a longer one that overlaps: {imported.overlapped:,}. "
        * bool(imported.overlapped)
        + _left_out(imported.unknown_labels)
    )


def _choose_source(annotations: Annotations) -> None:
    project = annotations.project()
    runs = _runs(project)
    names: dict[Any, str] = {
        "learning": "The model that learns as you go",
        **{run.id: f"Run {run.id}: {run.title}" for run in runs.values()},
        **({"imported": "The imported predictions"} if predictions.count(annotations) else {}),
        **({"labeller": asking.title(project.labeller)} if project.labeller else {}),
        "none": "Nowhere: show none",
    }
    current = project.suggester if project.suggester in names else "learning"
    # With the source in its key, a browser that still shows the last one cannot set that again.
    key = f"suggester {annotations.corpus_id} {current}"
    address.hold(key, current, list(names.values()))
    chosen = st.selectbox(
        "They come from",
        list(names),
        format_func=names.__getitem__,
        key=key,
        on_change=lambda: annotations.update_project(suggester=st.session_state[key]),
    )
    if run := runs.get(chosen):
        matched = project.matches(run.facts.labels)
        if unknown := [each for each in run.facts.labels if each not in matched]:
            st.warning(plain(_left_out(unknown)))


@st.dialog("Suggestions", width="large")
def _dialog(annotations: Annotations) -> None:
    with explained():
        _choose_source(annotations)
        st.write(
            "**Or import predictions.** Any file of labelled data will do, such as a language "
            "model's output on this text. Its spans stay suggestions until you accept them."
        )
        path = uploads.ask("predictions")
        if path and (done := actions.once("Import", _import, annotations, path, type="primary")):
            uploads.forget(path)
            announce(done.result)
            st.rerun()
        asking.choose(annotations)


def menu(annotations: Annotations) -> None:
    if st.button("Suggestions", type="tertiary", icon=":material/tune:"):
        _dialog(annotations)
