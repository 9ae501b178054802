"""The three journeys, shortened, and the annotator, in Chromium."""

import csv
import gzip
import json

import pytest
from making import SAMPLE, phrases, slf
from playwright.sync_api import expect
from serving import User, browser_page, served, wait_for

from slf_app.formats.reader import read_corpus
from slf_app.workspace.workspace import Workspace


@pytest.fixture
def user(workspace, tmp_path):
    with served(workspace.folder) as url, browser_page() as page:
        page.on("pageerror", lambda error: errors.append(error))
        errors, user = [], User(page, url)
        user.open()
        yield user
        page.screenshot(path=tmp_path / "last.png")  # to look at after a failure
        assert not errors


def finished(workspace: Workspace, count):
    runs = wait_for(
        lambda: (
            (runs := workspace.runs.all())
            and len(runs) == count
            and not any(run.is_active for run in runs)
            and runs
        )
    )
    assert {run.status for run in runs} == {"finished"}
    return runs


def start_labelling(user, path, labels):
    user.add("Raw text", path)
    user.click("Annotate it")
    user.fill("Labels, with commas between them", labels)
    user.click("Start labelling")
    user.choose("Next", "In order")
    user.page.locator(".editor .hints").click()


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drag(user, start, end):
    user.page.mouse.move(*start)
    user.page.mouse.down()
    user.page.mouse.move(*end, steps=3)
    user.page.mouse.up()


def test_a_researcher_goes_from_uploads_to_a_verdict_and_a_model(user, workspace, tmp_path):
    user.add("Labelled data", SAMPLE / "train.conll")
    user.add("Raw text", SAMPLE / "raw.txt.gz")
    user.visit("Train")
    for method in ("Supervised", "Self-learned features"):
        user.choose("Method", method)
        user.click("Start training")
    finished(workspace, 2)
    user.sees("The raw text gained")

    user.visit("Compare")
    expect(user.page.locator(".legendtext")).to_have_text(["Supervised", "Self-learned features"])
    assert "Self-learned features" in user.download("Figure", tmp_path).read_text()
    user.click("Verdict")
    user.sees("Chance is unlikely")

    user.visit("Words")
    user.fill("Look up", "Festival")
    user.sees("festival in the raw text")
    user.page.locator(".passages .focus").first.click()
    user.visit("Clusters")
    expect(user.page.locator(".scatterlayer .point").first).to_be_visible()

    user.visit("Models")
    user.page.locator(".passages mark .token").first.click()
    user.sees("The parts add up")
    user.click("Download")
    model = user.download("Download the model", tmp_path)
    slf("tag", model, SAMPLE / "test.conll", "-o", tmp_path / "tagged.conll")
    assert (
        json.loads(
            slf("evaluate", SAMPLE / "test.conll", tmp_path / "tagged.conll", "--json").stdout
        )["f1"]
        > 0.9
    )

    user.visit("Train")
    expect(user.page.get_by_role("combobox", name="Method")).to_have_value(
        "Self-learned features (Qi et al.)"
    )


def test_the_annotator_exports_exactly_what_was_entered(user, tmp_path):
    path = tmp_path / "notes.txt"
    path.write_text(
        "😀 Zoë Müller met José in São Paulo.\nAn anti-Quillon rally began.\nZoë Müller "
        "left\nfor Ærø. Nobody\nUnseen Name here.\n",
        "utf-8",
    )
    start_labelling(user, path, "PER, LOC")
    user.press("ArrowRight ArrowRight Shift+ArrowRight 2 1")  # label, and relabel
    user.word("met").click()
    for key, spans in [("1", ["met PER"]), ("Backspace", []), ("z", ["met PER"]), ("y", [])]:
        user.press(key)
        user.sees_spans("Zoë Müller PER", *spans)
    user.word("José").click()
    for key, words in zip("1.,[]", ["José", "José in", "José", "met José", "José"], strict=True):
        user.press(key)
        user.sees_spans("Zoë Müller PER", f"{words} PER")
    user.saved()
    drag(user, centre(user.word("São")), centre(user.word("Paulo")))
    user.page.locator(".labels button", has_text="LOC").click()
    user.press("Enter")

    user.word("anti-Quillon").click()
    user.press("x ArrowRight ArrowRight ArrowRight ArrowRight Enter ArrowRight n p Enter Enter")
    user.saved()
    expect(user.page.locator(".current mark.suggested")).to_contain_text("Zoë Müller")
    user.press("j")
    user.saved()
    user.word("Ærø").click()
    user.press("2 Enter f s")
    user.saved()

    user.click("Progress")
    user.click("Export")
    user.choose("Format", "text and spans")
    exported = read_corpus(user.download("Download", tmp_path)).corpus
    assert phrases(exported) == [
        ("Zoë Müller", "PER"),
        ("José", "PER"),
        ("São Paulo", "LOC"),
        ("Quillon", "PER"),
        ("Zoë Müller", "PER"),
        ("Ærø", "LOC"),
    ]
    assert [each.text for each in exported.documents] == [
        "😀 Zoë Müller met José in São Paulo.\nAn anti-Quillon rally began.\nZoë Müller "
        "left\nfor Ærø. Nobody\nUnseen Name here.\n"
    ]
    (whole,) = exported.documents
    assert [whole.text[slice(*part)] for part in whole.unknown()] == ["Nobody\nUnseen Name here."]


def test_an_analyst_labels_a_folder_fast_and_tags_it_into_a_spreadsheet(user, workspace, tmp_path):
    folder = tmp_path / "texts"
    lines = gzip.decompress((SAMPLE / "raw.txt.gz").read_bytes()).decode().splitlines()
    folder.mkdir()
    for number in range(20):
        (folder / f"{number:02}.txt").write_text("\n".join(lines[number * 10 :][:10]))
    start_labelling(user, folder, "NAME")
    for _ in range(14):
        for token in user.page.locator(".current .token").all()[1:]:
            if token.inner_text().istitle():
                token.click()
                user.press("1")
        user.press("Enter")
    user.sees("the model has learned from")
    for _ in range(100):
        user.page.keyboard.press("Enter")
        user.page.wait_for_timeout(30)
    user.saved()
    annotations = workspace.annotations(workspace.corpora.all("labelled")[0].id)
    assert annotations.counts()["accepted"] == 114
    assert sum(bool(item.answer.spans) for item in annotations.with_status("accepted")[14:]) > 50

    user.click("Review")
    user.choose("Review", "Browse")
    user.sees("1 of 114")
    user.click("Progress")
    user.sees("Every point is scored")
    user.click("Train on it")
    user.click("Start training")
    finished(workspace, 1)
    user.click("Use the model")
    user.click("Tag a file")
    user.choose("Text", "texts")
    user.click("Tag it")
    with user.download("Download the result", tmp_path).open(encoding="utf-8-sig") as stream:
        rows = list(csv.DictReader(stream))
    assert {row["label"] for row in rows} == {"NAME"}
    assert len({row["document"] for row in rows}) == 20


def test_markup_in_words_labels_and_names_stays_text_and_fetches_nothing(user, workspace, tmp_path):
    lure = f"{user.url}/lure"
    image, tag = f"![a]({lure})", f"<img/src={lure}>"
    path = tmp_path / "**bold** `x`.conll"
    path.write_text(
        "".join(
            f"see{n % 7}\tO\n{image}\tB-{tag}\nand\tO\n{tag}\tB-{image}\n:smile:\tO\nw{n}\tO\n\n"
            for n in range(80)
        )
    )
    requests = []
    user.page.on("request", lambda request: requests.append(request.url))
    user.add("Labelled data", path)
    expect(user.page.locator(".passages mark .token").first).to_have_text(image)
    expect(user.page.locator(".passages .label").first).to_have_text(tag)
    user.visit("Train")
    user.fill("Labelled sentences", "30")
    user.fill("Name of the run", f"{image} {tag} :smile: www.example.invalid")
    user.choose("Method", "Self-learned features")
    user.click("Start training")
    finished(workspace, 1)
    user.sees("Use the model")
    assert f"{image} {tag} :smile:" in user.page.get_by_test_id("stMain").inner_text().replace(
        "\u2060", ""
    )
    pages = {
        "Train": [],
        "Compare": ["Runs", "Errors"],
        "Words": ["Lists worth reading"],
        "Clusters": [],
        "Models": ["Download"],
        "Annotate": ["Open it for review", "Labels"],
    }
    for page, sections in pages.items():
        user.visit(page)
        for section in [None, *sections]:
            if section:
                user.click(section)
            assert not user.page.get_by_test_id("stMain").locator("img, a[href^=http]").count()
    assert not [
        url for url in requests if "lure" in url or not url.startswith((user.url, "data:", "blob:"))
    ]
