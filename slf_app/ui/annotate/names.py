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


def _taken(raw: int) -> Draft:
    """What the proposals follow from. The workspace keeps it for a reload, and the session so that
    another tab does not pull it from under what is being typed."""
    return st.session_state.setdefault(
        f"names taken {raw}", from_names.read_draft(state.workspace(), raw)
    )


def _take(raw: int, draft: Draft) -> None:
    from_names.save_draft(state.workspace(), raw, draft)
    st.session_state[f"names taken {raw}"] = draft
    st.rerun()


def _typed(raw: int, taken: Draft) -> Draft:
    left, right = st.columns([3, 2])
    key = f"{raw} {digest(taken)}"
    names = left.text_area(
        "A few common names for each label",
        taken.names,
        placeholder=_EXAMPLE,
        key=f"names {key}",
        **widgets.KEPT,
    )
    struck = right.text_area(
        "Phrases that get no label", taken.struck, key=f"struck {key}", **widgets.KEPT
    )
    return Draft(names=names, struck=struck)


def _verdict(proposal: Proposal, visit: str) -> str | None:
    with st.container(horizontal=True, vertical_alignment="center"):
        verdict = st.segmented_control(
            plain(proposal.phrase),
            [_TICK, _STRIKE],
            key=f"verdict {digest(visit, proposal[:2])}",
            label_visibility="collapsed",
            **widgets.KEPT,
        )
        hint = f"{proposal.mentions:,} times, as in: {proposal.example}"
        st.text(proposal.phrase, help=plain(hint))
    return verdict


def _verdicts(
    taken: Draft, proposals: Sequence[Proposal]
) -> tuple[list[tuple[str, str]], list[str]]:
    """The ticked phrases with their labels, and the struck ones."""
    labels, visit, verdicts = list(taken.lists()), digest(taken), dict[Proposal, str | None]()
    st.caption(
        "What it would add next. Tick what is right, and strike what should get no label at "
        "all. If a phrase belongs to another label, type it there."
    )
    for first in range(0, len(labels), _COLUMNS):
        columns = st.columns(min(max(len(labels), 2), _COLUMNS), gap="medium")
        for column, label in zip(columns, labels[first:], strict=False):
            with column:
                st.markdown(f"**{plain(label)}**")
                verdicts |= {
                    each: _verdict(each, visit) for each in proposals if each.label == label
                }
    ticked = [each[:2] for each, verdict in verdicts.items() if verdict == _TICK]
    return ticked, [each.phrase for each, verdict in verdicts.items() if verdict == _STRIKE]


def _finish(raw: int, text: Bootstrap, draft: Draft) -> None:
    """Every button acts on all that is on the screen: what is typed, ticked and struck."""
    making = (state.workspace(), raw, text, draft)

    def model_file() -> bytes:
        return stored.to_bytes(from_names.model_of(*making))

    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Take these, and find more"):
            _take(raw, draft)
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
        raw = widgets.choose("Raw text", texts, "project_raw")
        tokens = widgets.choose("Token style", styles, "names_tokens") or None
    taken = _taken(raw)
    typed = _typed(raw, taken)
    with explained():
        if taken.names.strip():
            taken.lists()  # a slip in typing is told before the text is read
            proposals, missing = _findings(raw, tokens, taken.model_dump_json())
            if missing:
                st.warning(plain(f"Not in the raw text, and left out: {', '.join(missing)}."))
            with st.container(border=True):
                verdicts = _verdicts(taken, proposals)
            with explained():
                _finish(raw, _text(raw, tokens), typed.plus(*verdicts))
            return
    if st.button("Find more like these"):
        if typed.names.strip() or taken.names.strip():
            _take(raw, typed)
        st.info("Type a few names first, in the left box.")
