"""Documents are read and written whole, with nested spans and with their unannotated parts."""

import io
import json
import random
import subprocess
import sys
import textwrap
import zipfile
from dataclasses import replace

import pytest
from making import phrases, save, slf, zipped

from slf_app.documents.corpus import Corpus, Document
from slf_app.documents.spans import EVERYWHERE, CharacterSpan, Edit, Stretch, outside, spliced
from slf_app.documents.splits import split
from slf_app.errors import InputError
from slf_app.formats import registry
from slf_app.formats.alterations import logging_omissions
from slf_app.formats.blocks import read_blocks, readings_of
from slf_app.formats.format import Edited, Format
from slf_app.formats.reader import read_corpus
from slf_app.formats.records import Marked
from slf_app.formats.rewriting import rewrite
from slf_app.formats.writer import (
    WRITERS,
    Output,
    corpus_to_bytes,
    documents_left_out,
    write_stream,
)
from slf_app.options.reading import ReadOptions
from slf_app.tokens.cutting import with_sentences
from slf_app.tokens.tokeniser import Tokeniser

TEXT = "Bank of Oslo shut.\nAsk Ada Quill.\nRome is next."
BANK, OSLO, ROME = (
    CharacterSpan(*each) for each in [(0, 12, "ORG"), (8, 12, "LOC"), (34, 38, "LOC")]
)
NESTED = [("Bank of Oslo", "ORG"), ("Oslo", "LOC")]
PARTIAL = Document("half", TEXT, (BANK, ROME), annotated=outside(EVERYWHERE, [(19, 33)]))
READ_BACK = [name for name, each in WRITERS.items() if each.reads_back]


def plain(*documents):
    return Corpus(documents, tokenised=False)


def round_trip(folder, corpus, name, **options):
    content = corpus_to_bytes(corpus, Output(name, **options))
    return read_corpus(save(folder / f"back{WRITERS[name].suffix}", content)).corpus


def conllu(*miscs):
    rows = enumerate(zip(["Bank", "of", "Oslo"], miscs, strict=True), 1)
    return "".join(f"{n}\t{word}\t_\tX\t_\t_\t0\t_\t_\t{misc}\n" for n, (word, misc) in rows)


@pytest.mark.parametrize(
    ("name", "content", "place"),
    [
        ("a", {"a.txt": TEXT, "a.ann": "T1\tORG 0 12\nT2\tLOC 8 12\tOslo\n"}, "a.ann, line 2"),
        ("a.jsonl", "\n" + json.dumps({"text": TEXT, "label": [OSLO, BANK]}), "a.jsonl, line 2"),
        (
            "a.json",
            '[{"tokenized_text": ["Bank", "of", "Oslo"], "ner": [[2, 2, "LOC"], [0, 2, "ORG"]]}]',
            "a.json, record 1",
        ),
        ("a.tsv", "1\tBank\tB-ORG\tO\n2\tof\tI-ORG\tO\n3\tOslo\tI-ORG\tB-LOC\n", "a.tsv, line 3"),
        ("a.conllu", conllu("Entity=(1-ORG", "_", "Entity=(2-LOC)1)"), "a.conllu, line 3"),
    ],
    ids=["brat", "doccano", "gliner", "germeval", "conllu"],
)
def test_nested_spans_are_read_and_flattening_names_their_place(read, name, content, place):
    found = read(name, content)
    assert (phrases(found.corpus), found.lost) == (NESTED, 0)
    flat = found.flattened()
    assert phrases(flat.corpus) == NESTED[:1]
    assert [(each.place, each.detail) for each in flat.changes if each.lost] == [
        (place, '"Oslo" LOC')
    ]


@pytest.mark.parametrize("name", READ_BACK)
def test_a_writer_keeps_nested_spans_or_reports_them(tmp_path, name):
    corpus, nests = (
        plain(Document("a", TEXT, (BANK, OSLO))),
        name in ("spans", "label-studio", "gliner", "parquet", "brat", "table", "docbin"),
    )
    assert phrases(round_trip(tmp_path, corpus, name)) == (NESTED if nests else NESTED[:1])
    omitted = write_stream(io.BytesIO(), corpus.documents, "spans", Output(name))
    assert [each.detail for each in omitted] == ([] if nests else ['"Oslo" LOC'])


@pytest.mark.parametrize("name", ["spans", "label-studio", "parquet", "brat", "table"])
def test_formats_without_tokens_never_tokenise(tmp_path, monkeypatch, name):
    monkeypatch.delattr(Tokeniser, "cut")
    (back,) = round_trip(tmp_path, plain(Document("a", TEXT, (BANK,))), name).documents
    assert (back.text, back.spans, back.cut) == (TEXT, (BANK,), None)


def test_a_span_across_a_sentences_end_is_one_span_in_columns(tmp_path):
    (cut,) = with_sentences(plain(Document("a", TEXT))).documents
    corpus = plain(cut.with_spans([CharacterSpan(14, 22, "X")]))
    assert phrases(round_trip(tmp_path, corpus, "conll")) == [("hut . Ask", "X")]


@pytest.mark.parametrize("name", READ_BACK)
def test_a_partly_annotated_document_is_marked_or_left_out(tmp_path, name):
    corpus = plain(PARTIAL, Document("done", "Lima fell.", (CharacterSpan(0, 4, "LOC"),)))
    back = round_trip(tmp_path, corpus, name)
    omitted = write_stream(io.BytesIO(), corpus.documents, "spans", Output(name))
    if name in ("spans", "parquet", "docbin", "table"):
        first, second = back.documents
        assert (first.text, first.spans) == (TEXT, PARTIAL.spans)
        assert ([TEXT[a:b] for a, b in first.unknown()], second.unknown()) == (
            ["Ask Ada Quill."],
            [],
        )
        assert (omitted, documents_left_out(corpus, Output(name))) == ([], 0)
        return
    if name == "huggingface":
        unknown = [back.documents[0].text[a:b] for a, b in back.documents[0].unknown()]
        assert (phrases(back), unknown, omitted) == (phrases(corpus), ["Ask Ada Quill ."], [])
        return
    assert phrases(back) == [("Lima", "LOC")]
    assert [each.place for each in omitted] == ["half"]
    assert documents_left_out(corpus, Output(name)) == 1
    whole = round_trip(tmp_path, corpus, name, keep_partial=True)
    assert sorted(phrases(whole)) == sorted(phrases(corpus))
    assert "Ada Quill" in " ".join(each.text for each in whole.documents)


def test_a_stretch_keeps_its_labels(tmp_path):
    stretches = (Stretch(0, 18, frozenset({"ORG"})), Stretch(34, 47))
    (back,) = round_trip(tmp_path, plain(replace(PARTIAL, annotated=stretches)), "spans").documents
    assert (back.annotated, "slf_annotated" in back.fields) == (stretches, False)


def test_damaged_stretches_are_refused(read):
    with pytest.raises(InputError, match=r"line 1: .*not a list of stretches"):
        read("a.jsonl", json.dumps({"text": TEXT, "spans": [], "slf_annotated": [{"start": 1}]}))


def test_convert_says_which_documents_it_leaves_out(tmp_path):
    corpus = plain(PARTIAL, Document("done", "Lima fell."))
    source = save(tmp_path / "a.jsonl", corpus_to_bytes(corpus, Output("spans")))
    result = slf("convert", source, "-")
    assert ("Ada" in result.stdout, "Lima" in result.stdout) == (False, True)
    assert "  half\n" in result.stderr
    assert "Ada" in slf("convert", source, "-", "--keep-partial").stdout


def test_brat_files_keep_their_names_where_that_is_safe():
    ids = ["X", "Bericht ü.1.txt", "ward/7", "x", "../../up", ".hidden", "a:b", "", "nul"]
    content = corpus_to_bytes(plain(*(Document(each, TEXT) for each in ids)), Output("brat"))
    assert zipfile.ZipFile(io.BytesIO(content)).namelist()[::2] == [
        f"{stem}.txt"
        for stem in ["X", "Bericht ü.1", "ward/7", "x-4", "up", "_hidden", "a_b", "text", "_nul"]
    ]


def test_a_brat_export_does_not_write_over_its_input(tmp_path):
    files = {"X.txt": TEXT, "X.ann": "T1\tORG 0 12\nT2\tLOC 8 12\n"}
    save(tmp_path, files)
    assert "also an input" in slf("convert", tmp_path / "X.ann", tmp_path, fails=True).output
    assert (tmp_path / "X.ann").read_text() == files["X.ann"]


@pytest.mark.parametrize("count", [3, 8, 40])
def test_a_split_of_wrapped_letters_reads_back_with_its_texts_and_sentences(tmp_path, count):
    rng, words = random.Random(0), ["the", "mules", "came", "over", "with", "grain", "and", "salt"]

    def letter(number):
        prose = " ".join(f"Then {' '.join(rng.choices(words, k=40))}." for _ in range(3))
        return Document(str(number), textwrap.fill(prose, [25, 25, 70][number % 3]))

    corpus = with_sentences(plain(*map(letter, range(count))))
    texts = []
    for part in split(corpus, [70, 10, 20]):
        back = with_sentences(round_trip(tmp_path, part, "spans"))
        assert len(back.sentences) == 3 * len(part.documents)
        texts += [each.text for each in back.documents]
    assert sorted(texts) == sorted(each.text for each in corpus.documents)


def test_only_the_parts_of_a_long_text_continue_it(tmp_path, monkeypatch):
    monkeypatch.setattr("slf_app.formats.text.PART_CHARS", 200_000)
    files = {"a.txt": "It snowed.\n" * 30_000, "b.jsonl": '{"id": "Will, part 2", "text": "Hi"}'}
    blocks = list(read_blocks(save(tmp_path / "in", files)))
    assert [each for block in blocks for each in block.continues] == [False, True, False]


def test_reading_leaves_the_csv_modules_limit_alone(tmp_path):
    source = save(tmp_path / "a.csv", f"id,text\n1,{'long word ' * 20_000}\n")
    script = (
        "import csv, pathlib, sys; before = csv.field_size_limit();"
        "from slf_app.formats.blocks import read_blocks;"
        "print(len(next(read_blocks(pathlib.Path(sys.argv[1]))).texts[0]));"
        "print(csv.field_size_limit() == before)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, source], text=True)
    assert printed.split() == ["200000", "True"]


def test_a_new_format_applies_edits_to_its_original_file(tmp_path, monkeypatch):
    def members(reading):
        archive = zipfile.ZipFile(io.BytesIO(reading.source.all_bytes()))
        return {name: archive.read(name) for name in archive.namelist()}

    def read(reading):
        texts = {name: data for name, data in members(reading).items() if name != "logo"}
        return [Marked(reading.source, name, data.decode(), None) for name, data in texts.items()]

    def write_back(stream, edited, reading, like):
        new = {document.id: spliced(document.text, edits) for document, edits, _ in edited}
        stream.write(zipped(members(reading) | new))

    def hide_first_word(blocks):
        return (Edited(each, [Edit(0, 3, "[X]!")]) for block in blocks for each in block.documents)

    box = Format(
        name="box",
        title="Box",
        claims=lambda source: source.suffix == ".box",
        read=read,
        write_back=write_back,
    )
    monkeypatch.setitem(registry.FORMATS, "box", box)
    source = save(tmp_path / "a.box", zipped({"head": "Ada", "logo": b"\xff", "body": "Bob ran"}))
    rewrite(source, tmp_path / "b.box", ReadOptions(), hide_first_word)
    with zipfile.ZipFile(tmp_path / "b.box") as archive:
        assert list(map(archive.read, archive.namelist())) == [b"[X]!", b"\xff", b"[X]! ran"]


@pytest.mark.parametrize("is_zipped", [False, True])
def test_hidden_files_are_skipped_and_named_but_a_systems_own_are_not(tmp_path, is_zipped):
    names = ["a.conll", ".b.conll", "old/.2019/c.conll", "old/.2019/d.conll", "._a.conll"]
    files, path = dict.fromkeys(names, "Ada B-PER\nleft O\n"), tmp_path / "in"
    for name, content in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        save(path / name, content)
    if is_zipped:
        path = save(tmp_path / "in.zip", zipped({f"./{x}": own for x, own in files.items()}))
    read = read_corpus(path)
    with logging_omissions() as omissions:
        assert len(readings_of(path, ReadOptions(), False)) == len(read.corpus.documents) == 1
    for log in (read.changes, omissions):
        assert [each.place.removeprefix("./") for each in log] == [".b.conll", "old/.2019"]
