"""Tagging documents as documents: learned cuts, the layout, and a word's other mentions."""

import random
from dataclasses import replace

import numpy as np
import pytest

import slf_app
from slf_app.documents.splits import budget
from slf_app.learners.explanation import OTHER_MENTIONS, explain
from slf_app.learners.mentions import MentionWeights
from slf_app.tokens.batch import Batch, Labelled
from slf_app.tokens.cutting import with_sentences
from slf_app.tokens.gaps import GLUED, NEW_DOCUMENT, NEW_LINE, NEW_PARAGRAPH, SPACED
from slf_app.tokens.style import learn_tokeniser, reach
from slf_app.tokens.tokeniser import Tokeniser


def example(marked):
    """From "Seen by [Ada|P]." and the like."""
    text, spans = "", []
    for number, piece in enumerate(marked.replace("]", "[").split("[")):
        if number % 2:
            piece, label = piece.split("|")
            spans.append((len(text), len(text) + len(piece), label))
        text += piece
    return text, spans


def corpus(*marked):
    return with_sentences(slf_app.read(map(example, marked))._content)


def word(rng):
    return "".join(rng.choices("bcdfgklmnprstaeiou", k=7)).capitalize()


def note(rng):
    """In the body, only the header tells a person from a drug."""
    person, drug = word(rng), word(rng)
    body = [f"We discussed [{person}|PERSON] today.", f"We discussed {drug} today."]
    rng.shuffle(body)
    return "\n".join([f"Patient: [{person}|PERSON]", f"Drug: {drug}", *body])


@pytest.fixture(scope="module")
def notes_model():
    rng = random.Random(0)
    return slf_app.train([example(note(rng)) for _ in range(40)], folds=0, quiet=True)


def test_a_name_in_the_header_is_found_in_the_body(notes_model):
    rng = random.Random(1)
    assert slf_app.evaluate([example(note(rng)) for _ in range(30)], notes_model).f1 > 0.95
    assert notes_model.card["data"]["share of training spans within reach"] == 1


def test_documents_of_one_call_do_not_see_each_other(notes_model):
    texts = ["Patient: Zorquil\nSeen.", "We discussed Zorquil today.", "Drug: Zorquil\nSeen."]
    together = notes_model.tag_many(texts)
    for text, spans in zip(texts, together, strict=True):
        assert [each.confidence for each in notes_model.tag(text)] == pytest.approx(
            [each.confidence for each in spans], abs=1e-5
        )


def test_tokens_are_sentences_alone_unless_their_documents_are_named(notes_model):
    body = ["We", "discussed", "Zorquil", "today", "."]
    sentences = [["Patient", ":", "Zorquil"], [], body, ["Drug", ":", "Zorquil"], body]
    alone = notes_model.tag_tokens(sentences)
    together = notes_model.tag_tokens(sentences, documents="aaabb")
    assert alone[2] == alone[4]
    assert (together[2][2], together[4][2]) == ("B-PERSON", "O")


def test_an_explanation_adds_up_to_the_odds_with_the_other_mentions(notes_model):
    tagger = notes_model._pipeline.tagger
    batch = Tokeniser().cut(["Patient: Zorquil\nWe discussed Zorquil today."]).batch
    parts = explain(tagger, batch, 1, None)
    single, outside = tagger.marginals(batch)[5, [tagger.tag_set.names.index("S-PERSON"), 0]]
    assert sum(each.score for each in parts) == pytest.approx(np.log(single / outside), abs=0.1)
    assert [(each.token, each.score > 1) for each in parts if each.source == OTHER_MENTIONS] == [
        (2, True)
    ]


def weights(*marked):
    labelled = corpus(*marked)
    return MentionWeights.of(Labelled.of(labelled, labelled.labels), len(labelled.labels))


def test_a_corpus_shows_whether_its_words_keep_their_labels():
    steady = [f"[Rom|A] won {n}. [Rom|A] lost. [Ada|B] ran." for n in range(30)]
    varying = [f"[Rom|A] won {n}. [Rom|B] lost." for n in range(30)]
    assert weights(*steady).label > 2 and weights(*varying).label == 0
    assert weights("[Rom|A] won.", "[Rom|A] lost.") is None


def test_an_abbreviation_follows_the_words_that_define_it():
    taught = weights(*(f"Of [dry cough|D] ([DC|D]) {n}. [DC|D] ends." for n in range(12)))
    batch = Tokeniser().cut(["Of wet cough (WC), a test (AT). Then WC, AT."]).batch
    first_pass = np.where(np.isin(np.arange(batch.token_count), [1, 2]), 0, -1)
    added = taught.scores(batch, first_pass, 1)[:, 0]
    assert batch.tokens(14, 17) == ["WC", ",", "AT"]
    assert np.sign(added[14:17]).tolist() == [1, 0, -1]


@pytest.mark.parametrize(
    ("pattern", "splits", "before"),
    [
        ("Seen at [Oak Road {n}|X] today. Well-kept.", "words", 1),
        ("Number id-[{n}|X] is ours.", "hyphens", 0),
        ("Sex: [{c}|X].\nAge: {n}", "words", 0),
        ("Born in 3/[{n}|X] here.", "punctuation", 0),
        ("By [Ada Quill|X]Phone {n}", "cases", 0),
        ("At [Crs. Oak, km. {n}|X] we met. Then we left.", "words", 0),
    ],
)
def test_the_cut_is_learned_from_the_spans(pattern, splits, before):
    documents = corpus(*(pattern.format(n=n, c="MF"[n % 2]) for n in range(10, 20))).documents
    learned = learn_tokeniser(documents[:5])
    assert learned.splits == splits
    assert (reach(Tokeniser(), documents[5:]), reach(learned, documents[5:])) == (before, 1)


def test_a_learned_stop_leaves_other_sentence_ends_alone():
    learned = learn_tokeniser(corpus("At [Crs. Oak|X] we met.").documents)
    assert len(learned.cut(["It is at Blv. Elm. We walked there. It rained."]).batch) == 2


def test_a_batch_knows_its_lines_and_documents_also_in_part():
    texts = ["A b.\r\nC\n\nD", "", "E"]
    cut = Tokeniser().cut(texts)
    expected = [NEW_DOCUMENT, SPACED, GLUED, NEW_LINE, NEW_PARAGRAPH, NEW_DOCUMENT]
    assert cut.batch.gaps.tolist() == expected
    assert Batch.of_documents(cut.documents("abc", texts)).gaps.tolist() == expected
    assert cut.batch.select(np.array([1, 2, 3])).document_numbers.tolist() == [0, 0, 1]


def test_sampling_by_document_keeps_documents_whole():
    whole = corpus(*(f"[Ada|P] ran {n}. She sat." for n in range(9)))
    kept, rest = budget(whole, None, seed=3, documents=2)
    chosen = sorted(np.random.default_rng(3).permutation(9)[:2])
    assert kept == replace(whole, documents=tuple(whole.documents[each] for each in chosen))
    assert len(rest.documents) == 7
