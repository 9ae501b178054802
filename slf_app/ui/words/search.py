"""Choosing an SLF table, and finding what is typed among its entries."""

from functools import partial

import numpy as np
import streamlit as st

from slf_app.features import rankings
from slf_app.features.slf_table import Tally
from slf_app.features.vocabulary import Vocabulary
from slf_app.tokens.words import Words
from slf_app.ui import address, state, widgets
from slf_app.ui.messages import plain
from slf_app.workspace.runs.records import Run

_MOST_WORDS, _MOST_SUGGESTIONS = 20, 8
_TEXTS = {"raw": "the raw text", "train": "the labelled data", "test": "the test text"}


def with_tables(run: Run) -> list[int]:
    return [each.number for each in run.rounds if each.has_table]


def source_of(run: Run) -> str:
    return str(run.options.relevant().get("slf_source", "raw"))


def counted_text(run: Run) -> str:
    return _TEXTS[source_of(run)]


def choose_table() -> tuple[Run, int]:
    runs = [run for run in state.workspace().runs.all() if with_tables(run)]
    if not runs:
        message = (
            "No run has an SLF table yet. "
            "The recommended method and SLF each make one from raw text."
        )
        widgets.dead_end(message, "train", "Train with raw text")
    asked = address.recall("run", runs[-1].id, int)
    lacking = [run for run in state.workspace().runs.all() if run.id == asked and run not in runs]
    with (row := st.container(horizontal=True)):
        run = widgets.choose_run([*lacking, *runs])
    if run in lacking:
        st.info(plain(f"“{run.title}” has no SLF table{' yet' * run.is_active}."))
        switch = partial(st.session_state.update, run=runs[-1].id)
        st.button(plain(f"Look in “{runs[-1].title}”"), on_click=switch)
        widgets.stop()
    with row:
        numbers = sorted(with_tables(run), key=lambda number: number != run.kept)
        names = {number: f"Round {number}" + " (kept)" * (number == run.kept) for number in numbers}
        number = widgets.choose("Round", names, f"round of {run.id}", width=200)
    if source_of(run) == "train":
        st.caption("This table counts the training labels themselves, and no tagger's output.")
    elif source_of(run) == "test":
        st.caption("This table counts how the tagger labelled the test text.")
    return run, number


def folded(word: str) -> str:
    return Words.of([word]).lowered().text


def tokens_of(typed: str, run: Run) -> list[str]:
    """Cut as the run's tagger cuts text, and without the punctuation that clings to a word."""
    batch = state.model(run).tokeniser.cut([typed]).batch
    tokens = [token for number in range(len(batch)) for token in batch.sentence_tokens(number)]
    return [token for token in tokens if any(map(str.isalnum, token))] or tokens


def _row_of(vocabulary: Vocabulary, word: str) -> int | None:
    """A shape or a kind of capitals may be typed by its name, or as a word that has it."""
    if vocabulary.attribute in ("shape", "caps") and word in vocabulary.words.strings:
        return vocabulary.words.strings.index(word)
    row = int(vocabulary.rows_of(Words.of([word]))[0])
    return None if row < 0 else row


def _look_up(vocabulary: Vocabulary, typed: str, run: Run) -> dict[str, int | None]:
    """What is an entry as it stands is not cut: it may be a token of the user's own."""
    pieces = [typed] if typed in vocabulary.words.strings else typed.split()
    words = [
        word
        for piece in pieces
        for word in ([piece] if _is_entry(vocabulary, piece) else tokens_of(piece, run))
    ]
    return {
        word: _row_of(vocabulary, word) for word in list(dict.fromkeys(words))[: _MOST_WORDS + 1]
    }


def _is_entry(vocabulary: Vocabulary, word: str) -> bool:
    return not {word, folded(word)}.isdisjoint(vocabulary.words.strings)


def _replace(key: str, words: list[str], old: str, new: str) -> None:
    st.session_state[key] = " ".join(new if each == old else each for each in words)


def _say_missing(vocabulary: Vocabulary, word: str, words: list[str], key: str, run: Run) -> None:
    st.info(
        plain(
            f"“{word}” is not in the table: {counted_text(run)} has it fewer than "
            f"{run.options.min_count} times, or it is among the rarest."
        )
    )
    start = folded(word)
    if longer := [each for each in vocabulary.words.strings if each.startswith(start)]:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("These start so:", width="content")
            for each in longer[:_MOST_SUGGESTIONS]:
                arguments = (key, words, word, each)
                st.button(plain(each), key=f"{word} {each}", on_click=_replace, args=arguments)


def _telling_rows(tally: Tally) -> list[int]:
    """To show before anything is typed."""
    common = np.argsort(-tally.class_counts("word")[0].sum(axis=0))[:2]
    rows = [
        int(row)
        for kind in tally.layout.kinds[:3]
        for label in common
        for row in rankings.strongest(tally, kind, label, 1)
    ]
    return rows or [0] * min(1, len(tally.layout.vocabulary))


def ask(tally: Tally, key: str, run: Run) -> list[int]:
    """The rows of the entries that were asked for."""
    hint = "A word, or several with spaces between"
    typed = widgets.search("Look up", key, placeholder=hint).strip()
    if not typed:
        return list(dict.fromkeys(_telling_rows(tally)))
    found = _look_up(tally.layout.vocabulary, typed, run)
    if len(found) > _MOST_WORDS:
        st.info(plain(f"Only {_MOST_WORDS} words are shown, up to “{list(found)[-2]}”."))
        found.popitem()
    for word, row in found.items():
        if row is None:
            _say_missing(tally.layout.vocabulary, word, list(found), key, run)
    return list(dict.fromkeys(row for row in found.values() if row is not None))
