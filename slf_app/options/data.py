"""Options on which data a run uses, and how it is cut."""

from slf_app.options.base import OptionSet, option

DATA = "Data"


class SeedOptions(OptionSet):
    seed: int = option(
        0,
        "Seed",
        "The same data, options and seed give the same model.",
        group=DATA,
        ge=0,
        le=2**31 - 1,
    )


class DataOptions(SeedOptions):
    sentences: int | None = option(
        None,
        "Labelled sentences",
        "Keep the labels of only so many random sentences; the others join the raw text.",
        unset="All",
        group=DATA,
        ge=1,
    )
    documents: int | None = option(
        None,
        "Labelled documents",
        "Keep the labels of only so many random documents; the others join the raw text.",
        unset="All",
        group=DATA,
        ge=1,
    )
    nested: bool = option(
        False,
        "Learn nested spans",
        "Also learn the spans that lie inside or overlap others, in layers. Without it the model "
        "is flat, and the longer of two such spans wins.",
        group=DATA,
    )
    unknown_labels: tuple[str, ...] = option(
        (),
        "Unknown labels",
        "NAME=LABEL,LABEL lists what the corpus or file NAME was not annotated for. NAME= means "
        "nothing, and the word none means that for every corpus. By default, a label is unknown "
        "where it is never used although the other data uses it often.",
        group=DATA,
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
        "Without a dev set, the labelled data is cut into five parts, and so many of them are held "
        "out in turn for scoring. By default, enough to score 10,000 tokens and 100 documents. "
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
            "spaces": "Cut at spaces alone",
            "words": "Keep words and numbers whole",
            "hyphens": "Also cut at hyphens",
            "punctuation": "Cut at every punctuation mark",
            "cases": "Also cut where capitals, letters and digits meet",
        },
        group=DATA,
    )
    respell: bool = option(
        True,
        "Respell new text",
        "Restore its letter case and accents, and pass over kinds of token that training lacks.",
        group=DATA,
    )
    line_breaks: str | None = option(
        None,
        "Line breaks",
        "Whether a line break ends a sentence. By default this is read off each text.",
        choices={"end": "End a sentence", "wrap": "Only wrap the text"},
        group=DATA,
    )
