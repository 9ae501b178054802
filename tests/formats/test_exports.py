"""Exports that hold a text more than once, or whose offsets count something else."""

import io
import json

import openpyxl
import pytest
from making import corpus_of, own_work, phrases, save, zipped

from slf_app.errors import InputError
from slf_app.formats.blocks import blocks_to_tag, read_blocks
from slf_app.formats.writer import Output, corpus_to_bytes

MIRA, TOM = "Mira left Oslo.", "Tom came."
PERSON, PLACE, TOM_HIMSELF = [0, 4, "PER"], [10, 14, "LOC"], [0, 3, "PER"]


def lines(*records):
    return "".join(json.dumps(each) + "\n" for each in records)


def objects(*spans):
    return [{"start": start, "end": end, "label": label} for start, end, label in spans]


def member(*labels):
    texts = zip([MIRA, TOM, "It rained."], [*labels, []], strict=True)
    return lines(
        *({"id": n, "text": t, "label": x, "Comments": []} for n, (t, x) in enumerate(texts))
    )


MEMBERS = {
    "admin.jsonl": member([], []),
    "ann.jsonl": member([PERSON], []),
    "bo.jsonl": member([PERSON, PLACE], [TOM_HIMSELF]),
}


def test_doccanos_zip_has_each_text_once_and_keeps_each_members_work(read):
    found = read("export.zip", zipped(MEMBERS))
    assert [each.id for each in found.corpus.documents] == ["0", "1", "2"]
    assert phrases(found.corpus) == [("Mira", "PER"), ("Oslo", "LOC"), ("Tom", "PER")]
    assert own_work(found) == {"ann": [("Mira", "PER")], "bo": phrases(found.corpus)}
    assert [each.id for each in found.by_annotator()["ann"].documents] == ["0", "2"]
    assert '"bo" was read, and "ann" was not' in " ".join(found.warnings())


def test_one_annotator_can_be_chosen(read):
    assert phrases(read("a.zip", zipped(MEMBERS), annotator="ann").corpus) == [("Mira", "PER")]
    with pytest.raises(InputError, match='Choose from "ann", "bo"'):
        read("a.zip", zipped(MEMBERS), annotator="cy")


def test_members_files_joined_into_one_are_still_one_copy(read):
    assert len(read("all.jsonl", "".join(MEMBERS.values())).corpus.documents) == 3


def test_files_with_different_texts_are_parts_and_a_repeated_text_stays(read):
    tom = {"text": TOM, "label": [TOM_HIMSELF]}
    found = read(
        "parts", {"a.jsonl": lines(tom, tom), "b.jsonl": lines({"text": MIRA, "label": []})}
    )
    assert (len(found.corpus.documents), found.by_annotator()) == (3, {})


def prodigy(name, spans, view="ner_manual", answer="accept", time=1):
    record = {"text": MIRA, "spans": objects(*spans), "_input_hash": 5, "_view_id": view}
    return record | {"answer": answer, "_annotator_id": name, "_timestamp": time}


def test_prodigys_answers_by_session(read):
    records = [
        prodigy("ann", [PERSON], "ner"),
        prodigy("ann", [[5, 9, "PER"]], "ner", "reject"),
        prodigy("ann", [PLACE], "ner"),
        prodigy("bo", [], time=10),
        prodigy("bo", [PLACE], time=9),
    ]
    found = read("a.jsonl", lines(*records))
    assert own_work(found) == {"ann": [("Mira", "PER"), ("Oslo", "LOC")], "bo": []}
    assert len(found.corpus.documents) == 1


def test_a_span_that_prodigy_has_as_rejected_is_left_out(read):
    record = prodigy("ann", [PERSON, PLACE])
    record["spans"][0]["answer"] = "reject"
    found = read("a.jsonl", lines(record))
    assert (phrases(found.corpus), found.lost) == ([("Oslo", "LOC")], 1)


def studio(person, spans, **more):
    values = [each | {"labels": [each["label"]]} for each in objects(*spans)]
    return {"completed_by": person, "result": [{"value": each} for each in values]} | more


def test_label_studios_ground_truth_counts_and_the_others_are_kept(read):
    annotations = [
        studio({"id": 1, "email": "ann@example.org"}, [PERSON], ground_truth=True),
        studio(2, [PLACE], updated_at="2030"),
        studio(3, [], was_cancelled=True),
    ]
    found = read(
        "a.json", json.dumps([{"id": 9, "data": {"text": MIRA}, "annotations": annotations}])
    )
    assert phrases(found.corpus) == [("Mira", "PER")]
    assert own_work(found) == {"2": [("Oslo", "LOC")], "ann@example.org": [("Mira", "PER")]}


def test_label_studios_csv_has_a_row_for_each_annotation(read):
    cell = json.dumps([{"start": 0, "end": 4, "text": "Mira", "labels": ["PER"]}]).replace(
        '"', '""'
    )
    rows = [f'1,ann,7,"{cell}",{MIRA}', f"2,bo,7,,{MIRA}", f",,8,,{TOM}"]
    found = read("a.csv", "\n".join(["annotation_id,annotator,id,ner,text", *rows]))
    assert own_work(found) == {"ann": [("Mira", "PER")], "bo": []}
    assert [each.id for each in found.corpus.documents] == ["7"]


def through_doccano(record, spans):
    rest = {key: value for key, value in record.items() if key != "label"}
    return rest | {"label": spans, "Comments": []}


def through_doccano_with_relations(record, spans):
    listed = [{"id": 1, "label": x, "start_offset": a, "end_offset": b} for a, b, x in spans]
    return record | {"entities": listed, "relations": [], "Comments": []}


def through_old_doccano(record, spans):
    return {key: value for key, value in record.items() if key != "label"} | {"label": spans}


def through_prodigy(record, spans):
    return record | {"spans": objects(*spans), "_view_id": "ner_manual", "answer": "accept"}


TOOLS = [through_doccano, through_doccano_with_relations, through_old_doccano, through_prodigy]


@pytest.mark.parametrize("corrected", [[], [[0, 4, "ORG"]]], ids=["deleted", "changed"])
@pytest.mark.parametrize("second", [through_doccano, through_prodigy])
@pytest.mark.parametrize("first", TOOLS)
def test_a_correction_comes_back_from_one_tool_and_then_from_another(
    read, first, second, corrected
):
    corpus = corpus_of("[Mira PER] left Oslo.")
    for tool, spans in [(first, corrected), (second, [PLACE])]:
        ours = json.loads(corpus_to_bytes(corpus, Output("spans")))
        corpus = read("a.jsonl", lines(tool(ours, spans))).corpus
        assert [list(each[:3]) for each in corpus.documents[0].spans] == spans


def test_two_lists_that_differ_for_no_known_reason_are_refused(read):
    content = lines({"text": MIRA, "label": [PLACE], "spans": objects(PERSON)})
    with pytest.raises(InputError, match="--layer label"):
        read("a.jsonl", content)
    assert phrases(read("a.jsonl", content, layer="label").corpus) == [("Oslo", "LOC")]


COUNTS = {
    "characters": len,
    "an emoji as two": lambda text: len(text.encode("utf-16-le")) // 2,
    "a Windows line end as one": lambda text: len(text.replace("\r\n", "\n")),
    "two characters and a Windows": lambda text: (
        len(text.replace("\r", "").encode("utf-16-le")) // 2
    ),
}


@pytest.mark.parametrize("quoted", [False, True])
@pytest.mark.parametrize("way", COUNTS)
def test_offsets_are_read_as_they_were_counted(read, way, quoted):
    before = "🎉🎉🎉 Hello\r\nwe visited "
    start = COUNTS[way](before)
    span = objects([start, start + 12, "ORG"])[0] | ({"text": "Blue Harbour"} if quoted else {})
    found = read("a.jsonl", lines({"text": f"{before}Blue Harbour yesterday", "entities": [span]}))
    assert phrases(found.corpus) == [("Blue Harbour", "ORG")]
    assert way in " ".join(found.warnings()) or (way == "characters" and not found.changes)


def test_a_text_that_does_not_show_its_counting_follows_the_others_or_is_refused(read):
    unclear = {"text": "🎉他去了北京看朋友", "label": [[5, 7, "LOC"]]}
    clear = {"text": "🎉 Visit Oslo", "label": [[9, 13, "LOC"]]}
    with pytest.raises(InputError, match=r"line 1: .* emoji .*--offsets utf-16"):
        read("a.jsonl", lines(unclear))
    assert phrases(read("a.jsonl", lines(unclear), offsets=("utf-16",)).corpus) == [("北京", "LOC")]
    assert phrases(read("a.jsonl", lines(unclear), offsets=("characters",)).corpus)[0][0] == "京看"
    assert phrases(read("a.jsonl", lines(unclear, clear)).corpus)[0] == ("北京", "LOC")


def test_offsets_in_bytes_show_by_the_quoted_text(read):
    files = {"a.txt": "Zoë sah Köln", "a.ann": "T1\tLOC 9 14\tKöln\n"}
    assert phrases(read("brat", files).corpus) == [("Köln", "LOC")]


NOTES = f'note_id,ward,text\n1,A," {MIRA}"\n2,B,It rained all day.\n3,B, {TOM}\n'
SPANS = [("note_id", "start", "end", "label"), (3, 1, 4, "PER"), (1, 11, 15, "LOC")]
SPAN_TABLE = "".join(";".join(map(str, row)) + "\n" for row in SPANS)


def two_sheets():
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for row in NOTES.replace('"', "").splitlines():
        book.active.append(row.split(","))
    sheet = book.create_sheet()
    for row in SPANS:
        sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


TWO_TABLES = {
    "folder": {"notes.csv": NOTES, "a_spans.csv": SPAN_TABLE},
    "a.zip": zipped(
        {
            "notes.csv": NOTES,
            "spans.jsonl": lines(*(dict(zip(SPANS[0], row, strict=True)) for row in SPANS[1:])),
        }
    ),
    "quoting": {
        "notes.csv": NOTES,
        "spans.tsv": "id\tnote_id\ttext\tbegin\tend\ttype\n"
        "1\t3.0\tTom\t1.0\t4.0\tPER\n2\t1.0\tOslo\t11.0\t15.0\tLOC\n",
    },
    "files": {"1.txt": f" {MIRA}", "2.txt": "It rained.", "3.txt": f" {TOM}", "s.csv": SPAN_TABLE},
    "untidy": {"notes.csv": NOTES.replace("\n3,", "\n  \n3.0,"), "s.csv": SPAN_TABLE + "  \n"},
    "a.xlsx": two_sheets(),
}


@pytest.mark.parametrize("name", TWO_TABLES)
def test_a_table_of_spans_is_joined_to_its_texts(read, tmp_path, name):
    corpus = read(name, TWO_TABLES[name]).corpus
    assert (phrases(corpus), len(corpus.documents)) == ([("Oslo", "LOC"), ("Tom", "PER")], 3)
    assert len(next(blocks_to_tag(tmp_path / name)).texts) == 3


def test_one_table_may_repeat_the_text_for_each_span(read):
    rows = f"text,start,end,label\n{MIRA},0,4,PER\n{MIRA},10,14,LOC\n{TOM},,,\n"
    corpus = read("a.csv", rows).corpus
    assert (phrases(corpus), len(corpus.documents)) == ([("Mira", "PER"), ("Oslo", "LOC")], 2)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"s.csv": SPAN_TABLE}, "a table of spans with no texts"),
        ({"s.csv": SPAN_TABLE + "1;;4;X\n", "n.csv": NOTES}, "line 4: .* is not a span"),
        ({"s.csv": "id,start,end,label\n1,a,b,X\n", "n.csv": NOTES}, "line 2: .* is not a span"),
        ({"a.csv": f'annotation_id,text,label\n1,{MIRA},"[{{""start"": 0, ""e"'}, "cut the cell"),
        ({"s.csv": SPAN_TABLE + "9;0;1;X\n", "n.csv": NOTES}, 'line 4: no text has the id "9"'),
        ({"s.csv": SPAN_TABLE, "n.csv": NOTES + "3,C,Said twice.\n"}, '2 texts have the id "3"'),
    ],
)
def test_spans_that_find_no_one_text_are_refused(read, files, cause):
    with pytest.raises(InputError, match=cause):
        read("tables", files)


@pytest.mark.parametrize(
    "text",
    [
        "I like cats\nI love dogs\n\nI hate rain\n",
        "Then I left\nWe all went home\n",
        "O gato dorme\nO cão ladra\n",
        "Ann saw Rome\nBob saw Oslo\nEva saw Rome\n\nTom saw Oslo\n",
        "Vitamin B\nPlan B\n\nHepatitis E\n",
        "spam\tBuy it now\nspam\tCall us today\n\nspam\tYou have won\nham\tSee you soon\n" * 2,
        "東京は晴れです。\n\n大阪は雨です。\n",
    ],
    ids=range(7),
)
def test_raw_text_loses_no_word(tmp_path, text):
    assert next(read_blocks(save(tmp_path / "a.txt", text))).texts == [text]


@pytest.mark.parametrize("header", ["start,end,label,text", "words,id,class,text"])
def test_a_table_of_texts_is_not_taken_for_spans_or_tokens(tmp_path, header):
    source = save(tmp_path / "a.csv", f"{header}\n0,5,a,Hi to\n5,9,b,And good morning\n")
    assert next(read_blocks(source)).texts == ["Hi to", "And good morning"]


@pytest.mark.parametrize(
    "text", ["The DT\ncat NN\n. .\n\n", "The\tDT\ncat\tNN\n.\t.\n\n", "The\ncat\n.\n\n"]
)
def test_raw_text_in_columns_keeps_its_tokens(tmp_path, text):
    block = next(read_blocks(save(tmp_path / "a.txt", text)))
    assert block.tokenised.sentences[0].tokens == ("The", "cat", ".")


@pytest.mark.parametrize("space", ["\u00a0", "\u2009", "\u202f", "\u3000"])
@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("a.txt", "5{}000 B-NUM\nkm O\n"),
        ("a.csv", "word,tag\n5{}000,B-NUM\nkm,O\n"),
        ("a.jsonl", '{{"tokens": ["5{}000", "km"], "tags": ["B-NUM", "O"]}}'),
    ],
)
def test_an_unusual_space_stays_in_its_token(read, name, pattern, space):
    assert read(name, pattern.format(space)).corpus.sentences[0].tokens == (f"5{space}000", "km")


def test_a_line_of_spaces_in_a_table_of_tokens(read):
    rows = "Sentence #,Word,Tag\nSentence: 1,Zoë,B-PER\n  \n,Ek,I-PER\nSentence: 2,Hi,O\n"
    assert phrases(read("a.csv", rows).corpus) == [("Zoë Ek", "PER")]


def test_a_space_in_a_label_of_most_lines(read):
    found = read("a.txt", "head B-Job Title\nchef I-Job Title\nAda B-Given Name\nleft O\n")
    assert phrases(found.corpus) == [("head chef", "Job Title"), ("Ada", "Given Name")]


@pytest.mark.parametrize(
    ("of_range", "of_next", "expected"),
    [("S-LOC", "O", "de el"), ("SpaceAfter=No|NE=B-LOC", "NE=I-LOC", "de el Mar")],
)
def test_a_tag_on_a_conllu_range_covers_its_words(read, of_range, of_next, expected):
    rows = [("1-2", "del", of_range), ("1", "de", "_"), ("2", "el", "_"), ("3", "Mar", of_next)]
    content = "".join("\t".join([n, word, *"_" * 7, misc]) + "\n" for n, word, misc in rows)
    assert phrases(read("a.conllu", content).corpus) == [(expected, "LOC")]
