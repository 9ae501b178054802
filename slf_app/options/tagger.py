"""Options on features and learners."""

from typing import Self

from pydantic import model_validator

from slf_app.options.base import OptionSet, option
from slf_app.options.data import SeedOptions

TAGGER = "Tagger"


class FeatureOptions(OptionSet):
    features: str = option(
        "all",
        "Features",
        "What the tagger reads off each word. All features: its shape, beginnings and endings, and "
        "any attribute columns.",
        choices={"words": "Words only", "words-caps": "Words and capitals", "all": "All features"},
        group=TAGGER,
    )
    vectors: str | None = option(
        None,
        "Published word vectors",
        "A spaCy package or folder, such as en_core_web_lg, or a word2vec, GloVe or fastText text "
        "file, which may be gzipped. The model keeps what it needs of them.",
        unset="None",
        group=TAGGER,
        min_length=1,
    )
    window: int = option(
        5,
        "Window",
        "The words seen at once, with the tagged one in the middle.",
        group=TAGGER,
        ge=1,
        le=11,
    )
    scheme: str | None = option(
        None,
        "Tag scheme",
        "How spans are turned into tags inside the tagger. IOBES also marks where they end. "
        "By default, IOBES for the recommended method and active learning, and else IOB2.",
        choices={"iob2": "IOB2", "iobes": "IOBES"},
        group=TAGGER,
    )

    @model_validator(mode="after")
    def _window_has_a_middle(self) -> Self:
        if self.window % 2 == 0:
            raise ValueError("Window: it needs a middle word. Give an odd number, such as 5.")
        return self


class CrfOptions(OptionSet):
    l2: float | None = option(
        None,
        "L2 penalty",
        "Larger values keep the weights smaller. "
        "By default, 0.4 for the recommended method and else 0.1.",
        group=TAGGER,
        ge=1e-6,
        le=1e4,
    )
    steps: int = option(
        100, "Fitting steps", "The most steps of L-BFGS.", group=TAGGER, ge=1, le=10_000
    )

    @property
    def penalty(self) -> float:
        return self.l2 or 0.1


class CrfsuiteOptions(CrfOptions):
    l1: float = option(
        0.0,
        "L1 penalty",
        "Larger values drop more features.",
        group=TAGGER,
        ge=0,
        le=1e4,
    )


class NetworkOptions(SeedOptions):
    hidden: int = option(
        100, "Hidden units", "The size of the hidden layer.", group=TAGGER, ge=1, le=1000
    )
    epochs: int = option(
        6,
        "Epochs",
        "Passes over the labelled data. A small corpus gets more, to reach 1,000 updates.",
        group=TAGGER,
        ge=1,
        le=1000,
    )
    viterbi: bool = option(
        True,
        "Train on whole sequences",
        "Viterbi training. Without it each word is tagged on its own.",
        group=TAGGER,
    )
    pretrain: float = option(
        0.0,
        "Language-model pretraining",
        "Millions of raw-text windows on which the word lookup table is trained first.",
        group=TAGGER,
        ge=0,
        le=100_000,
    )

    @property
    def reads_raw_text(self) -> bool:
        return self.pretrain > 0
