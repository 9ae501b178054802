"""A tagger from a few names, on the command line and in the app."""

from collections import Counter

import pytest
from making import SAMPLE, phrases, slf
from paging import click, opened, words_on

import slf_app
from slf_app.documents.edits import words_of
from slf_app.errors import InputError
from slf_app.options.bootstrapping import NamesOptions
from slf_app.raw.shards import RawFile
from slf_app.training.from_names import Bootstrap
from slf_app.ui.annotate.suggesting import suggester
from slf_app.workspace.annotating import from_names
from slf_app.workspace.annotating.from_names import Draft
from slf_app.workspace.annotating.suggestions import Advice

RAW = SAMPLE / "raw.txt.gz"


@pytest.fixture(autouse=True)
def short_lessons(monkeypatch):
    monkeypatch.setattr("slf_app.methods.names.study._TAUGHT_TOKENS", 10_000)


@pytest.fixture(scope="module")
def gold(example):
    return Counter(phrases(example.train) + phrases(example.test))


@pytest.fixture(scope="module")
def lists(gold):
    common = [pair for pair, _ in gold.most_common()]
    return {label: [name for name, own in common if own == label][:3] for _, label in common}


@pytest.fixture(scope="module")
def text(cache):
    return Bootstrap.of([RawFile(RAW)], NamesOptions(), cache)


def test_the_command_makes_a_tagger_and_lists_what_it_missed(tmp_path, lists, example):
    rows = [f"{name},{label}" for label, names in lists.items() for name in names]
    (tmp_path / "names.csv").write_text("\n".join(["entry,label", *rows, "Qwopple Zyx,PER"]))
    (tmp_path / "more.txt").write_text("The clerk Zqbbx left.\n")
    raw = ("--unlabeled", RAW, tmp_path / "more.txt")
    said = slf("bootstrap", tmp_path / "names.csv", *raw, "-o", tmp_path / "model").output
    assert "Not in the raw text, and left out: Qwopple Zyx." in said
    model = slf_app.load(tmp_path / "model")
    assert not model.card["scores"] and "no score" in model.card["warnings"][0]
    assert model.card["data"]["names not in the raw text"] == "Qwopple Zyx"
    sentences = example.test.sentences
    tags = model.tag_tokens([each.tokens for each in sentences])
    right = [
        own[each.sentences[0].token_range(span.start, span.end)[0]] == f"B-{span.label}"
        for each, own in zip(example.test.documents, tags, strict=True)
        for span in each.spans
    ]
    assert sum(right) > 0.6 * len(right)


def test_proposals_are_new_and_mostly_right_and_a_struck_one_goes(text, lists, gold):
    proposals = text.study(lists).proposals(5)
    assert sum(each[:2] in gold for each in proposals) >= 0.7 * 5 * len(lists)
    assert not any(each.phrase in lists[each.label] for each in proposals)
    struck = proposals[0].phrase
    assert struck not in [each.phrase for each in text.study(lists, [struck]).proposals(50)]


def test_names_without_capitals_find_their_like(text):
    proposals = text.study({"WEATHER": ["hail", "thick fog"]}).proposals(5)
    assert {"snow", "heavy rain"} <= {each.phrase for each in proposals}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"P": ["Qwopple"]}, "No name of .P. occurs"),
        ({"P": ["Noroley"], "L": ["NOROLEY"]}, "under two labels"),
        ({}, "at least one label"),
    ],
)
def test_names_that_cannot_serve_are_refused(text, given, message):
    with pytest.raises(InputError, match=message):
        text.study(given)


def test_too_little_raw_text_is_refused(tmp_path):
    (tmp_path / "raw.txt").write_text("Ada ran.")
    with pytest.raises(InputError, match="only 3 tokens"):
        Bootstrap.of([RawFile(tmp_path / "raw.txt")], NamesOptions(), tmp_path)


def test_a_draft_is_read_as_people_type_it():
    draft = Draft(names="Place: Oslo, New Delhi,\n\n place :Lima", struck="a,\nb")
    assert draft.lists() == {"Place": ["Oslo", "New Delhi", "Lima"]}
    assert draft.plus([("Oslo", "Place")], ["c"]) == Draft(
        names="Place: Oslo, New Delhi, Lima", struck="a, b, c"
    )
    with pytest.raises(InputError, match="not a label with its names"):
        Draft(names="Oslo, Lima").lists()


def test_ticking_in_the_app_leads_to_a_project_with_that_tagger(workspace, monkeypatch, lists):
    raw = workspace.corpora.add_file("news", "raw", RawFile(RAW), copy=False)
    app = opened(workspace.folder, monkeypatch, "annotate", {"project": -1})
    typed = "\n".join(f"{label}: {', '.join(names)}" for label, names in lists.items())
    app = click(app, "Find more like these")
    assert "Type a few names first" in words_on(app)
    app.text_area[0].set_value(typed + ", Qwopple")
    app = click(app, "Find more like these")
    assert "left out: Qwopple" in words_on(app)
    first, second = (each.value for each in app.text[:2])
    controls = [each for each in app.get("button_group") if each.key.startswith("verdict")]
    controls[0].set_value("✓")
    controls[1].set_value("✗")
    app.text_area[1].set_value("just typed")
    app = click(app, "Take these, and find more")
    draft = from_names.read_draft(workspace, raw)
    assert next(iter(draft.lists().values()))[-1] == first
    assert draft.struck_phrases == ["just typed", second]
    assert not {first, second} & {each.value for each in app.text}
    third = app.text[0].value
    next(each for each in app.get("button_group") if each.key.startswith("verdict")).set_value("✗")
    app = click(app, "Start labelling with this tagger")
    project = workspace.corpora.all("labelled")[0]
    starter = slf_app.load(from_names.starter_path(workspace, project.id))
    assert starter.labels == tuple(lists)
    annotations = workspace.annotations(project.id)
    items = annotations.containing(third)
    found = zip(items, suggester(annotations, Advice())(items), strict=True)
    phrases = {words_of(item.sentence, span) for item, spans in found for span in spans}
    assert phrases and third not in phrases
    assert not app.exception and "suggestions come from your names" in words_on(app)
