"""How quickly the app answers in Chromium, on a large workspace."""

import os
import shutil
import tempfile
import time
from statistics import median
from unittest.mock import patch

from benchmarks.bench import Bench, Tables, table
from benchmarks.scale import large_text
from slf_app.documents.splits import budget
from slf_app.options.training import TrainOptions
from slf_app.raw.shards import RawFile
from slf_app.workspace.annotating import projects
from slf_app.workspace.annotating.settings import Label, Project
from slf_app.workspace.runs.records import Inputs
from slf_app.workspace.runs.worker import work
from slf_app.workspace.workspace import Workspace
from tests.serving import User, browser_page, served

_RUNS, _WORDS, _MILLIONS, _KEYS = 50, 300_000, 100, 100
_VIEWS = {
    "Corpora": ["Your data"],
    "Train": [""],
    "Compare": ["Curves", "Runs", "Verdict", "Errors"],
    "Words": ["Word", "Lists worth reading"],
    "Clusters": [""],
    "Models": ["Try it", "Precision or recall", "Download"],
    "Annotate": ["Label"],
}
# From the click until the script has ended and the next frame is painted.
_TIME_A_CLICK = """async (target) => {
  const app = document.querySelector('[data-testid="stApp"]'), started = performance.now();
  const until = (state) => new Promise((done) => new MutationObserver((_, observer) => {
    if (app.dataset.testScriptState === state) { observer.disconnect(); done(); }
  }).observe(app, { attributes: true }));
  const ended = until("running").then(() => until("notRunning"));
  target.click();
  await ended;
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return performance.now() - started;
}"""
TIME_THE_KEYS = """(editor) => {
  window.delays = [];
  editor.addEventListener("keydown", (event) => {
    const before = editor.querySelector(".current").dataset.id;
    const look = () => editor.querySelector(".current").dataset.id !== before
      ? setTimeout(() => window.delays.push(performance.now() - event.timeStamp))
      : requestAnimationFrame(look);
    requestAnimationFrame(look);
  }, true);
}"""


def _workspace(bench: Bench) -> Workspace:
    folder = bench.work / "workspace"
    if (folder / "ready").exists():
        return Workspace(folder)
    shutil.rmtree(folder, ignore_errors=True)
    workspace, labelled = Workspace(folder), budget(bench.corpus("spanish", "train"), 500)[0]
    train, test = workspace.corpora.add(
        {"train": labelled, "test": bench.corpus("spanish", "test")}
    )
    raw = workspace.corpora.add_file(
        "raw", "raw", RawFile(large_text(bench, _MILLIONS)), copy=False
    )
    for seed in range(_RUNS):
        size = (
            {"max_words": _WORDS, "rounds": 2}
            if seed == _RUNS - 1
            else {"raw_tokens": 50_000 * (1 + seed % 7), "steps": 10}
        )
        options = TrainOptions(
            **{"method": "slf", "seed": seed, "folds": 1, "rounds": 2, "stop_early": False} | size
        )
        work(
            workspace,
            workspace.launch(f"run {seed}", options, Inputs(train=train, test=test, raw=(raw,))),
        )
    project = Project(task="spans", labels=[Label(name=name) for name in labelled.labels], raw=raw)
    projects.start_project(workspace, "notes", project)
    (folder / "ready").touch()
    return workspace


def _page_times(user: User) -> list[list[object]]:
    def timed(page: str, section: str) -> float:
        user.visit(page)
        if section:
            user.click(section)
        user.visit("Train" if page == "Corpora" else "Corpora")
        user.page.wait_for_timeout(500)
        return (
            user.page.get_by_test_id("stSidebarNav")
            .get_by_role("link", name=page)
            .evaluate(_TIME_A_CLICK)
        )

    user.visit("Compare")
    # With no run chosen, all are shown.
    user.page.get_by_test_id("stMultiSelect").get_by_label("Clear all").click()
    user.visit("Clusters")
    user.page.get_by_text("This is a first sketch").wait_for(state="hidden")
    return [
        [page, section, median(timed(page, section) for _ in range(3))]
        for page, sections in _VIEWS.items()
        for section in sections
    ]


def _key_times(user: User) -> tuple[float, float]:
    """The median delay, and the share of the keys that were pressed while the model
    was learning."""
    user.page.locator(".editor .hints").click()
    for _ in range(20):
        for key in ("ArrowRight", "1", "Enter"):
            user.page.keyboard.press(key)
    user.sees("the model has learned from")
    user.page.locator(".editor").evaluate(TIME_THE_KEYS)
    learning = 0
    for _ in range(_KEYS):
        user.page.keyboard.press("Enter")
        time.sleep(0.15)
        learning += bool(
            user.page.get_by_test_id("stCaptionContainer").filter(has_text="learning").count()
        )
    return median(user.page.evaluate("window.delays")), learning / _KEYS


def first_curve_seconds() -> float:
    """From a first start, with nothing compiled, to the example's first curve."""
    with tempfile.TemporaryDirectory() as folder, browser_page() as page:
        fresh = {"NUMBA_CACHE_DIR": f"{folder}/kernels", "SLF_CACHE": folder, "SLF_WARM_UP": "1"}
        started = time.monotonic()
        with patch.dict(os.environ, fresh), served(f"{folder}/workspace") as url:
            page.goto(url)
            page.get_by_role("button", name="Load the example and train").click()
            page.locator(".scatterlayer .point").first.wait_for()
            return time.monotonic() - started


def run(bench: Bench) -> Tables:
    workspace = _workspace(bench)
    words = len(workspace.outputs.table(_RUNS, 1).words.counts)
    with served(workspace.folder) as url, browser_page() as page:
        user = User(page, url)
        user.open()
        rows = _page_times(user)
        user.visit("Annotate")
        delay, learning = _key_times(user)
    note = (
        f"The table of the open run has {words:,} words. "
        "In the annotator the median from key to next sentence is "
        f"{delay:.0f} ms, with the model retraining during {learning:.0%} of the key presses. "
        f"The example's first curve shows {first_curve_seconds():.0f} s after a first start."
    )
    yield "Interface", f"{table(['page', 'section', 'ms'], rows, 0)}\n\n{note}"
