"""More sentences to learn from, made by swapping spans of one label for each other."""

from dataclasses import replace

import numpy as np

from slf_app.learners.tagger import SequenceTagger
from slf_app.methods.job import Job
from slf_app.methods.rare_words import without_rare_words
from slf_app.options.methods import VocabularyOptions
from slf_app.tokens.batch import Labelled
from slf_app.tokens.gaps import sentence_gaps
from slf_app.tokens.recombining import with_spans_swapped

ENOUGH_TOKENS = 80_000
_MOST_COPIES = 3
_POOL_TOKENS, _RAW_TOKENS = 500_000, 40_000


def _sentences_with_spans(labelled: Labelled) -> Labelled:
    return labelled.select(np.unique(labelled.batch.sentence_of(labelled.spans.starts)))


def with_swapped_copies(job: Job) -> Job:
    """With plenty of labels this gains nothing, so the copies thin out as the corpus grows."""
    labelled, rng = job.labelled, job.rng()
    if job.features.layout and len(labelled.spans):  # documents are mostly prose without spans
        labelled = _sentences_with_spans(labelled)
    count = min(_MOST_COPIES, ENOUGH_TOKENS // labelled.batch.token_count)
    copies = [with_spans_swapped(labelled, rng) for _ in range(count)]
    if job.features.layout and copies:  # tokens that come already cut have no layout to lean on
        batch = copies[0].batch
        copies[0] = replace(copies[0], batch=replace(batch, gaps=sentence_gaps(batch.bounds)))
    return replace(job, labelled=Labelled.joined([job.labelled, *copies]))


def fit_with_raw_spans(
    job: Job, options: VocabularyOptions, tagger: SequenceTagger
) -> SequenceTagger | None:
    """A form gives its spans away, and prose does not. Swapping the spans found in raw documents
    puts the names that forms revealed into prose. None if the tagger finds no spans."""
    pool, rng = job.raw.prepare(job.raw.first(_POOL_TOKENS).shards[0].load()), job.rng()
    if not len(spans := tagger.find(pool)):
        return None
    found = _sentences_with_spans(Labelled(pool, spans))
    order = rng.permutation(len(found.batch))
    count = np.searchsorted(np.cumsum(found.batch.lengths[order]), _RAW_TOKENS) + 1
    silver = with_spans_swapped(found.select(np.sort(order[:count])), rng)
    both = Labelled.joined([job.labelled, silver])
    examples = job.examples(job.features, both)
    return job.fit(examples=without_rare_words(job, options, examples, both.batch))
