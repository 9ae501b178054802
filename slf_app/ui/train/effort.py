"""The choice of a quick, a taught or a transformer model. It only sets the form's options, and is
read back from them, so the two cannot disagree."""

from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

from slf_app.learners.transformer import is_installed
from slf_app.options.registry import METHODS
from slf_app.options.training import TrainOptions
from slf_app.options.transformer import ENGLISH_ENCODER, MULTILINGUAL_ENCODER, FineTuningOptions
from slf_app.training.advice import Seconds, expected_seconds, suggested_encoder
from slf_app.ui import forms, state, widgets

QUICK, TAUGHT, TRANSFORMER = "Quick", "Taught", "Transformer"
_SPECS = TrainOptions.specs()
_OWN_OPTIONS = {QUICK: (), TAUGHT: ("teacher", "minutes"), TRANSFORMER: ("pretrained",)}
_REASONS = {
    ENGLISH_ENCODER: "The labelled text looks English",
    MULTILINGUAL_ENCODER: "The labelled text does not look English",
}
_BYTES_A_TOKEN, _PACKED_BYTES_A_TOKEN = 6, 2


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 2 * 3600 else f"{seconds / 3600:,.0f} hours"


def _effort(values: Mapping[str, Any]) -> str:
    if _SPECS["learner"].matters(values) and values["learner"] == "transformer":
        return TRANSFORMER
    return TAUGHT if _SPECS["teacher"].matters(values) and values["teacher"] else QUICK


def own_options(values: Mapping[str, Any]) -> Sequence[str]:
    """Those that have their fields here."""
    return _OWN_OPTIONS[_effort(values)]


def _set(**values: Any) -> None:
    st.session_state.update(forms.widget_values("option", _SPECS, values))


def _choose(encoder: str) -> None:
    chosen, values = st.session_state["effort"], forms.current("option", _SPECS)
    if chosen != QUICK and not METHODS[values["method"]].starts_from_labels:
        _set(method=_SPECS["method"].default)
    encoder = next((values[name] for name in own_options(values)), None) or encoder
    _set(
        learner="transformer" if chosen == TRANSFORMER else _SPECS["learner"].default,
        teacher=encoder if chosen == TAUGHT else None,
        pretrained=encoder if chosen == TRANSFORMER else None,
    )


def _follow_the_corpus(encoder: str) -> None:
    """An encoder that was only suggested gives way to the next suggestion."""
    before, values = st.session_state.get("suggested encoder"), forms.current("option", _SPECS)
    _set(**{name: encoder for name in own_options(values)[:1] if before and values[name] == before})
    st.session_state["suggested encoder"] = encoder


def _seconds(train: int, raw: Sequence[int], values: Mapping[str, Any]) -> Seconds:
    workspace = state.workspace()
    summary, raw_tokens = workspace.version(train).summary, 0
    for about in (workspace.corpora.get(each).about for each in raw):
        is_packed = about.path.lower().endswith((".gz", ".zip", ".bz2", ".xz", ".parquet"))
        raw_tokens += about.size // (_PACKED_BYTES_A_TOKEN if is_packed else _BYTES_A_TOKEN)
    sentences = min(values["sentences"] or summary.sentences, summary.sentences)
    return expected_seconds(
        sentences,
        summary.tokens * sentences // max(summary.sentences, 1),
        min(values["raw_tokens"] or raw_tokens, raw_tokens),
        FineTuningOptions(tuning_epochs=values["tuning_epochs"]),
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
    ]


def _advise(effort: str, encoder: str, seconds: Seconds, minutes: float) -> None:
    if not is_installed():
        st.warning("This needs an extra: `pip install 'slf-workbench[transformers]'`")
    st.caption(
        f"{_REASONS[encoder]}, so `{encoder}` should suit it. Any other encoder on Hugging Face "
        "will do, or its folder. It is downloaded once, and your text stays on this computer."
    )
    if effort == TAUGHT and seconds.teacher > 60 * minutes / 2:
        st.caption(
            "On a CPU the teacher's fine-tuning will be cut short. "
            f"It would be whole with about {2 * seconds.teacher / 60:,.0f} minutes."
        )


def show(train: int, raw: Sequence[int]) -> None:
    encoder = suggested_encoder(state.corpus(state.workspace().version(train).id))
    _follow_the_corpus(encoder)
    values = forms.current("option", _SPECS)
    seconds = _seconds(train, raw, values)
    st.session_state["effort"] = effort = _effort(values)
    st.radio(
        "Kind of model",
        list(_OWN_OPTIONS),
        captions=_captions(seconds, values["minutes"]),
        key="effort",
        on_change=_choose,
        args=(encoder,),
        **widgets.KEPT,
    )
    if effort != QUICK:
        forms.fields("option", [_SPECS[name] for name in own_options(values)], 2)
        _advise(effort, encoder, seconds, values["minutes"])
    if effort == TAUGHT and not (raw or values["sentences"] or values["documents"]):
        st.warning("A teacher needs raw text to label. Choose some above.")
