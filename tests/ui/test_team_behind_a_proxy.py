"""A team behind nginx with TLS, set up as the manual says, in Chromium and in Firefox."""

import re
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from firefox import PROGRAM, firefox
from labelling import marked, numbered, start_project
from making import ROOT
from playwright.sync_api import expect
from serving import TeamApp, browser_page, end, free_port, wait_for

from slf_app.workspace import links
from slf_app.workspace.annotating import team
from slf_app.workspace.workspace import Workspace

NGINX = shutil.which("nginx") or shutil.which("nginx", path=Path(sys.executable).parent)
pytestmark = pytest.mark.skipif(not NGINX, reason="nginx is not installed")


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def proxy(folder, port, app_port):
    making = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -keyout key.pem -out"
    subprocess.run([*making.split(), "fullchain.pem"], cwd=folder, check=True, capture_output=True)
    server = re.search(r"```nginx(.*?)```", (ROOT / "docs/teams.md").read_text(), re.DOTALL)[1]
    ours = {"listen 443": f"listen 127.0.0.1:{port}", ":8501": f":{app_port}"}
    for theirs, own in (ours | {"/etc/ssl/labels": str(folder)}).items():
        assert theirs in server
        server = server.replace(theirs, own)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events {}"
        f"http {{ access_log off; {temporary} {server} }}"
    )
    running = subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"])
    try:
        wait_for(lambda: listens(port))
        yield
    finally:
        end(running)


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("proxy"), free_port()
    running = TeamApp(Workspace(folder / "workspace"), f"https://127.0.0.1:{port}")
    with running.serving, proxy(folder, port, running.port):
        running.start()
        yield running


def test_an_open_tab_follows_new_settings_a_removal_and_a_revocation(app):
    other = start_project(app.workspace, "Another corpus.", name="other", suggester="none")
    project = start_project(app.workspace, numbered(5), name="shared", suggester="none")
    team.add_member(other, "Guest")
    guest, link = app.invite(project, "Guest")
    with browser_page() as page:
        user = app.visitor(page.context.browser, link, ignore_https_errors=True)
        user.is_at("Ada saw")
        assert [
            each["secure"] for each in user.page.context.cookies() if "slf" in each["name"]
        ] == [True]
        user.press("ArrowRight 1 Enter")
        user.saved()
        assert marked(app.workspace, project) == [("Ada", "P")]

        project.update_project(guidelines="Take whole names.", by_document=True)
        user.sees("Accept the document")
        user.sees("Take whole names.")

        team.remove_member(project, guest)
        user.sees("You are no longer an annotator of this corpus")
        expect(user.page.locator(".editor")).to_have_count(0)
        user.choose("Corpus", "other")
        user.is_at("Another corpus")

        links.revoke(app.workspace.database, guest)
        user.sees("If it has been revoked, ask the owner")
        expect(user.page.locator(".editor")).to_have_count(0)
        assert user.page.goto(link).status == 403


@pytest.mark.skipif(not PROGRAM, reason="Firefox is not installed")
def test_the_editor_takes_keys_and_drags_in_firefox(app, tmp_path):
    text = "😀 Ada Ek met antiBo folk. They left for New York."
    project = start_project(app.workspace, text, suggester="none", by_document=True)
    _, link = app.invite(project, "With Firefox")
    with firefox(tmp_path / "profile") as browser:
        browser.open(link)
        wait_for(lambda: browser.texts(".page") == [text])
        browser.press("ArrowRight ArrowRight Shift+ArrowRight 1")
        browser.drag(("antiBo", 0.65), ("antiBo", 0.95))
        browser.press("1")
        browser.drag(("New", 0.5), ("York", 0.5))
        browser.press("2 Backspace z Shift+Enter")
        wait_for(lambda: project.settled().counts()["accepted"] == 2)
    assert marked(app.workspace, project) == [("Ada Ek", "P"), ("Bo", "P"), ("New York", "L")]
