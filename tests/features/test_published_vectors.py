"""Published word vectors, from their files to a model that needs them no more."""

import gzip

import numpy as np
import pytest
from making import corpus_of, save, slf

import slf_app
from slf_app.errors import InputError
from slf_app.features import pretrained
from slf_app.features.pretrained import published_vectors
from slf_app.formats.vector_files import find_vectors, read_vectors
from slf_app.tokens.batch import Batch
from slf_app.tokens.words import Words

WORDS = ["the", "Bank", "bank", "Köln", ". . .", "no\u00a0break", "#", "NATO", "7"]
TABLE = np.random.default_rng(0).normal(size=(len(WORDS), 6)).round(3).astype(np.float32)


def as_text(words=WORDS, table=TABLE):
    rows = zip(words, table, strict=True)
    return "".join(f"{word} {' '.join(map(str, row))}\n" for word, row in rows)


def read(path):
    [(words, table)] = read_vectors(find_vectors(str(path)))
    return list(words), table.tolist()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("glove.txt", as_text()),
        ("fasttext.vec", "9 6\n" + as_text().replace("\n", " \n")),
        ("word2vec.txt.gz", gzip.compress(f"9 6\n{as_text()}".encode())),
        ("windows.txt", "\ufeff9 6\r\n" + as_text().replace("\n", "\r\n\r\n")),
        ("tabs.tsv", as_text().replace(" ", "\t")),
    ],
    ids=lambda each: each if len(each) < 20 else "",
)
def test_each_text_form_gives_the_same_table(tmp_path, name, content):
    assert read(save(tmp_path / name, content)) == (WORDS, TABLE.tolist())


def test_a_spacy_pipeline_is_read_as_a_folder_and_as_a_package(tmp_path, monkeypatch):
    spacy = pytest.importorskip("spacy")
    package = save(tmp_path / "xx_toy_md", {"__init__.py": "raise SystemExit"})
    pipeline = spacy.blank("xx")
    pipeline.to_disk(tmp_path / "bare")
    with pytest.raises(InputError, match="has no word vectors"):
        read(tmp_path / "bare")
    pipeline.vocab.vectors = spacy.vectors.Vectors(
        strings=pipeline.vocab.strings,
        data=TABLE,
        keys=list(map(pipeline.vocab.strings.add, WORDS)),
    )
    pipeline.vocab.vectors.add(pipeline.vocab.strings.add("Cologne"), row=3)
    pipeline.to_disk(package / "xx_toy_md-1.0")
    monkeypatch.syspath_prepend(tmp_path)
    wanted = [*WORDS, "Cologne"], [*TABLE.tolist(), TABLE[3].tolist()]
    assert read("xx_toy_md") == read(package / "xx_toy_md-1.0") == wanted


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a 1 2 3\nb 1 2\n", "line 2: expected a word and 3 numbers"),
        ("a 1 2\nb 1 2 3\n", "line 2: expected a word and 2 numbers"),
        ("a 1 2\nb 1 nan\n", "line 2: expected"),
        ("a 0,1 0,2\n", "line 1: expected"),
        ("3 2\na 1 2\nb 3 4\n", "2 words where its first line says 3"),
        ("Ada\tB-PER\n", "expected a word and its numbers"),
        (b"1 2\na " + TABLE[0, :2].tobytes() + b"\0", r"\.vec or \.txt"),
        ("\n", "empty"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(save(tmp_path / "vectors.txt", content))


def test_a_word_is_looked_up_as_written_and_then_in_other_cases(tmp_path):
    embedding = published_vectors(str(save(tmp_path / "v.txt", as_text())), None).embedding
    asked = Words.of(["bank", "Bank", "BANK", "The", "Ko\u0308ln", "köln", "nato", "unheard"])
    assert embedding.whole_rows(asked).tolist() == [2, 1, 1, 0, 3, 3, 7, -1]
    lengths = np.linalg.norm(embedding.look_up(asked), axis=1)
    assert lengths[:-1].min() > 1 and lengths[-1] == 0


def test_what_is_cut_off_or_unknown_is_said(tmp_path, monkeypatch):
    monkeypatch.setattr(pretrained, "MOST_PUBLISHED_WORDS", 3)
    published = published_vectors(str(save(tmp_path / "v.txt", as_text())), None)
    known, cut = published.notes(Batch.of(corpus_of("the NATO 7 .").sentences))
    assert "know 50%" in known and "its language" in known and "first 3 " in cut


def test_a_changed_file_is_read_again(tmp_path):
    for count in (9, 4):
        path = save(tmp_path / "v.txt", as_text(WORDS[:count], TABLE[:count]))
        assert len(published_vectors(str(path), tmp_path / "cache").embedding.keys) == count


def test_unseen_words_get_the_label_of_their_neighbours_without_the_file(tmp_path):
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("abcdefgh"), 7)) for _ in range(120)]
    labels = ["FRUIT", "TOOL"] * 60
    table = rng.normal(size=(120, 8)) * 0.3 + np.outer([1, -1] * 60, np.eye(8)[0])
    path = save(tmp_path / "v.txt", as_text(words, table))
    rows = (f"a O\n{word} B-{label}\n\n" for word, label in zip(words[:60], labels, strict=False))
    train = save(tmp_path / "train.conll", "".join(rows))
    said = slf("train", train, "-o", tmp_path / "m.slf", "--vectors", path).stderr
    from_python = slf_app.train(train, vectors=path, method="supervised", quiet=True)
    path.unlink()
    assert "The published vectors know" in said
    for model in (slf_app.load(tmp_path / "m.slf"), from_python):
        assert [model.tag(f"a {word}")[0].label for word in words[60:]] == labels[60:]
    refused = slf("train", train, "-o", path, "--vectors", "x_y", fails=True)
    assert "no file, folder or installed package" in refused.stderr
