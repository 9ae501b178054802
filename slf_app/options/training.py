"""The options of a run."""

from typing import NamedTuple, Self

from pydantic import model_validator

from slf_app.options.base import OptionSet, option


class Entry(NamedTuple):
    title: str
    target: str
    """The function, as module:name. It is imported only when it is used."""


METHODS = {
    "recommended": Entry("Recommended: word vectors and SLF", "slf_app.methods.recommended:run"),
    "supervised": Entry("Supervised: labels only", "slf_app.methods.supervised:run"),
    "slf": Entry("Self-learned features (Qi et al.)", "slf_app.methods.slf:run"),
    "self-training": Entry("Self-training on whole sentences", "slf_app.methods.self_training:run"),
    "co-training": Entry("Co-training of spelling and context", "slf_app.methods.two_stage:run_views"),
    "two-stage": Entry("Find, then classify (Kozareva et al.)", "slf_app.methods.two_stage:run"),
    "active-learning": Entry("Active learning, simulated", "slf_app.methods.active_learning:run"),
}
LEARNERS = {
    "crf": Entry("CRF", "slf_app.learners.crf:fit"),
    "crfsuite": Entry("CRFsuite", "slf_app.learners.crfsuite:fit"),
    "window-net": Entry("Window network", "slf_app.learners.window_net:fit"),
}


def _titles(entries: dict[str, Entry]) -> dict[str, str]:
    return {name: entry.title for name, entry in entries.items()}


DATA, TAGGER, METHOD = "Data", "Tagger", "Method"
_NET = {"learner": ("window-net",)}
_CRFS = {"learner": ("crf", "crfsuite")}
_SLF = {"method": ("slf",)}
_COUNTING = {"method": ("slf", "recommended")}
_SELF = {"method": ("self-training",)}
_STAGES = {"method": ("two-stage", "co-training")}
_TWO_STAGE = {"method": ("two-stage",)}
_ACTIVE = {"method": ("active-learning",)}
_ITERATIVE = {"method": tuple(name for name in METHODS if name != "supervised")}


class TrainOptions(OptionSet):
    method: str = option(
        "recommended", "Method", "How the raw text is used.", choices=_titles(METHODS)
    )
    learner: str = option(
        "crf",
        "Learner",
        "What fits the tagger. The CRF is the fastest; the others are those of Qi et al.",
        choices=_titles(LEARNERS),
    )
    seed: int = option(
        0, "Seed", "The same data, options and seed give the same model.", group=DATA, ge=0, le=2**31 - 1
    )

    sentences: int | None = option(
        None,
        "Labelled sentences",
        "Keep the labels of only so many random sentences; the others join the raw text.",
        group=DATA,
        ge=1,
    )
    raw_tokens: int | None = option(
        None, "Raw tokens", "Use only the first so many tokens of the raw text.", group=DATA, ge=1
    )
    folds: int | None = option(
        None,
        "Held-out folds",
        "Without a dev set, how many fifths of the labelled data are held out in turn for scoring. "
        "By default, enough for 10,000 tokens. With 0 nothing is scored, and the last round is kept.",
        group=DATA,
        ge=0,
        le=5,
    )
    tokens: str | None = option(
        None,
        "Token style",
        "Where raw text is cut. By default, as in the labelled corpus.",
        choices={
            "words": "Keep words and numbers whole",
            "hyphens": "Also cut at hyphens",
            "punctuation": "Cut at every punctuation mark",
        },
        group=DATA,
    )
    line_breaks: str | None = option(
        None,
        "Line breaks",
        "Whether a line break in raw text ends a sentence. By default this is read off the text.",
        choices={"end": "End a sentence", "wrap": "Only wrap the text"},
        group=DATA,
    )

    features: str = option(
        "all",
        "Features",
        "What the tagger reads off each word. All features: its shape, beginnings and endings, and "
        "any attribute columns.",
        choices={"words": "Words only", "words-caps": "Words and capitals", "all": "All features"},
        group=TAGGER,
    )
    window: int = option(
        5, "Window", "The words seen at once, with the tagged one in the middle.", group=TAGGER, ge=1, le=11
    )
    scheme: str = option(
        "iob2",
        "Tag scheme",
        "How spans are turned into tags inside the tagger. IOBES also marks where they end.",
        choices={"iob2": "IOB2", "iobes": "IOBES"},
        group=TAGGER,
    )
    l2: float = option(
        0.1, "L2 penalty", "Larger values keep the weights smaller.", when=_CRFS, group=TAGGER, ge=1e-6, le=1e4
    )
    l1: float = option(
        0.0,
        "L1 penalty",
        "Larger values drop more features.",
        when={"learner": ("crfsuite",)},
        group=TAGGER,
        ge=0,
        le=1e4,
    )
    steps: int = option(
        100, "Fitting steps", "The most steps of L-BFGS.", when=_CRFS, group=TAGGER, ge=1, le=10_000
    )
    hidden: int = option(
        100, "Hidden units", "The size of the hidden layer.", when=_NET, group=TAGGER, ge=1, le=1000
    )
    epochs: int = option(
        6,
        "Epochs",
        "Passes over the labelled data. A small corpus gets more, to reach 1,000 updates.",
        when=_NET,
        group=TAGGER,
        ge=1,
        le=1000,
    )
    viterbi: bool = option(
        True,
        "Train on whole sequences",
        "Viterbi training. Without it each word is tagged on its own.",
        when=_NET,
        group=TAGGER,
    )
    pretrain: float = option(
        0.0,
        "Language-model pretraining",
        "Millions of raw-text windows on which the word lookup table is trained first.",
        when=_NET,
        group=TAGGER,
        ge=0,
        le=100_000,
    )

    rounds: int | None = option(
        None,
        "Rounds",
        "The most rounds after the first fit. By default, what suits the method.",
        when=_ITERATIVE,
        group=METHOD,
        ge=0,
        le=1000,
    )
    stop_early: bool = option(
        True,
        "Stop when the score stalls",
        "Stop once the held-out score no longer rises. The best round is kept either way.",
        when={"method": ("recommended", "slf", "self-training")},
        group=METHOD,
    )
    slf_kinds: tuple[str, ...] = option(
        ("word", "boundary"),
        "Kinds of SLF",
        "What is counted. Word: the classes a word is given (eq. 4). Window: the classes anywhere "
        "near it (eq. 2). Boundary: the spans that start after it and end before it. Attribute: as "
        "word, for endings and the like. Clustered: the word's k-means group, as a discrete feature.",
        choices={
            "word": "Word",
            "window": "Window",
            "boundary": "Boundary",
            "attribute": "Attribute",
            "clustered": "Clustered",
        },
        when=_SLF,
        group=METHOD,
        min_length=1,
    )
    slf_attributes: tuple[str, ...] = option(
        ("caps", "suffix3"),
        "Attributes for SLF",
        "caps, shape, prefix1 to prefix4, suffix1 to suffix4, or an attribute column's name.",
        when=_SLF,
        group=METHOD,
    )
    slf_source: str = option(
        "raw",
        "Text that SLF counts",
        "The last two are the paper's controls. Transductive SLF sees the test text, without labels.",
        choices={"raw": "Raw text", "train": "Training labels", "test": "Test text (transductive)"},
        when=_SLF,
        group=METHOD,
    )
    boundary_reach: int = option(
        1, "Boundary reach", "How many words away a span still counts.", when=_SLF, group=METHOD, ge=1, le=10
    )
    clusters: int = option(
        64, "Clusters", "The groups of clustered SLF.", when=_SLF, group=METHOD, ge=2, le=2000
    )
    clusters_only: bool = option(
        False,
        "Cluster ids only",
        "With clustered SLF, give the tagger a word's group but not its values, as the paper does.",
        when=_SLF,
        group=METHOD,
    )
    smoothing: float = option(
        1.0,
        "Smoothing",
        "The weight of the Beta prior, in occurrences, that pulls a rare word towards the average.",
        when=_COUNTING,
        group=METHOD,
        ge=0.001,
        le=1e6,
    )
    min_count: int = option(
        2, "Least count", "Rarer words of the raw text stay out of the model.", when=_COUNTING, group=METHOD, ge=1
    )
    max_words: int = option(
        150_000,
        "Largest vocabulary",
        "The most words of the raw text that the model keeps.",
        when=_COUNTING,
        group=METHOD,
        ge=10,
        le=2_000_000,
    )
    selection: str = option(
        "confidence",
        "Sentences to add",
        "The surest ones that hold a span, or random ones as in Qi et al.",
        choices={"confidence": "Most confident", "random": "Random"},
        when=_SELF,
        group=METHOD,
    )
    ratio: float = option(
        4.0,
        "Labelled per added sentence",
        "R: with L labelled sentences, L/R raw ones are added each round.",
        when=_SELF,
        group=METHOD,
        ge=0.01,
        le=1e6,
    )

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.window % 2 == 0:
            raise ValueError("Window: it needs a middle word. Give an odd number, such as 5.")
        return self

    @property
    def transductive(self) -> bool:
        return self.method == "slf" and self.slf_source == "test"

    def relevant(self) -> dict[str, object]:
        """The options that matter to this method and learner."""
        values = self.model_dump()
        return {name: values[name] for name, spec in self.specs().items() if spec.matters(values)}

    @property
    def reads_raw_text(self) -> bool:
        pretrains = self.learner == "window-net" and self.pretrain > 0
        return pretrains or self.method not in ("supervised", "active-learning")
