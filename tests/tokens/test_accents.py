"""Decomposed accents, as macOS and PDF tools write them, count as composed ones."""

import unicodedata

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from making import SAMPLE

import slf_app
from slf_app.tokens.tokeniser import Tokeniser
from slf_app.tokens.words import Words

ACCENTS = str.maketrans("aeoAEZ", "áêöÅÉŽ")


def nfd(text):
    return unicodedata.normalize("NFD", text)


@given(st.lists(st.text("aeé’й한\u0300\u0323\u1112\u1161\u212b", max_size=4), max_size=6))
@example(["de", "e\u0300", "", "l’e", "\u0300a", "\u212b", "la"])
def test_each_word_is_composed_by_itself_and_keeps_its_place(words):
    assert Words.of(words).composed().strings == [unicodedata.normalize("NFC", w) for w in words]


@pytest.mark.parametrize("splits", ["words", "punctuation"])
@given(st.text("aÉéñệ한글 .'l-\n", max_size=30))
@example("Ví a É. Zola. Él no. l'été")
def test_both_forms_are_cut_alike(splits, text):
    composed, decomposed = (
        Tokeniser(splits=splits).cut([text, nfd(text)]).documents(["", ""], [text, nfd(text)])
    )
    assert [each.tokens for each in decomposed.sentences] == [
        tuple(map(nfd, each.tokens)) for each in composed.sentences
    ]


def test_both_forms_train_and_tag_alike_with_offsets_of_their_own():
    def in_form(form, name):
        def rewritten(text):
            return unicodedata.normalize(form, text.translate(ACCENTS))

        return [
            (
                rewritten(text),
                [(len(rewritten(text[:a])), len(rewritten(text[:b])), c) for a, b, c in spans],
            )
            for text, spans in slf_app.read(SAMPLE / name)[:150]
        ]

    found = []
    for training, tagging in (("NFC", "NFC"), ("NFC", "NFD"), ("NFD", "NFC")):
        raw = [text for text, _ in in_form(training, "test.conll")]
        model = slf_app.train(in_form(training, "train.conll"), raw, folds=0, rounds=0, quiet=True)
        texts = [text for text, _ in in_form(tagging, "test.conll")]
        tagged = zip(texts, model.tag_many(texts), strict=True)
        found.append(
            [
                (nfd(text[each.start : each.end]), each.label, round(each.confidence, 4))
                for text, spans in tagged
                for each in spans
            ]
        )
    assert found[0] == found[1] == found[2] and len(found[0]) > 100
