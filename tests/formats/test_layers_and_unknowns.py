"""Files with several layers of spans, and files that can say what nobody labelled."""

import json

import pytest
import spacy
from making import phrases, save, slf
from spacy.tokens import Doc, DocBin

import slf_app
from slf_app.errors import InputError
from slf_app.formats.writer import WRITERS, Output, corpus_to_bytes

BANK = "The Bank of New York Fund rose"
DEEP = [(4, 25, "FUND"), (4, 20, "ORG"), (12, 20, "LOC")]


def lines(*records):
    return "".join(json.dumps(each) + "\n" for each in records)


def unknown(corpus, label=None):
    return [each.text[a:b] for each in corpus.documents for a, b in each.unknown(label)]


@pytest.mark.parametrize("name", [name for name in WRITERS if name != "report"])
def test_every_format_keeps_nested_spans_on_request(tmp_path, name):
    records = lines({"text": BANK, "label": DEEP}, {"text": "Oslo fell", "label": [[0, 4, "LOC"]]})
    source, target = save(tmp_path / "a.jsonl", records), tmp_path / f"b{WRITERS[name].suffix}"
    slf("convert", source, target, "--to", name, "--nested")
    oslo = ("Oslo fell", [(0, 4, "LOC")])
    assert list(slf_app.read(target, nested=True)) == [(BANK, DEEP), oslo]
    assert list(slf_app.read(target)) == [(BANK, DEEP[:1]), oslo]


SKILLS = [("Write", "B", "O"), ("Python", "I", "B"), ("daily", "O", "O")]
WORDS, SKILL, KNOWLEDGE = zip(*SKILLS, strict=True)
TWO_LAYERS = {
    "a.jsonl": lines({"tokens": WORDS, "tags_skill": SKILL, "tags_knowledge": KNOWLEDGE}),
    "a.csv": "sentence,token,skill,knowledge\n" + "".join(f"1,{','.join(x)}\n" for x in SKILLS),
    "b.jsonl": lines(
        {"text": " ".join(WORDS), "does": [[0, 12, "skill"]], "knows": [[6, 12, "knowledge"]]}
    ),
}


@pytest.mark.parametrize("name", TWO_LAYERS)
def test_columns_and_fields_are_layers(read, name):
    found = read(name, TWO_LAYERS[name], nested=True)
    assert phrases(found.corpus) == [("Write Python", "skill"), ("Python", "knowledge")]
    assert not found.changes


def test_layers_that_are_not_read_are_named(read):
    with pytest.raises(InputError, match=r'"tags_skill", "tags_knowledge"\. .*--nested'):
        read("a.jsonl", TWO_LAYERS["a.jsonl"])
    record = {"tokens": WORDS, "ner_tags": SKILL, "inner": KNOWLEDGE, "chunk_tags": ["B-NP"] * 3}
    found = read("a.jsonl", lines(record))
    assert [(each.detail, each.lost) for each in found.changes] == [('"inner"', 1)]


def test_minus_100_is_unknown_but_inside_a_span_or_a_word(read):
    tokens = ["Ada", "van", "Ek", "met", "Mi", "##ra", "and", "Bo", "today"]
    record = {"tokens": tokens, "ner_tags": [1, -100, 2, 0, 1, -100, -100, -100, 0]}
    corpus = read("a.jsonl", lines(record), tag_names=("O", "B-PER", "I-PER")).corpus
    assert (phrases(corpus), unknown(corpus)) == (
        [("Ada van Ek", "PER"), ("Mi ##ra", "PER")],
        ["and Bo"],
    )
    written = json.loads(corpus_to_bytes(corpus, Output("huggingface")))
    assert written["ner_tags"][5:] == ["I-PER", "-100", "-100", "O"]


def test_a_docbins_missing_entities_are_unknown_beside_its_other_layers(read):
    vocabulary, words = spacy.Vocab(), ["Mira", "left", "Oslo"]
    partly = Doc(vocabulary, words, ents=["B-PER", "O", None], tags=["N", "V", "N"])
    partly.spans["notes"] = []
    only_grammar = Doc(vocabulary, words[::-1], tags=["N", "V", "N"])
    corpus = read("a.spacy", DocBin(docs=[partly, only_grammar]).to_bytes()).corpus
    assert (phrases(corpus), unknown(corpus)) == ([("Mira", "PER")], ["Oslo", "Oslo left Mira"])


def answer(start, end, label, reply, time=1):
    span = {"start": start, "end": end, "label": label}
    record = {"text": "Mira left Oslo today", "spans": [span], "answer": reply}
    return record | {"_view_id": "ner", "_timestamp": time}


def test_prodigys_yes_and_no_say_nothing_of_the_rest(read):
    answers = [
        answer(10, 14, "PER", "accept"),
        answer(0, 4, "PER", "accept"),
        answer(10, 14, "PER", "reject", time=2),
        answer(15, 20, "DATE", "ignore"),
    ]
    corpus = read("a.jsonl", lines(*answers)).corpus
    for each in (corpus, read("b.jsonl", corpus_to_bytes(corpus, Output("spans"))).corpus):
        assert phrases(each) == [("Mira", "PER")]
        assert (unknown(each, "PER"), unknown(each, "LOC")) == (
            ["left", "today"],
            ["left Oslo today"],
        )
    whole = answers[1] | {"_view_id": "ner_manual"}
    assert unknown(read("a.jsonl", lines(whole, answers[2])).corpus) == []


def test_what_was_looked_for_follows_a_labels_new_name(read):
    spans, stretch = [[0, 4, "A"], [5, 9, "B"]], {"start": 0, "end": 9, "labels": ["A"]}
    content = lines({"text": "Mira left", "label": spans, "slf_annotated": [stretch]})
    assert unknown(read("a.jsonl", content, relabel=("A=C",)).corpus, "C") == []
    assert unknown(read("a.jsonl", content, relabel=("B=A",)).corpus, "A") == ["Mira left"]


def test_our_docbin_with_nested_and_partly_annotated_documents_reads_back(read):
    partly = {"text": "Oslo fell", "label": [[0, 4, "LOC"]], "slf_annotated": []}
    corpus = read("a.jsonl", lines({"text": BANK, "label": DEEP}, partly)).corpus
    back = read("a.spacy", corpus_to_bytes(corpus, Output("docbin"))).corpus
    assert (phrases(back), unknown(back)) == (phrases(corpus), ["fell"])


def test_a_file_that_lacks_a_common_label_is_named(read):
    def some(count, *spans):
        return lines(
            *({"text": f"Mira left Oslo {count} {n}", "label": spans} for n in range(count))
        )

    person, place = [0, 4, "PER"], [10, 14, "LOC"]
    files = {
        "old.jsonl": some(30, place),
        "new.jsonl": some(5, person, place),
        "few.jsonl": some(3, place),
    }
    (change,) = read("folder", files).changes
    assert (change.place, "no PER" in change.detail) == ("old.jsonl", True)
    assert "never uses" not in " ".join(read("folder", files, relabel=("PER=",)).warnings())
