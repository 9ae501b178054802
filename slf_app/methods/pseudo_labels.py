"""Raw sentences that a method labels for itself: which ones, how boldly, and learning from them
while their rare words stay out of the model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from slf_app.compute.keys import KeyIndex, distinct
from slf_app.compute.ragged import positions_of
from slf_app.features.channels import distinct_keys
from slf_app.features.instances import starts_with_capital
from slf_app.features.layout import layout_channels
from slf_app.features.spelling import word_keys
from slf_app.features.vocabulary import Vocabulary, vocabulary_of
from slf_app.learners.examples import Examples
from slf_app.learners.lattice import Lattice
from slf_app.learners.posterior import restricted
from slf_app.learners.tagger import SequenceTagger
from slf_app.methods.job import Addition, Fitter, Job
from slf_app.options.methods import VocabularyOptions
from slf_app.options.tagger import CrfOptions
from slf_app.tokens.batch import Batch, Labelled
from slf_app.tokens.words import Words

_SEARCHED_TOKENS = 20_000_000
_PASSAGE_TOKENS = 1000  # single sentences would be chosen for holding nothing new
_SHORT_PASSAGE = 50  # tokens of no evidence, so that a scrap cannot win by chance
_COMPARED_WORDS = 100_000


def pool_of(job: Job, tokens: int) -> Batch:
    """The passages whose words are most like those of the labelled text (Moore and Lewis 2010).
    A tagger's guesses are best there, and so is what it can learn."""
    text, labelled = job.raw.spread(_SEARCHED_TOKENS), job.labelled.batch
    vocabulary = vocabulary_of(text, "word", 2, _COMPARED_WORDS)
    rows = vocabulary.rows_of(labelled.words.types).take(labelled.words.ids)
    shares = np.bincount(rows[rows >= 0], minlength=len(vocabulary)) / labelled.token_count
    evidence = np.log((1 + shares * text.token_count / vocabulary.counts) / 2)
    task = partial(_likeness, vocabulary, np.append(evidence, 0))
    parts = text.map(task, "Choosing raw text", prepared=False)
    likeness, lengths = map(np.concatenate, zip(*parts, strict=True))
    return text.sentences(up_to(tokens, np.argsort(-likeness, kind="stable"), lengths))


def _likeness(
    vocabulary: Vocabulary, evidence: np.ndarray, batch: Batch
) -> tuple[np.ndarray, np.ndarray]:
    """For each sentence: that of its passage, and its own length."""
    by_token = evidence[vocabulary.rows_of(batch.words.types)].take(batch.words.ids)
    passages = batch.bounds[:-1] // _PASSAGE_TOKENS
    sums = np.bincount(passages, np.add.reduceat(by_token, batch.bounds[:-1]))
    means = sums / (np.bincount(passages, batch.lengths) + _SHORT_PASSAGE)
    return means[passages], batch.lengths


def up_to(tokens: int, order: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The first sentences in `order` that together reach so many tokens, in the text's order."""
    return np.sort(order[: np.searchsorted(np.cumsum(lengths[order]), tokens) + 1])


# A tagger with few labels misses spans, and favours its commonest label. Fed its own guesses it
# would do ever more of both, so it is nudged the other way before it labels raw text.
_OUTSIDE_BIASES = np.arange(-0.75, -4.1, -0.25).tolist()
_LEAST_DENSITY = 0.6  # of spans in raw text, against that in the labelled text
_BALANCING_STEPS, _LARGEST_BIAS = 6, 2
_SAMPLE_SENTENCES = 3000


def nudged(tagger: SequenceTagger, gold: Labelled, pool: Batch) -> SequenceTagger:
    sample = pool.select(np.arange(0, len(pool), 1 + len(pool) // _SAMPLE_SENTENCES))
    return _balanced(_bolder(tagger, gold, sample), gold, sample)


def _bolder(tagger: SequenceTagger, gold: Labelled, sample: Batch) -> SequenceTagger:
    count = gold.expected_counts(len(tagger.tag_set.labels)).sum()
    wanted = _LEAST_DENSITY * count * sample.token_count / gold.batch.token_count
    for bias, spans in tagger.find_at_each(sample, _OUTSIDE_BIASES):
        tagger = tagger.but(outside_bias=bias)
        if len(spans) >= wanted:
            break
    return tagger


def _balanced(tagger: SequenceTagger, gold: Labelled, sample: Batch) -> SequenceTagger:
    """So that it gives the labels in the proportions of the gold."""
    tag_set, lattice = tagger.tag_set, tagger.lattice(sample)

    def log_shares(counts: np.ndarray) -> np.ndarray:
        return np.log((counts + 1) / (counts + 1).sum())

    wanted = log_shares(gold.expected_counts(len(tag_set.labels)))
    opening = np.flatnonzero((tag_set.label_numbers >= 0) & ~tag_set.continuing)
    biases, biased = np.zeros(len(tag_set.labels), np.float32), tagger
    for _ in range(_BALANCING_STEPS):
        found = tag_set.decode(lattice.best_tags(biased.path_scores), sample.bounds)
        biases += wanted - log_shares(np.bincount(found.labels, minlength=len(wanted)))
        biases = biases.clip(-_LARGEST_BIAS, _LARGEST_BIAS)
        transitions = tagger.transitions.copy()
        transitions[:, opening] += biases[tag_set.label_numbers[opening]]
        biased = tagger.but(transitions=transitions)
    return biased


def filled_in(labelled: Labelled, tagger: SequenceTagger) -> Labelled:
    """Where a sentence is not annotated for some labels, the tagger's best guess that keeps to
    what is known. Sentences that are unknown only in stretches stay as they are."""
    batch, tag_set, is_filled = labelled.batch, tagger.tag_set, labelled.lacks_labels()
    assert labelled.unknown is not None
    lattice, possible = tagger.lattice(batch), tag_set.possible(labelled)
    emissions = np.concatenate([lattice.emissions(x)[:, : len(tag_set)] for x in lattice.pieces()])
    open_paths = Lattice.of_emissions(restricted(emissions, possible), batch.bounds)
    guessed = tag_set.decode(open_paths.best_tags(tagger.path_scores), batch.bounds)
    is_given = np.isin(guessed.starts, labelled.spans.starts)
    spans = guessed.take(is_given | is_filled[batch.sentence_of(guessed.starts)])
    unknown = labelled.unknown & ~is_filled.repeat(batch.lengths)[:, None]
    return replace(labelled, spans=spans, unknown=unknown)


def with_labels_filled_in(job: Job) -> Job:
    """For a detector: to it, a token that may have some label says nothing at all."""
    if not job.labelled.lacks_labels().any():
        return job
    tagger = replace(job, learner=Fitter("crf", CrfOptions())).fit()
    return replace(job, labelled=filled_in(job.labelled, tagger))


_LEAST_TOKENS = 25_000


@dataclass(frozen=True, eq=False)
class Silver:
    labelled: Labelled
    reasons: Sequence[str]
    """For each span, who vouches for it."""

    def drawn(
        self, job: Job, is_useful: np.ndarray, rng: np.random.Generator, times: int = 1
    ) -> "Silver":
        """Random ones of the useful sentences: so many times the gold's tokens, or 25,000."""
        batch, starts = self.labelled.batch, self.labelled.spans.starts
        tokens = times * max(_LEAST_TOKENS, job.labelled.batch.token_count)
        chosen = up_to(tokens, rng.permutation(np.flatnonzero(is_useful)), batch.lengths)
        firsts = np.searchsorted(starts, batch.bounds)
        spans = positions_of(firsts[chosen], firsts[chosen + 1])
        return Silver(self.labelled.select(chosen), [self.reasons[each] for each in spans])

    def additions(self, job: Job, stage: str) -> list[Addition]:
        return job.additions(stage, self.labelled.batch, self.labelled.spans, self.reasons)


def fit_with(job: Job, options: VocabularyOptions, silver: Labelled) -> SequenceTagger:
    """Fit the job's learner to its gold sentences and these."""
    both = Labelled.joined([job.labelled, silver])
    examples = job.examples(job.features, both)
    return job.fit(examples=without_rare_words(job, options, examples, both.batch))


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
