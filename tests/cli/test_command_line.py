"""The command line and the library, as an engineer uses them."""

import json
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest
from making import SAMPLE, slf

import slf_app
from slf_app.cli.launch import hand_over

TEXT = (
    "😀 Ms Zorina Quux said that the ferry was safe.\nTrains to Port Zorvale were delayed by snow."
)
NAMES = [("Zorina Quux", "PER"), ("Port Zorvale", "LOC")]


@pytest.fixture(scope="module")
def model_path(tmp_path_factory):
    folder = tmp_path_factory.mktemp("engineer")
    slf("convert", SAMPLE / "train.conll", folder / "export.jsonl", "--to", "doccano")
    slf(
        "train",
        folder / "export.jsonl",
        "--unlabeled",
        SAMPLE / "raw.txt.gz",
        "-o",
        folder / "names.slf",
    )
    return folder / "names.slf"


def imported_by(code):
    script = f"import sys\ntry:\n    {code}\nfinally:\n    print(*sys.modules)"
    return set(
        subprocess.run(
            [sys.executable, "-c", script], capture_output=True, text=True, check=True
        ).stdout.split()
    )


def test_the_library_tags_text_with_character_offsets(model_path):
    spans = slf_app.load(model_path).tag(TEXT)
    assert (
        [(TEXT[each.start : each.end], each.label) for each in spans]
        == [(each.text, each.label) for each in spans]
        == NAMES
    )
    assert all(0.3 < each.confidence <= 1 for each in spans)


@pytest.mark.parametrize("odd", ["", " \n", "\ud800", "\0", "x" * 100_000], ids=range(5))
def test_odd_text_hides_no_name_and_moves_none(model_path, odd):
    model, text = slf_app.load(model_path), f"{odd}\n\n{TEXT}"
    found = [(each.start, each.end, each.label) for each in model.tag(text)]
    assert [each for each in found if each[0] > len(odd)] == [
        (text.index(name), text.index(name) + len(name), label) for name, label in NAMES
    ]
    assert odd.strip() or model.tag(odd) == []


def test_the_card(model_path):
    card = json.loads(slf("card", model_path).stdout)
    assert card == slf_app.load(model_path).card
    assert (card["data"]["train"], card["options"]["method"]) == ("export.jsonl", "recommended")
    assert card["scores"]["held-out"]["f1"] > 0.8 and "raw text" in card["warnings"][0]


def test_tagging_imports_nothing_heavy(model_path):
    modules = imported_by(f"import slf_app; slf_app.load({str(model_path)!r}).tag('Hi')")
    assert "numba" in modules and not modules & {"streamlit", "torch", "umap", "pandas", "sklearn"}


def test_help_does_not_load_the_engine():
    modules = imported_by("from slf_app.cli import main; main(['train', '--help'])")
    assert "click" in modules and "numpy" not in modules


def test_tokenised_input_keeps_its_tokens_and_is_scored(model_path, tmp_path):
    gold, tagged = SAMPLE / "test.conll", tmp_path / "tagged.conll"
    slf("tag", model_path, gold, "-o", tagged)
    assert [each.split("\t")[0] for each in tagged.read_text().strip().split("\n")] == [
        each.split("\t")[0] for each in gold.read_text().strip().split("\n")
    ]
    assert json.loads(slf("evaluate", gold, tagged, "--json").stdout)["f1"] > 0.9
    assert "Chance is unlikely" in slf("evaluate", gold, gold, tagged).stdout


def test_the_fast_writer_and_the_general_one_agree(model_path, tmp_path):
    (tmp_path / "a.txt").write_text(TEXT, "utf-8")
    slf("tag", model_path, tmp_path / "a.txt", "-o", tmp_path / "a.jsonl")
    slf("tag", model_path, tmp_path / "a.txt", "-o", tmp_path / "b.conll", "--scheme", "bilou")
    slf("convert", tmp_path / "b.conll", tmp_path / "c.conll")
    assert slf("tag", model_path, tmp_path / "a.txt").stdout == (tmp_path / "c.conll").read_text(
        "utf-8"
    )
    assert (
        json.loads(slf("evaluate", tmp_path / "a.jsonl", tmp_path / "c.conll", "--json").stdout)[
            "f1"
        ]
        == 1
    )


def test_on_windows_the_command_lasts_as_long_as_the_app(monkeypatch, tmp_path):
    script = f"import time; time.sleep(0.1); open({str(tmp_path / 'ran')!r}, 'w'); exit(3)"
    monkeypatch.setitem(
        hand_over.__globals__, "sys", SimpleNamespace(platform="win32", exit=sys.exit)
    )
    monkeypatch.delattr("os.execve")
    with pytest.raises(SystemExit, match="3"):
        hand_over([sys.executable, "-c", script], dict(os.environ))
    assert (tmp_path / "ran").exists()


def test_convert_writes_token_tab_iob2(tmp_path):
    (tmp_path / "a.txt").write_text("Le NNP I-LOC\nMans NNP I-LOC\n")
    slf("convert", tmp_path / "a.txt", tmp_path / "b.conll")
    assert (tmp_path / "b.conll").read_text() == "Le\tB-LOC\nMans\tI-LOC\n\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["train", "missing.conll", "-o", "m"], "no such file"),
        (["train", SAMPLE / "train.conll", "-o", "m", "--window", "4"], "odd number"),
        (["train", SAMPLE / "train.conll", "-o", "m", "--method", "magic"], "supervised"),
        (["train", SAMPLE / "train.conll", "-o", "nowhere/m"], "no such folder"),
        (["train", SAMPLE / "raw.txt.gz", "-o", "m"], "no labels"),
        (["tag", SAMPLE / "train.conll", SAMPLE / "test.conll"], "not an SLF Workbench model"),
        (["evaluate", SAMPLE / "test.conll", SAMPLE / "train.conll"], "text differs"),
    ],
)
def test_bad_input_gets_a_message_and_writes_nothing(tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    assert cause in slf(*arguments, fails=True).stderr
    assert not list(tmp_path.iterdir())
