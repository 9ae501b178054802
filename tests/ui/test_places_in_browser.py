"""A reload, Back and a second tab, which only a real browser has."""

import pytest
from making import SAMPLE
from playwright.sync_api import expect
from serving import User, browser_page, served

from slf_app.options.training import TrainOptions
from slf_app.raw.shards import RawFile
from slf_app.workspace.runs.records import Inputs
from slf_app.workspace.runs.worker import work
from slf_app.workspace.workspace import Workspace


@pytest.fixture(scope="module")
def app(tmp_path_factory, example):
    workspace = Workspace(tmp_path_factory.mktemp("places"))
    (train,) = workspace.corpora.add({"train": example.train})
    raw = workspace.corpora.add_file("raw", "raw", RawFile(SAMPLE / "raw.txt.gz"), True)
    for name, method in {"Base": "supervised", "Newest": "slf"}.items():
        options = TrainOptions(method=method, folds=2, rounds=1, steps=10, raw_tokens=3000)
        work(workspace, workspace.launch(name, options, Inputs(train=train, raw=(raw,))))
    with served(workspace.folder) as url, browser_page() as page:
        yield workspace, User(page, url)


def test_errors_keep_their_run_cell_and_page_through_back_and_a_reload(app):
    _, user = app
    page = user.page
    user.open()
    user.visit("Compare")
    user.click("Errors")
    user.choose("Run", "Base")
    page.get_by_test_id("stDataFrame").click(position={"x": 30, "y": 50})
    user.sees(": Errors")
    user.fill("Page", "2")
    shown = page.locator(".passages").inner_text()

    def is_as_it_was():
        expect(page.locator(".passages")).to_have_text(shown, use_inner_text=True)
        expect(page.get_by_label("Page", exact=True)).to_have_value("2")
        user.sees(": Errors")
        user.settle()

    page.locator(".passages .token").first.click()
    user.sees("“Base” has no SLF table")
    user.click("Look in “Newest”")
    page.go_back()
    user.sees("“Base” has no SLF table")
    page.go_back()
    is_as_it_was()
    page.reload()
    is_as_it_was()
    page.go_back()
    expect(page.get_by_label("Page", exact=True)).to_have_value("1")


def test_the_first_click_adds_a_phrase(app):
    workspace, user = app
    user.open("models?run=1&models_section=Rules&new+effect=never")
    user.page.get_by_label("Or phrases, one a line").fill("Ada")
    user.page.get_by_role("button", name="Add to the rules").click(force=True)
    user.sees("There are unsaved changes")
    user.click("Save in the model")
    user.sees("nothing new to save")
    assert [each.phrase for each in workspace.outputs.edited_rules(1)] == ["Ada"]


def test_back_leaves_a_page_in_one_step_and_a_stale_link_says_so(app):
    _, user = app
    user.open("models?run=99&models_section=Download")
    user.sees("not there any more")
    user.visit("Train")
    user.page.go_back()
    user.sees("Download the model")
