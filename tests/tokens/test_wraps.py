"""Cutting text as people really write it."""

import textwrap

import pytest
from making import corpus_of

from slf_app.tokens.cutting import tokeniser_for
from slf_app.tokens.style import PLAIN
from slf_app.tokens.tokeniser import Tokeniser

PROSE = (
    "Mr. Quill said that the new bridge over the river would open in May, and that the council of "
    "Upper Rye had paid for it. Ada Marsh of the Northern Rowing Club did not agree with him."
)
LISTS = [
    "Ada Quill\nBo Marsh\nCy Thorn",
    "University of Northern Ryeshire\nInstitute of Applied Basketry\nRoyal College of Upper Ely",
    "Name: Ada Quill of the mill\nAddress: 3 Long Lane in Rye\nSeen by: the nurse on duty.",
    "- bring the maps and the rope\n- call the mill about flour\n- then wait for the others.",
    "play some jazz\nbook a table for two people in the old town\nwill it rain\nrate this book",
    f"Council pays for a new bridge\n{PROSE}",
]


def sentences(text, tokeniser=PLAIN):
    return [each.tokens for each in tokeniser.cut([text]).cuts()[0]]


@pytest.mark.parametrize("width", [25, 40, 72])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_wrapping_changes_no_sentence(width, end):
    assert sentences(end.join(textwrap.wrap(PROSE, width))) == sentences(PROSE)


@pytest.mark.parametrize("text", LISTS)
def test_a_line_of_a_list_ends_its_sentence(text):
    assert sentences(text) == [each for line in text.split("\n") for each in sentences(line)]


def test_a_letter_copied_line_by_line_keeps_its_sentences():
    letter = (
        "I have told the council all that you wrote to me in May\nabout the mill and the weir,\n"
        "and they will send two men to look at\nboth of them before the frost.\n"
        "The sheep that you asked for have gone with\nAda Marsh, who knows the road\n"
        "and will not be long."
    )
    assert sentences(letter) == sentences(letter.replace("\n", " "))


def test_each_text_is_judged_alone():
    texts = [textwrap.fill(PROSE, 40), LISTS[1], "", textwrap.fill(PROSE, 60)]
    assert [len(each) for each in PLAIN.cut(texts).cuts()] == [2, 3, 0, 2]


def test_the_users_choice_holds_for_every_line():
    wrapped = textwrap.fill(PROSE, 40)
    assert len(sentences(wrapped, PLAIN.with_line_breaks("end"))) == 6
    assert len(sentences(LISTS[0], PLAIN.with_line_breaks("wrap"))) == 1


def test_a_released_tokeniser_still_ends_every_line():
    assert len(sentences(textwrap.fill(PROSE, 40), Tokeniser())) == 6


@pytest.mark.parametrize("case", [str.lower, str.upper, str.title])
def test_case_changes_no_cut(case):
    assert [list(map(str.lower, each)) for each in sentences(case(PROSE))] == [
        list(map(str.lower, each)) for each in sentences(PROSE)
    ]


def test_soft_hyphens_and_variants_of_marks_change_no_cut():
    assert sentences("He does\u00adn´t know well‑known ３．５") == [
        ("He", "does\u00ad", "n´t", "know", "well‑known", "３．５")
    ]


def test_tokens_cut_at_spaces_alone_show_it():
    records = [f"Quill, A. ({1990 + at}). On bridges. Rye: Mill Press." for at in range(9)]
    tokeniser = tokeniser_for(corpus_of(*records))
    assert sentences(records[0], tokeniser) == [tuple(records[0].split())]


def test_prose_cut_at_spaces_alone_still_has_sentences():
    tokeniser = tokeniser_for(corpus_of(*["Well, Mr. Quill went home."] * 9))
    assert sentences("Then, Mr. Marsh left. She stayed.", tokeniser) == [
        ("Then,", "Mr.", "Marsh", "left."),
        ("She", "stayed."),
    ]
