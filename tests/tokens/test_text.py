"""Tokens, sentences and tag schemes."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import corpus_of

from slf_app.formats.format import token_ranges
from slf_app.tokens.schemes import SCHEMES, parse_tag, spans_to_tags, tags_to_spans
from slf_app.tokens.style import infer_tokeniser, lines_end_sentences
from slf_app.tokens.tokeniser import Tokeniser


def cut(text, **style):
    return Tokeniser(**style).cut([text]).documents([""], [text])[0].sentences


@pytest.mark.parametrize(
    ("text", "style", "expected"),
    [
        (
            "Dr. Quill's cost: 1,200.50. It rose!",
            {},
            ["Dr. Quill 's cost : 1,200.50 .", "It rose !"],
        ),
        ("The IL-2 gene (p53).", {}, ["The IL-2 gene ( p53 ) ."]),
        ("The IL-2.5 gene", {"splits": "punctuation"}, ["The IL - 2 . 5 gene"]),
        ("one\ntwo\n\nthree", {"lines_end_sentences": False}, ["one two", "three"]),
        ('He said "No." She left.', {}, ['He said " No . "', "She left ."]),
    ],
)
def test_tokens_and_sentences(text, style, expected):
    assert [" ".join(each.tokens) for each in cut(text, **style)] == expected


@given(
    st.text(
        st.sampled_from([*"aZ9 .,'-\n\r\t@/é中", "😀", "\u0301", "\u200d", "\u00a0"]), max_size=60
    ),
    st.sampled_from(["words", "hyphens", "punctuation"]),
)
def test_tokens_cover_the_text_at_their_offsets(text, splits):
    placed = [
        (start, token)
        for each in cut(text, splits=splits)
        for start, token in zip(each.starts, each.tokens, strict=True)
    ]
    assert all(text.startswith(token, start) for start, token in placed)
    assert "".join(token for _, token in placed) == "".join(text.split())


def test_a_huge_line_without_a_stop_is_cut_into_bounded_sentences():
    batch = Tokeniser().cut(["word " * 400_000]).batch
    assert (batch.token_count, batch.lengths.max()) == (400_000, 400)


def test_the_style_is_read_off_the_data():
    assert (
        infer_tokeniser(corpus_of(*["IL - 2 rose 1 . 5 fold"] * 5).sentences).splits
        == "punctuation"
    )
    assert infer_tokeniser(corpus_of(*["IL-2 rose 1.5 fold"] * 5).sentences).splits == "words"
    assert not lines_end_sentences(
        [
            "this paragraph was wrapped by\nan editor at a fixed width and\ngoes on for some "
            "more lines of\nthe same length."
        ]
    )
    assert lines_end_sentences(
        ["One sentence.\nAnother, much longer sentence.\nA headline\nThe end."]
    )


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("text", ["[a X] [b X] [c d X]", "a [b c d X] [e Y]", "a b", "[a B-X]"])
def test_every_scheme_reads_back(scheme, text):
    ((sentence, spans),) = token_ranges(corpus_of(text).documents[0])
    tags = spans_to_tags(spans, len(sentence.tokens), scheme)
    assert tags_to_spans(list(map(parse_tag, tags))) == spans
