"""Options of the methods that add examples: self-training and co-training."""

from slf_app.options.base import OptionSet, option
from slf_app.options.methods import METHOD

_SELF = {"method": ("self-training",)}
_STAGES = {"method": ("two-stage", "co-training")}
_TWO_STAGE = {"method": ("two-stage",)}


class BootstrappingOptions(OptionSet):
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
        50,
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
    frequency_reach: str = option(
        "openings",
        "Where the frequency repair acts",
        "The paper repairs anywhere, which also drops names such as the Government.",
        choices={"openings": "Where a sentence or quote opens", "anywhere": "Anywhere"},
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
