"""Records come back as they went in: from `slf tag`, in a pipe, and with their text replaced."""

import csv
import datetime
import gzip
import io
import json
import re
import zipfile

import openpyxl
import pyarrow as pa
import pytest
from click.testing import CliRunner
from making import phrases, save, slf
from pyarrow import parquet

from slf_app import stored
from slf_app.cli import main
from slf_app.documents import limits
from slf_app.documents.spans import Edit
from slf_app.errors import InputError
from slf_app.formats.blocks import blocks_to_tag
from slf_app.formats.format import Edited
from slf_app.formats.reader import read_corpus
from slf_app.formats.rewriting import rewrite
from slf_app.options.reading import ReadOptions

TEXT = "Trains to Port Zorvale were delayed by snow."
FOUND = [("Port Zorvale", "LOC")]
RECORDS = [
    {"ward": "-5", "key": "a7", "body": f" {TEXT}", "label": "late"},
    {"ward": "=1+1", "key": "b", "body": "", "label": ""},
    {"ward": 'x;"y"', "key": "007", "body": f"{TEXT}\r\n\r\n", "label": "late"},
]


def as_lines(records):
    return "".join(json.dumps(each) + "\n" for each in records)


def as_table(records, separator=","):
    buffer = io.StringIO()
    writer = csv.DictWriter(buffer, list(records[0]), delimiter=separator)
    writer.writeheader()
    writer.writerows(records)
    return buffer.getvalue()


def as_workbook(records):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for row in [list(records[0]), *(list(each.values()) for each in records)]:
        book.active.append(row)
    book.save(buffer)
    return buffer.getvalue()


def as_parquet(records):
    buffer = io.BytesIO()
    parquet.write_table(pa.Table.from_pylist(records), buffer)
    return buffer.getvalue()


def table_rows(path, separator=","):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.DictReader(stream, delimiter=separator))
    return [{key: cell.removeprefix("'") for key, cell in row.items()} for row in rows]


def workbook_rows(path):
    header, *rows = openpyxl.load_workbook(path).active.values
    return [dict(zip(header, [cell or "" for cell in row], strict=True)) for row in rows]


CONTAINERS = {
    "a.jsonl": (as_lines, lambda path: list(map(json.loads, path.read_text().splitlines()))),
    "a.csv": (as_table, table_rows),
    "semicolons.csv": (lambda rows: as_table(rows, ";"), lambda path: table_rows(path, ";")),
    "a.tsv": (lambda rows: as_table(rows, "\t"), lambda path: table_rows(path, "\t")),
    "a.xlsx": (as_workbook, workbook_rows),
    "a.parquet": (as_parquet, lambda path: parquet.read_table(path).to_pylist()),
}


@pytest.fixture(scope="module")
def tag(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "names.slf"
    stored.save(model, path)

    def run(*arguments, **more):
        return slf("tag", path, *arguments, **more)

    run.model = path
    return run


@pytest.mark.parametrize("name", CONTAINERS)
def test_every_record_comes_back_with_its_fields_in_order(tag, tmp_path, name):
    write, read = CONTAINERS[name]
    tag(save(tmp_path / name, write(RECORDS)), "-o", target := tmp_path / f"tagged-{name}")
    assert [list(each.items())[:4] for each in read(target)] == [
        list(each.items()) for each in RECORDS
    ]
    assert phrases(read_corpus(target).corpus) == FOUND * 2


def test_values_keep_their_types(tag, tmp_path):
    records = [
        {"id": 7, "text": None, "seen": None, "meta": {"n": 1}},
        {"id": 8, "text": TEXT, "seen": datetime.date(2020, 1, 2), "meta": {"n": None}},
    ]
    source = save(tmp_path / "a.parquet", as_parquet(records))
    tag(source, "-o", tmp_path / "b.parquet")
    back = parquet.read_table(tmp_path / "b.parquet").drop_columns("spans").to_pylist()
    assert back == [records[0] | {"text": ""}, records[1]]
    last = json.loads(tag(source, "--to", "spans").stdout.splitlines()[-1])
    assert (last["id"], last["seen"], last["label"]) == (8, "2020-01-02", [[10, 22, "LOC"]])


def test_the_report_carries_the_named_id(tag, tmp_path):
    source = save(tmp_path / "a.csv", as_table(RECORDS))
    tag(source, "--id-column", "key", "--to", "report", "-o", tmp_path / "b.csv")
    assert [row["document"] for row in table_rows(tmp_path / "b.csv")] == ["a7", "007"]
    assert 'no column "nr"' in tag(source, "--id-column", "nr", fails=True).stderr


def test_a_format_without_room_for_the_fields_says_so(tag, tmp_path):
    assert 'such as "ward"' in tag(save(tmp_path / "a.jsonl", as_lines(RECORDS))).stderr


def test_records_of_tokens_keep_their_fields_and_give_our_tags_back(tag, tmp_path):
    words = TEXT.replace(".", " .").split()
    record = {"id": 4, "tokens": words, "pos": ["X"] * len(words), "tags": ["B-OLD"] * len(words)}
    tag(save(tmp_path / "a.jsonl", as_lines([record])), "-o", tmp_path / "b.jsonl")
    assert json.loads((tmp_path / "b.jsonl").read_text()).items() >= record.items()
    assert phrases(read_corpus(tmp_path / "b.jsonl").corpus) == FOUND


def test_a_table_of_tokens_keeps_its_columns(tag, tmp_path):
    words = TEXT.replace(".", " .").split()
    rows = [{"Sentence #": "1" * (word == "Trains"), "Word": word, "tag": "O"} for word in words]
    tag(save(tmp_path / "a.csv", as_table(rows)), "-o", tmp_path / "b.csv")
    back = [list(row.values())[4:] for row in table_rows(tmp_path / "b.csv")]
    assert back == [list(row.values()) for row in rows]
    assert phrases(read_corpus(tmp_path / "b.csv").corpus) == FOUND


def test_a_label_studio_task_keeps_its_id_and_its_data(tag, tmp_path):
    task = {"id": 31, "meta": {"by": "x"}, "data": {"url": "u", "text": TEXT}}
    tag(save(tmp_path / "a.json", json.dumps([task])), "-o", tmp_path / "b.json")
    [back] = json.loads((tmp_path / "b.json").read_text())
    assert (back["id"], back["meta"], back["data"]["url"]) == (31, {"by": "x"}, "u")


def test_an_empty_note_in_a_folder_is_a_record_too(tag, tmp_path):
    folder = save(tmp_path / "notes", {"a.txt": "", "b.txt": TEXT})
    lines = tag(folder, "--to", "spans").stdout.splitlines()
    assert [json.loads(line)["id"] for line in lines] == ["a.txt", "b.txt"]


@pytest.mark.parametrize(
    ("piped", "expected"),
    [
        (TEXT, "Port\tB-LOC\nZorvale\tI-LOC\n"),
        (as_lines(RECORDS), '"key": "007"'),
        (as_table(RECORDS, ";"), "ward;key;body;label;spans"),
    ],
    ids=["text", "records", "table"],
)
def test_tagging_in_a_pipe(tag, piped, expected):
    assert (
        expected in CliRunner().invoke(main, ["tag", str(tag.model), "-", "-o", "-"], piped).stdout
    )


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("texts", "texts/a.txt"),
        ("texts", "texts/deep/b.txt"),
        ("texts", "link.txt"),
        ("texts", "texts/deep"),
        ("c.ann", "c.txt"),
    ],
)
def test_no_input_is_written_over(tag, tmp_path, source, target):
    save(tmp_path, {"texts/a.txt": TEXT, "texts/deep/b.txt": TEXT, "c.txt": TEXT, "c.ann": ""})
    (tmp_path / "link.txt").symlink_to(tmp_path / "texts/a.txt")
    assert "would be lost" in tag(tmp_path / source, "-o", tmp_path / target, fails=True).stderr
    refusal = slf("convert", tmp_path / source, tmp_path / target, "--raw", fails=True).stderr
    assert "would be lost" in refusal
    assert {each.read_text() for each in tmp_path.rglob("*.txt")} == {TEXT}


@pytest.mark.parametrize("flag", ["--unlabeled", "--gazetteer", "--triggers", "--dev"])
def test_a_model_is_not_written_over_an_input(tmp_path, flag):
    folder = save(tmp_path / "lists", {"a.txt": TEXT})
    refusal = slf("train", "a.conll", flag, folder, "-o", folder / "a.txt", fails=True).stderr
    assert "would be lost" in refusal


def numbered(pattern):
    return "".join(pattern.format(n=n) for n in range(300))


LONG_FILES = {
    "a.conll": "-DOCSTART- O\n\n" + numbered("w{n} O\nx O\n. O\n\n") + "x y z\n",
    "a.csv": "word,tag\n" + numbered("w{n},O\nx,O\n.,O\n") + "x,y,z\n",
    "a.conllu": numbered(("1\tw{n}" + "\t_" * 8 + "\n") * 3 + "\n") + "x\n",
    "a.json": "[" + numbered('{{"text": "w{n} x ."}},\n') + "oops]",
    "a.jsonl": numbered('{{"document": 1, "tokens": ["w{n}", "x", "."]}}\n') + "x\n",
}


@pytest.mark.parametrize("name", LONG_FILES)
def test_a_block_is_passed_on_before_the_file_has_been_read(tmp_path, monkeypatch, name):
    monkeypatch.setattr(limits, "PART_TOKENS", 60)
    monkeypatch.setattr(limits, "TAGGED_CHARS", 300)
    blocks = blocks_to_tag(save(tmp_path / name, LONG_FILES[name]))
    first = next(blocks)
    assert (first.texts or [each.text for each in first.tokenised.documents])[0].startswith("w0")
    last_line = LONG_FILES[name].rstrip().count("\n") + 1
    with pytest.raises(InputError, match=f"line {last_line}:"):
        list(blocks)


def shouted(blocks):
    for block in blocks:
        for document in block.documents:
            words = re.finditer(r"\w+", document.text)
            yield Edited(document, [Edit(*word.span(), word[0].upper()) for word in words])


@pytest.mark.parametrize("name", CONTAINERS)
def test_records_come_back_with_only_their_text_replaced(tmp_path, name):
    write, read = CONTAINERS[name]
    rewrite(save(tmp_path / name, write(RECORDS)), tmp_path / f"new-{name}", ReadOptions(), shouted)
    assert read(tmp_path / f"new-{name}") == [
        each | {"body": each["body"].upper()} for each in RECORDS
    ]


def test_rewriting_leaves_nothing_that_quotes_the_old_text(tmp_path):
    spans = [{"start": 10, "end": 22, "label": "LOC", "text": "Port Zorvale"}]
    record = {"text": TEXT, "ward": "B", "spans": spans, "tokens": TEXT.split()}
    files = {
        "a.txt": TEXT,
        "a.ann": "T1\tLOC 10 22\tPort Zorvale\n",
        "b/c.json": json.dumps([record]),
        "d.txt.gz": gzip.compress(TEXT.encode()),
        "e.txt": "",
    }
    rewrite(save(tmp_path / "in", files), tmp_path / "out.zip", ReadOptions(), shouted)
    with zipfile.ZipFile(tmp_path / "out.zip") as archive:
        back = {name: archive.read(name) for name in archive.namelist()}
    loud = TEXT.upper()
    assert json.loads(back.pop("b/c.json")) == [{"text": loud, "ward": "B"}]
    assert gzip.decompress(back.pop("d.txt.gz")) == loud.encode()
    assert back == {"a.txt": loud.encode(), "e.txt": b""}


def test_a_zip_cannot_make_rewriting_leave_its_folder(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("../up.txt", TEXT)
    rewrite(tmp_path / "a.zip", tmp_path / "out", ReadOptions(), shouted)
    assert list(tmp_path.rglob("*.txt")) == [tmp_path / "out/up.txt"]


def test_rewritten_tokens_lose_their_other_columns(tmp_path):
    def masked(blocks):
        for document in next(blocks).tokenised.documents:
            yield Edited(document, [Edit(0, 3, "X")])

    source = save(tmp_path / "a.jsonl", '{"id": 3, "tokens": ["Ann"], "lemmas": ["ann"]}')
    rewrite(source, tmp_path / "b.jsonl", ReadOptions(), masked)
    back = (tmp_path / "b.jsonl").read_text()
    assert (json.loads(back)["id"], "nn" in back) == (3, False)
