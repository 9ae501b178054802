import csv
import gzip
import json
import zipfile

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from making import ROOT, corpus_of, phrases, save, slf

from slf_app.documents import limits
from slf_app.errors import InputError
from slf_app.formats.blocks import read_blocks
from slf_app.formats.reader import read_corpus
from slf_app.formats.writer import Output, corpus_to_bytes
from slf_app.tokens.cutting import with_sentences

CASES = [
    json.loads(line) for line in (ROOT / "tests/data/cases.jsonl").read_text("utf-8").splitlines()
]
REFUSALS = {"how to give the names": "--tag-names", "that it is empty": "empty"}
TEXT, SPANS = "Zoë Ek left Oslo", [("Zoë Ek", "PER"), ("Oslo", "LOC")]
ROWS = [("Zoë", "B-PER"), ("Ek", "I-PER"), ("left", "O"), ("Oslo", "B-LOC")]
MARKS = [(0, 6, "PER"), (12, 16, "LOC")]
OBJECTS = [{"start": start, "end": end, "label": label} for start, end, label in MARKS]


def lines(pattern, head=""):
    return head + "".join(
        pattern.format(n=n, word=word, tag=tag) + "\n" for n, (word, tag) in enumerate(ROWS, 1)
    )


EXPORTS = {
    "2003.txt": lines("{word} NN I-NP {tag}", "-DOCSTART- -X- -X- O\n\n"),
    "germeval.tsv": lines("{n}\t{word}\t{tag}\tO", "#\tsource\n"),
    "uner.iob2": lines("{n}\t{word}\t{tag}\t-\t-", f"# text = {TEXT}\n"),
    "studio.conll": lines("{word} -X- _ {tag}", "-DOCSTART- -X- O\n"),
    "kaggle.csv": lines(",{word},NN,{tag}", "Sentence #,Word,POS,Tag\n").replace(
        "\n,", "\nSentence: 1,", 1
    ),
    "excel.csv": lines("1;{word};{tag}", "My corpus;;\n;;\nSENTENCE;TOKEN;LABEL\n").replace(
        "\n", "\r\n"
    ),
    "hub.jsonl": json.dumps(
        {"tokens": [word for word, _ in ROWS], "ner_tags": [tag for _, tag in ROWS]}
    ),
    "doccano.jsonl": json.dumps({"text": TEXT, "label": MARKS}),
    "prodigy.jsonl": json.dumps({"text": TEXT, "spans": OBJECTS, "answer": "accept"}),
    "spacy.json": json.dumps([[TEXT, {"entities": MARKS}]]),
    "studio.json": json.dumps(
        [
            {
                "data": {"text": TEXT},
                "annotations": [
                    {
                        "result": [
                            {"type": "labels", "value": each | {"labels": [each["label"]]}}
                            for each in OBJECTS
                        ]
                    }
                ],
            }
        ]
    ),
    "pubtator.txt": "1|t|Zoë Ek\n1|a|left Oslo\n1\t0\t6\tZoë Ek\tPER\tx\n1\t12\t16\tOslo\tLOC\tx\n",
}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["case"])
def test_hard_cases(read, tmp_path, case):
    if cause := case.get("refusal names"):
        with pytest.raises(InputError, match=REFUSALS.get(cause, cause)):
            read(case["file"], case["content"])
        return
    if words := case.get("raw words"):
        written = slf(
            "convert", save(tmp_path / case["file"], case["content"]), "-", "--raw"
        ).stdout
        assert [line.split("\t")[0] for line in written.splitlines() if line] == words
        return
    corpus = with_sentences(read(case["file"], case["content"]).flattened().corpus)
    assert phrases(corpus) == list(map(tuple, case["spans"]))
    assert (
        "sentences" not in case
        or [list(each.tokens) for each in corpus.sentences] == case["sentences"]
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", EXPORTS)
def test_each_tools_export_gives_the_same_spans(read, name, encoding):
    assert phrases(read(name, EXPORTS[name].encode(encoding)).corpus) == SPANS


def test_a_document_keeps_its_id_and_its_other_fields(read):
    record = {"ward": {"floor": 2}, "text": TEXT, "id": 7, "seen": None, "label": MARKS}
    corpus = read("a.jsonl", json.dumps(record)).corpus
    written = json.loads(corpus_to_bytes(corpus, Output("spans")))
    assert list(written.items())[:4] == list(record.items())[:4]


def test_a_long_start_in_ascii_does_not_settle_the_encoding(tmp_path):
    text = "The results of the study were published.\n" * 30_000 + TEXT
    assert next(read_blocks(save(tmp_path / "a.txt", text))).texts == [text]
    with pytest.raises(InputError, match="line 30001: this is not text in utf-8"):
        next(read_blocks(save(tmp_path / "a.txt", text.encode("cp1252"))))


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in [("Word", "Tag"), *ROWS, (1999, "O")]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    corpus = read_corpus(tmp_path / "a.xlsx").corpus
    assert (phrases(corpus), corpus.sentences[-1].tokens[-1]) == (SPANS, "1999")


def test_conllu_is_one_tag_a_token(read):
    rows = ["1-2\tdel" + "\t_" * 8, "1\tde\t_\tADP" + "\t_" * 6, "2\tel\t_\tDET" + "\t_" * 6]
    corpus = read("a.conllu", "\n".join(rows)).corpus
    assert (corpus.task, phrases(corpus)) == ("tokens", [("de", "ADP"), ("el", "DET")])


def test_integer_tags_take_their_names(read):
    found = read(
        "a.jsonl",
        '{"tokens": ["Bob", "ran"], "ner_tags": [1, 0]}',
        tag_names=("O", "B-PER"),
    )
    assert phrases(found.corpus) == [("Bob", "PER")]


def test_losses_are_listed_with_their_lines(read):
    records = [
        {"text": TEXT, "spans": OBJECTS, "answer": "reject"},
        {
            "text": TEXT,
            "spans": [*OBJECTS, {"start": 4, "end": 6, "label": "PER"}],
            "answer": "accept",
        },
    ]
    found = read("a.jsonl", "\n".join(map(json.dumps, records))).flattened()
    assert [(each.place, each.lost) for each in found.changes] == [
        ("a.jsonl, line 1", 2),
        ("a.jsonl, line 2", 1),
    ]


def test_twin_labels_are_pointed_out_and_can_be_merged(read):
    content = "a B-PER\nb B-per\nc B-X\n"
    assert "look like one" in " ".join(read("a.conll", content).warnings())
    assert phrases(read("a.conll", content, relabel=("per=PER", "X=")).corpus) == [
        ("a", "PER"),
        ("b", "PER"),
    ]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.tsv", "# webanno.custom.Name | value\n", "WebAnno TSV before version 3"),
        ("a.jsonl", "[" * 100_000, "deep"),
        ("a.conll", "".join(f"w B-{n}\n" for n in range(limits.LABELS + 1)), "limit"),
        ("a.conll", "a O\n" + "x" * 30_000 + " B-X\n", "line 2"),
        ("a.conll.gz", gzip.compress(b"a B-X\n" * 1000)[:-20], "cannot be read"),
    ],
    ids=range(5),
)
def test_refusals_name_the_cause(read, name, content, cause):
    with pytest.raises(InputError, match=cause):
        read(name, content)


def test_a_zip_is_read_in_place_and_writes_nothing(tmp_path):
    (tmp_path / "in").mkdir()
    with zipfile.ZipFile(tmp_path / "in/a.zip", "w") as archive:
        archive.writestr("../out.txt", TEXT)
        archive.writestr("../out.ann", "T1\tPER 0 6\tZoë Ek\nT2\tLOC 12 16\tOslo\n")
    assert phrases(read_corpus(tmp_path / "in/a.zip").corpus) == SPANS
    assert [each.name for each in tmp_path.rglob("*.*")] == ["a.zip"]


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.csv", 'id,text\n1,"One, two."\n'), ("a.jsonl", '{"text": "One, two."}')],
)
def test_raw_text_from_a_column(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    assert next(read_blocks(tmp_path / name)).texts == ["One, two."]


def test_a_report_holds_no_formula():
    report = corpus_to_bytes(corpus_of("+1 [=SUM(A1) @X] -2"), Output("report")).decode("utf-8-sig")
    row = list(csv.reader(report.splitlines()))[1]
    assert "'=SUM(A1)" in row
    assert not [cell for cell in row if cell.startswith(("=", "+", "-", "@"))]


@settings(max_examples=10 * settings.default.max_examples)
@given(
    name=st.sampled_from(list(EXPORTS)),
    changes=st.lists(
        st.tuples(
            st.integers(0, 300),
            st.integers(0, 6),
            st.binary(max_size=2)
            | st.sampled_from([b"null", b"[]", b"{}", b"-1", b"1e99", b"\n", b'"', b"\t"]),
        ),
        min_size=1,
        max_size=3,
    ),
)
def test_a_damaged_file_is_read_soundly_or_refused(tmp_path_factory, name, changes):
    content = bytearray(EXPORTS[name].encode())
    for at, length, new in changes:
        content[at % len(content) : at % len(content) + length] = new
    try:
        corpus = read_corpus(save(tmp_path_factory.getbasetemp() / name, bytes(content))).corpus
    except InputError as error:
        assert str(error).startswith(name)
        return
    assert corpus.documents
    for document in corpus.documents:
        assert all(0 <= span.start < span.end <= len(document.text) for span in document.spans)
        for each in document.cut or ():
            assert all(map(document.text.startswith, each.tokens, each.starts))


@pytest.mark.parametrize("name", EXPORTS)
def test_damage_to_a_word_outside_the_spans_is_no_reason_to_refuse(read, name):
    corpus = read(name, EXPORTS[name].replace("left", "l\x7f\ufffdt")).corpus
    assert phrases(corpus) == SPANS
    assert "l\x7f\ufffdt" in corpus.documents[0].text


def test_stray_spaces_in_pubtator(read):
    assert phrases(read("a.txt", EXPORTS["pubtator.txt"].replace("\n", "  \n")).corpus) == SPANS


def test_offsets_that_cut_words_are_pointed_out(read):
    found = read("a.jsonl", json.dumps({"text": "A " + TEXT, "label": MARKS}))
    assert "are the offsets right" in " ".join(found.warnings())


def test_a_table_without_words_is_refused(read):
    with pytest.raises(InputError, match="no column holds the words"):
        read("a.csv", "sentence,tag\n1,B-PER\n1,O\n")
