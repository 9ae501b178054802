"""The small distribution, and the lines that put a model to work elsewhere."""

import subprocess
import sys
import tomllib

import pandas as pd
from clinic import fresh_notes, weak_model
from making import ROOT

from slf_app.ui.models.export import USES


def project(folder):
    return tomllib.loads((folder / "pyproject.toml").read_text())["project"]


def test_the_small_distribution_asks_for_the_versions_that_the_workbench_does():
    small = project(ROOT / "tagger")
    extras = [each for listed in small["optional-dependencies"].values() for each in listed]
    assert {*small["dependencies"], *extras} <= set(project(ROOT)["dependencies"])


def test_the_manual_has_the_lines_of_the_models_page():
    manual = (ROOT / "docs/serving.md").read_text("utf-8")
    for name in ("Container", "Dask", "Spark"):
        assert USES[name].format(model="notes.slf") in manual


def test_the_dask_job_gives_each_texts_spans_under_its_id(tmp_path):
    (tmp_path / "texts.parquet").mkdir()
    notes = {70: fresh_notes(1)[0][0], 30: None, 50: fresh_notes(2)[1][0]}
    for number, note in notes.items():  # a part each, of which one has no spans
        frame = pd.DataFrame({"id": [number], "text": pd.Series([note], dtype="string")})
        frame.to_parquet(tmp_path / "texts.parquet" / f"{number}.parquet")
    weak_model().save(tmp_path / "notes.slf")
    job = USES["Dask"].format(model="notes.slf")
    subprocess.run([sys.executable, "-c", job], cwd=tmp_path, check=True)
    found = pd.read_parquet(tmp_path / "spans")[["document", "start", "end", "label"]]
    assert set(found.itertuples(index=False, name=None)) == {
        (number, span.start, span.end, span.label)
        for number, note in notes.items()
        for span in weak_model().tag(note or "")
    }
