"""Not annotated is not "outside"."""

from dataclasses import replace

import numpy as np
import pytest
from making import corpus_of, without_people

from slf_app.documents.corpus import Corpus, Document, spaced_sentence
from slf_app.documents.spans import CharacterSpan, Stretch, wording
from slf_app.errors import InputError
from slf_app.tokens.batch import Batch, Labelled
from slf_app.tokens.phrases import sentence_fingerprints
from slf_app.tokens.recombining import with_spans_swapped
from slf_app.tokens.tag_set import TagSet
from slf_app.training.data import Data

QUICK = {"method": "supervised", "steps": 40}


def open_tags(corpus, scheme="iob2"):
    tag_set = TagSet(labels=("L", "P"), scheme=scheme)
    possible = tag_set.possible(Labelled.of(corpus, tag_set.labels))
    return [" ".join(np.array(tag_set.names)[row]) for row in possible]


def annotated(corpus, *stretches):
    documents = (replace(each, annotated=stretches) for each in corpus.documents)
    return replace(corpus, documents=tuple(documents))


def test_each_token_has_the_tags_that_its_annotation_leaves_open():
    only_people = Stretch(0, 11, frozenset("P"))
    corpus = annotated(corpus_of("[Ada P] saw Rom and Oslo"), only_people, Stretch(12, 15))
    assert open_tags(corpus) == ["B-P", "O B-L", "O B-L I-L", "O", "O B-L I-L B-P I-P"]


def test_a_token_without_a_tag_may_have_any():
    corpus = annotated(corpus_of("[Ada P] saw", task="tokens"), Stretch(0, 3))
    assert open_tags(corpus, "tokens") == ["P", "L P"]


def test_a_span_across_given_sentences_is_not_learned_as_outside():
    cut = spaced_sentence(["in", "St."]), spaced_sentence(["Paul", "too"], 7)
    corpus = Corpus((Document("", "in St. Paul too", (CharacterSpan(3, 11, "L"),), cut=cut),))
    assert open_tags(corpus) == ["O", "O B-L I-L", "O B-L I-L", "O"]


def test_what_is_unknown_stays_with_its_tokens():
    partly = annotated(corpus_of("[Ada Ek P] saw odd"), Stretch(0, 10))
    parts = [Labelled.of(each, "P") for each in (corpus_of("[Bo P] left"), partly)]
    both = Labelled.joined(parts).select(np.array([1, 0]))
    for seed in range(4):
        batch, unknown = (
            (swapped := with_spans_swapped(both, np.random.default_rng(seed))).batch,
            swapped.unknown,
        )
        assert np.array(batch.tokens(0, batch.token_count))[unknown[:, 0]].tolist() == ["odd"]


@pytest.mark.parametrize("role", ["train", "silver"])
def test_a_label_that_was_not_looked_for_is_not_unlearned(train, example, role):
    def recall(is_said):
        corpus = without_people(example.train, is_said)
        data = Data(corpus, test=example.test)
        if role == "silver":
            data = replace(data, train=corpus.select(range(40)), silver=corpus)
        return train(data, silver_weight=1, **QUICK)[1][-1].series["test"]["model"]["PER"].recall

    assert recall(is_said=True) > recall(is_said=False) + 0.25


@pytest.mark.parametrize("tokenised", [True, False])
def test_sentences_that_nobody_annotated_are_neither_learned_from_nor_scored(train, tokenised):
    text = "Ada left early today .\nBo stayed all the long day .\nAda left ."
    lines = text.splitlines()
    cut = tuple(spaced_sentence(each.split(), text.rindex(each)) for each in lines)
    spans, done = (CharacterSpan(0, 3, "P"),), (Stretch(0, cut[1].end),)
    corpus = Corpus((Document("", text, spans, annotated=done, cut=cut),) * 5, tokenised=tokenised)
    training, [result] = train(Data(corpus, test=corpus), **QUICK)
    assert len(training.preparation.job.labelled.batch) == 10
    assert result.series["test"]["model"] == {"P": (5, 5, 5)}
    assert "training data left out, since nobody annotated them: 5." in " ".join(training.notes())


def test_another_learner_leaves_partly_annotated_sentences_out_and_says_so(train, example):
    corpus = without_people(example.train, is_said=True)
    training, _ = train(Data(corpus), learner="crfsuite", **QUICK)
    assert len(training.preparation.job.labelled.batch) == 40
    assert f"only the CRF reads them: {len(corpus.sentences) - 40}." in " ".join(training.notes())
    with pytest.raises(InputError, match="Choose the CRF"):
        train(
            Data(annotated(corpus, Stretch(0, 10**6, frozenset({"PER"})))),
            learner="crfsuite",
            **QUICK,
        )


def test_nested_spans_are_flattened_and_counted(train):
    spans = CharacterSpan(0, 12, "ORG"), CharacterSpan(8, 12, "LOC")
    corpus = Corpus((Document("", "Bank of Oslo fell", spans),), tokenised=False)
    training, [result] = train(Data(corpus), **QUICK)
    assert training.model(result).labels == ("ORG",)
    assert "the model is flat: 1 of 2." in " ".join(training.notes())


def test_fingerprints_know_the_repeats_that_wording_knows():
    texts = [
        "Ada left .",
        "ADA  left",
        "A da-left",
        "Ada left 2",
        "Ada lef",
        "Éva left",
        "éva left",
    ]
    prints = sentence_fingerprints(Batch.of_tokens([each.split() for each in texts])).tolist()
    words = list(map(wording, texts))
    assert list(map(prints.index, prints)) == list(map(words.index, words)) == [0, 0, 0, 3, 4, 5, 5]
