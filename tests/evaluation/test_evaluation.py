import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import corpus_of
from scipy.optimize import linear_sum_assignment
from seqeval.metrics import f1_score, precision_score, recall_score
from seqeval.metrics.sequence_labeling import get_entities

from slf_app.documents.corpus import Corpus, Document, Sentence
from slf_app.documents.spans import EVERYWHERE, CharacterSpan, Stretch
from slf_app.errors import InputError
from slf_app.evaluation.alignment import aligned
from slf_app.evaluation.gold_set import GoldSet
from slf_app.evaluation.outcomes import outcomes, paired
from slf_app.evaluation.report import seqeval_report
from slf_app.evaluation.scores import score, spans_of, total
from slf_app.evaluation.significance import paired_bootstrap
from slf_app.tokens.tokeniser import Tokeniser

TAGS = st.sampled_from(["O", "B-X", "I-X", "B-Y", "I-Y"])
RANGES = st.sets(st.tuples(st.integers(0, 14), st.integers(1, 6)), max_size=8)


def spans(*rows):
    return tuple(CharacterSpan(*each) for each in rows)


def uncut(text, *rows, annotated=EVERYWHERE):
    return Corpus((Document("", text, spans(*rows), annotated=annotated),), tokenised=False)


@given(st.lists(st.lists(st.tuples(TAGS, TAGS), min_size=1, max_size=8), min_size=1, max_size=4))
def test_scores_agree_with_seqeval(sentences):
    gold, predicted = ([[pair[side] for pair in each] for each in sentences] for side in (0, 1))
    truth, guesses = (
        [spans(*((a, b + 1, label) for label, a, b in get_entities(tags))) for tags in side]
        for side in (gold, predicted)
    )
    corpus = Corpus(tuple(Document("", "w" * 8, each) for each in truth))
    counts = total(score(corpus, guesses).values())
    theirs = [
        measure(gold, predicted, zero_division=0)
        for measure in (precision_score, recall_score, f1_score)
    ]
    assert [counts.precision or 0, counts.recall or 0, counts.f1 or 0] == pytest.approx(theirs)


def test_each_kind_of_error():
    gold = corpus_of("[a X] [b X] [c d X] [e X] f")
    predicted = corpus_of("[a X] [b Y] [c X] d e [f X]")
    kinds = [each.kind for each in outcomes(gold, spans_of(predicted))]
    assert kinds == ["Correct", "Wrong type", "Wrong boundary", "Missed", "Spurious"]


def test_each_of_nested_spans_has_its_own_outcome():
    gold = uncut("Bank of New York Mellon", (0, 23, "ORG"), (0, 23, "BRAND"), (8, 16, "LOC"))
    found = [spans((0, 23, "ORG", 0.9), (17, 23, "PER"), (12, 16, "LOC"), (0, 23, "LAW"))]
    assert [(e.kind, e.predicted.label) for e in outcomes(gold, found)] == [
        ("Wrong type", "LAW"),
        ("Correct", "ORG"),
        ("Wrong boundary", "LOC"),
        ("Spurious", "PER"),
    ]
    kinds = sorted(each.kind for each in outcomes(gold, [found[0][:1]]))
    assert kinds == ["Correct", "Missed", "Missed"]
    assert total(score(gold, found).values()) == (1, 4, 3)
    assert re.search(r"micro avg +0.2500 +0.3333 +0.2857 +3\n", seqeval_report(gold, found))


@given(RANGES, RANGES)
def test_as_many_overlapping_spans_are_paired_as_can_be(first, second):
    ours, theirs = (
        [CharacterSpan(start, start + size, label) for start, size in side]
        for side, label in ((first, "A"), (second, "B"))
    )
    table = np.array([a.start < b.end and b.start < a.end for a in ours for b in theirs])
    table = table.reshape(len(ours), len(theirs))
    pairs, only_ours, only_theirs = paired(set(ours), set(theirs))
    assert len(pairs) == table[linear_sum_assignment(table, maximize=True)].sum()
    assert all(table[ours.index(a), theirs.index(b)] for a, b in pairs)
    assert (len(only_ours), len(only_theirs)) == (len(ours) - len(pairs), len(theirs) - len(pairs))


def test_a_prediction_counts_only_where_its_label_was_annotated():
    annotated = (Stretch(0, 9), Stretch(10, 17, frozenset("P")))
    gold = uncut("Bo, Rome. Ek, Ur. Al, Ys.", (0, 2, "P"), (18, 20, "P"), annotated=annotated)
    counted = spans((0, 2, "P"), (4, 8, "L"), (4, 12, "P"), (10, 12, "P"))
    others = spans((4, 12, "L"), (14, 16, "L"), (14, 20, "P"), (18, 20, "P"), (22, 24, "L"))
    assert score(gold, [counted + others]) == {"L": (0, 1, 0), "P": (1, 3, 1)}
    assert tuple(each.predicted for each in outcomes(gold, [counted + others])) == counted


def test_predictions_are_laid_over_gold_text_that_is_spaced_and_divided_otherwise():
    gold = Corpus((Document("", "🙂 Av.\u200b Beniarda,\n13"), Document("", "Bo")))
    predicted = uncut("🙂Av . Beniarda , 13 Bo", (1, 19, "A"), (6, 10, "B"), (20, 22, "P"))
    assert aligned(gold, predicted, "") == [spans((2, 19, "A"), (7, 11, "B")), spans((0, 2, "P"))]
    with pytest.raises(InputError, match=r"Bu.* in document 1, where .*Bo.* in document 2"):
        aligned(gold, uncut("🙂 Av. Beniarda, 13 Bu"), "")


def test_the_bootstrap_tells_a_real_lead_from_chance():
    gold = corpus_of(*["[a X] b"] * 100)
    truth, nothing = spans_of(gold), [()] * 100
    lead = paired_bootstrap(gold, truth, truth[:50] + nothing[50:])
    assert (lead.first, lead.second) == pytest.approx((1, 2 / 3))
    assert 0.2 < lead.low < 1 / 3 < lead.high < 0.45
    halves = truth[:51] + nothing[51:], nothing[:50] + truth[50:]
    assert paired_bootstrap(gold, *halves).could_be_chance


def test_gold_edges_give_no_hint_in_text_with_character_spans():
    cut = (Sentence(("EUR", "USD", "rose"), (0, 3, 7)),)
    corpus = Corpus((Document("1", "EURUSD rose", spans((0, 3, "X")), cut=cut),), tokenised=False)
    assert GoldSet(corpus, Tokeniser()).batch.sentence_tokens(0) == ["EURUSD", "rose"]


def test_predictions_may_come_in_another_order():
    gold = corpus_of("[Ada PER] left", "to [Ys LOC]", "nobody")
    predicted = corpus_of("nobody", "[to LOC] Ys", "[Ada PER] left")
    found = aligned(gold, predicted, "predicted")
    assert [[span[:3] for span in each] for each in found] == [[(0, 3, "PER")], [(0, 2, "LOC")], []]
