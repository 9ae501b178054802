"""The kernels' shortcuts for many tags, against the textbook algorithms in double precision."""

from itertools import pairwise

import numpy as np
import pytest
from making import corpus_of
from scipy.special import logsumexp

from slf_app.compute.lanes import pad
from slf_app.features.features import Features
from slf_app.learners import crf
from slf_app.learners.chain import IMPOSSIBLE, Chain
from slf_app.learners.examples import Examples
from slf_app.learners.lattice import Lattice
from slf_app.learners.likelihood import Likelihood
from slf_app.learners.posterior import Posterior
from slf_app.options.tagger import CrfOptions
from slf_app.tokens.batch import Labelled
from slf_app.tokens.tag_set import TagSet

LABELS = tuple(f"L{number}" for number in range(60))
BOUNDS = np.array([0, 1, 8, 80])


@pytest.fixture(params=[("iob2", 0.01), ("iobes", 0.005), ("tokens", 0.01), ("iob2", 1)], ids=str)
def problem(request):
    """Scores, and transitions of which a share of those between labels is not 0."""
    (scheme, share), rng = request.param, np.random.default_rng(0)
    tag_set = TagSet(labels=LABELS, scheme=scheme)
    labels = np.append(tag_set.label_numbers, -1)
    learned = (labels[:, None] == labels) | (labels[:, None] < 0) | (labels < 0)
    learned |= rng.random(learned.shape) < share
    transitions = np.where(tag_set.allowed, rng.normal(0, 2, learned.shape) * learned, IMPOSSIBLE)
    return rng.normal(0, 3, (BOUNDS[-1], len(tag_set))).astype(np.float32), transitions, learned


def onward(scores, transitions, combine):
    rows = [transitions[-1, :-1] + scores[0]]
    for row in scores[1:]:
        rows.append(combine(rows[-1][:, None] + transitions[:-1, :-1], axis=0) + row)
    return np.array(rows)


def test_the_best_path_has_the_best_score(problem):
    scores, transitions, _ = problem
    tags = Lattice.of_emissions(scores, BOUNDS).best_tags(transitions)
    for first, last in pairwise(BOUNDS):
        best = (onward(scores[first:last], transitions, np.max)[-1] + transitions[:-1, -1]).max()
        steps = sum(transitions[pair] for pair in pairwise((-1, *tags[first:last], -1)))
        assert scores[range(first, last), tags[first:last]].sum() + steps == pytest.approx(best)


def test_marginals_and_expected_transitions(problem):
    scores, transitions, learned = problem
    marginals, counts = [], np.zeros(transitions.shape)
    for first, last in pairwise(BOUNDS):
        own = scores[first:last]
        before = onward(own, transitions, logsumexp)
        after = onward(own[::-1], transitions.T, logsumexp)[::-1]
        whole = logsumexp(before[-1] + transitions[:-1, -1])
        marginals.extend(np.exp(before + after - own - whole))
        pairs = before[:-1, :, None] + transitions[:-1, :-1] + after[1:, None]
        counts[:-1, :-1] += np.exp(pairs - whole).sum(axis=0)
        counts[-1, :-1] += marginals[first]
        counts[:-1, -1] += marginals[-1]
    posterior = Posterior.of(pad(scores), BOUNDS, Chain(transitions))
    np.testing.assert_allclose(posterior.marginals(), marginals, atol=1e-4)
    found = posterior.expected_pairs(*np.nonzero(learned))
    np.testing.assert_allclose(found, counts[learned], atol=1e-4)


def test_a_thinned_crf_learns_every_label_and_keeps_few_weights(monkeypatch):
    monkeypatch.setattr(crf, "_MANY_WEIGHTS", 0)
    monkeypatch.setattr(crf, "_FULL_WEIGHTS", 0)
    lines = [f"see [a{a} b{a} {a}] [c{b} {b}] now" for a, b in pairwise(LABELS)]
    labelled, features = Labelled.of(corpus_of(*lines * 3), LABELS), Features(window=3)
    examples = Examples.of(labelled, features, TagSet(labels=LABELS, scheme="iob2"))
    tagger = crf.fit(examples, features, CrfOptions())
    found = tagger.find(labelled.batch)
    assert tagger.tag_set.encode(found, len(examples.tags)).tolist() == examples.tags.tolist()
    assert np.count_nonzero(tagger.wide) < tagger.wide.size / 10
    assert np.count_nonzero(tagger.transitions) < tagger.transitions.size / 10

    thin, rng = crf.ThinLikelihood(Likelihood(examples, 3, 0.1)), np.random.default_rng(0)
    point, step = (rng.normal(0, size, thin.size).astype(np.float32) for size in (0.2, 0.003))
    gradient = np.empty_like(point)
    slope = (thin(point + step, gradient) - thin(point - step, gradient)) / 2
    thin(point, gradient)
    assert gradient @ step == pytest.approx(slope, rel=0.02)
