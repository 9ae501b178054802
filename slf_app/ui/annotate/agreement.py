"""How far a project's annotators agree. Each figure leads to its sentences."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import pandas as pd
import streamlit as st

from slf_app.evaluation.agreement import Agreement, Figures, Pair, Passage
from slf_app.raw.shards import digest
from slf_app.ui import address, widgets
from slf_app.ui.annotate import review
from slf_app.ui.messages import counted, plain
from slf_app.workspace.annotating import team
from slf_app.workspace.annotating.annotations import Annotations
from slf_app.workspace.annotating.team import Comparison

_LISTED = 200
_OPENED, _ROW = "agreement opened", "disagreement"


class _Row(NamedTuple):
    cells: Mapping[str, object]
    title: str
    passages: Collection[int]


class _Opened(NamedTuple):
    """Kept as it was clicked, since the tables move while the team works."""

    corpus_id: int
    title: str
    sentence_ids: list[int]


def _same_suggestions(comparison: Comparison, annotators: Collection[int]) -> bool:
    """Whether two of these annotators were shown the same ones."""
    offers = [each.offered for by, each in comparison.answers.items() if by in annotators]
    made = list(filter(None, offers))
    return len(set(made)) < len(made)


def _cells(figures: Figures) -> dict[str, float | None]:
    exact, overlap = (None if each is None else 100 * each for each in figures[:2])
    return {"Exact F1": exact, "Overlap F1": overlap, "Alpha": figures.alpha}


def _pair_rows(found: Agreement, aided: Mapping[Pair, int]) -> list[_Row]:
    return [
        _Row(
            {"Pair": " and ".join(names), **_cells(pair.figures())}
            | {"Sentences": len(pair.passages), "Same suggestions": aided[names]},
            f"{' and '.join(names)} differ",
            pair.disputed(),
        )
        for names, pair in found.pairs.items()
    ]


def _label_rows(found: Agreement, pair: Pair | None) -> list[_Row]:
    among = found.pairs[pair] if pair else found
    who = " and ".join(pair) if pair else "The annotators"
    return [
        _Row(
            {"Label": label, **_cells(among.figures(label))},
            f"{who} differ on {label}",
            among.disputed(label),
        )
        for label in found.labels
    ]


def _confusion_rows(found: Agreement, pair: Pair | None) -> list[_Row]:
    rows = []
    for each in (each for each in found.confusions() if pair in (None, each.pair)):
        one, other = map("{}: {}".format, each.pair, each.readings())
        cells = {"One marked": one, "The other": other, "Times": len(each.passages)}
        rows.append(_Row(cells, f"{one}; {other}", each.passages))
    return rows


def _open(row: _Row, corpus_id: int, compared: list[Comparison]) -> None:
    ids = [compared[number].id for number in sorted(set(row.passages))]
    st.session_state[_OPENED] = _Opened(corpus_id, row.title, ids)
    st.session_state[_ROW] = digest(row.title)[:12]
    st.rerun()


def _table(name: str, rows: list[_Row], corpus_id: int, compared: list[Comparison]) -> None:
    if not rows:
        return
    for row in rows:
        if digest(row.title)[:12] == st.session_state.get(_ROW):  # as the address names it
            _open(row, corpus_id, compared)
    frame, visit = pd.DataFrame(row.cells for row in rows), st.session_state.get("figure visits", 0)
    if cell := widgets.table(frame, f"{name} {corpus_id} {visit}", clickable=True, most_rows=8):
        st.session_state["figure visits"] = visit + 1  # a new key forgets the click
        _open(rows[cell[0]], corpus_id, compared)
    widgets.download_table(frame, name)


def _without_the_aided(compared: list[Comparison]) -> list[Comparison]:
    """Only if the user asks for that."""
    unaided = [each for each in compared if not _same_suggestions(each, each.answers)]
    if len(unaided) == len(compared):
        return compared
    st.warning(
        f"In {len(compared) - len(unaided):,} of {counted(len(compared), 'sentence')} both saw the "
        "same suggestions, which inflates agreement. Under Team, the doubly labelled share can be "
        "shown without them."
    )
    return (
        unaided if unaided and widgets.toggle("Leave those sentences out", "unaided") else compared
    )


def _headline(found: Agreement, sentences: int) -> None:
    hints = (
        "Spans with the same edges and label. The mean over the pairs.",
        "Spans with the same label that share a token. The mean over the pairs.",
        "Krippendorff's alpha on tokens: 1 is full agreement, and 0 is chance.",
    )
    with st.container(horizontal=True):
        st.metric("Labelled twice", f"{sentences:,}")
        for (title, value), hint in zip(_cells(found.figures()).items(), hints, strict=True):
            st.metric(title, None if value is None else f"{value:.2f}", help=hint)


def _passage(comparison: Comparison, names: Mapping[int, str]) -> Passage:
    spans = {names[by]: each.spans for by, each in comparison.answers.items()}
    labels = {names[by]: each.labels for by, each in comparison.answers.items()}
    return Passage(comparison.sentence.starts, spans, labels)


def _figures(annotations: Annotations, compared: list[Comparison]) -> None:
    corpus_id, names = annotations.corpus_id, team.names(annotations.database)
    found = Agreement([_passage(each, names) for each in compared])
    ids = {name: annotator for annotator, name in names.items()}
    aided = {
        pair: sum(_same_suggestions(compared[n], [ids[e] for e in pair]) for n in each.passages)
        for pair, each in found.pairs.items()
    }
    _headline(found, len(compared))
    st.caption("Only what both of a pair accepted counts. Click a row to see where they differ.")
    _table("Agreement by pair", _pair_rows(found, aided), corpus_id, compared)
    chosen = None
    if len(found.pairs) > 1:
        pairs = {" and ".join(pair): pair for pair in found.pairs}
        options = {"": "All pairs"} | widgets.as_names(list(pairs))
        chosen = pairs.get(
            widgets.choose("Labels and confusions of", options, "agreement pair", width=340)
        )
    left, right = st.columns([2, 3])
    with left:
        _table("Agreement by label", _label_rows(found, chosen), corpus_id, compared)
    with right:
        _table("Confusions", _confusion_rows(found, chosen), corpus_id, compared)


def _sentences(annotations: Annotations, opened: _Opened) -> None:
    count = len(opened.sentence_ids)
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Back to the figures", icon=":material/arrow_back:"):
            st.session_state[_ROW] = ""
            st.rerun()
        first = f", of which these are the first {_LISTED}" * (count > _LISTED)
        st.markdown(f"**{plain(opened.title)}** · {counted(count, 'sentence')}{first}")
    listing = dict.fromkeys(opened.sentence_ids[:_LISTED], "")
    review.show_sentences(annotations.settled(), listing, "list")


def show(annotations: Annotations) -> None:
    opened, row = st.session_state.get(_OPENED), address.recall(_ROW, "", str)
    if opened and (opened.corpus_id, digest(opened.title)[:12]) == (annotations.corpus_id, row):
        for key in ("unaided", "agreement pair"):  # a reload finds the row again by these
            address.carry(key)
        _sentences(annotations, opened)
    elif compared := team.comparisons(annotations):
        _figures(annotations, _without_the_aided(compared))
    else:
        st.info(
            "No sentence has been accepted by two annotators yet. "
            "Under Team, set how much is labelled twice."
        )
