"""The manual's examples run as they are printed, and its links lead somewhere."""

import csv
import json
import re
import shlex
import shutil
import string
from pathlib import Path

import numpy as np
import pytest
from making import ROOT, SAMPLE, slf
from safetensors.numpy import save_file

import slf_app

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
WALKTHROUGH = ROOT / "docs/walkthrough.md"


def blocks(language, pages=PAGES):
    pattern = re.compile(rf"(?s)```{language}\n(.*?)```")
    return [block for page in pages for block in pattern.findall(page.read_text("utf-8"))]


def run_commands(pages):
    """Returns all that they printed."""
    lines = [line for block in blocks("sh", pages) for line in re.findall(r"(?m)^slf (.+)", block)]
    return "".join(slf(*shlex.split(line, comments=True)).output for line in lines)


def save_letter_pieces(folder):
    """Stands in for a model on the hub: a folder of its name is read first."""
    pieces = [prefix + letter for prefix in ("", "##") for letter in string.ascii_letters]
    model = {"vocab": {each: row for row, each in enumerate(pieces)}}
    folder.mkdir(parents=True)
    (folder / "tokenizer.json").write_text(
        json.dumps({"model": model | {"continuing_subword_prefix": "##"}})
    )
    table = np.random.default_rng(0).normal(size=(len(pieces), 8)).astype(np.float32)
    save_file({"word_embeddings.weight": table}, folder / "model.safetensors")


@pytest.fixture
def readers_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(SAMPLE, "sample_data")
    for name in ("train.conll", "test.conll", "raw.txt.gz"):
        shutil.copy(SAMPLE / name, name)
    slf("convert", "train.conll", "export.jsonl", "--to", "doccano")
    Path("texts").mkdir()
    Path("texts/news.txt").write_text("Trains to Port Zorvale were delayed.\n")
    save_letter_pieces(Path("google-bert/bert-base-cased"))


def check_the_redacted_notes():
    notes, redacted = (
        sorted(Path().glob(f"{each}/*")) for each in ("sample_data/clinic/notes", "redacted")
    )
    assert [each.name for each in redacted] == [each.name for each in notes]
    assert "Name: Talolo Rosaven" in notes[1].read_text()
    assert "Name: [NAME-1]" in redacted[1].read_text()


def check_the_walkthrough():
    assert "Warning" not in run_commands([WALKTHROUGH])
    first, trained = (
        slf_app.evaluate(slf_app.read("test.conll"), slf_app.load(each)).f1
        for each in ("first.slf", "names.slf")
    )
    assert 0.5 < first < 0.9 < trained
    tasks = json.loads(Path("drafts.json").read_text())
    assert tasks[0]["predictions"] and max(len(each["data"]["text"]) for each in tasks) < 1000


def test_the_commands_and_the_python_examples_run(readers_folder, capsys):
    check_the_walkthrough()
    assert "Warning" not in run_commands(page for page in PAGES if page != WALKTHROUGH)
    with Path("found.csv").open(encoding="utf-8-sig") as stream:
        assert [row["span"] for row in csv.DictReader(stream)] == ["Port Zorvale"]
    assert Path("cheap.slf").is_file()

    for block in blocks("python"):
        exec(block, {})
    printed = capsys.readouterr().out
    assert "10 22 LOC Port Zorvale" in printed
    assert "(Port Zorvale,)" in printed
    assert "Write to [EMAIL] or call [PHONE]." in printed
    check_the_redacted_notes()


def test_the_walkthrough_names_controls_that_the_app_has():
    source = "".join(each.read_text("utf-8") for each in ROOT.glob("slf_app/ui/**/*.py"))
    text = WALKTHROUGH.read_text("utf-8").replace("\n", " ")
    controls = re.findall(r"(?<!\*)\*(\w[^*]*)\*(?!\*)", text)
    assert controls and not [each for each in controls if f'"{each}"' not in source]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    prose = re.sub(r"`[^`\n]+`", "", page.read_text("utf-8"))
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        path = page.parent / target if target else page
        assert path.is_file()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.+)", path.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
