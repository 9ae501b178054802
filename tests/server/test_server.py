"""`slf serve`, as a program and as Label Studio call it."""

import json
import re
import signal
import socket
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict

import httpx2
import pytest
from clinic import fresh_notes, weak_model
from making import slf
from starlette.testclient import TestClient

from slf_app.model.pipeline import Pipeline
from slf_app.server import access
from slf_app.server.access import BODY_BYTES, MOST_TEXTS
from slf_app.server.routes import application

TEXTS = ["😀 " + text for text, _ in fresh_notes(24)]
CONFIG = """<View>
  <Choices name="mood" toName="body"><Choice value="calm"/></Choices>
  <Labels name="details" toName="body">
    <Label value="Person" alias="p" predicted_values="NAME,PER"/><Label value="date"/>
  </Labels>
  <Text name="body" value="$note"/>
</View>"""


def client_of(token=None, url="http://127.0.0.1"):
    return TestClient(application(weak_model()._pipeline, token), url)


@pytest.fixture(scope="module")
def client():
    with client_of() as made:
        yield made


@pytest.fixture(scope="module")
def model_path(tmp_path_factory):
    weak_model().save(path := tmp_path_factory.mktemp("served") / "notes.slf")
    return path


def spans_in(texts):
    return [[pytest.approx(asdict(span)) for span in weak_model().tag(text)] for text in texts]


@pytest.mark.parametrize("texts", [[], ["", " "], TEXTS[:2], TEXTS], ids=len)
def test_tag_answers_as_the_library_does(client, texts):
    assert client.post("/tag", json={"texts": texts}).json() == {"spans": spans_in(texts)}


def test_redact_takes_the_options_of_the_library(client):
    options = {"style": "pseudonym", "keep": ["DATE"], "key": "ours", "coverage": 0.9}
    answer = client.post("/redact", json={"texts": TEXTS, **options}).json()
    with warnings.catch_warnings(record=True, action="always") as caught:
        texts = weak_model().redact_many(TEXTS, **options)
    assert answer == {"texts": texts, "warnings": [str(each.message) for each in caught]}
    answer = client.post("/redact", json={"texts": [], "coverage": 0.9999}).json()
    assert "too few" in answer["warnings"][0]
    assert client.get("/card").json() == weak_model().card


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/tag", b'{"texts": ["Zorina"', 400, "Invalid JSON"),
        ("/tag", b"", 400, "Invalid JSON"),
        ("/tag", '{"texts": ["Zorina é"]}'.encode("cp1252"), 400, "UTF-8"),
        ("/tag", b'{"texts": ["Zorina \\ud83d"]}', 400, "Invalid JSON"),
        ("/tag", b"[" * 100_000, 400, "Invalid JSON"),
        ("/tag", b'["Zorina"]', 422, "object"),
        ("/tag", b'{"text": "Zorina"}', 422, "texts"),
        ("/tag", b'{"texts": "Zorina"}', 422, "array"),
        ("/tag", b'{"texts": ["Zorina", null]}', 422, "texts.1"),
        ("/tag", json.dumps({"texts": [""] * (MOST_TEXTS + 1)}), 422, "at most 10000"),
        ("/tag", b" " * (BODY_BYTES + 1), 413, "10 MB"),
        ("/tag", iter([b" " * BODY_BYTES, b" "]), 413, "10 MB"),
        ("/redact", b'{"texts": ["Zorina"], "style": "blur"}', 422, "label, mask, pseudonym"),
        ("/redact", b'{"texts": ["Zorina"], "coverage": 99.5}', 422, "0.995"),
        ("/redact", b'{"texts": ["Zorina"], "covrage": 0.9}', 422, "covrage"),
        ("/redact", b'{"texts": ["Zorina"], "keep": ["PER"]}', 422, "It has DATE"),
        ("/setup", b'{"schema": "<View>"}', 422, "not XML"),
        ("/setup", b'{"schema": "<View/>"}', 422, "needs <Labels>"),
        ("/predict", b'{"tasks": [{"data": {"other": "Zorina"}}]}', 422, 'under "text"'),
        ("/health", b"", 405, "GET /health"),
        ("/tags", b"", 404, "POST /tag,"),
    ],
    ids=lambda value: str(value)[:24] if isinstance(value, str | bytes) else "",
)
def test_a_bad_request_is_told_its_cause(client, path, body, status, cause):
    answer = client.post(path, content=body)
    assert (answer.status_code, cause in answer.json()["error"]) == (status, True), answer.text
    assert "Zorina" not in answer.text


def test_a_failure_is_logged_without_the_text(client, monkeypatch, caplog):
    monkeypatch.setattr(Pipeline, "spans_of", lambda _, texts: {}[texts[0]])
    assert client.post("/tag", json={"texts": TEXTS[:1]}).status_code == 500
    assert "KeyError" in caplog.text
    assert TEXTS[0][:12] not in caplog.text


def test_label_studio_gets_spans_in_the_names_of_its_project(client):
    assert client.get("/health").json()["status"] == "UP"
    setup = {"project": "1.17", "schema": CONFIG, "access_token": "x", "extra_params": None}
    version = client.post("/setup", json=setup).json()["model_version"]
    tasks = [{"id": 1, "data": {"note": TEXTS[0], "text": "no"}}, {"data": {"$undefined$": ""}}]
    request = {"tasks": tasks, "project": "1.17", "label_config": CONFIG, "params": {}}
    first, second = client.post("/predict", json=request).json()["results"]

    names = {"NAME": "p", "DATE": "date"}
    spans = [span for span in weak_model().tag(TEXTS[0]) if span.label in names]
    assert 0 < len(spans) < len(weak_model().tag(TEXTS[0]))
    assert [each["value"] for each in first["result"]] == [
        {"start": span.start, "end": span.end, "text": span.text, "labels": [names[span.label]]}
        for span in spans
    ]
    places = {(each["from_name"], each["to_name"], each["type"]) for each in first["result"]}
    assert places == {("details", "body", "labels")}
    assert first["score"] == pytest.approx(min(span.confidence for span in spans))
    assert (second["result"], second["model_version"]) == ([], version)
    assert client.post("/webhook", json={"action": "ANNOTATION_CREATED"}).is_success


def test_a_token_is_taken_as_a_bearer_or_as_a_password():
    client = client_of("s3cret")

    def status(**request):
        return client.post("/tag", json={"texts": []}, **request).status_code

    assert status(headers={"Authorization": "Bearer s3cret"}) == 200
    assert status(auth=("anyone", "s3cret")) == 200
    assert status() == status(auth=("s3cret", "")) == client.get("/card").status_code == 401
    assert status(headers={"Authorization": "Bearer s3cre"}) == 401
    assert status(headers={"Authorization": "Basic ?a"}) == 401


def test_without_a_token_it_answers_only_to_its_own_name(client):
    assert client.get("/card", headers={"Host": "localhost:8000"}).status_code == 200
    assert client.get("/card", headers={"Host": "[::1]:8000"}).status_code == 200
    assert client.get("/card", headers={"Host": "clinic.example"}).status_code == 403


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "clinic.example"])
def test_another_host_than_loopback_is_refused_without_a_token(host, monkeypatch):
    """The model is missing, so nothing could listen even if the guard failed."""
    monkeypatch.delenv("SLF_TOKEN", raising=False)
    assert "needs a token" in slf("serve", "missing.slf", "--host", host, fails=True).output
    assert "empty" in slf("serve", "missing.slf", "--host", host, "--token", "", fails=True).output


def test_a_port_that_is_taken_is_named(model_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}" in slf("serve", model_path, "--port", port, fails=True).output


def test_eight_callers_get_their_own_answers_and_no_text_is_logged(model_path):
    command = [sys.executable, "-m", "slf_app.cli", "serve", model_path, "--port", "0"]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    try:
        url = re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())[0]
        with httpx2.Client(trust_env=False, timeout=100) as client, ThreadPoolExecutor(8) as pool:
            answers = pool.map(
                lambda text: client.post(f"{url}/tag", json={"texts": [text]}), TEXTS
            )
            assert [each.json()["spans"][0] for each in answers] == spans_in(TEXTS)
            client.get(f"{url}/tag?text=Zorina")
    finally:
        server.send_signal(signal.SIGINT)
    (logged,) = server.communicate()[0].splitlines()
    assert (logged.startswith("Refused a request (405)"), "Zorina" in logged) == (True, False)
    assert server.returncode == 0


def test_a_stalled_client_does_not_block_the_shutdown(model_path):
    quicker = "from slf_app.server import routes; routes._SHUTDOWN_SECONDS = 0.2"
    program = f"{quicker}; from slf_app.cli import main; main()"
    command = [sys.executable, "-c", program, "serve", model_path, "--port", "0"]
    server = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    try:
        port = int(re.search(r"127\.0\.0\.1:(\d+)", server.stderr.readline())[1])
        with socket.create_connection(("127.0.0.1", port)) as stalled:
            head = "POST /tag HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n"
            stalled.sendall(f"{head}Expect: 100-continue\r\n\r\n".encode())
            assert b"100" in stalled.recv(100)  # the server now waits for the body
            server.terminate()
            assert "Traceback" not in server.communicate(timeout=25)[1]
    finally:
        server.kill()


def test_long_requests_take_turns_while_health_answers(monkeypatch):
    running, release, most = [], threading.Event(), []

    def slowly(_, texts):
        running.append(1)
        most.append(len(running))
        release.wait(60)
        running.pop()
        return [()] * len(texts)

    monkeypatch.setattr(Pipeline, "spans_of", slowly)
    monkeypatch.setattr(access, "HELD_BYTES", 700_000)
    with client_of() as client, ThreadPoolExecutor(3) as pool:
        calls = [pool.submit(client.post, "/tag", json={"texts": ["a" * 300_000]}) for _ in "abc"]
        refused = next(as_completed(calls)).result()
        assert (refused.status_code, refused.headers["Retry-After"]) == (503, "5")
        assert client.get("/health").is_success
        release.set()
        assert sorted(each.result().status_code for each in calls) == [200, 200, 503]
    assert most == [1, 1]


def test_label_studio_may_send_a_large_selection_with_nested_texts(client, caplog):
    config = CONFIG.replace("$note", "$doc.parts[1]")
    tasks = [{"data": {"doc": {"parts": ["", ""]}, "more": "x" * 1000}}] * (MOST_TEXTS + 1)
    tasks[0] = {"data": {"doc": {"parts": ["", TEXTS[0]]}}}
    results = client.post("/predict", json={"tasks": tasks, "label_config": config}).json()[
        "results"
    ]
    assert (len(results), bool(results[0]["result"])) == (len(tasks), True)
    client.post("/predict", json={"tasks": [{"data": {"doc": "Zorina"}}], "label_config": config})
    assert 'no text under "doc.parts[1]"' in caplog.text
    assert "Zorina" not in caplog.text
