"""What only a real browser shows: double clicks, edits in a table, and colours."""

import re

import pytest
from making import corpus_of
from playwright.sync_api import expect
from serving import User, browser_page, served

from slf_app.workspace.workspace import Workspace

CORPUS = corpus_of(*(f"[Ada P] ran {number} miles" for number in range(10)))
_COLOURS = """(caption) => [
  getComputedStyle(caption).color,
  getComputedStyle(document.querySelector('[data-testid="stSidebar"]')).backgroundColor,
  getComputedStyle(caption).opacity,
]"""


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("actions"))
    workspace.corpora.add({"kept": CORPUS})
    with served(workspace.folder) as url, browser_page() as page:
        yield workspace, User(page, url)


def click_twice(user, text):
    """On one spot, whatever the first click brings there."""
    control = user.page.get_by_role("button", name=text)
    control.hover()
    for _ in range(2):
        user.page.mouse.down()
        user.page.mouse.up()
        user.page.wait_for_timeout(150)
    user.settle()


def names(workspace):
    return [each.name for each in workspace.corpora.all()]


def test_a_double_click_acts_once(app):
    workspace, user = app
    before = names(workspace)
    workspace.corpora.add({"doomed": CORPUS})
    user.open()
    user.choose("Look at", "doomed")
    user.click("Delete")
    click_twice(user, "Delete it")
    user.sees("has been deleted")
    assert names(workspace) == before
    user.click("Split")
    click_twice(user, "Split it")
    user.sees("Split, and chosen")
    assert names(workspace) == [*before, "kept, train", "kept, dev", "kept, test"]
    user.visit("Train")
    click_twice(user, "Start training")
    user.sees("Queued 1 run")
    (run,) = workspace.runs.all()
    workspace.runs.cancel(run.id)


def test_a_merge_of_labels_outlasts_a_reading_option_and_a_look_elsewhere(app, tmp_path):
    workspace, user = app
    (path := tmp_path / "twins.conll").write_text("Ada B-PER\n\nBo B-PER\n\nCy B-per\n")
    user.open()
    user.click("Add data")
    user.page.locator("input[type=file]").set_input_files(path)
    user.sees("look like one")
    editor = user.page.get_by_test_id("stDataFrame").first
    editor.dblclick(position={"x": editor.bounding_box()["width"] - 60, "y": 88})
    user.page.locator(".gdg-input").fill("PER")
    user.page.keyboard.press("Enter")
    expect(user.page.get_by_text("look like one")).to_have_count(0)
    user.click("How to read it")
    user.fill("Encoding", "cp1252")
    user.click("Your data")
    user.click("Add data")
    user.click("Add to the workspace")
    user.sees("Added twins")
    assert workspace.version(workspace.corpora.all()[-1].id).summary.labels == {"PER": 3}


def luminance(channels):
    linear = [((each / 255 + 0.055) / 1.055) ** 2.4 for each in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_captions_have_enough_contrast(app, theme):
    _, user = app
    user.page.emulate_media(color_scheme=theme)
    user.open()
    *colours, opacity = user.page.get_by_test_id("stCaptionContainer").first.evaluate(_COLOURS)
    ink, paper = ([int(each) for each in re.findall(r"\d+", colour)] for colour in colours)
    seen = [back + (front - back) * float(opacity) for front, back in zip(ink, paper, strict=True)]
    darker, lighter = sorted([luminance(seen), luminance(paper)])
    assert (lighter + 0.05) / (darker + 0.05) >= 4.5
