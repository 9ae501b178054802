"""The words of the map, their groups and their places."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import streamlit as st

from slf_app.features import rankings
from slf_app.features.clustering import cluster
from slf_app.features.slf_table import SlfKind
from slf_app.ui import state
from slf_app.ui.words.word import KIND_TITLES

_MAPPED_WORDS = 2500
_JITTER = 0.03  # many words have the very same values, and would hide each other
OUTSIDE = "outside"


@dataclass(frozen=True)
class WordMap:
    key: str
    """Differs between any two maps."""
    words: pd.DataFrame
    groups: pd.DataFrame
    vectors: np.ndarray
    sketch: np.ndarray
    """The first two principal components, to show until UMAP is ready."""


def _groups(words: pd.DataFrame, profiles: np.ndarray, columns: list[str]) -> pd.DataFrame:
    rows = []
    for number, members in words.groupby("Cluster"):
        own = profiles[members.index]
        distances = np.square(own - own.mean(axis=0)).sum(axis=1)
        shares = np.square(own).mean(axis=0)
        typical = members["Word"][distances <= np.median(distances)].head(10)
        profile = ", ".join(
            f"{columns[each]} {shares[each]:.0%}"
            for each in np.argsort(-shares)[:3]
            if shares[each] >= 0.05
        )
        rows.append((number, len(members), profile or "far from any span", ", ".join(typical)))
    return pd.DataFrame(rows, columns=["Cluster", "Words", "Profile", "Typical words"])


@st.cache_resource(show_spinner=False, max_entries=12)
def word_map(run_id: int, number: int, kinds: list[SlfKind], clusters: int | None) -> WordMap:
    """With no number of clusters, they are those that the run used."""
    table = state.table(run_id, number)
    tally, vocabulary = table.words, table.words.layout.vocabulary
    rows = rankings.worth_mapping(tally, _MAPPED_WORDS)
    profiles = rankings.profiles(tally, kinds, rows)
    shares = rankings.shares(tally, "word", rows)
    groups = (
        table.clusters[rows]
        if clusters is None and table.clusters is not None
        else cluster(profiles, clusters or 1, 0)
    )
    classes = np.column_stack([shares, 1 - shares.sum(axis=1)]).argmax(axis=1)
    words = pd.DataFrame(
        {
            "Word": vocabulary.words.take(rows).strings,
            "Seen": vocabulary.counts[rows],
            "Class": np.array([*tally.layout.labels, OUTSIDE], object)[classes],
            "Cluster": groups + 1,
        }
    )
    vectors = np.pad(profiles, [(0, 0), (0, 2)])
    vectors += (
        np.random.default_rng(0)
        .normal(0, _JITTER / vectors.shape[1] ** 0.25, vectors.shape)
        .astype(np.float32)
    )
    centred = vectors - vectors.mean(axis=0)
    sketch = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -2:]
    columns = [
        f"{KIND_TITLES[kind].lower()} {label}" for kind in kinds for label in tally.layout.labels
    ]
    key = f"{run_id} {number} {kinds} {clusters}"
    return WordMap(key, words, _groups(words, profiles, columns), vectors, sketch)
