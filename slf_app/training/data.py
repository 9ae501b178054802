"""What a run learns from, what it is scored on, and where those two overlap."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from slf_app.documents.corpus import Corpus, Document, Sentence
from slf_app.documents.spans import EVERYWHERE, wording
from slf_app.documents.splits import assign_parts, budget, sampling_units
from slf_app.errors import InputError, quote
from slf_app.features.lexicon import Lexicon
from slf_app.features.table_files import read_table
from slf_app.formats.word_lists import WordLists, read_word_lists
from slf_app.model.rules.files import read_rules
from slf_app.model.rules.rule import Rule
from slf_app.options.training import TrainOptions
from slf_app.raw.shards import RawFile
from slf_app.tokens.cutting import with_sentences
from slf_app.training.joining import Roles, corpora_by_role

VALIDATION, TEST = "held-out", "test"
"""As cards and workspaces store them. Validation is on the dev set, or else on folds."""

FOLDS = 5
_HELD_OUT_TOKENS = 10_000
_HELD_OUT_DOCUMENTS = 100  # for the coverage of redaction, whose misses come by the document
# In sentences. With fewer, a score would be noise and the loss of labels felt.
_FEWEST_TO_HOLD_OUT = 20

# Of tokens, not of sentences: sound corpora repeat many short lines, such as headings.
_LARGE_SHARE = 0.2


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
    spans_left_out: dict[str, int] = field(default_factory=dict)
    """For each corpus, by its name in notes: those that `learnable` dropped to make it flat."""
    has_gold: bool = True
    """If not, `train` has a model's labels. A run with an empty `train` comes to that."""
    notes: tuple[str, ...] = ()
    """On how the corpora were joined, and which labels are unknown in them."""

    @classmethod
    def read(
        cls,
        roles: Roles,
        options: TrainOptions,
        raw: Sequence[RawFile] = (),
        gazetteers: Sequence[Path] = (),
        triggers: Sequence[Path] = (),
        table: Path | None = None,
        rules: Sequence[Path] = (),
        names: Mapping[str, str] | None = None,
    ) -> "Data":
        """Files go by their own names, unless `names` has others."""
        corpora, notes = corpora_by_role(roles, options.unknown_labels)
        own_names = {"raw": ", ".join(file.path.name for file in raw)} if raw else {}
        own_names |= {role: ", ".join(each.name for each in some) for role, some in roles.items()}
        for file in raw:
            file.identity()  # a wrong path is an error even for a method that reads no raw text
        return cls(
            corpora.get("train", Corpus((), tokenised=False)),
            corpora.get("dev"),
            corpora.get("test"),
            raw,
            read_word_lists(*gazetteers),
            read_word_lists(*triggers),
            read_table(table) if table else None,
            own_names | dict(names or {}),
            rules=read_rules(*rules),
            silver=corpora.get("silver"),
            notes=tuple(notes),
        )

    def learnable(self, nested: bool = False) -> tuple["Data", list[str]]:
        """With each corpus cut, flat unless `nested`, and with only its annotated sentences. Notes
        say what went."""
        corpora: dict[str, Any] = {}
        notes, left_out = list(self.notes), {}
        for role in ("train", "dev", "test", "silver"):
            if (corpus := getattr(self, role)) is not None:
                flat, lost = (corpus, []) if nested else corpus.flattened()
                cut = with_sentences(flat)
                corpora[role] = annotated_part(cut)
                unannotated = len(cut.sentences) - len(corpora[role].sentences)
                name = "training" if role == "train" else role
                if lost:
                    left_out[name] = len(lost)
                    notes.append(
                        f"Spans of the {name} data left out, since they overlap a longer one and "
                        f"the model is flat: {len(lost):,} of {corpus.label_counts.total():,}."
                    )
                if unannotated:
                    notes.append(
                        f"Sentences of the {name} data left out, since nobody annotated them: "
                        f"{unannotated:,}."
                    )
        return replace(self, **corpora, spans_left_out=left_out), notes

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


def _annotated_sentences(document: Document) -> list[Sentence]:
    ranges = [each[:2] for each in (*document.annotated, *document.spans)]
    starts, ends = np.sort(np.array(ranges, np.int64).reshape(-1, 2), axis=0).T
    return [
        each
        for each in document.cut or ()
        if starts.searchsorted(each.end) > ends.searchsorted(each.start, "right")
    ]


def annotated_part(corpus: Corpus) -> Corpus:
    """Only the sentences that someone has said anything of. A document that is mostly annotated
    keeps its whole text, since an excerpt would lose its layout."""
    documents = []
    for document in corpus.documents:
        if document.annotated == EVERYWHERE:
            documents.append(document)
        elif kept := _annotated_sentences(document):
            is_sparse = 2 * sum(each.end - each.start for each in kept) < len(document.text)
            documents.append(
                document.as_lines(kept) if is_sparse else replace(document, cut=(*kept,))
            )
    return replace(corpus, documents=tuple(documents))


def fold_count(train: Corpus, data: Data, options: TrainOptions) -> int:
    if (
        data.dev
        or not data.has_gold
        or len(train.sentences) < _FEWEST_TO_HOLD_OUT
        or options.folds == 0
    ):
        return 0
    if options.too_costly_for_folds:
        return 1
    shares = [_HELD_OUT_TOKENS / train.token_count]
    if train.has_documents and not train.tokenised:
        shares.append(_HELD_OUT_DOCUMENTS / len(train.documents))
    return options.folds or min(FOLDS, math.ceil(FOLDS * max(shares)))


def fold_numbers(units: np.ndarray) -> np.ndarray:
    """Not drawn by the run's seed: runs on one corpus must be scored on the same sentences."""
    return assign_parts(units, [1] * FOLDS, seed=0)


class Overlap(NamedTuple):
    split: str
    shared: int
    sentences: int
    share_of_tokens: float

    @property
    def is_large(self) -> bool:
        return self.share_of_tokens >= _LARGE_SHARE

    def in_words(self) -> str:
        count = (
            f"{self.shared:,} of the {self.sentences:,} {self.split} sentences "
            f"{'is' if self.shared == 1 else 'are'} also in the training data"
        )
        if not self.is_large:
            return f"{count}."
        return (
            f"Warning: {count}, so that score is higher than new text will get. "
            "Train and score on different sentences."
        )


def _wording(sentence: Sentence) -> str:
    return wording("".join(sentence.tokens))


def _overlap(split: str, scored: Sequence[Sentence], is_shared: Sequence[bool]) -> Overlap:
    lengths = [len(each.tokens) for each in scored]
    share = float(np.average(is_shared, weights=lengths)) if scored else 0.0
    return Overlap(split, sum(is_shared), len(scored), share)


def _between_folds(train: Corpus, count: int) -> Overlap:
    """A sentence that is there twice may be scored in one fold, and learned from another."""
    folds, keys = fold_numbers(sampling_units(train)).tolist(), list(map(_wording, train.sentences))
    homes: dict[str, set[int]] = {}
    for key, fold in zip(keys, folds, strict=True):
        homes.setdefault(key, set()).add(fold)
    scored = [number for number, fold in enumerate(folds) if fold < count]
    is_shared = [bool(keys[each]) and len(homes[keys[each]]) > 1 for each in scored]
    return _overlap(VALIDATION, [train.sentences[each] for each in scored], is_shared)


def overlaps(data: Data, options: TrainOptions) -> list[Overlap]:
    """For each split that has any."""
    data, _ = data.learnable(options.nested)
    train, _ = budget(data.train, options.sentences, options.seed, options.documents)
    learned = set(map(_wording, train.sentences)) - {""}
    found = [
        _overlap(split, corpus.sentences, [_wording(each) in learned for each in corpus.sentences])
        for split, corpus in ((VALIDATION, data.dev), (TEST, data.test))
        if corpus
    ]
    if count := fold_count(train, data, options):
        found.insert(0, _between_folds(train, count))
    return [each for each in found if each.shared]
