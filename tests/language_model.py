"""A stand-in for an OpenAI-compatible server. It knows the example's names, and can misbehave."""

import json
import re
import threading
import time
from collections import Counter
from contextlib import suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from making import SAMPLE, phrases

from slf_app.asking import endpoint
from slf_app.formats.reader import read_corpus

LABELS = "PER: a person\nLOC: a place\nORG: an organisation\nEVENT: an event"


@cache
def _names():
    counts = Counter(phrases(read_corpus(SAMPLE / "train.conll").corpus))
    counts.update(phrases(read_corpus(SAMPLE / "test.conll").corpus))
    names = dict(pair for pair, _ in counts.most_common()[::-1]) | {"Ada": "PER", "Rye": "LOC"}
    longest_first = sorted(names, key=len, reverse=True)
    return names, re.compile(rf"\b(?:{'|'.join(map(re.escape, longest_first))})\b")


def entities_in(text):
    names, pattern = _names()
    return json.dumps({"entities": [{"text": x, "label": names[x]} for x in pattern.findall(text)]})


def completion(content, ending="stop", **message):
    choice = {"message": {"content": content, **message}, "finish_reason": ending}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 10, "completion_tokens": 3}}, {}


def error(status, message="no", **headers):
    return status, {"error": {"message": message}}, headers


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server, text = self.server, body["messages"][-1]["content"]
        with server.lock:
            server.requests.append(body | {"path": self.path, "at": time.monotonic()})
            server.keys.add(self.headers.get("Authorization"))
            attempt = server.texts.count(text)
            server.at_once += 1
            server.most_at_once = max(server.most_at_once, server.at_once)
        answer = server.misbehave(text, attempt, body) or completion(entities_in(text))
        with server.lock:
            server.at_once -= 1
        if answer == "hang":
            server.closing.wait()
        elif answer != "hang up":
            with suppress(OSError):
                self._send(*(completion("") if answer == "drip" else answer), answer == "drip")

    def _send(self, status, content, headers, drips):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        while drips and not self.server.closing.wait(0.02):
            self.wfile.write(b" ")
        self.wfile.write(json.dumps(content).encode())

    def log_message(self, *_):
        pass


class StandIn(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.keys, self.at_once, self.most_at_once = [], set(), 0, 0
        self.lock, self.closing = threading.Lock(), threading.Event()
        self.misbehave = lambda text, attempt, body: None
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def texts(self):
        return [each["messages"][-1]["content"] for each in self.requests]

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(endpoint, "_FIRST_PAUSE", 0.002)
    monkeypatch.delenv("SLF_LABELLER_KEY", raising=False)
    stand_in = StandIn()
    yield stand_in
    stand_in.close()
