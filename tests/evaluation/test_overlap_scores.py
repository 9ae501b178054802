import json

import pytest
from making import save, slf

import slf_app

TEXT = "Ada Quill. On the long tides of Orm. Delven Press, 1901."
GOLD = [(0, 9, "author"), (11, 35, "title"), (37, 49, "publisher"), (51, 55, "year")]
FOUND = [(0, 9, "author"), (11, 17, "title"), (23, 35, "title"), (37, 43, "title")]


def test_a_span_that_touches_one_of_its_label_counts_once(tmp_path):
    files = [
        save(tmp_path / f"{name}.jsonl", json.dumps({"text": TEXT, "label": spans}))
        for name, spans in (("gold", GOLD), ("found", FOUND))
    ]
    scores = slf_app.evaluate(*files)
    assert (scores.f1, scores.overlap.f1) == (0.25, 0.5)
    title = scores.overlap.by_label["title"]
    assert (title.precision, title.recall) == (pytest.approx(1 / 3), 1)
    assert scores.by_label["title"].overlap == title
    record = json.loads(slf("evaluate", *files, "--json").stdout)
    assert (record["f1"], record["overlap"]["f1"]) == (0.25, 0.5)
    heading, *_, last = slf("evaluate", *files).stdout.splitlines()
    assert heading.endswith("overlap F1") and last.split()[3:] == ["25.00", "4", "4", "50.00"]


def test_one_tag_a_token_has_no_score_by_overlap(tmp_path):
    path = save(tmp_path / "tags.conll", "a DET\ncat NOUN\n")
    assert slf_app.evaluate(path, path).overlap is None
    assert "overlap" not in slf("evaluate", path, path).stdout


def test_a_label_that_the_gold_never_uses_is_named(tmp_path):
    gold = save(tmp_path / "gold.conll", "Ada B-PER\nsaw O\nRye O\n\n" * 12)
    found = save(tmp_path / "found.conll", "Ada B-PER\nsaw O\nRye B-LOC\n\n" * 12)
    assert 'gold.conll never uses "LOC"' in slf("evaluate", gold, found).stderr
    assert "never uses" not in slf("evaluate", found, gold).stderr


def test_texts_that_a_labeller_failed_on_are_counted(tmp_path, capsys):
    done = {"text": "Ada ran.", "label": [[0, 3, "PER"]]}
    failed = done | {"label": [], "slf_annotated": []}
    gold = save(tmp_path / "gold.json", json.dumps([done, done]))
    found = save(tmp_path / "found.json", json.dumps([done, failed]))
    assert "leaves unlabelled: 1 of 2" in slf("evaluate", gold, found).stderr
    assert "leaves unlabelled" not in slf("evaluate", found, found).stderr
    assert slf_app.evaluate(gold, found).recall == 0.5
    assert "leaves unlabelled: 1 of 2" in capsys.readouterr().err
