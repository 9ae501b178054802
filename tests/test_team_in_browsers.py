"""A team in Chromium, each person in a browser context of their own."""

import pytest
from labelling import Tab, start_project
from playwright.sync_api import expect
from serving import TeamApp, browser_page

from slf_app.workspace.annotating import team
from slf_app.workspace.workspace import Workspace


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
    assert annotator.page.goto(link).status == annotator.page.goto(app.url).status == 403
    owner.press("Escape")
    owner.click("Agreement")
    expect(owner.page.get_by_test_id("stMetricValue").nth(1)).to_have_text("66.67")
    owner.page.get_by_test_id("stDataFrame").first.click(position={"x": 60, "y": 50})
    owner.sees("Guest and Owner differ")
    owner.sees_spans("Ada P")
