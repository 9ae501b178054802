"""Reading, training and scoring from Python."""

import gzip
import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from making import SAMPLE, slf

import slf_app

TRAIN, TEST, RAW = (SAMPLE / name for name in ("train.conll", "test.conll", "raw.txt.gz"))
QUICK = {"method": "slf", "rounds": 1, "folds": 0, "raw_tokens": 20_000, "quiet": True}
PAIRS = [
    ("😀 Ada left <b>Rom</b>.", [(2, 5, "P"), (np.int64(14), 17, "<L>")]),
    ("Nobody left.", []),
]


@pytest.fixture(scope="module")
def trained():
    return slf_app.train(slf_app.read(TRAIN), str(RAW), slf_kinds="word,boundary", seed=1, **QUICK)


def test_the_model_and_its_scores_are_the_command_lines(trained, tmp_path):
    flags = (
        "--method slf --rounds 1 --folds 0 --raw-tokens 20000 --slf-kinds word,boundary --seed 1"
    )
    slf("train", TRAIN, "--unlabeled", RAW, "-o", tmp_path / "shell", *flags.split())
    trained.save(tmp_path / "library")
    assert (tmp_path / "library").read_bytes() == (tmp_path / "shell").read_bytes()

    slf("tag", tmp_path / "shell", TEST, "-o", tmp_path / "tagged.conll")
    printed = json.loads(slf("evaluate", TEST, tmp_path / "tagged.conll", "--json").stdout)
    scores = slf_app.evaluate(TEST, trained)
    assert (scores.f1, scores.by_label["PER"].recall) == (
        printed["f1"],
        printed["labels"]["PER"]["recall"],
    )
    assert scores == slf_app.evaluate(TEST, tmp_path / "tagged.conll")


def test_scores_count_exact_spans():
    guesses = [(PAIRS[0][0], [(2, 5, "P"), (14, 16, "<L>")]), ("Nobody left.", [(0, 6, "P")])]
    frame = slf_app.evaluate(PAIRS, guesses).to_frame()
    assert frame.loc["all"].tolist() == pytest.approx([1 / 3, 1 / 2, 2 / 5, 1, 3, 2])
    assert frame["f1"].to_dict() == pytest.approx({"<L>": 0, "P": 2 / 3, "all": 2 / 5})


def test_a_list_of_pairs_comes_back_as_it_went_in():
    corpus = slf_app.read(PAIRS)
    assert list(corpus) == PAIRS and list(corpus[1:]) == PAIRS[1:]
    assert corpus.to_frame()["text"].tolist() == ["Ada", "Rom"]


def test_a_notebook_shows_the_text_as_text():
    page = slf_app.read(PAIRS)._repr_html_()
    assert page.count("<mark") == 2 and "&lt;b&gt;" in page and "&lt;L&gt;" in page
    assert "<b>Rom" not in page and "<L>" not in page


def test_tagged_text_is_still_a_list_and_turns_into_a_frame(trained):
    found = trained.tag_many(["", "Trains to Port Zorvale were delayed."])
    assert found == [[], list(found[1])] == pickle.loads(pickle.dumps(found))
    assert found.to_frame().iloc[0, :5].tolist() == [1, 10, 22, "LOC", "Port Zorvale"]
    assert ">Port Zorvale <" in found[1]._repr_html_()


def test_raw_text_may_be_texts_or_file_names(tmp_path):
    texts = gzip.decompress(RAW.read_bytes()).decode().splitlines()[:300]
    (tmp_path / "a b.txt").write_text("\n".join(texts))
    sizes = {
        slf_app.train(TRAIN, raw, **QUICK | {"rounds": 0}).card["data"]["raw tokens"]
        for raw in (iter(texts), [str(tmp_path / "a b.txt")], [Path(tmp_path)])
    }
    assert len(sizes) == 1 and sizes.pop() > 1000


@pytest.mark.parametrize(
    ("data", "arguments", "cause"),
    [
        (TRAIN, {"metod": "slf"}, "Did you mean method"),
        (TRAIN, {"window": 4}, "odd number"),
        (TRAIN, {"preset": "none"}, "not a preset"),
        (TRAIN, {"unlabeled": "Some text, not a path"}, "no such file"),
        (TRAIN, {"unlabeled": [str(RAW), "typo.txt"]}, "typo.txt"),
        (TRAIN, {"unlabeled": ["text", float("nan")]}, "neither a text nor a path"),
        (["Just a text"], {}, "no such file"),
        ([("Just a text",)], {}, "Example 1"),
        ([("Ada", [(0, 9, "P")])], {}, "past the end"),
    ],
)
def test_bad_input_names_its_cause(data, arguments, cause):
    with pytest.raises(slf_app.InputError, match=cause):
        slf_app.train(data, **arguments)


def test_training_shows_its_rounds(capsys):
    slf_app.train(TRAIN, method="supervised", folds=1)
    assert "Round 0: held-out F1" in capsys.readouterr().err
