"""A tagger with few labels misses spans, and favours its commonest label. Fed its own guesses it
would do ever more of both, so it is nudged the other way before it labels raw text."""

import numpy as np

from slf_app.learners.tagger import SequenceTagger
from slf_app.tokens.batch import Batch, Labelled

_CAUTIONS = np.arange(-0.75, -4.1, -0.25).tolist()
_LEAST_DENSITY = 0.6  # of spans in raw text, against that in the labelled text
_BALANCING_STEPS, _LARGEST_BIAS = 6, 2
_SAMPLE_SENTENCES = 3000


def nudged(tagger: SequenceTagger, gold: Labelled, pool: Batch) -> SequenceTagger:
    sample = pool.select(np.arange(0, len(pool), 1 + len(pool) // _SAMPLE_SENTENCES))
    return _balanced(_bolder(tagger, gold, sample), gold, sample)


def _bolder(tagger: SequenceTagger, gold: Labelled, sample: Batch) -> SequenceTagger:
    wanted = _LEAST_DENSITY * len(gold.spans) * sample.token_count / gold.batch.token_count
    for caution, spans in tagger.find_at_each(sample, _CAUTIONS):
        tagger = tagger.but(caution=caution)
        if len(spans) >= wanted:
            break
    return tagger


def _balanced(tagger: SequenceTagger, gold: Labelled, sample: Batch) -> SequenceTagger:
    """So that it gives the labels in the proportions of the gold."""
    tag_set, lattice = tagger.tag_set, tagger.lattice(sample)

    def log_shares(labels: np.ndarray) -> np.ndarray:
        counts = np.bincount(labels, minlength=len(tag_set.labels)) + 1
        return np.log(counts / counts.sum())

    opening = np.flatnonzero((tag_set.label_numbers >= 0) & ~tag_set.continuing)
    biases, biased = np.zeros(len(tag_set.labels), np.float32), tagger
    for _ in range(_BALANCING_STEPS):
        found = tag_set.decode(lattice.best_tags(biased.path_scores), sample.bounds)
        biases += log_shares(gold.spans.labels) - log_shares(found.labels)
        biases = biases.clip(-_LARGEST_BIAS, _LARGEST_BIAS)
        transitions = tagger.transitions.copy()
        transitions[:, opening] += biases[tag_set.label_numbers[opening]]
        biased = tagger.but(transitions=transitions)
    return biased
