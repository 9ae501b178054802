"""Options of making a tagger from a few names."""

from slf_app.options.base import option
from slf_app.options.data import DATA, DataOptions, SeedOptions
from slf_app.options.methods import VocabularyOptions


class NamesOptions(VocabularyOptions, SeedOptions):
    tokens: str | None = option(
        None,
        "Token style",
        "Where raw text is cut. By default, as in a raw file that comes as tokens, or else "
        "between words.",
        choices=DataOptions.specs()["tokens"].choices,
        group=DATA,
    )
