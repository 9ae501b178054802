from dataclasses import replace

import numpy as np
import pytest
from making import corpus_of

from slf_app.features.layout import layout_channels
from slf_app.features.spelling import ATTRIBUTES, spelling_keys
from slf_app.methods.pseudo_labels import without_rare_words
from slf_app.options.methods import VocabularyOptions
from slf_app.tokens.batch import Labelled
from slf_app.tokens.words import Words


@pytest.fixture(scope="module")
def job(train):
    return train(method="self-training", rounds=0, sentences=20)[0].preparation.job


def spellings_held(job, min_count, word):
    added = corpus_of("Zyxq met Qwopple .", "qwopple left .")
    labelled = Labelled.joined([job.labelled, Labelled.of(added, job.tag_set.labels)])
    examples = without_rare_words(
        job,
        VocabularyOptions(min_count=min_count),
        job.examples(job.features, labelled),
        labelled.batch,
    )
    words = examples.channels[0]
    is_held = np.isin(spelling_keys(Words.of([word]))[0], np.append(words.wide, words.centre))
    return {name for name, held in zip(ATTRIBUTES, is_held, strict=True) if held}


def test_a_rare_word_leaves_no_spelling_that_gives_it_away(job):
    telling = {"word", "cased", "prefix4", "suffix4", "suffix3"}
    assert telling <= spellings_held(job, 1, "Zyxq")
    assert not telling & spellings_held(job, 2, "Zyxq")
    assert "shape" in spellings_held(job, 2, "Zyxq")
    assert telling <= spellings_held(job, 2, "Qwopple")
    assert not telling & spellings_held(job, 3, "Qwopple")


def test_a_labelled_word_stays_however_rare(job):
    assert "word" in spellings_held(job, 10**6, job.labelled.batch.tokens(0, 1)[0])


@pytest.mark.parametrize(("min_count", "is_held"), [(1, True), (2, False)])
def test_a_rare_word_does_not_stay_as_the_name_of_a_field(job, min_count, is_held):
    job = replace(job, features=job.features.but(layout=True))
    added, other = (
        Labelled.of(corpus_of(f"{word} : left"), job.tag_set.labels) for word in ("Zyxq", "Qwop")
    )
    own, others = (layout_channels(each.batch)[1].centre for each in (added, other))
    both = Labelled.joined([job.labelled, added])
    examples = without_rare_words(
        job, VocabularyOptions(min_count=min_count), job.examples(job.features, both), both.batch
    )
    held = np.concatenate([each.centre.ravel() for each in examples.channels])
    assert np.isin(np.setdiff1d(own, others), held).any() == is_held
