"""Firefox, which Playwright drives only in a build of its own, through WebDriver BiDi."""

import json
import shutil
import subprocess
from contextlib import contextmanager
from itertools import count

from serving import PATIENCE_MS, end, wait_for
from websockets.sync.client import connect

PROGRAM = shutil.which("firefox-esr") or shutil.which("firefox")
_KEYS = {"Enter": "\ue006", "Backspace": "\ue003", "Shift": "\ue008", "ArrowRight": "\ue014"}
_OFFLINE = 'user_pref("network.dns.disabled", true);\nuser_pref("network.proxy.type", 0);\n'
_IN_EDITOR = (
    "[...document.querySelectorAll('*')].flatMap((each) => "
    "[...each.shadowRoot?.querySelectorAll({}) ?? []])"
)


class Firefox:
    def __init__(self, socket):
        self._socket, self._numbers = socket, count()
        self._call("session.new", capabilities={"alwaysMatch": {"acceptInsecureCerts": True}})
        self._tab = self._call("browsingContext.getTree")["contexts"][0]["context"]

    def _call(self, method, **params):
        self._socket.send(
            json.dumps({"id": next(self._numbers), "method": method, "params": params})
        )
        reply = json.loads(self._socket.recv(PATIENCE_MS / 1000))
        assert reply["type"] == "success", reply
        return reply["result"]

    def open(self, url):
        self._call("browsingContext.navigate", context=self._tab, url=url, wait="interactive")

    def _each(self, selector, expression):
        nodes = _IN_EDITOR.format(json.dumps(selector))
        script = f"JSON.stringify({nodes}.map((node) => {expression}))"
        target = {"context": self._tab}
        found = self._call("script.evaluate", expression=script, target=target, awaitPromise=False)
        return json.loads(found["result"]["value"])

    def texts(self, selector):
        """Of the editor's elements."""
        return self._each(selector, "node.textContent")

    def _act(self, kind, actions):
        source = {"type": kind, "id": kind, "actions": actions}
        self._call("input.performActions", context=self._tab, actions=[source])

    def press(self, keys):
        for chord in keys.split():
            values = [_KEYS.get(each, each) for each in chord.split("+")]
            down = [{"type": "keyDown", "value": each} for each in values]
            self._act("key", down + [{"type": "keyUp", "value": each} for each in values[::-1]])

    def drag(self, first, last):
        """From a share of one word's width to a share of another's."""
        boxes = dict(self._each(".token", "[node.textContent, node.getBoundingClientRect()]"))
        actions = []
        for (word, share), press in ((first, "pointerDown"), (last, "pointerUp")):
            box = boxes[word]
            x, y = box["x"] + share * box["width"], box["y"] + box["height"] / 2
            actions += [{"type": "pointerMove", "x": x, "y": y}, {"type": press, "button": 0}]
        self._act("pointer", actions)


@contextmanager
def firefox(profile):
    profile.mkdir()
    (profile / "user.js").write_text(_OFFLINE)
    flags = ["--headless", "--no-remote", "--remote-debugging-port", "0", "--profile", profile]
    browser = subprocess.Popen([PROGRAM, *flags], stderr=subprocess.DEVNULL)
    try:
        told = profile / "WebDriverBiDiServer.json"
        port = json.loads(wait_for(lambda: told.exists() and told.read_text()))["ws_port"]
        with connect(f"ws://127.0.0.1:{port}/session", proxy=None, open_timeout=60) as socket:
            yield Firefox(socket)
    finally:
        end(browser)
