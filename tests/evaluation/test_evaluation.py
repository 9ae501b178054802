import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import corpus_of
from seqeval.metrics import f1_score, precision_score, recall_score

from slf_app.documents.corpus import Corpus, Document, Sentence, TokenSpan
from slf_app.evaluation.gold_set import GoldSet
from slf_app.evaluation.outcomes import outcomes
from slf_app.evaluation.scores import mentions_of, score, total
from slf_app.evaluation.significance import paired_bootstrap
from slf_app.tokens.schemes import parse_tag, tags_to_spans
from slf_app.tokens.tokeniser import Tokeniser

TAGS = st.sampled_from(["O", "B-X", "I-X", "B-Y", "I-Y"])


@given(st.lists(st.lists(st.tuples(TAGS, TAGS), min_size=1, max_size=8), min_size=1, max_size=4))
def test_scores_agree_with_seqeval(sentences):
    gold, predicted = ([[pair[side] for pair in each] for each in sentences] for side in (0, 1))
    plain = corpus_of(*("w " * len(each) for each in sentences))
    counts = total(
        score(
            *(
                mentions_of(
                    plain.with_spans(tags_to_spans(list(map(parse_tag, each))) for each in side)
                )
                for side in (gold, predicted)
            )
        ).values()
    )
    theirs = [
        measure(gold, predicted, zero_division=0)
        for measure in (precision_score, recall_score, f1_score)
    ]
    assert [counts.precision or 0, counts.recall or 0, counts.f1 or 0] == pytest.approx(theirs)


def test_each_kind_of_error():
    gold = corpus_of("[a X] [b X] [c d X] [e X] f")
    predicted = corpus_of("[a X] [b Y] [c X] d e [f X]")
    kinds = [each.kind for each in outcomes(mentions_of(gold), mentions_of(predicted))]
    assert kinds == ["Correct", "Wrong type", "Wrong boundary", "Missed", "Spurious"]


def test_the_bootstrap_tells_a_real_lead_from_chance():
    gold = corpus_of(*["[a X] b"] * 100)
    truth = mentions_of(gold)
    lead = paired_bootstrap(gold, truth, truth[:50])
    assert (lead.first, lead.second) == pytest.approx((1, 2 / 3))
    assert 0.2 < lead.low < 1 / 3 < lead.high < 0.45
    assert paired_bootstrap(gold, truth[:51], truth[50:]).could_be_chance


def test_gold_edges_give_no_hint_in_text_with_character_spans():
    sentence = Sentence(("EUR", "USD", "rose"), (0, 3, 7), (TokenSpan(0, 1, "X"),))
    corpus = Corpus((Document.of_sentences("1", "EURUSD rose", (sentence,)),), tokenised=False)
    assert GoldSet(corpus, Tokeniser()).batch.sentence_tokens(0) == ["EURUSD", "rose"]
