"""What other tools really write and expect, where that differs from the usual."""

import json

import pytest
from making import as_token_task, corpus_of, own_work, phrases, save, slf

from slf_app.errors import InputError
from slf_app.formats.blocks import blocks_to_tag
from slf_app.formats.writer import Output, corpus_to_bytes, output_for_block

MIRA, BOTH = "Mira left Oslo.", [("Mira", "PER"), ("Oslo", "LOC")]
PERSON, PLACE = {"start": 0, "end": 4, "label": "PER"}, {"start": 10, "end": 14, "label": "LOC"}


def conllu(*miscs):
    rows = enumerate(zip(["Mira", "left", "Oslo"], miscs, strict=True), 1)
    return "".join(f"{n}\t{word}\t_\tX\t_\t_\t_\t_\t_\t{misc}\n" for n, (word, misc) in rows)


def test_conllu_entities_under_a_key_of_the_files_own(read):
    found = read("a.conllu", conllu("Ontology=B-PER", "Ontology=O|Gloss=go", "Ontology=B-LOC"))
    assert (phrases(found.corpus), "Ontology" in " ".join(found.warnings())) == (BOTH, True)
    two = conllu("Coarse=B-PER|Fine=B-woman", "_", "Coarse=B-LOC|Fine=B-town")
    with pytest.raises(InputError, match="several keys: Coarse, Fine"):
        read("a.conllu", two)
    assert phrases(read("a.conllu", two, tag_column="coarse").corpus) == BOTH
    assert read("a.conllu", conllu("Chunk=B-NP", "Chunk=B-VP", "_")).corpus.task == "tokens"


def result(to_name, start, end, label, text=None):
    value = {"start": start, "end": end, "labels": [label]} | ({"text": text} if text else {})
    return {"to_name": to_name, "type": "labels", "value": value}


def task(number, data, *results):
    return {"id": number, "data": data, "annotations": [{"result": results}]}


@pytest.mark.parametrize(("names", "quoted"), [(("subject", "body"), False), (("t1", "t2"), True)])
def test_label_studios_spans_go_to_their_own_texts(read, names, quoted):
    tom = result(names[0], 0, 3, "PER", quoted and "Tom")
    oslo = result(names[1], 10, 14, "LOC", quoted and "Oslo")
    tasks = [
        task(1, {"subject": "Tom asks", "body": MIRA, "ward": "B"}, tom, oslo),
        task(2, {"subject": "Hello", "body": "It rained.", "ward": "C"}),
    ]
    corpus = read("a.json", json.dumps(tasks)).corpus
    assert [each.text for each in corpus.documents] == ["Tom asks", MIRA, "Hello", "It rained."]
    assert phrases(corpus) == [("Tom", "PER"), ("Oslo", "LOC")]
    back = read("b.json", corpus_to_bytes(corpus, Output("label-studio"))).corpus
    assert (phrases(back), len(back.documents)) == (phrases(corpus), 4)
    body = read("a.json", json.dumps(tasks), text_column="body")
    assert (phrases(body.corpus), body.lost) == ([("Oslo", "LOC")], 1)


def test_label_studios_text_may_lie_under_a_nested_key(read, tmp_path):
    data = {"doc": {"source": "mail", "text": MIRA}}
    corpus = read("a.json", json.dumps([task(1, data, result("x", 0, 4, "PER"))])).corpus
    assert phrases(corpus) == [("Mira", "PER")]
    assert (
        json.loads(corpus_to_bytes(corpus, Output("label-studio")))[0]["data"]["doc"] == data["doc"]
    )
    assert next(blocks_to_tag(tmp_path / "a.json")).texts == [MIRA]


def test_only_peoples_labels_are_written_as_annotations_and_none_as_truth(read, tmp_path):
    corpus, raw = corpus_of("[Mira PER] left [Oslo LOC]"), save(tmp_path / "a.txt", MIRA)
    (ours,) = json.loads(corpus_to_bytes(corpus, Output("label-studio")))
    assert ours["annotations"][0]["ground_truth"] is False
    as_tagged = output_for_block(tmp_path / "b.json", None, next(blocks_to_tag(raw)))
    guessed = corpus_to_bytes(corpus, as_tagged)
    assert set(json.loads(guessed)[0]) == {"data", "predictions"}
    assert phrases(read("b.json", guessed).corpus) == BOTH
    (bare,) = json.loads(slf("convert", raw, "-", "--raw", "--to", "label-studio").stdout)
    assert set(bare) == {"data"}


def test_a_correction_outranks_what_an_import_took_for_the_truth(read):
    (ours,) = json.loads(corpus_to_bytes(corpus_of("[Mira LOC] left"), Output("label-studio")))
    ours["annotations"][0] |= {"ground_truth": True, "completed_by": 1, "updated_at": "2020"}
    later = {"result": [result("text", 0, 4, "PER")], "completed_by": 2, "updated_at": "2021"}
    ours["annotations"].append(later)
    assert phrases(read("a.json", json.dumps([ours])).corpus) == [("Mira", "PER")]


@pytest.mark.parametrize("written_in_characters", [False, True])
def test_doccano_gets_utf16_and_a_span_added_there_comes_back(read, written_in_characters):
    corpus = corpus_of("🎉🎉 [Mira PER] saw Paris today")
    ours = json.loads(corpus_to_bytes(corpus, Output("spans")))
    assert (ours["label"], ours["spans"][0]["start"]) == ([[5, 9, "PER"]], 3)
    label = [[3, 7, "PER"] if written_in_characters else [5, 9, "PER"], [14, 19, "LOC"]]
    back = read("a.jsonl", json.dumps(ours | {"label": label, "Comments": []})).corpus
    assert phrases(back) == [("Mira", "PER"), ("Paris", "LOC")]


def test_a_table_of_spans_whose_label_column_is_empty(read):
    def folder(spans):
        return {"n.csv": f"id,text\n1,{MIRA}\n", "s.csv": spans}

    rows = "1,0,4,,PER\n1,10,14,,LOC\n"
    assert phrases(read("a", folder("id,start,end,label,type\n" + rows)).corpus) == BOTH
    with pytest.raises(InputError, match=r"no span has a label.*--tag-column"):
        read("a", folder("id,start,end,label,sort\n" + rows))
    chosen = read("a", folder("id,start,end,label,sort\n" + rows), tag_column="sort")
    assert phrases(chosen.corpus) == BOTH


@pytest.mark.parametrize(
    "content",
    [
        "start,end,label\n0,4,PER\n",
        "id,start,end\n1,0,4\n",
        "PER,0,4\nLOC,10,14\n",
        "a,start,end,b\nx,0,4,y\n",
    ],
)
def test_a_table_of_spans_that_lacks_a_column_is_told_so(read, content):
    with pytest.raises(InputError, match=r"table of spans.* id"):
        read("a.csv", content)


def test_one_tag_a_token_comes_back_from_gliner(read):
    corpus = as_token_task(corpus_of("[Mira PER] left us", "It rained"))
    back = read("a.json", corpus_to_bytes(corpus, Output("gliner"))).corpus
    assert (back.task, phrases(back)) == ("tokens", phrases(corpus))


@pytest.mark.parametrize(
    "line", ["0 4;5 9\tNew\r York", "0 9\tNew\r\nYork", "0 9\tNew\r York", "0 3;5 9\tNew York"]
)
def test_a_brat_span_over_a_windows_line_end(read, line):
    files = {"a.txt": "New\r\nYork is Tom's", "a.ann": f"T1\tLOC {line}\nT2\tPER 13 16\tTom\n"}
    found = read("brat", files)
    assert (phrases(found.corpus), found.changes) == ([("New\r\nYork", "LOC"), ("Tom", "PER")], [])


def test_xmi_with_a_control_character(read):
    xmi = (
        '<?xml version="1.1" encoding="UTF-8"?><xmi:XMI xmlns:xmi="http://www.omg.org/XMI" '
        'xmlns:cas="http:///uima/cas.ecore" xmlns:c="http:///custom.ecore" xmi:version="2.0">'
        '<cas:NULL xmi:id="0"/><c:Name xmi:id="2" sofa="1" begin="4" end="8" value="LOC"/>'
        '<cas:Sofa xmi:id="1" sofaNum="1" sofaID="_InitialView" '
        'sofaString="a&#12;&#x1B;&#10;Oslo"/>'
        '<cas:View sofa="1" members="2"/></xmi:XMI>'
    )
    corpus = read("a.xmi", xmi).corpus
    assert (corpus.documents[0].text, phrases(corpus)) == ("a\x0c\x1b\nOslo", [("Oslo", "LOC")])


ARGILLA = {
    "nested": {
        "fields": {"note": MIRA},
        "suggestions": {"ner": {"value": [PERSON]}},
        "responses": {
            "ner": [{"value": [PERSON, PLACE], "user_id": "a"}, {"value": [], "user_id": "b"}],
            "mood": [{"value": "sad", "user_id": "a"}],
            "topics": [{"value": [], "user_id": "c"}],
        },
    },
    "in columns": {
        "text": MIRA,
        "ner.responses": [[PERSON, PLACE], [], [PERSON]],
        "ner.responses.users": ["a", "b", "c"],
        "ner.responses.status": ["submitted", "submitted", "discarded"],
        "ner.suggestion": [PERSON],
    },
}


@pytest.mark.parametrize("form", ARGILLA)
def test_argillas_responses_are_read_by_person_and_its_suggestions_are_not(read, form):
    found = read("a.json", json.dumps([ARGILLA[form]]))
    assert (phrases(found.corpus), own_work(found)) == (BOTH, {"a": BOTH, "b": []})


@pytest.mark.parametrize("spans", [[PERSON, PLACE], [["PER", 0, 4], ["LOC", 10, 14]]])
def test_argillas_first_version(read, spans):
    record = {"text": MIRA, "tokens": MIRA.split(), "prediction": [PERSON], "annotation": spans}
    assert phrases(read("a.jsonl", json.dumps(record)).corpus) == BOTH


def test_lists_under_unknown_names_are_named_and_can_be_chosen(read):
    content = json.dumps({"text": MIRA, "gold": {"mentions": [PERSON, PLACE]}, "topics": ["a"]})
    with pytest.raises(InputError, match=r'the lists "gold", "topics"\. Choose one with --layer'):
        read("a.jsonl", content)
    for layer in ("gold", "gold.mentions"):
        assert phrases(read("a.jsonl", content, layer=layer).corpus) == BOTH
