"""The simulated annotator reveals what it is paid for, and no more."""

import pytest

from slf_app.errors import InputError
from slf_app.learners import crf

OPTIONS = {"method": "active-learning", "strategy": "stretches", "label_budget": 400, "rounds": 2}


def test_stretches_reveal_only_the_counted_tokens(train, monkeypatch):
    given, fit = [], crf.fit
    monkeypatch.setattr(crf, "fit", lambda *each: given.append(each[0]) or fit(*each))
    _, results = train(**OPTIONS)
    last = given[-1]
    known = last.possible.sum(axis=1) == 1
    assert 400 <= results[-1].labelled_tokens == known.sum() < 410 < len(known)
    assert {last.tag_set.names[tag] for tag in last.tags[~known]} == {"O"}
    assert results[-1].f1("test") > results[0].f1("test")
    assert results[-1].in_words("F1").startswith(f"Round 2 ({known.sum()} labelled tokens): ")


def test_a_learner_that_would_take_unlabelled_words_for_outside_is_refused(train):
    with pytest.raises(InputError, match="partly labelled"):
        train(**OPTIONS, learner="crfsuite")
