"""Scored sentences that the model also learns from. They flatter its scores."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from slf_app.documents.corpus import Corpus, Sentence
from slf_app.documents.splits import budget, sampling_units
from slf_app.options.training import TrainOptions
from slf_app.training.data import Data
from slf_app.training.folds import fold_count, fold_numbers
from slf_app.training.scoring import TEST, VALIDATION

# Of tokens, not of sentences: sound corpora repeat many short lines, such as headings.
_LARGE_SHARE = 0.2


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


def _letters(sentence: Sentence) -> str:
    """The same however the sentence is tokenised, cased or punctuated."""
    return "".join(filter(str.isalnum, "".join(sentence.tokens).casefold()))


def _overlap(split: str, scored: Sequence[Sentence], is_shared: Sequence[bool]) -> Overlap:
    lengths = [len(each.tokens) for each in scored]
    share = float(np.average(is_shared, weights=lengths)) if scored else 0.0
    return Overlap(split, sum(is_shared), len(scored), share)


def _between_folds(train: Corpus, count: int) -> Overlap:
    """A sentence that is there twice may be scored in one fold, and learned from another."""
    folds, keys = fold_numbers(sampling_units(train)).tolist(), list(map(_letters, train.sentences))
    homes: dict[str, set[int]] = {}
    for key, fold in zip(keys, folds, strict=True):
        homes.setdefault(key, set()).add(fold)
    scored = [number for number, fold in enumerate(folds) if fold < count]
    is_shared = [bool(keys[each]) and len(homes[keys[each]]) > 1 for each in scored]
    return _overlap(VALIDATION, [train.sentences[each] for each in scored], is_shared)


def overlaps(data: Data, options: TrainOptions) -> list[Overlap]:
    """For each split that has any."""
    train, _ = budget(data.train, options.sentences, options.seed, options.documents)
    learned = set(map(_letters, train.sentences)) - {""}
    found = [
        _overlap(split, corpus.sentences, [_letters(each) in learned for each in corpus.sentences])
        for split, corpus in ((VALIDATION, data.dev), (TEST, data.test))
        if corpus
    ]
    if count := fold_count(train, data, options):
        found.insert(0, _between_folds(train, count))
    return [each for each in found if each.shared]
