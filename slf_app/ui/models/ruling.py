"""Editing a model's rules, beside what they match."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import pandas as pd
import streamlit as st

from slf_app.documents.corpus import Corpus
from slf_app.documents.spans import CharacterSpan
from slf_app.evaluation.gold_set import as_given
from slf_app.model.rules.files import COLUMNS, read_rules, rule_of, rules_to_csv
from slf_app.model.rules.rule import (
    ANY_LABEL,
    EFFECTS,
    Rule,
    Rules,
    Search,
    matches_in,
    with_model_labels,
)
from slf_app.model.rules.texts import JoinedTexts
from slf_app.ui import actions, state, widgets
from slf_app.ui.components import passages
from slf_app.ui.messages import announce, counted, explained
from slf_app.ui.models import samples
from slf_app.ui.models.samples import TrialText
from slf_app.workspace.runs.records import Run

_MOST_LINES = 15
_MatchPlace = tuple[int, int, int]
"""A document's number, and a start and an end in its text."""

_EFFECTS = {"must": "Must", "never": "Never", "hint": "Hint"}
_ABOUT_EFFECTS = (
    "A must is always tagged, and a never is not. A hint is a feature: the tagger learns how far "
    "to trust it."
)
_ABOUT_PATTERNS = r"RE2, such as `Record: (?P<span>\d+)`. Only the group called span is marked."


def _matches(rules: Rules, corpus: Corpus) -> list[tuple[Search, list[_MatchPlace]]]:
    """Hints match tokens, and the other rules the text."""
    texts, cut = JoinedTexts.of([each.text for each in corpus.documents]), as_given(corpus)
    found = {
        id(search): [
            (owner := texts.owner(start), start - texts.starts[owner], end - texts.starts[owner])
            for start, end in ranges
        ]
        for search, ranges in matches_in(texts, (s for s in rules.searches if s.effect != "hint"))
    }
    for search, spans in rules.hinted(cut.batch):
        found[id(search)] = list(zip(*cut.places(spans)[1:], strict=True))
    return [(search, found[id(search)]) for search in rules.searches]


def _agreeing(search: Search, matches: Sequence[_MatchPlace], corpus: Corpus) -> int:
    """The matches that are a labelled span exactly; for a never, that touch no such span."""
    gold = [
        {span[:2] for span in each.spans if search.label in (ANY_LABEL, span.label)}
        for each in corpus.documents
    ]
    if search.effect == "never":
        return sum(
            not any(first < end and start < last for first, last in gold[owner])
            for owner, start, end in matches
        )
    return sum((start, end) in gold[owner] for owner, start, end in matches)


def _lines(search: Search, matches: Sequence[_MatchPlace], corpus: Corpus) -> list[passages.Line]:
    name = f"never {search.label}".strip() if search.effect == "never" else search.label
    marked = (
        corpus.documents[owner].with_spans([CharacterSpan(start, end, name)])
        for owner, start, end in matches[:_MOST_LINES]
    )
    return [line for each in marked for line in passages.lines_of(each) if line.spans]


def _show_matches(rules: Rules, sample: TrialText) -> None:
    """The last rule's matches are open, until another's row is clicked."""
    corpus = sample.corpus
    if not (corpus.sentences and (found := _matches(rules, corpus))):
        st.caption("The matches of your rules will show here.")
        return
    rows = [
        (each.label or "(any)", each.effect, each.pattern or "(word list)", len(matches))
        for each, matches in found
    ]
    frame = pd.DataFrame(rows, columns=["Label", "Effect", "Rule", "Matches"])
    if sample.is_labelled:
        frame["As labelled"] = [_agreeing(*each, corpus) for each in found]
    cell = widgets.table(frame, f"matches {len(found)}", clickable=True, most_rows=6)
    opened = found[cell[0] if cell else -1]
    st.caption(
        f"In {counted(len(corpus.sentences), 'sentence')}. "
        + "Click a row to see its first matches." * (len(found) > 1)
    )
    passages.clickable(_lines(*opened, corpus), "matched")


@dataclass
class _RuleDraft:
    """Kept apart from the editor, which forgets when it leaves the page."""

    rows: pd.DataFrame
    saved: tuple[Rule, ...] = ()
    """The model's rules when this tab last looked."""
    saved_at: int | None = None
    version: int = 0
    """A new one gives the editor a new key, so that it starts from the rows as they are."""

    def _become(self, rows: pd.DataFrame) -> None:
        is_filled = (rows["pattern"] + rows["phrase"]) != ""
        self.rows = rows[is_filled].drop_duplicates().reset_index(drop=True)
        self.version += 1

    def add(self, rules: Iterable[Rule]) -> None:
        self._become(pd.concat([self.rows, _frame(rules)]))

    def follow(self, saved: tuple[Rule, ...], saved_at: int | None) -> None:
        """Takes in what has been saved since, by any tab, and keeps this tab's own changes."""
        now, before = set(saved), set(self.saved)
        dropped = set(map(tuple, _frame(before - now).to_numpy()))
        kept = self.rows.loc[[tuple(row) not in dropped for row in self.rows.to_numpy()]]
        self._become(pd.concat([kept, _frame(each for each in saved if each not in before)]))
        self.saved, self.saved_at = saved, saved_at

    def take_edits(self, key: str) -> None:
        rows = self.rows.copy()
        for row, changes in st.session_state[key]["edited_rows"].items():
            for column, value in changes.items():
                rows.loc[int(row), column] = (value or "").strip()
        self._become(rows)


def _frame(rules: Iterable[Rule]) -> pd.DataFrame:
    return pd.DataFrame([each.model_dump() for each in rules], columns=COLUMNS, dtype=str)


def _draft_of(run: Run) -> _RuleDraft:
    outputs = state.workspace().outputs
    draft = st.session_state.setdefault(f"rules {run.id}", _RuleDraft(_frame([])))
    if (saved_at := outputs.rules_saved_at(run.id)) != draft.saved_at or not draft.version:
        saved = outputs.edited_rules(run.id)
        draft.follow(state.model(run).rules if saved is None else saved, saved_at)
    return draft


def _typed_rules(labels: Sequence[str]) -> list[Rule]:
    with st.container(horizontal=True):
        effect = widgets.choose("Effect", _EFFECTS, "new effect", help=_ABOUT_EFFECTS, width=110)
        label = st.selectbox(
            "Label",
            labels,
            index=None,
            placeholder="Any" if effect == "never" else "Choose, or type a new one",
            accept_new_options=True,
            key="new label",
            **widgets.KEPT,
        )
    pattern = st.text_input(
        "Pattern", key="new pattern", help=_ABOUT_PATTERNS, live=True, **widgets.KEPT
    )
    phrases = st.text_area("Or phrases, one a line", key="new phrases", height=68, **widgets.KEPT)
    rows = [
        {"pattern": pattern.strip()},
        *({"phrase": each.strip()} for each in phrases.splitlines()),
    ]
    shared = {"label": (label or ANY_LABEL).strip(), "effect": effect}
    return [rule_of("The new rule", shared | row) for row in rows if any(row.values())]


def _edited_rules(run: Run, draft: _RuleDraft) -> list[Rule]:
    key = f"rule editor {run.id} {draft.version}"
    st.data_editor(
        draft.rows,
        key=key,
        on_change=draft.take_edits,
        args=(key,),
        hide_index=True,
        placeholder="",
        column_config={name: name.capitalize() for name in COLUMNS}
        | {"effect": st.column_config.SelectboxColumn("Effect", options=EFFECTS, required=True)},
    )
    st.caption("To drop a rule, empty its pattern or phrase.")
    rows = draft.rows.to_dict("records")
    return [rule_of(f"Row {number}", row) for number, row in enumerate(rows, 1)]


def _adding(draft: _RuleDraft, typed: list[Rule]) -> None:
    corpora = state.workspace().corpora
    with st.container(horizontal=True):
        # Never disabled: phrases only reach the server with the click that leaves their field.
        if st.button("Add to the rules") and typed:
            draft.add(typed)
            st.session_state["arriving"] = {"new pattern": "", "new phrases": ""}
            st.rerun()
        if entries := corpora.all("rules"):
            with st.popover("Add kept rules"):
                chosen = widgets.choose("Rules", {each.id: each.name for each in entries}, "kept")
                path = corpora.file(chosen).path
                st.button("Add these", on_click=lambda: draft.add(read_rules(path)))


def _saving(run: Run, draft: _RuleDraft, rules: Rules) -> None:
    workspace, model = state.workspace(), state.model(run)
    is_saved = set(rules.rules) == set(draft.saved)
    st.caption("There is nothing new to save." if is_saved else "There are unsaved changes.")
    with st.container(horizontal=True):
        keep = workspace.corpora.add_rules
        save = partial(workspace.outputs.set_rules, seen=draft.saved_at)
        if actions.once("Save in the model", save, run.id, rules, about=run.id, type="primary"):
            draft.rows = _frame(rules.rules)  # as the model spells their labels
            announce("Saved. Musts and nevers now hold on this page and in the downloaded model.")
            st.rerun()
        name = f"Rules of {run.name}"
        if actions.once(
            "Keep for training", keep, name, rules.rules, about=run.id, disabled=not rules.rules
        ):
            announce("Kept. Choose them on the Train page, under More options.")
            st.rerun()
        widgets.download("Rules", lambda: rules_to_csv(rules.rules), name, ".csv", type="tertiary")
    hints = [
        {each for each in some if each.effect == "hint"} for some in (rules.rules, model.rules)
    ]
    if hints[0] != hints[1]:
        st.info("Changed hints count only once they are learned. Keep the rules, and train again.")


def show(run: Run) -> None:
    model, draft = state.model(run), _draft_of(run)
    left, right = st.columns(2, gap="large")
    typed, listed = list[Rule](), list[Rule]()
    with left:
        with explained():
            typed = _typed_rules(model.labels)
        _adding(draft, typed)
        with explained():
            edited = _edited_rules(run, draft) if len(draft.rows) else []
            listed = with_model_labels(edited, model.tagger.tag_set)
            _saving(run, draft, Rules.of(listed, model.tokeniser))
    with right, explained():
        if sample := samples.ask(run, "rules", samples.LABELLED, samples.TYPED, samples.ANOTHER):
            _show_matches(Rules.of(typed or listed, model.tokeniser), sample)
