"""The choice of a quick, a taught or a transformer model, and what each will cost."""

from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

from slf_app.formats.source import COMPRESSED_SUFFIXES
from slf_app.learners.transformer import is_installed
from slf_app.options.registry import METHODS
from slf_app.options.training import TrainOptions
from slf_app.options.transformer import ENGLISH_ENCODER, MULTILINGUAL_ENCODER, FineTuningOptions
from slf_app.training.advice import Seconds, encoder_size, expected_seconds, suggested_encoder
from slf_app.ui import address, forms, labeller, state, widgets
from slf_app.ui.messages import plain
from slf_app.workspace.runs.records import Inputs

QUICK, TAUGHT, TRANSFORMER, ASKED = "Quick", "Taught", "Transformer", "Labelled by a model"
_SPECS = TrainOptions.specs()
_REASONS = {
    ENGLISH_ENCODER: "The labelled text looks English",
    MULTILINGUAL_ENCODER: "The labelled text does not look English",
}
_BYTES_A_TOKEN, _PACKED_BYTES_A_TOKEN = 6, 2


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 2 * 3600 else f"{seconds / 3600:,.0f} hours"


def showing(options: TrainOptions) -> dict[str, Any]:
    """The session state that makes the choice show these options."""
    if options.labeller:
        return {"effort": ASKED}
    if options.fine_tunes:
        rest = forms.widget_values("option", _SPECS, {"learner": "crf", "pretrained": None})
        return {"effort": TRANSFORMER, "encoder": options.pretrained} | rest
    return {"effort": TAUGHT, "encoder": options.teacher} if options.teacher else {"effort": QUICK}


def _seconds(
    trained: Sequence[int], raw: Sequence[int], values: Mapping[str, Any], size: float
) -> Seconds:
    workspace = state.workspace()
    summaries, raw_tokens = [workspace.version(each).summary for each in trained], 0
    labelled = sum(each.sentences for each in summaries)
    for about in (workspace.corpora.get(each).about for each in raw):
        is_packed = about.path.lower().endswith((*COMPRESSED_SUFFIXES, ".zip", ".parquet"))
        raw_tokens += about.size // (_PACKED_BYTES_A_TOKEN if is_packed else _BYTES_A_TOKEN)
    sentences = min(values["sentences"] or labelled, labelled)
    return expected_seconds(
        sentences,
        sum(each.tokens for each in summaries) * sentences // max(labelled, 1),
        min(values["raw_tokens"] or raw_tokens, raw_tokens),
        FineTuningOptions(tuning_epochs=values["tuning_epochs"]),
        METHODS[values["method"]],
        size,
    )


def _captions(seconds: Seconds, minutes: float) -> list[str]:
    quick, taught, transformer = (
        duration(max(each, 10))
        for each in (seconds.quick, seconds.quick + 60 * minutes, seconds.transformer)
    )
    return [
        f"About {quick}. A small, fast tagger that explains itself.",
        f"About {taught}. A transformer labels your raw text, and the same fast tagger learns "
        "from that.",
        f"About {transformer} on this computer's CPU, and far less on a GPU. Usually the most "
        "accurate, but large, and slow to tag with.",
        "A language model or a finished tagger labels your raw text, and the fast tagger learns "
        "from that. It needs no labels of your own.",
    ]


def _advise(typed: str, suggested: str, size: float | None) -> None:
    if not is_installed():
        st.warning("This needs an extra: `pip install 'slf-workbench[transformers]'`")
    if typed in ("", suggested):
        st.caption(
            f"{_REASONS[suggested]}, so `{suggested}` should suit it. Any other encoder on Hugging "
            "Face will do, or its folder. It is downloaded once, and your text stays on this "
            "computer."
        )
        return
    times = (
        "The times are for an encoder of its size."
        if size
        else "It is not on this computer yet, so the times are for an encoder of the usual size."
    )
    st.caption(f"You chose {plain(typed)}. {times} Empty the field to have `{suggested}`.")


def _advise_on_minutes(seconds: Seconds, minutes: float) -> None:
    if seconds.teacher > 60 * minutes / 2:
        st.caption(
            "On a CPU the teacher's fine-tuning will be cut short. "
            f"It would be whole with about {2 * seconds.teacher / 60:,.0f} minutes."
        )


def _labeller(raw: Sequence[int]) -> str | None:
    labeller.fields("option", ["texts", "relabel", "requests", "timeout"])
    values = forms.current("option", _SPECS)
    if not values["texts"]:
        forms.field("option", _SPECS["minutes"])
    if values["url"]:
        spec, key = _SPECS["labels"], "option labels"
        address.hold(key, st.session_state.get(key, ""))
        st.text_area(spec.title, key=key, help=spec.help, placeholder=spec.help, **widgets.KEPT)
    if not (raw or values["sentences"] or values["documents"]):
        st.warning("A labeller needs raw text to label. Choose some above.")
    return values["labeller"]


def lacks_a_labeller(inputs: Inputs, options: TrainOptions) -> bool:
    needs_one = st.session_state.get("effort") == ASKED or not (inputs.train or inputs.silver)
    return needs_one and not options.labeller


def show(trained: Sequence[int], raw: Sequence[int]) -> dict[str, Any]:
    """Returns the options that the choice settles."""
    if not state.workspace().corpora.all("labelled"):
        return {"teacher": None, "labeller": _labeller(raw)}
    suggested = suggested_encoder(
        state.joined_corpus(tuple(state.workspace().version(each).id for each in trained[:1]))
    )
    typed, values = address.recall("encoder", "", str).strip(), forms.current("option", _SPECS)
    size = encoder_size(encoder := typed or suggested)
    seconds = _seconds(trained, raw, values, size or 1.0)
    kinds = widgets.as_names([QUICK, TAUGHT, TRANSFORMER, ASKED])
    address.hold("effort", address.recall("effort", QUICK, kinds.__getitem__))
    captions = _captions(seconds, values["minutes"])
    effort = st.radio("Kind of model", kinds, captions=captions, key="effort", **widgets.KEPT)
    with st.container():  # always there, so that the fields below keep their place
        if effort == QUICK:
            return {"teacher": None, "labeller": None}
        if effort == ASKED:
            return {"teacher": None, "labeller": _labeller(raw)}
        left, right = st.columns(2)
        address.hold("encoder", st.session_state.get("encoder", ""))
        left.text_input("Encoder", placeholder=suggested, key="encoder", **widgets.KEPT)
        _advise(typed, suggested, size)
        if effort == TRANSFORMER:
            return {
                "teacher": None,
                "labeller": None,
                "learner": "transformer",
                "pretrained": encoder,
            }
        with right:
            forms.field("option", _SPECS["minutes"])
        _advise_on_minutes(seconds, values["minutes"])
        if not (raw or values["sentences"] or values["documents"]):
            st.warning("A teacher needs raw text to label. Choose some above.")
        return {"teacher": encoder, "labeller": None}
