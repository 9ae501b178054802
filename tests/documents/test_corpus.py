"""Documents: what is annotated, flattening, excerpts, and edits to their sentences."""

import pytest

from slf_app.documents import edits
from slf_app.documents.corpus import Corpus, Document, spaced_sentence
from slf_app.documents.label_sets import annotated_only_for
from slf_app.documents.spans import CharacterSpan, Stretch
from slf_app.errors import InputError
from slf_app.formats.reader import relabel

TEXT = "Bank of Ys . Av. Quill , 13"
CUT = (
    spaced_sentence(["Bank", "of", "Ys", "."]),
    spaced_sentence(["Av."], 13),
    spaced_sentence(["Quill", ",", "13"], 17),
)
BANK, YS, STREET = (
    CharacterSpan(*each) for each in [(0, 10, "ORG"), (8, 10, "LOC"), (13, 27, "LOC")]
)
DOCUMENT = Document("1", TEXT, (BANK, YS, STREET), cut=CUT)


def test_flattening_keeps_the_longer_span_and_returns_the_other():
    flat, lost = DOCUMENT.flattened()
    assert (flat.spans, lost) == ((BANK, STREET), [YS])


def test_a_span_across_a_sentences_end_is_in_both():
    assert DOCUMENT.by_sentence() == [[BANK, YS], [STREET], [STREET]]


def test_a_span_that_an_excerpt_cuts_becomes_unknown():
    excerpt = DOCUMENT.excerpt(CUT[::2])
    assert excerpt.spans == (BANK, YS)
    assert [excerpt.text[slice(*part)] for part in excerpt.unknown()] == ["Quill , 13"]
    assert DOCUMENT.excerpt(CUT[1:]).spans == (CharacterSpan(0, 14, "LOC"),)


def test_what_is_unknown_depends_on_the_label():
    partly = Document("1", TEXT, annotated=(Stretch(0, 12), Stretch(13, 16, frozenset({"LOC"}))))
    assert (partly.unknown("LOC"), partly.unknown("ORG")) == ([(17, 27)], [(13, 27)])


def test_splitting_and_joining_undo_each_other():
    first, second = edits.split_at(CUT[0], 5)
    assert (second.tokens, edits.joined(first, second)) == (("of", "Ys", "."), CUT[0])
    with pytest.raises(InputError, match="starts the second"):
        edits.split_at(CUT[0], 0)


def test_cutting_a_token_keeps_its_offsets():
    cut = edits.cut_at(spaced_sentence(["😀", "anti-Bob"]), [7])
    assert (cut.tokens, cut.starts) == (("😀", "anti-", "Bob"), (0, 2, 7))


def test_a_phrase_occurs_only_as_whole_tokens():
    sentence = spaced_sentence(["IL", "-", "2", "and", "il-2", "but", "IL-23"])
    assert edits.occurrences(sentence, "IL-2") == [(0, 3), (4, 5)]


def test_a_stretch_whose_only_label_was_dropped_stays_unknown_when_labels_are_narrowed():
    spans = (CharacterSpan(0, 3, "PER"), CharacterSpan(7, 10, "LOC"))
    document = Document("1", "Ada in Rye", spans, annotated=(Stretch(0, 10, frozenset(["LOC"])),))
    without_places = relabel(Corpus((document,)), {"LOC": ""})
    [narrowed] = annotated_only_for(without_places, ["PER"]).documents
    assert narrowed.unknown("PER") == [(0, 10)]
