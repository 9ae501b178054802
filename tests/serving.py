"""The real app on a free port, and a real browser."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import ExitStack, contextmanager, suppress

import psutil
from playwright.sync_api import expect, sync_playwright

from slf_app.workspace import links
from slf_app.workspace.annotating import team

PATIENCE_MS = int(os.environ.get("SLF_TEST_PATIENCE_MS", 150_000))  # kernels compile on first use
expect.set_options(timeout=PATIENCE_MS)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, seconds=PATIENCE_MS / 1000):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return value


def _answers(url):
    with (
        suppress(OSError),
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{url}/_stcore/health"),
    ):
        return True


def end(started):
    """A process, with all that it has started."""
    for process in [*psutil.Process(started.pid).children(recursive=True), started]:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    started.wait()


@contextmanager
def served(folder, port=None, *flags, output=None):
    port = port or free_port()
    command = [sys.executable, "-m", "slf_app.cli", "--port", str(port), "--workspace", str(folder)]
    settings = {"STREAMLIT_SERVER_HEADLESS": "true", "SLF_WARM_UP": "0"}
    server = subprocess.Popen([*command, *flags], stdout=output, env={**settings, **os.environ})
    try:
        wait_for(lambda: _answers(f"http://127.0.0.1:{port}"))
        yield f"http://127.0.0.1:{port}"
    finally:
        end(server)


@contextmanager
def browser_page(**options):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium") or shutil.which("chromium-browser")
        )
        page = browser.new_context(viewport={"width": 1280, "height": 800}, **options).new_page()
        page.set_default_timeout(PATIENCE_MS)
        yield page
        browser.close()


class User:
    """What someone at the browser does."""

    def __init__(self, page, url):
        self.page, self.url = page, url

    def settle(self):
        self.page.wait_for_timeout(350)
        expect(self.page.locator('[data-testid="stApp"]')).to_have_attribute(
            "data-test-script-state", "notRunning"
        )
        expect(self.page.locator('[data-stale="true"]')).to_have_count(0)
        assert not self.page.get_by_text("met a fault").count()

    def open(self, path=""):
        self.page.goto(f"{self.url}/{path}")
        expect(self.page.locator("h1")).to_be_visible()
        self.settle()

    def visit(self, title):
        self.page.get_by_test_id("stSidebarNav").get_by_role("link", name=title).click()
        expect(self.page.locator("h1")).to_have_text(title)
        self.settle()

    def _control(self, text):
        return (
            self.page.locator("button, label, summary")
            .get_by_text(text, exact=True)
            .locator("visible=true")
            .last
        )

    def click(self, text):
        self._control(text).click()
        self.settle()

    def fill(self, label, text):
        field = self.page.get_by_label(label, exact=True).locator("visible=true").last
        field.fill(text)
        field.blur()
        self.settle()

    def choose(self, label, option):
        self.page.get_by_role("combobox", name=label, exact=True).click()
        self.page.get_by_role("option", name=option).first.click()
        self.settle()

    def sees(self, text):
        expect(self.page.get_by_text(text).locator("visible=true").first).to_be_visible()

    def add(self, kind, path):
        self.visit("Corpora")
        self.click("Add data")
        self.click(kind)
        if path.is_dir():
            self.fill("Or name a file or folder on this computer", str(path))
        else:
            self.page.locator("input[type=file]").set_input_files(path)
        self.click("Add to the workspace")
        self.sees("Look at")

    def download(self, text, folder):
        with self.page.expect_download() as waiting:
            self._control(text).click()
        path = folder / waiting.value.suggested_filename
        waiting.value.save_as(path)
        return path

    def press(self, keys):
        for key in keys.split():
            self.page.keyboard.press(key)

    def word(self, text):
        """Of the editor's current sentence."""
        return self.page.locator(".current .token").get_by_text(text, exact=True)

    def editor_button(self, title):
        return self.page.locator(".editor button", has_text=title).first

    def sees_spans(self, *spans):
        """Each as its words and its label, such as "Ada Ek PER", or "Ada PER ?" if suggested."""
        texts = [re.sub(r" (\w+(?: \?)?)$", r"\1", each) for each in spans]
        expect(self.page.locator(".current mark")).to_have_text(texts)

    def is_at(self, text):
        expect(self.page.locator(".current")).to_contain_text(text)

    def saved(self):
        expect(self.page.locator(".saved")).to_have_text("Saved")


class TeamApp:
    """The app under --team, on loopback."""

    def __init__(self, workspace, url=None):
        self.workspace, self.port, self.serving = workspace, free_port(), ExitStack()
        self.url = url or f"http://127.0.0.1:{self.port}"

    def start(self):
        log = self.workspace.folder.parent / "printed.txt"
        with log.open("w") as output:
            flags = ("--team", "--host", "127.0.0.1", "--url", self.url)
            self.serving.enter_context(
                served(self.workspace.folder, self.port, *flags, output=output)
            )
        self.owners_link = re.search(r"http\S+/join/\S+", log.read_text())[0]

    def stop(self):
        """The server is killed, with no time to finish anything."""
        self.serving.close()

    def invite(self, annotations, name):
        """Returns the annotator's id and their link."""
        annotator = team.add_member(annotations, name)
        return annotator, f"{self.url}/join/{links.issue(self.workspace.database, annotator)}"

    def visitor(self, browser, link, **options):
        """With cookies and storage of their own."""
        page = browser.new_context(viewport={"width": 1280, "height": 800}, **options).new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.goto(link)
        return User(page, self.url)
