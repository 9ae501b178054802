"""The own files of Hugging Face, spaCy, INCEpTION and GLiNER, made by their own libraries."""

import json
import sys

import cassis
import pyarrow as pa
import pytest
import spacy
from making import as_token_task, corpus_of, own_work, phrases, save, zipped
from pyarrow import parquet
from spacy.tokens import DocBin

from slf_app.errors import InputError
from slf_app.formats.blocks import read_blocks
from slf_app.formats.reader import read_corpus
from slf_app.formats.writer import Output, corpus_to_bytes

TEXT = "😀 Zoë Ek left Oslo_Sør.\nIt rained."
SPANS = [("Zoë Ek", "PER"), ("Oslo", "LOC")]
MARKS = [(2, 8, "PER"), (14, 18, "LOC")]
NAMED_ENTITY = "de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity"
CLASSES = {"names": ["O", "B-PER", "I-PER"], "_type": "ClassLabel"}


@pytest.mark.parametrize("feature", [{"feature": CLASSES, "_type": "List"}, [CLASSES]])
def test_parquet_has_its_class_names_in_its_metadata(tmp_path, feature):
    metadata = {"huggingface": json.dumps({"info": {"features": {"ner_tags": feature}}})}
    rows = [{"id": "a", "tokens": ["Zoë", "Ek", "left"], "ner_tags": [1, 2, 0]}]
    parquet.write_table(pa.Table.from_pylist(rows, metadata=metadata), tmp_path / "data")
    corpus = read_corpus(tmp_path / "data").corpus
    assert (phrases(corpus), corpus.documents[0].id) == (SPANS[:1], "a")


def test_parquet_with_a_list_for_each_part_of_the_spans(tmp_path):
    spans = dict(zip(["start", "end", "label"], zip(*MARKS, strict=True), strict=True))
    parquet.write_table(pa.table({"text": [TEXT], "entities": [spans]}), tmp_path / "a.parquet")
    assert phrases(read_corpus(tmp_path / "a.parquet").corpus) == SPANS


def docbin(ents=(), **groups):
    doc = spacy.tokens.Doc(spacy.Vocab(), ["😀", "Zoë", "Ek", "left", "Oslo"], tags=["X"] * 5)
    doc.ents = [doc.char_span(*each) for each in ents]
    for name, marks in groups.items():
        doc.spans[name] = [doc.char_span(*each) for each in marks]
    return DocBin(docs=[doc]).to_bytes()


def test_a_docbins_entities_or_its_one_group(read):
    assert phrases(read("a.spacy", docbin(MARKS, other=MARKS[:1])).corpus) == SPANS
    assert phrases(read("a.spacy", docbin(sc=MARKS)).corpus) == SPANS
    with pytest.raises(InputError, match=r"--layer: .*a \(2\), b \(1\)"):
        read("a.spacy", docbin(a=MARKS, b=MARKS[:1]))
    assert phrases(read("a.spacy", docbin(a=MARKS, b=MARKS[:1]), layer="b").corpus) == SPANS[:1]


def test_spacy_reads_our_docbin(tmp_path):
    source = save(
        tmp_path / "a.jsonl", json.dumps({"id": 4, "text": f" {TEXT}  ", "label": [[3, 9, "PER"]]})
    )
    written = corpus_to_bytes(read_corpus(source).corpus, Output("docbin"))
    [doc] = DocBin(store_user_data=True).from_bytes(written).get_docs(spacy.Vocab())
    assert (doc.text, doc.user_data, len(list(doc.sents))) == (f" {TEXT}  ", {"id": 4}, 2)
    assert [(each.text, each.label_) for each in doc.ents] == SPANS[:1]


def test_a_docbin_holds_one_tag_a_token(read):
    corpus = as_token_task(corpus_of("[Ada PER] left the house today ." * 5))
    back = read("a.spacy", corpus_to_bytes(corpus, Output("docbin"))).corpus
    assert (back.task, phrases(back)) == ("tokens", phrases(corpus))


def cas_of(**layers):
    """Each layer has a label, a number and a list, as its features."""
    system = cassis.TypeSystem()
    cas = cassis.Cas(system, sofa_string=TEXT)
    for name, marks in layers.items():
        kind = system.create_type(NAMED_ENTITY if name == "named" else f"webanno.custom.{name}")
        for feature, values in {
            "kind": "String",
            "order": "Integer",
            "notes": "StringArray",
        }.items():
            system.create_feature(kind, feature, f"uima.cas.{values}")
        notes = system.get_type("uima.cas.StringArray")
        for start, end, label in marks:
            cas.add(kind(begin=start, end=end, kind=label, order=1, notes=notes(elements=["x"])))
    return cas


@pytest.mark.parametrize("form", ["to_xmi", "to_json"])
def test_a_cas_needs_no_type_system_and_has_its_evident_layer_read(read, form):
    assert phrases(read("a", getattr(cas_of(PHI=MARKS), form)()).corpus) == SPANS
    found = read("a", getattr(cas_of(named=MARKS, Mood=MARKS[:1]), form)())
    assert (phrases(found.corpus), found.lost) == (SPANS, 1)


def test_of_two_custom_layers_the_user_chooses(read):
    files = {"a.xmi": cas_of(PHI=MARKS).to_xmi(), "b.xmi": cas_of(Mood=MARKS[:1]).to_xmi()}
    with pytest.raises(InputError, match=r"--layer: PHI\.kind \(2\)"):
        read("cas", files)
    assert phrases(read("cas", files, layer="webanno.custom.PHI").corpus) == SPANS
    assert phrases(read("cas", files, layer="mood.notes").corpus) == [("Zoë Ek", "x")]


@pytest.mark.parametrize("entity", ['SYSTEM "secret.txt"', '"expanded"'])
def test_xml_neither_fetches_nor_expands(read, tmp_path, entity):
    save(tmp_path / "secret.txt", "expanded")
    opening, rest = cas_of(PHI=MARKS).to_xmi().replace("rained", "&e;").split("\n", 1)
    with pytest.raises(InputError, match="line 2: it declares a document type"):
        read("a.xmi", f"{opening}\n<!DOCTYPE x [<!ENTITY e {entity}>]>\n{rest}")


def test_a_project_is_read_as_curated_and_keeps_each_annotators_work(read, tmp_path):
    def work(name, marks):
        cas = cas_of(named=marks)
        return zipped({f"{name}.xmi": cas.to_xmi(), "TypeSystem.xml": cas.typesystem.to_xml()})

    project = {
        "exportedproject.json": "{}",
        "source/news.txt": TEXT,
        "annotation_ser/news.txt/ann.ser": b"\xac\xed",
        "annotation/news.txt/INITIAL_CAS.zip": work("INITIAL_CAS", []),
        "annotation/news.txt/export1.zip": work("ann", MARKS[:1]),
        "annotation/news.txt/bo.zip": work("bo", []),
        "curation/news.txt/CURATION_USER.zip": work("CURATION_USER", MARKS),
    }
    found = read("project.zip", zipped(project))
    assert (phrases(found.corpus), found.corpus.documents[0].id) == (SPANS, "news.txt")
    assert own_work(found) == {"ann": SPANS[:1], "bo": []}
    assert next(read_blocks(tmp_path / "project.zip")).texts == [TEXT]
    with pytest.raises(InputError, match="secondary format"):
        read("bare.zip", zipped(dict(list(project.items())[:3])))


def test_a_folder_that_only_looks_like_a_project_is_read_whole(read):
    files = {"annotation/v1.0/a.conll": "Ada B-PER", "annotation/v1.0/b.conll": "Oslo B-LOC"}
    assert phrases(read("data", files).corpus) == [("Ada", "PER"), ("Oslo", "LOC")]


WEBANNO = f"""#FORMAT=WebAnno TSV 3.3
#T_SP=de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS|PosValue
#T_SP=webanno.custom.Event|ROLE_webanno.custom.Event:by_webanno.custom.Link|uima.tcas.Annotation
#T_SP={NAMED_ENTITY}|identifier|value
#T_RL=webanno.custom.Rel|kind|BT_{NAMED_ENTITY}


#Text=😀 Zoë Ek left Oslo\\_Sør.
1-1	0-2	😀	SYM	_	_	_	_	_	_
1-2	3-6	Zoë	NNP	_	_	*[1]|*[2]	PER[1]|GIVEN[2]	_	_
1-3	7-9	Ek	NNP	_	_	*[1]	PER[1]	_	_
1-4	10-14	left	VBD	_	_	_	_	_	_
1-5	15-23	Oslo\\_Sør	NNP	_	_	_	_	_	_
1-5.1	15-19	Oslo	_	_	_	http://example.org/Q585	LOC	in	1-2[1_0]
1-6	23-24	.	.	_	_	_	_	_	_

#Sentence.id=s2
#Text=It
#Text=rained.
2-1	25-27	It	PRP	_	_	_	_	_	_
2-2	28-34	rained	VBD	_	_	*	BAD\\_WEATHER	_	_
2-3	34-35	.	.	_	_	_	_	_	_
"""


@pytest.mark.parametrize("line_end", ["\n", "\t\r\n"])
def test_webanno_with_stacked_spans_parts_of_tokens_and_escapes(read, line_end):
    content = "".join(
        line + (line_end if line[:1].isdecimal() else line_end.strip("\t"))
        for line in WEBANNO.splitlines()
    )
    assert ("Zoë", "GIVEN") in phrases(read("a.tsv", content).corpus)
    found = read("a.tsv", content).flattened()
    assert (phrases(found.corpus), found.lost) == ([*SPANS, ("rained", "BAD_WEATHER")], 1)
    assert found.corpus.documents[0].text == TEXT.replace("It ", "It\n")
    assert found.corpus.sentences[1].tokens == ("It", "rained", ".")
    assert read("a.tsv", content, layer="POS").corpus.labels == [".", "NNP", "PRP", "SYM", "VBD"]


def test_gliners_ends_are_inclusive():
    written = corpus_to_bytes(corpus_of("[Zoë Ek PER] left [Oslo LOC]"), Output("gliner"))
    assert json.loads(written)[0]["ner"] == [[0, 1, "PER"], [3, 3, "LOC"]]


def test_spans_as_pairs(read):
    spans = [{"name": "x", "span": [start, end], "type": label} for start, end, label in MARKS]
    assert phrases(read("a.json", json.dumps([{"text": TEXT, "entities": spans}])).corpus) == SPANS


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.parquet", b"PAR1\x15 cut short", "Parquet file is damaged"),
        ("a.spacy", b"x\x9c cut short", "DocBin is damaged"),
        ("a.xmi", '<xmi:XMI xmlns:xmi="http://www.omg.org/XMI"><a', "CAS is damaged"),
        ("a.tsv", WEBANNO.replace("\tVBD\t_", "", 1), "line 12"),
        ("a.json", '[{"tokenized_text": ["a"], "ner": [[0, 1, "X"]]}]', "outside the record's 1"),
        ("a.xml", '<?xml version="1.0"?><TEI/>', "XML other than UIMA"),
    ],
    ids=range(6),
)
def test_a_damaged_file_is_refused_with_its_cause(read, name, content, cause):
    with pytest.raises(InputError, match=cause):
        read(name, content)


@pytest.mark.parametrize(
    ("module", "name", "extra"), [("spacy", "a.spacy", "spacy"), ("cassis", "a.xmi", "uima")]
)
def test_a_missing_library_is_named(read, monkeypatch, module, name, extra):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=rf"pip install 'slf-workbench\[{extra}\]'"):
        read(name, "<xmi:XMI/>")
