"""A team in Chromium, each person in a browser context of their own."""

from collections import Counter

import pytest
from labelling import Tab, spans_of, start_project
from making import SAMPLE
from playwright.sync_api import expect
from serving import TeamApp, browser_page, wait_for

from slf_app.formats.reader import read_corpus
from slf_app.options.training import TrainOptions
from slf_app.raw.shards import RawFile
from slf_app.workspace.annotating import team
from slf_app.workspace.annotating.queues import Pool
from slf_app.workspace.runs.records import Inputs
from slf_app.workspace.workspace import Workspace

LABELS = ("A", "B", "C", "D", "E")


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    running = TeamApp(Workspace(tmp_path_factory.mktemp("team") / "workspace"))
    with running.serving:
        running.start()
        yield running


@pytest.fixture(scope="module")
def chromium():
    with browser_page() as page:
        yield page.context.browser


@pytest.fixture
def browser(chromium):
    yield chromium
    for context in chromium.contexts[1:]:
        context.close()


def test_the_owner_invites_reads_the_agreement_and_revokes(app, browser):
    start_project(app.workspace, "Kept from annotators.", name="private")
    project = start_project(
        app.workspace, "Ada Ek met Bo.", name="shared", suggester="none", doubled_percent=100
    )
    guest = team.add_member(project, "Guest")
    Tab(project).accept(project.with_status("new")[0], (0, 1, "P"), (3, 4, "P"))
    owner = app.visitor(browser, app.owners_link)
    owner.visit("Annotate")
    expect(owner.page.get_by_role("combobox", name="Annotator")).to_have_count(0)
    owner.click("Team")
    owner.click("Link")
    owner.click("Make a new link")
    link = owner.page.locator("code").inner_text()

    annotator = app.visitor(browser, link)
    annotator.is_at("Ada Ek met")
    annotator.page.goto(f"{app.url}/annotate?project={project.corpus_id - 2}&annotator=1")
    annotator.is_at("Ada Ek met")
    annotator.sees_spans()
    expect(annotator.page.get_by_test_id("stSidebar")).to_have_count(0)
    expect(annotator.page.get_by_text("Agreement")).to_have_count(0)
    annotator.press("ArrowRight 1 Enter")
    annotator.saved()
    assert [each.id for each in team.members(project) if each.accepted] == [1, guest]

    owner.click("Revoke the link")
    annotator.sees("Open your personal link")  # the tab reloads itself
    assert annotator.page.goto(link).status == annotator.page.goto(app.url).status == 403
    owner.press("Escape")
    owner.click("Agreement")
    expect(owner.page.get_by_test_id("stMetricValue").nth(1)).to_have_text("66.67")
    expect(owner.page.locator("[data-testid=stDataFrame] canvas[data-testid]")).to_have_count(3)
    owner.page.get_by_test_id("stDataFrame").first.click(position={"x": 60, "y": 50})
    owner.sees("Guest and Owner differ")
    owner.sees_spans("Ada P")


def long_run(workspace):
    (train,) = workspace.corpora.add({"train": read_corpus(SAMPLE / "train.conll").corpus})
    raw = workspace.corpora.add_file("text", "raw", RawFile(SAMPLE / "raw.txt.gz"), copy=False)
    options = TrainOptions(method="slf", rounds=1000, stop_early=False)
    return workspace.launch("long", options, Inputs(train=train, raw=(raw,)))


def test_five_annotators_lose_nothing_to_a_run_and_a_restart(app, browser):
    workspace = app.workspace
    text = " ".join(f"Thing{number} was seen." for number in range(400))
    project = start_project(
        workspace, text, name="five", labels=LABELS, suggester="none", doubled_percent=50
    )
    invited = {label: app.invite(project, f"Annotator {label}") for label in LABELS}
    users = {label: app.visitor(browser, link) for label, (_, link) in invited.items()}
    run_id, said = long_run(workspace), {label: [] for label in LABELS}

    def answer(times):
        """Each has a label of their own, so an answer shows who gave it."""
        for label in LABELS * times:
            first_word = users[label].page.locator(".current .token").first
            word = first_word.inner_text()
            users[label].press(f"ArrowRight {LABELS.index(label) + 1} Enter")
            if first_word.inner_text() != word:  # Streamlit's notice of an outage takes the keys
                said[label].append([(word, label)])

    wait_for(lambda: workspace.runs.get(run_id).status == "running")
    answer(2)
    assert workspace.runs.get(run_id).status == "running"
    app.stop()
    answer(1)
    expect(users["A"].page.locator(".saved")).to_have_text("Saving…")
    app.start()
    for user in users.values():
        user.saved()
        expect(user.page.get_by_role("dialog")).to_have_count(0)
    answer(1)
    for label, user in users.items():
        user.saved()
        stored = workspace.annotations(project.corpus_id, invited[label][0]).with_status("accepted")
        assert sorted(map(spans_of, stored)) == sorted(said[label])
        assert len(stored) >= 3
    assert not project.with_status("accepted")
    times = Counter(word for answers in said.values() for ((word, _),) in answers)
    compared = team.comparisons(project)
    twice = {word for word, count in times.items() if count > 1}
    assert twice and {each.sentence.tokens[0] for each in compared} == twice
    assert max(times.values()) == 2
    assert Pool(project).doubled_among([each.id for each in compared]) == {
        each.id for each in compared
    }
