"""Options of the recommended method, SLF and active learning, and of rounds in general."""

from slf_app.options.base import OptionSet, option

METHOD = "Method"


class RoundOptions(OptionSet):
    rounds: int | None = option(
        None,
        "Rounds",
        "The most times that the method repeats its step, which for the recommended one is SLF. "
        "Rounds that come once, such as the first fit and word vectors, are on top, and so are "
        "a teacher's or a labeller's. By default, what suits the method.",
        group=METHOD,
        ge=0,
        le=1000,
    )

    def rounds_or(self, usual: int) -> int:
        return usual if self.rounds is None else self.rounds


class StoppingOptions(RoundOptions):
    stop_early: bool = option(
        True,
        "Stop when the score stalls",
        "Stop once the held-out score no longer rises. The best round is kept either way.",
        group=METHOD,
    )


class VocabularyOptions(OptionSet):
    min_count: int = option(
        2,
        "Least count",
        "Rarer words of the raw text stay out of the model.",
        group=METHOD,
        ge=1,
    )
    max_words: int = option(
        150_000,
        "Largest vocabulary",
        "The most words of the raw text that the model keeps.",
        group=METHOD,
        ge=10,
        le=2_000_000,
    )


class CountingOptions(VocabularyOptions):
    smoothing: float = option(
        1.0,
        "Smoothing",
        "The weight of the Beta prior, in occurrences, that pulls a rare word towards the average.",
        group=METHOD,
        ge=0.001,
        le=1e6,
    )


class PretrainedOptions(OptionSet):
    pretrained: str | None = option(
        None,
        "Pretrained model",
        "A Hugging Face model, such as google-bert/bert-base-cased, or its folder. "
        "The transformer learner fine-tunes it. The others use only its word-piece table.",
        unset="None",
        group=METHOD,
    )


class RecommendedOptions(PretrainedOptions, CountingOptions, StoppingOptions):
    pass


class SlfOptions(CountingOptions, StoppingOptions):
    slf_kinds: tuple[str, ...] = option(
        ("word", "boundary", "attribute"),
        "Kinds of SLF",
        "What is counted. Word: the classes a word is given (eq. 4). Window: the classes anywhere "
        "near it (eq. 2). Boundary: the spans that start after it and end before it. Attribute: as "
        "word, for endings and the like. Clustered: "
        "the word's k-means group, as a discrete feature.",
        choices={
            "word": "Word",
            "window": "Window",
            "boundary": "Boundary",
            "attribute": "Attribute",
            "clustered": "Clustered",
        },
        group=METHOD,
        min_length=1,
    )
    slf_attributes: tuple[str, ...] = option(
        ("suffix3", "suffix4", "prefix4"),
        "Attributes for SLF",
        "caps, shape, prefix1 to prefix4, suffix1 to suffix4, or an attribute column's name.",
        group=METHOD,
    )
    slf_values: str = option(
        "roots",
        "Values of SLF",
        "The paper gives the tagger the shares themselves. "
        "Their roots, and how often the word was seen, teach it more.",
        choices={"roots": "Square roots and frequency", "shares": "Plain shares"},
        group=METHOD,
    )
    slf_source: str = option(
        "raw",
        "Text that SLF counts",
        "The last two are the paper's controls. "
        "Transductive SLF sees the test text, without labels.",
        choices={"raw": "Raw text", "train": "Training labels", "test": "Test text (transductive)"},
        group=METHOD,
    )
    boundary_reach: int = option(
        1,
        "Boundary reach",
        "How many words away a span still counts.",
        group=METHOD,
        ge=1,
        le=10,
    )
    clusters: int = option(
        64, "Clusters", "The groups of clustered SLF.", group=METHOD, ge=2, le=2000
    )
    clusters_only: bool = option(
        False,
        "Cluster ids only",
        "With clustered SLF, give the tagger a word's group but not its values, as the paper does.",
        group=METHOD,
    )

    @property
    def transductive(self) -> bool:
        return self.slf_source == "test"


class ActiveLearningOptions(VocabularyOptions, RoundOptions):
    strategy: str = option(
        "doubt",
        "Next sentences",
        "How the sentences to label are chosen, and whether they are labelled whole.",
        choices={
            "doubt": "Those that teach most",
            "stretches": "Only their doubtful stretches",
            "random": "Random",
        },
        group=METHOD,
    )
    label_budget: int = option(
        16_000,
        "Tokens to label",
        "How many tokens are labelled by the last round.",
        group=METHOD,
        ge=100,
    )
