"""The workspace, and what is worth keeping in memory between reruns."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import streamlit as st

from slf_app.documents.corpus import Corpus
from slf_app.documents.splits import budget, sampling_units
from slf_app.evaluation.outcomes import score_by_overlap
from slf_app.evaluation.scores import LabelCounts, Predictions
from slf_app.features.slf_table import Table
from slf_app.model.pipeline import Pipeline
from slf_app.raw import concordance
from slf_app.tokens.batch import Batch
from slf_app.tokens.cutting import with_sentences
from slf_app.training.data import Data, fold_numbers
from slf_app.training.joining import NamedCorpus, joined
from slf_app.workspace.annotating.assistant import Assistant
from slf_app.workspace.runs.records import Run
from slf_app.workspace.runs.supervisor import Supervisor
from slf_app.workspace.warming import WarmUp
from slf_app.workspace.workspace import Workspace, default_folder


@st.cache_resource(show_spinner=False, max_entries=1, on_release=lambda opened: opened[1].stop())
def _opened(folder: Path) -> tuple[Workspace, Supervisor]:
    opened = Workspace(folder)
    supervisor = Supervisor(opened)
    supervisor.start()
    return opened, supervisor


def workspace() -> Workspace:
    return _opened(default_folder())[0]


@st.cache_resource(show_spinner=False)
def warm_up() -> WarmUp:
    """Only a real server starts it."""
    return WarmUp(workspace())


@st.cache_resource(show_spinner="Opening the corpus", max_entries=4)
def corpus(version_id: int) -> Corpus:
    return with_sentences(workspace().corpora.load(version_id))


@st.cache_resource(show_spinner=False, max_entries=2)
def joined_corpus(version_ids: tuple[int, ...]) -> Corpus:
    if not version_ids:
        return Corpus((), tokenised=False)
    titles = ("The labelled data", *["a further corpus"] * len(version_ids))
    return joined(list(map(NamedCorpus, titles, map(corpus, version_ids))))


@st.cache_resource(show_spinner=False, max_entries=4)
def _gold_set(digest: str) -> Corpus:
    return with_sentences(workspace().outputs.gold_set(digest))


def gold_set(run: Run, split: str) -> Corpus:
    """The sentences that the run was scored on."""
    return _gold_set(run.facts.gold_sets[split])


@st.cache_resource(show_spinner=False, max_entries=12)
def table(run_id: int, number: int) -> Table:
    return workspace().outputs.table(run_id, number)


@st.cache_resource(show_spinner=False, max_entries=3)
def assistant(corpus_id: int) -> Assistant:
    return Assistant(workspace(), corpus_id)


def model_identity(run: Run) -> tuple[object, ...]:
    """It changes whenever the run's model does."""
    return run.id, run.kept, run.outside_bias, workspace().outputs.rules_saved_at(run.id)


BY_KEPT_ROUND: Any = {Run: model_identity}
"""Hash functions for caching what follows from a run's model."""
BY_CACHED_TEXT: Any = {
    Run: lambda run: (model_identity(run), workspace().outputs.raw_text(run).token_count)
}
"""For what also reads its raw text, which may leave the workspace's cache and come back."""


@st.cache_resource(show_spinner=False, max_entries=3, hash_funcs=BY_KEPT_ROUND)
def model(run: Run) -> Pipeline:
    return workspace().outputs.model(run)


@st.cache_resource(show_spinner=False, max_entries=8, hash_funcs=BY_KEPT_ROUND)
def predictions(run: Run, split: str) -> Predictions:
    return workspace().outputs.predictions(run.id, split, gold_set(run, split))


@st.cache_resource(show_spinner=False, max_entries=400, hash_funcs=BY_KEPT_ROUND)
def overlap_scores(run: Run, split: str) -> LabelCounts | None:
    if run.facts.task != "spans" or run.f1(split) is None:
        return None
    return score_by_overlap(gold_set(run, split), predictions(run, split))


def label_colours() -> dict[str, str]:
    """One colour for each label in the whole workspace."""
    return workspace().colours()


class TrainingText(NamedTuple):
    labelled: Batch
    folds: np.ndarray
    """For each labelled sentence."""
    rest: Batch
    """The sentences of the same corpus that served as raw text."""


@st.cache_resource(show_spinner=False, max_entries=4, hash_funcs=BY_KEPT_ROUND)
def training_text(run: Run) -> TrainingText:
    options = run.options
    data, _ = Data(joined_corpus(run.inputs.train_versions)).learnable(options.nested)
    labelled, rest = budget(data.train, options.sentences, options.seed, options.documents)
    folds = fold_numbers(sampling_units(labelled))
    return TrainingText(Batch.of(labelled.sentences), folds, Batch.of(rest.sentences))


def raw_batches(run: Run) -> Iterator[Batch]:
    yield from concordance.batches(workspace().outputs.raw_text(run))
    yield training_text(run).rest
