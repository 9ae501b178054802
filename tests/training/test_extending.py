"""A new method and a new learner each take one file and one registration: see toy_parts."""

import json
import os
import subprocess
import sys

from making import ROOT, SAMPLE

ON_THE_TRAIN_PAGE = """
import sys, time
from pathlib import Path
from streamlit.runtime.pages_manager import PagesManager
from streamlit.testing.v1 import AppTest
from slf_app.formats.reader import read_corpus
from slf_app.workspace.workspace import Workspace, default_folder

workspace = Workspace(default_folder())
workspace.corpora.add({"mine": read_corpus(Path(sys.argv[1])).corpus})
PagesManager.is_pages_directory_enabled = False  # so that the page runs inside the shell
page = AppTest.from_file(sys.argv[2], default_timeout=200).run()
page = page.switch_page("pages/train.py").run()
page.selectbox(key="option method").select("duet").run()
page.selectbox(key="option learner").select("memory").run()
page.number_input(key="option encores").set_value(2).run()
page.number_input(key="option sightings").set_value(3).run()
page.number_input(key="option folds").set_value(0).run()
next(each for each in page.button if each.label == "Start training").click().run()
while (run := workspace.runs.get(1)).is_active:
    time.sleep(0.1)
assert not page.run().exception
print(run.status, len(run.rounds), workspace.outputs.model(run).card.options["sightings"])
"""


def python(folder, *arguments):
    paths = os.pathsep.join([str(ROOT / "tests" / "toy_parts"), str(ROOT)])
    variables = os.environ | {"PYTHONPATH": paths, "SLF_WORKSPACE": str(folder / "workspace")}
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def test_from_the_command_line(tmp_path):
    (tmp_path / "train.conll").write_text("Ada B-P\nran O\n\nAda B-P\n\nBob B-P\nsat O\n")
    (tmp_path / "new.txt").write_text("Bob met Ada")
    flags = "--method duet --encores 2 --learner memory --sightings 2 --steps 5 -o model"
    said = python(tmp_path, "-m", "slf_app.cli", "train", "train.conll", *flags.split())
    assert "Round 0 (the CRF)" in said and "Round 2 (encore)" in said and "no effect" not in said
    tagged = python(tmp_path, "-m", "slf_app.cli", "tag", "model", "new.txt", "--to", "huggingface")
    assert json.loads(tagged)["ner_tags"] == ["O", "O", "B-P"]


def test_from_the_train_page(tmp_path):
    page = ROOT / "app.py"
    assert "finished 3 3" in python(tmp_path, "-c", ON_THE_TRAIN_PAGE, SAMPLE / "train.conll", page)
