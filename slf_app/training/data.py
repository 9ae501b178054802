"""What a run learns from, and is scored on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from slf_app.documents.corpus import Corpus
from slf_app.errors import InputError, quote
from slf_app.features.lexicon import Lexicon
from slf_app.features.table_files import read_table
from slf_app.formats.word_lists import WordLists, read_word_lists
from slf_app.model.rules.files import read_rules
from slf_app.model.rules.rule import Rule
from slf_app.raw.shards import RawFile


@dataclass(frozen=True)
class Data:
    train: Corpus
    dev: Corpus | None = None
    test: Corpus | None = None
    raw: Sequence[RawFile] = ()
    gazetteers: WordLists = field(default_factory=dict)
    triggers: WordLists = field(default_factory=dict)
    table: Lexicon | None = None
    """An SLF table from another run."""
    names: dict[str, str] = field(default_factory=dict)
    """What the user calls each of these, for the model's card."""
    rules: tuple[Rule, ...] = ()
    silver: Corpus | None = None
    """Another tool's predictions."""

    @classmethod
    def read(
        cls,
        corpora: Mapping[str, Corpus],
        names: Mapping[str, str],
        raw: Sequence[RawFile] = (),
        gazetteers: Sequence[Path] = (),
        triggers: Sequence[Path] = (),
        table: Path | None = None,
        rules: Sequence[Path] = (),
    ) -> "Data":
        """`corpora` holds train, and perhaps dev, test and silver. Files go by their own names,
        unless `names` has others."""
        own_names = {"raw": ", ".join(file.path.name for file in raw)} if raw else {}
        for file in raw:
            file.identity()  # a wrong path is an error even for a method that reads no raw text
        return cls(
            corpora["train"],
            corpora.get("dev"),
            corpora.get("test"),
            raw,
            read_word_lists(*gazetteers),
            read_word_lists(*triggers),
            read_table(table) if table else None,
            own_names | dict(names),
            rules=read_rules(*rules),
            silver=corpora.get("silver"),
        )

    def check(self) -> None:
        if not self.train.labels:
            raise InputError(
                "The training data has no spans, so there is nothing to learn. Label some."
            )
        for name, corpus in (("dev", self.dev), ("test", self.test)):
            if corpus and corpus.labels and not set(corpus.labels) & set(self.train.labels):
                raise InputError(
                    f"The {name} data shares no label with the training data "
                    f"({quote(', '.join(corpus.labels))} against "
                    f"{quote(', '.join(self.train.labels))}). "
                    "Choose the same tag column in both, or rename the labels."
                )
            if corpus and not corpus.labels:
                raise InputError(f"The {name} data has no spans to score against. Choose another.")
