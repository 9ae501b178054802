"""The CRF against brute force, and against CRFsuite."""

from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pytest
from making import corpus_of, token_spans_of
from scipy.special import logsumexp

from slf_app.features.features import Features
from slf_app.features.lexicon import Lexicon
from slf_app.features.spelling import word_keys
from slf_app.learners import crfsuite
from slf_app.learners.examples import Examples
from slf_app.learners.explanation import explain
from slf_app.learners.likelihood import Likelihood
from slf_app.learners.linear import LinearTagger
from slf_app.options.tagger import CrfsuiteOptions
from slf_app.tokens.batch import Batch, Labelled
from slf_app.tokens.schemes import parse_tag, spans_to_tags, tags_to_spans
from slf_app.tokens.tag_set import TagSet

CORPUS = corpus_of("[Ada Quill P] saw [Rom L]", "[Rom L]", "no [Ada P] here")


class Toy:
    """A CRF with random weights, whose paths are scored one by one."""

    def __init__(self, scheme):
        rng, self.scheme = np.random.default_rng(0), scheme
        self.tag_set = TagSet(labels=("L", "P"), scheme=scheme)
        self.labelled = Labelled.of(CORPUS, ("L", "P"))
        keys = word_keys(self.labelled.batch.words.types)
        features = Features(window=3, shape_pairs=True).plus(
            Lexicon.of("real", keys, rng.normal(size=(len(keys) + 1, 2)))
        )
        self.examples = Examples.of(self.labelled, features, self.tag_set)
        self.likelihood = Likelihood(self.examples, 3, 0.1)
        self.vector = rng.normal(0, 0.3, self.likelihood.size).astype(np.float32)
        weights, transitions = self.likelihood.unpack(self.vector)
        keys = {"wide_keys": self.likelihood.wide_keys, "centre_keys": self.likelihood.centre_keys}
        self.tagger = LinearTagger(
            tag_set=self.tag_set,
            features=features,
            transitions=transitions,
            **keys,
            **weights._asdict(),
        )

    def emission(self, token, first, last):
        tagger, total = self.tagger, np.zeros(len(self.tag_set))
        for offset, seen in enumerate(range(token - 1, token + 2)):
            row = tagger.edge.astype(float)
            if first <= seen < last:
                row = sum(
                    tagger.wide[tagger.wide_keys == key][0]
                    for each in self.examples.channels
                    for key in each.wide[each.rows[seen]]
                )
                row = (
                    row
                    + self.examples.channels[0].dense[self.examples.channels[0].rows[seen]]
                    @ tagger.dense
                )
            total += row.reshape(3, -1)[offset]
        words = self.examples.channels[0]
        return total + sum(
            tagger.centre[tagger.centre_keys == key][0] for key in words.centre[words.rows[token]]
        )

    def spans(self, path):
        return tags_to_spans([parse_tag(self.tag_set.names[tag]) for tag in path])

    def paths(self):
        """For each sentence: its bounds, and the score of each well-formed path."""
        edge = len(self.tag_set)
        for first, last in pairwise(self.labelled.batch.bounds):
            emissions = [self.emission(token, first, last) for token in range(first, last)]
            yield (
                first,
                last,
                {
                    path: sum(each[tag] for each, tag in zip(emissions, path, strict=True))
                    + sum(self.tagger.transitions[pair] for pair in pairwise((edge, *path, edge)))
                    for path in product(range(edge), repeat=last - first)
                    if spans_to_tags(self.spans(path), len(path), self.scheme)
                    == [self.tag_set.names[tag] for tag in path]
                },
            )


@pytest.fixture(scope="module", params=["iob2", "iobes"])
def toy(request):
    return Toy(request.param)


def test_likelihood_is_that_of_all_valid_paths(toy):
    losses = (
        logsumexp(list(scores.values())) - scores[tuple(toy.examples.tags[first:last])]
        for first, last, scores in toy.paths()
    )
    expected = sum(losses) + 0.1 * np.square(toy.vector).sum()
    assert toy.likelihood(toy.vector, np.empty_like(toy.vector)) == pytest.approx(
        expected, rel=1e-4
    )


WEIGHTS = np.array([0.25, 2.0, 1.0])
KNOWN = np.array([1, 0, 0, 1, 1, 0, 1, 1], bool)


def possible(toy):
    return np.eye(len(toy.tag_set), dtype=bool)[toy.examples.tags] | ~KNOWN[:, None]


def loss_and_gradient(toy, examples, l2=0.0):
    gradient = np.empty_like(toy.vector)
    return Likelihood(examples, 3, l2)(toy.vector, gradient), gradient


def test_a_weight_counts_as_so_many_copies(toy):
    batch, tags = toy.labelled.batch, toy.examples.tags
    tokens = np.array([0, 1, 2, 3, 5, 6, 7, 5, 6, 7])
    channels = [replace(each, rows=each.rows[tokens]) for each in toy.examples.channels]
    copies = Examples(channels, batch.select(np.array([0, 2, 2])), tags[tokens], toy.tag_set)
    assert batch.bounds.tolist() == [0, 4, 5, 8]
    loss, gradient = loss_and_gradient(toy, replace(toy.examples, weights=np.array([1, 0, 2])))
    expected_loss, expected_gradient = loss_and_gradient(toy, copies)
    assert loss == pytest.approx(expected_loss, rel=1e-4)
    assert gradient == pytest.approx(expected_gradient, abs=1e-4)


def test_partial_labels_accept_every_path_with_the_known_tags(toy):
    expected = 0
    for weight, (first, last, scores) in zip(WEIGHTS, toy.paths(), strict=True):
        tags, known = toy.examples.tags[first:last], KNOWN[first:last]
        right = [score for path, score in scores.items() if (path == tags)[known].all()]
        expected += weight * (logsumexp(list(scores.values())) - logsumexp(right))
    loss, _ = loss_and_gradient(toy, replace(toy.examples, weights=WEIGHTS, possible=possible(toy)))
    assert loss == pytest.approx(expected, rel=1e-4)


def test_soft_labels_count_as_the_paths_that_they_mix(toy):
    """The two labellings differ in whether one span is there, and in another's label."""
    other = Labelled.of(
        corpus_of("Ada Quill saw [Rom L]", "[Rom P]", "no [Ada P] here"), ("L", "P")
    )
    first = replace(toy.examples, weights=WEIGHTS)
    second = replace(first, tags=toy.tag_set.encode(other.spans, len(first.tags)))
    one_hot = np.eye(len(toy.tag_set))
    soft = replace(first, soft=0.7 * one_hot[first.tags] + 0.3 * one_hot[second.tags])
    results = (loss_and_gradient(toy, each) for each in (soft, first, second))
    for mixed, one, another in zip(*results, strict=True):
        assert mixed == pytest.approx(0.7 * one + 0.3 * another, rel=1e-4, abs=1e-4)


@pytest.mark.parametrize("labels", ["hard", "soft", "partial"])
def test_gradient_matches_finite_differences(toy, labels):
    given = {
        "hard": {},
        "soft": {"soft": toy.tagger.marginals(toy.labelled.batch)},
        "partial": {"possible": possible(toy)},
    }
    likelihood = Likelihood(replace(toy.examples, weights=WEIGHTS, **given[labels]), 3, 0.1)
    gradient = np.empty_like(toy.vector)
    vector = toy.vector / 2
    scratch = np.empty_like(vector)
    rng = np.random.default_rng(1)
    likelihood(vector, gradient)
    for block in range(5):
        step = np.zeros_like(vector)
        weights, transitions = likelihood.unpack(step)
        part = [*weights, transitions][block]
        part[:] = rng.normal(0, 0.01, part.shape)
        slope = (likelihood(vector + step, scratch) - likelihood(vector - step, scratch)) / 2
        assert gradient @ step == pytest.approx(slope, rel=0.02, abs=2e-4)


def test_best_path_and_span_confidences(toy):
    batch = toy.labelled.batch
    found = token_spans_of(toy.tagger.find(batch, confidence=True), batch, toy.tag_set.labels)
    assert any(found)
    for spans, (_, _, scores) in zip(found, toy.paths(), strict=True):
        assert [each[:3] for each in spans] == [
            each[:3] for each in toy.spans(max(scores, key=scores.get))
        ]
        for span in spans:
            holding = [score for path, score in scores.items() if span[:3] in toy.spans(path)]
            assert span[3] == pytest.approx(
                np.exp(logsumexp(holding) - logsumexp(list(scores.values()))), abs=1e-4
            )


def test_the_parts_of_an_explanation_sum_to_the_spans_lead(toy):
    sentence, (_, _, scores) = toy.labelled.batch.select(np.array([0])), next(toy.paths())
    best = max(scores, key=scores.get)
    without = next(path for path in scores if toy.spans(path) == toy.spans(best)[1:])
    assert sum(part.score for part in explain(toy.tagger, sentence, 0, None)) == pytest.approx(
        scores[best] - scores[without], abs=1e-3
    )


def test_explanations_cover_every_feature_of_the_default_model(model, example):
    sentence = Batch.of(next(each.sentences for each in example.test.documents if each.spans))
    parts = explain(model.tagger, sentence, 0, None)
    tagger, spans = model.tagger, model.tagger.find(sentence)
    emissions, edge = tagger.lattice(sentence).emissions(sentence.bounds), len(tagger.tag_set)
    best, without = (
        emissions[np.arange(len(tags)), tags].sum()
        + sum(tagger.path_scores[pair] for pair in pairwise((edge, *tags, edge)))
        for tags in (
            tagger.tag_set.encode(each, sentence.token_count)
            for each in (spans, spans.take(np.arange(1, len(spans))))
        )
    )
    assert sum(part.score for part in parts) == pytest.approx(best - without, abs=1e-3)
    assert {"word", "word vector", "SLF"} <= {part.source for part in parts}


@pytest.mark.parametrize("l1", [0, 0.1])
def test_crfsuites_decoder_and_ours_give_the_same_tags(example, l1):
    labels = tuple(example.train.labels)
    keys = word_keys(Batch.of(example.train.sentences).words.types)
    features = Features().plus(
        Lexicon.of("negative", keys, -np.random.default_rng(0).random((len(keys) + 1, 2)))
    )
    examples = Examples.of(
        Labelled.of(example.train, labels), features, TagSet(labels=labels, scheme="iob2")
    )
    naming, batch = crfsuite.FeatureNames(examples.channels, 5), Batch.of(example.test.sentences)
    peer = crfsuite.train(examples, naming, CrfsuiteOptions(l1=l1, l2=0.1))
    tagger = crfsuite.compiled(peer, naming, examples, features)
    theirs = [
        int(tag)
        for items in naming.sentences(features.channels(batch), batch.bounds)
        for tag in peer.predict_single(items)
    ]
    assert tagger.lattice(batch).best_tags(tagger.path_scores).tolist() == theirs
    assert tagger.dense.any()
