"""The options of a run."""

from typing import NamedTuple, Self

from pydantic import model_validator

from slf_app.options.base import OptionSet, option


class Entry(NamedTuple):
    title: str
    target: str
    """The function, as module:name. It is imported only when it is used."""

    @property
    def short_title(self) -> str:
        return self.title.partition(":")[0].partition(" (")[0]


METHODS = {
    "recommended": Entry("Recommended: vectors and SLF", "slf_app.methods.recommended:run"),
    "supervised": Entry("Supervised: labels only", "slf_app.methods.supervised:run"),
    "slf": Entry("Self-learned features (Qi et al.)", "slf_app.methods.slf:run"),
    "self-training": Entry("Self-training on whole sentences", "slf_app.methods.self_training:run"),
    "co-training": Entry("Co-training of spelling and context", "slf_app.methods.co_training:run"),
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
_FITTED = {"method": tuple(name for name in METHODS if name != "two-stage")}
_NET = {"learner": ("window-net",), **_FITTED}
_CRFS = {"learner": ("crf", "crfsuite"), **_FITTED}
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
        when=_FITTED,
    )
    seed: int = option(
        0,
        "Seed",
        "The same data, options and seed give the same model.",
        group=DATA,
        ge=0,
        le=2**31 - 1,
    )

    sentences: int | None = option(
        None,
        "Labelled sentences",
        "Keep the labels of only so many random sentences; the others join the raw text.",
        unset="All",
        group=DATA,
        ge=1,
    )
    raw_tokens: int | None = option(
        None,
        "Raw tokens",
        "Use only the first so many tokens of the raw text.",
        unset="All",
        group=DATA,
        ge=1,
    )
    folds: int | None = option(
        None,
        "Held-out folds",
        "Without a dev set, how many fifths of the labelled data are held out in turn for scoring. "
        "By default, enough for 10,000 tokens. "
        "With 0 nothing is scored, and the last round is kept.",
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
        when=_FITTED,
        group=TAGGER,
    )
    window: int = option(
        5,
        "Window",
        "The words seen at once, with the tagged one in the middle.",
        when=_FITTED,
        group=TAGGER,
        ge=1,
        le=11,
    )
    scheme: str | None = option(
        None,
        "Tag scheme",
        "How spans are turned into tags inside the tagger. IOBES also marks where they end. "
        "By default, IOBES for the recommended method and else IOB2.",
        choices={"iob2": "IOB2", "iobes": "IOBES"},
        when=_FITTED,
        group=TAGGER,
    )
    l2: float | None = option(
        None,
        "L2 penalty",
        "Larger values keep the weights smaller. "
        "By default, 0.4 for the recommended method and else 0.1.",
        when=_CRFS,
        group=TAGGER,
        ge=1e-6,
        le=1e4,
    )
    l1: float = option(
        0.0,
        "L1 penalty",
        "Larger values drop more features.",
        when={"learner": ("crfsuite",), **_FITTED},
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

    pretrained: str | None = option(
        None,
        "Pretrained embeddings",
        "A Hugging Face model, such as google-bert/bert-base-cased, or its folder. "
        "Only its word-piece table is used, and goes into the model file.",
        when={"method": ("recommended",)},
        unset="None",
        group=METHOD,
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
        when=_SLF,
        group=METHOD,
        min_length=1,
    )
    slf_attributes: tuple[str, ...] = option(
        ("suffix3", "suffix4", "prefix4"),
        "Attributes for SLF",
        "caps, shape, prefix1 to prefix4, suffix1 to suffix4, or an attribute column's name.",
        when=_SLF,
        group=METHOD,
    )
    slf_values: str = option(
        "roots",
        "Values of SLF",
        "The paper gives the tagger the shares themselves. "
        "Their roots, and how often the word was seen, teach it more.",
        choices={"roots": "Square roots and frequency", "shares": "Plain shares"},
        when=_SLF,
        group=METHOD,
    )
    slf_source: str = option(
        "raw",
        "Text that SLF counts",
        "The last two are the paper's controls. "
        "Transductive SLF sees the test text, without labels.",
        choices={"raw": "Raw text", "train": "Training labels", "test": "Test text (transductive)"},
        when=_SLF,
        group=METHOD,
    )
    boundary_reach: int = option(
        1,
        "Boundary reach",
        "How many words away a span still counts.",
        when=_SLF,
        group=METHOD,
        ge=1,
        le=10,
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
        2,
        "Least count",
        "Rarer words of the raw text stay out of the model.",
        when=_COUNTING,
        group=METHOD,
        ge=1,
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
        "Examples to add",
        "The surest sentences or spans, or random ones as in both papers.",
        choices={"confidence": "Most confident", "random": "Random"},
        when={"method": ("self-training", "two-stage", "co-training")},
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
    seed_tokens: int | None = option(
        None,
        "Seed tokens",
        "The labelled tokens that detection starts from. By default, all.",
        when=_TWO_STAGE,
        unset="All",
        group=METHOD,
        ge=3,
    )
    seed_spans: int | None = option(
        None,
        "Seed spans",
        "The labelled spans that classification starts from. By default, all.",
        when=_STAGES,
        unset="All",
        group=METHOD,
        ge=1,
    )
    seed_choice: str = option(
        "random",
        "Choice of seeds",
        "The paper takes them from the first sentences.",
        choices={"random": "Random", "first": "From the first sentences"},
        when=_STAGES,
        group=METHOD,
    )
    pool: int = option(
        5000,
        "Pool of tokens",
        "P: the raw tokens that detection labels in each round.",
        when=_TWO_STAGE,
        group=METHOD,
        ge=1,
        le=100_000,
    )
    growth: int = option(
        200,
        "Tokens added a round",
        "G: how many of the pool join the examples.",
        when=_TWO_STAGE,
        group=METHOD,
        ge=1,
        le=10_000,
    )
    class_ratio: tuple[int, ...] = option(
        (5, 3, 2),
        "Ratio of O, B and I",
        "Of tokens outside a span, at its beginning and inside it, among seeds and additions.",
        when=_TWO_STAGE,
        group=METHOD,
    )
    bio_repair: bool = option(
        True,
        "BIO substitution",
        "An I after O becomes B if it has a capital, and else O.",
        when=_TWO_STAGE,
        group=METHOD,
    )
    frequency_repair: bool = option(
        True,
        "Frequency repair",
        "A capitalised word that is usually written small starts no span, unless its "
        "bigram says so.",
        when=_TWO_STAGE,
        group=METHOD,
    )
    frequency_source: str = option(
        "raw",
        "Text for the frequencies",
        "The paper counts the test text, which is transductive.",
        choices={"raw": "Raw text", "test": "Test text (transductive)"},
        when=_TWO_STAGE,
        group=METHOD,
    )
    repair_pool: bool = option(
        True,
        "Check before adding",
        "Repair the pool too, and add only tags that agree with the word's capital. "
        "The paper repairs only the output.",
        when=_TWO_STAGE,
        group=METHOD,
    )
    voting: str = option(
        "voted",
        "Co-training rule",
        "Voted: where nearest neighbour and tree disagree, an HMM decides. Agreed: "
        "only what both say. Crossed: each teaches the other.",
        choices={"voted": "Voted", "agreed": "Agreed", "crossed": "Crossed"},
        when=_TWO_STAGE,
        group=METHOD,
    )
    span_pool: int = option(
        200,
        "Pool of spans",
        "About how many raw spans are classified in each round.",
        when=_STAGES,
        group=METHOD,
        ge=1,
        le=10_000,
    )
    span_growth: int = option(
        10,
        "Spans added a round",
        "How many of the pool join the examples.",
        when=_STAGES,
        group=METHOD,
        ge=1,
        le=10_000,
    )
    strategy: str = option(
        "doubt",
        "Next sentences",
        "How the sentences to label are chosen.",
        choices={"doubt": "Those that teach most", "random": "Random"},
        when=_ACTIVE,
        group=METHOD,
    )
    label_budget: int = option(
        16_000,
        "Tokens to label",
        "How many tokens are labelled by the last round.",
        when=_ACTIVE,
        group=METHOD,
        ge=100,
    )

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if len(self.class_ratio) != 3 or min(self.class_ratio) < 1 or max(self.class_ratio) > 1000:
            raise ValueError(
                "Ratio of O, B and I: give three numbers from 1 to 1000, such as 5,3,2."
            )
        if self.window % 2 == 0:
            raise ValueError("Window: it needs a middle word. Give an odd number, such as 5.")
        return self

    @property
    def penalty(self) -> float:
        return self.l2 or (0.4 if self.method == "recommended" else 0.1)

    @property
    def transductive(self) -> bool:
        return any(
            self.relevant().get(each) == "test" for each in ("slf_source", "frequency_source")
        )

    def relevant(self) -> dict[str, object]:
        """The options that matter to this method and learner."""
        values = self.model_dump()
        return {name: values[name] for name, spec in self.specs().items() if spec.matters(values)}

    @property
    def reads_raw_text(self) -> bool:
        pretrains = self.learner == "window-net" and self.pretrain > 0
        return pretrains or self.method != "supervised"
