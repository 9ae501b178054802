"""Keeping the rare words of raw text out of a model that is fitted to raw sentences."""

from dataclasses import replace

import numpy as np

from slf_app.compute.keys import KeyIndex, distinct
from slf_app.features.channels import distinct_keys
from slf_app.features.instances import starts_with_capital
from slf_app.features.layout import layout_channels
from slf_app.features.spelling import word_keys
from slf_app.features.vocabulary import vocabulary_of
from slf_app.learners.examples import Examples
from slf_app.methods.job import Job
from slf_app.options.methods import VocabularyOptions
from slf_app.tokens.batch import Batch
from slf_app.tokens.words import Words


def without_rare_words(
    job: Job, options: VocabularyOptions, examples: Examples, batch: Batch
) -> Examples:
    """`examples` are those of `batch`, which joins the job's labelled sentences and others. A
    spelling that only rare words have loses its hash, so no guess can be tested against it."""
    words, *others = examples.channels
    is_rare = rare_types(job, options, batch)
    wide, centre = (_renumbered(keys, keys[~is_rare]) for keys in (words.wide, words.centre))
    if job.features.layout:  # a rare word may also name a field, or open a line
        masked = layout_channels(with_rare_words_masked(job, options, batch))
        harmless = distinct_keys(
            [each.centre for each in (*masked, *layout_channels(job.labelled.batch))]
        )
        others = [replace(each, centre=_renumbered(each.centre, harmless)) for each in others]
    return replace(examples, channels=[replace(words, wide=wide, centre=centre), *others])


def with_rare_words_masked(job: Job, options: VocabularyOptions, batch: Batch) -> Batch:
    """For a learner that keeps its examples: each rare word gives way to a number, which keeps
    only whether it had a capital."""
    types = batch.words.types
    strings, has_capital = list(types.strings), starts_with_capital(types)
    for number in np.flatnonzero(rare_types(job, options, batch)).tolist():
        strings[number] = f"{'Rare' if has_capital[number] else 'rare'} {number}"
    return replace(batch, words=replace(batch.words, types=Words.of(strings)))


def rare_types(job: Job, options: VocabularyOptions, batch: Batch) -> np.ndarray:
    keys = word_keys(batch.words.types)
    folded = distinct(keys)[1]
    is_rare = np.bincount(folded[batch.words.ids])[folded] < options.min_count
    is_rare &= KeyIndex(word_keys(job.labelled.batch.words.types)).find(keys) < 0
    if job.raw.shards:
        common = vocabulary_of(job.raw, "word", options.min_count, options.max_words)
        is_rare &= common.index.find(keys) < 0
    return is_rare


def _renumbered(keys: np.ndarray, harmless: np.ndarray) -> np.ndarray:
    is_secret = KeyIndex(harmless.ravel()).find(keys) < 0
    renumbered = keys.copy()
    renumbered[is_secret] = distinct(keys[is_secret])[1]
    return renumbered
