"""Options of a transformer, as the learner and as a teacher."""

from typing import Self

from pydantic import model_validator

from slf_app.options.base import GIVEN, OptionSet, option
from slf_app.options.methods import PretrainedOptions
from slf_app.options.tagger import CrfOptions

TRANSFORMER = "Transformer"
ENGLISH_ENCODER, MULTILINGUAL_ENCODER = "FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base"
SILVER_WEIGHT = 0.3
_WITH_TEACHER = {"teacher": GIVEN}
_USUAL_EPOCHS, _FEWEST_EPOCHS, _MOST_EPOCHS = 6, 3, 20
_FEWEST_SENTENCES_SEEN, _ENOUGH_SENTENCES_SEEN = 2_000, 20_000


class FineTuningOptions(OptionSet):
    tuning_epochs: int | None = option(
        None,
        "Epochs of fine-tuning",
        "Passes of the encoder over the labelled data. "
        "By default 6, with more for a small corpus and fewer for a large one.",
        group=TRANSFORMER,
        ge=1,
        le=1000,
    )
    tuning_rate: float = option(
        1e-4,
        "Rate of fine-tuning",
        "The encoder's highest learning rate. Large encoders need less, and tiny ones more.",
        group=TRANSFORMER,
        ge=1e-7,
        le=0.1,
    )

    def epochs_for(self, sentences: int) -> int:
        seen = min(max(_USUAL_EPOCHS * sentences, _FEWEST_SENTENCES_SEEN), _ENOUGH_SENTENCES_SEEN)
        return self.tuning_epochs or min(max(seen // sentences, _FEWEST_EPOCHS), _MOST_EPOCHS)


class TransformerOptions(FineTuningOptions, CrfOptions, PretrainedOptions):
    @model_validator(mode="after")
    def _names_an_encoder(self) -> Self:
        if not self.pretrained:
            raise ValueError(
                "The transformer learner needs an encoder to fine-tune. Name one (--pretrained "
                f"NAME), such as {ENGLISH_ENCODER} for English, or {MULTILINGUAL_ENCODER}."
            )
        return self


class TeachingOptions(OptionSet):
    teacher: str | None = option(
        None,
        "Teacher",
        f"A Hugging Face encoder or its folder, such as {ENGLISH_ENCODER} for English, or "
        f"{MULTILINGUAL_ENCODER}. It is fine-tuned, and labels raw text for the fast tagger to "
        "learn from.",
        unset="None",
        group=TRANSFORMER,
        min_length=1,
    )
    minutes: float = option(
        30.0,
        "Minutes",
        "The time for teaching: at most half for fine-tuning, and the rest for labelling raw text "
        "and learning from it. A labeller has all of it.",
        when=(_WITH_TEACHER, {"labeller": GIVEN, "texts": (None,)}),
        group=TRANSFORMER,
        ge=0.001,
        le=10_000,
    )
    keep_teacher: bool = option(
        False,
        "Keep the teacher",
        "Save the teacher too, as a model of its own.",
        when=_WITH_TEACHER,
        group=TRANSFORMER,
    )
    silver_weight: float | None = option(
        None,
        "Weight of silver labels",
        "How much a sentence that another tool labelled counts, against 1 for a gold one. "
        f"By default {SILVER_WEIGHT}.",
        group=TRANSFORMER,
        ge=0.001,
        le=1,
    )

    @property
    def reads_raw_text(self) -> bool:
        return self.teacher is not None
