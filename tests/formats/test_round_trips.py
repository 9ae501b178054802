"""Any text with any flat spans survives every writer and its reader."""

import json
from itertools import pairwise

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from making import phrases, save

from slf_app.formats.format import token_ranges
from slf_app.formats.reader import read_corpus
from slf_app.formats.writer import WRITERS, Output, corpus_to_bytes
from slf_app.tokens.cutting import with_sentences

KEEP_THE_TEXT = ("spans", "label-studio", "parquet", "docbin", "brat", "table")
KEEP_THE_TOKENS = ("conll", "huggingface", "gliner", "csv")
TROUBLE = [
    *"\"',;#|\\_=+-@[]{}. \t\n\r\0\x01\x0c\x85\xa0\xad\u200b\u2009\u2028\ufeff😀北ë\u0301",
    *["\r\n", "\n\n", "Zoë", "NA", "007", "O", "B-X", "=1", "'=", "-DOCSTART-", "# text = a"],
    *["<html>", "%PDF", "T1\t", "1|t|", '{"a": ', "sep=;", "word", "tag", "[]", " and ", ". The "],
]
LABELS = ["PER", "cell-line", "Ünit", "Job Title", "O", "7", "B-X", "a|b", "=x", "x_I"]
texts = st.lists(st.sampled_from(TROUBLE) | st.characters(codec="utf-8"), max_size=12).map("".join)


@st.composite
def records(draw):
    text = draw(texts)
    edges = sorted(draw(st.sets(st.integers(0, len(text)), max_size=6)))
    labelled = [[*pair, draw(st.sampled_from([None, *LABELS]))] for pair in pairwise(edges)]
    spans = [
        {"start": start, "end": end, "label": label, "text": text[start:end]}
        for start, end, label in labelled
        if label
    ]
    return {"text": text, "spans": spans}


def test_every_writer_but_the_report_is_tried():
    assert {*KEEP_THE_TEXT, *KEEP_THE_TOKENS, "report"} == set(WRITERS)


def by_characters(corpus):
    return [(each.text, each.spans) for each in corpus.documents]


def by_tokens(corpus):
    documents = with_sentences(corpus).documents
    return [
        (sentence.tokens, spans) for each in documents for sentence, spans in token_ranges(each)
    ]


@given(
    listed=st.lists(records(), max_size=3),
    at_the_end=st.booleans(),
    scheme=st.sampled_from(["iob2", "iob1", "iobes", "bilou"]),
    marked=st.booleans(),
)
@example([{"text": "a\r\n b", "spans": [[0, 5, "X"]]}], False, "iob2", False)
def test_what_we_write_reads_back(tmp_path_factory, listed, at_the_end, scheme, marked):
    folder = tmp_path_factory.getbasetemp()
    plain = {"text": "Ada left", "spans": [[0, 3, "PER"]]}
    listed = [*listed, plain] if at_the_end else [plain, *listed]
    corpus = read_corpus(save(folder / "given.json", json.dumps(listed))).corpus
    assert ("Ada", "PER") in phrases(corpus)
    for name in (*KEEP_THE_TEXT, *KEEP_THE_TOKENS):
        content = corpus_to_bytes(corpus, Output(name, scheme, marked))
        back = read_corpus(save(folder / f"back{WRITERS[name].suffix}", content)).corpus
        view = by_characters if name in KEEP_THE_TEXT else by_tokens
        assert view(back) == view(corpus), name


@pytest.mark.parametrize("name", [*KEEP_THE_TEXT, *KEEP_THE_TOKENS])
def test_given_tokens_read_back_as_their_spans(tmp_path, name):
    given_tokens = 'New York\tB-LOC\n"\tO\n\n5\u2009000\tB-NUM\n'
    corpus = read_corpus(save(tmp_path / "a.conll", given_tokens)).corpus
    back = save(tmp_path / f"b{WRITERS[name].suffix}", corpus_to_bytes(corpus, Output(name)))
    assert phrases(read_corpus(back).corpus) == [("New York", "LOC"), ("5\u2009000", "NUM")]
