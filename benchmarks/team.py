"""From a key to the next sentence, alone and in a team of five while a run trains."""

import shutil
import time

import numpy as np
from playwright.sync_api import Page

from benchmarks.bench import Bench, Tables, table
from benchmarks.interface import TIME_THE_KEYS
from slf_app.documents.splits import budget
from slf_app.options.training import TrainOptions
from slf_app.raw.shards import RawFile
from slf_app.workspace.annotating import projects
from slf_app.workspace.annotating.settings import Label, Project
from slf_app.workspace.runs.records import Inputs
from slf_app.workspace.workspace import Workspace
from tests.serving import TeamApp, User, browser_page, wait_for

_TEAM, _KEYS, _PAUSE_SECONDS = 5, 40, 1.0
_ENDLESS = TrainOptions(method="slf", rounds=1000, stop_early=False)


def _delays(users: list[User]) -> list[object]:
    """Each accepts a sentence a second."""
    for user in users:
        user.page.locator(".editor .hints").click()
        user.page.evaluate("window.delays = []")
    for _ in range(_KEYS):
        for user in users:
            user.press("Enter")
            time.sleep(_PAUSE_SECONDS / len(users))
    for user in users:
        user.saved()
    delays = [each for user in users for each in user.page.evaluate("window.delays")]
    return [len(delays), *np.percentile(delays, [50, 95]).tolist()]


def run(bench: Bench) -> Tables:
    shutil.rmtree(bench.work / "team", ignore_errors=True)
    workspace, whole = (
        Workspace(bench.work / "team" / "workspace"),
        bench.corpus("spanish", "train"),
    )
    text = workspace.folder.parent / "raw.txt"
    text.write_text("\n".join(each.written() for each in whole.sentences), "utf-8")
    (train,) = workspace.corpora.add({"train": budget(whole, 500)[0]})
    raw = workspace.corpora.add_file("raw", "raw", RawFile(text), copy=False)
    labels = [Label(name=name) for name in whole.labels]
    project = Project(task="spans", labels=labels, raw=raw, doubled_percent=20)
    annotations = workspace.annotations(projects.start_project(workspace, "notes", project))
    app = TeamApp(workspace)

    def join(page: Page, number: int) -> User:
        user = app.visitor(page.context.browser, app.invite(annotations, f"Annotator {number}")[1])
        user.page.locator(".editor").evaluate(TIME_THE_KEYS)
        return user

    with app.serving, browser_page() as page:
        app.start()
        users = [join(page, 1)]
        rows = [["one annotator", *_delays(users)]]
        users += [join(page, number) for number in range(2, _TEAM + 1)]
        run_id = workspace.launch("endless", _ENDLESS, Inputs(train=train, raw=(raw,)))
        wait_for(lambda: workspace.runs.get(run_id).status == "running")
        rows.append(["five, and a run training", *_delays(users)])
    yield "team keys", table(["at work", "keys", "median, ms", "95th percentile, ms"], rows)
