"""Options of the methods that add examples, and of making a tagger from a few names."""

from typing import Self

from pydantic import model_validator

from slf_app.options.base import option
from slf_app.options.data import DATA, DataOptions, SeedOptions
from slf_app.options.methods import METHOD, RoundOptions, StoppingOptions, VocabularyOptions

_CLASSIC = {"classic": (True,)}


class AddingOptions(VocabularyOptions, RoundOptions):
    classic: bool = option(
        False,
        "Classic procedure",
        "The method as its paper gives it, which gains little. "
        "Any option that only that procedure has turns this on.",
        group=METHOD,
    )
    pool_tokens: int = option(
        300_000,
        "Raw tokens to label",
        "How much of the raw text is labelled in each round. "
        "The passages most like the labelled text are taken.",
        when={"classic": (False,)},
        group=METHOD,
        ge=100,
        le=5_000_000,
    )
    selection: str = option(
        "confidence",
        "Examples to add",
        "The surest sentences or spans, or random ones as in both papers.",
        choices={"confidence": "Most confident", "random": "Random"},
        when=_CLASSIC,
        group=METHOD,
    )


class SelfTrainingOptions(AddingOptions, StoppingOptions):
    ratio: float = option(
        4.0,
        "Labelled per added sentence",
        "Each round adds one raw sentence for every so many labelled ones.",
        when=_CLASSIC,
        group=METHOD,
        ge=0.01,
        le=1e6,
    )


class CoTrainingOptions(AddingOptions):
    seed_spans: int | None = option(
        None,
        "Seed spans",
        "The labelled spans that classification starts from. By default, all.",
        unset="All",
        when=_CLASSIC,
        group=METHOD,
        ge=1,
    )
    seed_choice: str = option(
        "random",
        "Choice of seeds",
        "The paper takes them from the first sentences.",
        choices={"random": "Random", "first": "From the first sentences"},
        when=_CLASSIC,
        group=METHOD,
    )
    span_pool: int = option(
        200,
        "Pool of spans",
        "About how many raw spans are classified in each round.",
        when=_CLASSIC,
        group=METHOD,
        ge=1,
        le=10_000,
    )
    span_growth: int = option(
        10,
        "Spans added a round",
        "How many of the pool join the examples.",
        when=_CLASSIC,
        group=METHOD,
        ge=1,
        le=10_000,
    )


class TwoStageOptions(CoTrainingOptions):
    seed_tokens: int | None = option(
        None,
        "Seed tokens",
        "The labelled tokens that detection starts from. By default, all.",
        unset="All",
        when=_CLASSIC,
        group=METHOD,
        ge=3,
    )
    pool: int = option(
        5000,
        "Pool of tokens",
        "The raw tokens that detection labels in each round.",
        when=_CLASSIC,
        group=METHOD,
        ge=1,
        le=100_000,
    )
    growth: int = option(
        50,
        "Tokens added a round",
        "How many of the pool join the examples.",
        when=_CLASSIC,
        group=METHOD,
        ge=1,
        le=10_000,
    )
    class_ratio: tuple[int, ...] = option(
        (5, 3, 2),
        "Ratio of O, B and I",
        "Of tokens outside a span, at its beginning and inside it, among seeds and additions.",
        when=_CLASSIC,
        group=METHOD,
    )
    bio_repair: bool = option(
        True,
        "BIO substitution",
        "An I after O becomes B if it has a capital, and else O.",
        when=_CLASSIC,
        group=METHOD,
    )
    frequency_repair: bool = option(
        True,
        "Frequency repair",
        "A capitalised word that is usually written small starts no span, unless its "
        "bigram says so.",
        when=_CLASSIC,
        group=METHOD,
    )
    frequency_source: str = option(
        "raw",
        "Text for the frequencies",
        "The paper counts the test text, which is transductive.",
        choices={"raw": "Raw text", "test": "Test text (transductive)"},
        when=_CLASSIC,
        group=METHOD,
    )
    frequency_reach: str = option(
        "openings",
        "Where the frequency repair acts",
        "The paper repairs anywhere, which also drops names such as the Government.",
        choices={"openings": "Where a sentence or quote opens", "anywhere": "Anywhere"},
        when=_CLASSIC,
        group=METHOD,
    )
    repair_pool: bool = option(
        True,
        "Check before adding",
        "Repair the pool too, and add only tags that agree with the word's capital. "
        "The paper repairs only the output.",
        when=_CLASSIC,
        group=METHOD,
    )
    voting: str = option(
        "voted",
        "Co-training rule",
        "Voted: where nearest neighbour and tree disagree, an HMM decides. Agreed: "
        "only what both say. Crossed: each teaches the other.",
        choices={"voted": "Voted", "agreed": "Agreed", "crossed": "Crossed"},
        when=_CLASSIC,
        group=METHOD,
    )

    @model_validator(mode="after")
    def _has_three_classes(self) -> Self:
        if len(self.class_ratio) != 3 or min(self.class_ratio) < 1 or max(self.class_ratio) > 1000:
            raise ValueError(
                "Ratio of O, B and I: give three numbers from 1 to 1000, such as 5,3,2."
            )
        return self

    @property
    def transductive(self) -> bool:
        return self.frequency_source == "test"


class NamesOptions(VocabularyOptions, SeedOptions):
    tokens: str | None = option(
        None,
        "Token style",
        "Where raw text is cut. By default, as in a raw file that comes as tokens, or else "
        "between words.",
        choices=DataOptions.specs()["tokens"].choices,
        group=DATA,
    )
