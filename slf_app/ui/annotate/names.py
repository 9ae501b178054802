"""Starting from a few names: type some, tick or strike what would be added next, and annotate."""

from collections.abc import Sequence

import streamlit as st

from slf_app import stored
from slf_app.methods.names.study import Proposal
from slf_app.options.bootstrapping import NamesOptions
from slf_app.raw.shards import digest
from slf_app.training.from_names import Bootstrap
from slf_app.ui import actions, state, widgets
from slf_app.ui.messages import explained, plain
from slf_app.ui.train import form
from slf_app.workspace.annotating import from_names
from slf_app.workspace.annotating.from_names import Draft

_PROPOSED, _COLUMNS = 8, 4
_RAW_TOKENS = 10_000_000
_TICK, _STRIKE = "✓", "✗"
_EXAMPLE = "Person: Ada Quill, Bo Lindqvist, Okafor\nPlace: Oslo, Peru, New Delhi"


@st.cache_resource(show_spinner="Learning how the text uses its words", max_entries=1)
def _text(raw: int, tokens: str | None) -> Bootstrap:
    workspace = state.workspace()
    files, options = [workspace.corpora.file(raw)], NamesOptions(tokens=tokens)
    return Bootstrap.of(files, options, workspace.cache, _RAW_TOKENS)


@st.cache_data(show_spinner="Looking for more like these", max_entries=8)
def _findings(raw: int, tokens: str | None, typed: str) -> tuple[list[Proposal], list[str]]:
    draft = Draft.model_validate_json(typed)
    study = _text(raw, tokens).study(draft.lists(), draft.struck_phrases)
    typable = [each for each in study.proposals(_PROPOSED) if "," not in each.phrase]
    return typable, study.missing


def _typed(raw: int) -> Draft:
    """The workspace keeps it, so that a reload or a second tab loses nothing."""
    saved = from_names.read_draft(state.workspace(), raw)
    with st.form(f"names {raw} {digest(saved)}"):
        left, right = st.columns([3, 2])
        names = left.text_area(
            "A few common names for each label", saved.names, placeholder=_EXAMPLE
        )
        struck = right.text_area("Phrases that get no label", saved.struck)
        if st.form_submit_button("Find more like these"):
            from_names.save_draft(state.workspace(), raw, Draft(names=names, struck=struck))
            st.rerun()
    return saved


def _verdict(proposal: Proposal) -> str | None:
    left, right = st.columns([2, 3], vertical_alignment="center", gap="xsmall")
    hint = f"{proposal.mentions:,} times, as in: {proposal.example}"
    right.text(proposal.phrase, help=plain(hint))
    with left:
        return st.segmented_control(
            plain(proposal.phrase),
            [_TICK, _STRIKE],
            key=f"verdict {digest(proposal[:2])}",
            label_visibility="collapsed",
        )


def _review(raw: int, draft: Draft, proposals: Sequence[Proposal]) -> None:
    labels, verdicts = list(draft.lists()), dict[Proposal, str | None]()
    with st.form(f"proposals {raw} {digest(draft)}"):
        st.caption(
            "What it would add next. Tick what is right, and strike what should get no label at "
            "all. If a phrase belongs to another label, type it there."
        )
        for first in range(0, len(labels), _COLUMNS):
            columns = st.columns(min(max(len(labels), 2), _COLUMNS), gap="medium")
            for column, label in zip(columns, labels[first:], strict=False):
                with column:
                    st.markdown(f"**{plain(label)}**")
                    verdicts |= {each: _verdict(each) for each in proposals if each.label == label}
        if st.form_submit_button("Take these, and find more"):
            ticked = [each[:2] for each, verdict in verdicts.items() if verdict == _TICK]
            struck = [each.phrase for each, verdict in verdicts.items() if verdict == _STRIKE]
            from_names.save_draft(state.workspace(), raw, draft.plus(ticked, struck))
            st.rerun()


def _finish(raw: int, text: Bootstrap, draft: Draft) -> None:
    making = (state.workspace(), raw, text, draft)

    def model_file() -> bytes:
        return stored.to_bytes(from_names.model_of(*making))

    with st.container(horizontal=True, vertical_alignment="center"):
        with st.spinner("Making the tagger"):
            started = actions.once(
                "Start labelling with this tagger",
                from_names.start_project,
                *making,
                about=raw,
                type="primary",
            )
        widgets.download("The tagger", model_file, "from names", ".slf")
        st.caption("With no labelled sentence, it has no score.")
    if started:
        chosen = form.for_corpus(started.result)
        widgets.go("annotate", project=started.result, annotate_section="Label", **chosen)


def show(texts: dict[int, str]) -> None:
    styles = {"": "Automatic"} | NamesOptions.specs()["tokens"].choices
    with st.container(horizontal=True, width=640):
        raw = widgets.choose_in_address("Raw text", texts, "project_raw")
        tokens = widgets.choose_in_address("Token style", styles, "names_tokens") or None
    draft = _typed(raw)
    if not draft.names.strip():
        return
    with explained():
        draft.lists()  # a slip in typing is told before the text is read
        proposals, missing = _findings(raw, tokens, draft.model_dump_json())
        if missing:
            st.warning(plain(f"Not in the raw text, and left out: {', '.join(missing)}."))
        _review(raw, draft, proposals)
        _finish(raw, _text(raw, tokens), draft)
