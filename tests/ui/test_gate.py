"""What the gate lets through, to a stand-in for Streamlit that answers everything."""

import json
from contextlib import suppress

import pytest
from labelling import start_project
from making import slf
from starlette.responses import PlainTextResponse
from starlette.testclient import TestClient
from starlette.websockets import WebSocket, WebSocketDisconnect
from streamlit.proto.BackMsg_pb2 import BackMsg

from slf_app.errors import InputError
from slf_app.ui.team.gate import Gate
from slf_app.workspace import links, team_address
from slf_app.workspace.annotating import team
from slf_app.workspace.annotating.answers import OWNER
from slf_app.workspace.team_address import HOLDER_HEADER

URL, STREAM = "https://localhost", "wss://localhost/_stcore/stream"
HEARTBEAT = BackMsg(app_heartbeat=True).SerializeToString()
OWNERS_REQUESTS = [
    ("GET", "/train"),
    ("GET", "/media/model.slf"),
    ("GET", "/static/js/%2e%2e/%2e%2e/media/model.slf"),
    ("GET", "/app/static/file"),
    ("GET", "/component/name/file"),
    ("GET", "/_stcore/metrics"),
    ("PUT", "/_stcore/upload_file/session/file"),
    ("POST", "/_stcore/agent/interact"),
    ("POST", "/"),
]


async def echo(scope, receive, send):
    if scope["type"] == "http":
        holders = [value for name, value in scope["headers"] if name == HOLDER_HEADER.encode()]
        await PlainTextResponse(b" ".join(holders))(scope, receive, send)
        return
    stream = WebSocket(scope, receive, send)
    await stream.accept()
    with suppress(WebSocketDisconnect):
        while True:
            await stream.send_bytes(await stream.receive_bytes())


@pytest.fixture
def project(workspace):
    return start_project(workspace, "Ada left.")


@pytest.fixture
def second(project):
    return team.add_member(project, "Second")


@pytest.fixture
def browser(workspace, monkeypatch):
    monkeypatch.setenv("SLF_WORKSPACE", str(workspace.folder))

    def of(annotator=None):
        client = TestClient(Gate(echo, URL), base_url=URL)
        if annotator:
            client.token = links.issue(workspace.database, annotator)
            client.joined = client.get(f"/join/{client.token}")
        return client

    return of


def test_without_a_good_link_only_the_health_check_answers(browser):
    stranger = browser()
    claim = {HOLDER_HEADER: json.dumps([OWNER, [], ""])}
    for method, path in [("GET", "/"), ("GET", "/join/"), ("GET", "/join/é"), *OWNERS_REQUESTS]:
        assert stranger.request(method, path, headers=claim).status_code == 403
    with pytest.raises(WebSocketDisconnect), stranger.websocket_connect(STREAM, headers=claim):
        pass
    assert stranger.get("/_stcore/health").status_code == 200


def test_a_link_becomes_a_guarded_cookie_and_only_its_hash_is_stored(browser, workspace, second):
    annotator = browser(second)
    assert annotator.joined.url.path == "/"
    cookie = annotator.joined.history[0].headers["set-cookie"].lower()
    assert all(flag in cookie for flag in ("httponly", "secure", "samesite=lax"))
    files = [path for path in workspace.folder.rglob("*") if path.is_file()]
    assert not any(annotator.token.encode() in path.read_bytes() for path in files)
    stored = links.holder(workspace.database, annotator.token).link
    assert browser().get(f"/join/{stored}").status_code == 403


def test_an_annotator_gets_only_their_page_and_cannot_name_themselves(browser, project, second):
    annotator, owner = browser(second), browser(OWNER)
    for method, path in OWNERS_REQUESTS:
        assert annotator.request(method, path).status_code == 403
        assert owner.request(method, path).status_code == 200
    page = annotator.get("/annotate?order=random", headers={HOLDER_HEADER: '[1, [], ""]'})
    assert page.url == f"{URL}/?order=random"
    assert page.json()[:2] == [second, [project.corpus_id]]


def test_an_annotators_other_messages_never_arrive(browser, second):
    others = [
        BackMsg(clear_cache=True),
        BackMsg(load_git_info=True),
        BackMsg(file_urls_request={"request_id": "1"}),
        BackMsg(backend_operation_request={"request_id": "1"}),
    ]
    sent = [*(each.SerializeToString() for each in others), b"\xff", HEARTBEAT]
    for annotator, arriving in ((second, [HEARTBEAT]), (OWNER, sent)):
        with browser(annotator).websocket_connect(STREAM) as stream:
            for message in sent:
                stream.send_bytes(message)
            assert [stream.receive_bytes() for _ in arriving] == arriving


@pytest.mark.parametrize("change", ["revoke", "renew", "remove"])
def test_an_open_connection_ends_with_its_rights(browser, project, second, change):
    with browser(second).websocket_connect(STREAM) as stream:
        stream.send_bytes(HEARTBEAT)
        assert stream.receive_bytes() == HEARTBEAT
        if change == "remove":
            team.remove_member(project, second)
        else:
            (links.revoke if change == "revoke" else links.issue)(project.database, second)
        stream.send_bytes(HEARTBEAT)
        with pytest.raises(WebSocketDisconnect):
            stream.receive_bytes()


def test_a_page_on_another_port_cannot_use_the_owners_cookie(browser):
    owner, origin = browser(OWNER), {"origin": f"{URL}:9999"}
    with pytest.raises(WebSocketDisconnect), owner.websocket_connect(STREAM, headers=origin):
        pass
    assert owner.get("/", headers={"origin": URL}).status_code == 200


def test_the_teams_address_is_an_origin():
    assert team_address.checked("HTTPS://Labels.example:443/") == "https://labels.example"
    assert team_address.checked("http://[::1]:8501") == "http://[::1]:8501"
    for url in ("labels.example", "https://labels.example/slf", "https://labels.example:x"):
        with pytest.raises(InputError, match="cannot be the team's address"):
            team_address.checked(url)


def test_there_is_no_other_host_without_a_login(tmp_path):
    refused = slf("--workspace", tmp_path, "--host", "127.0.0.1", fails=True)
    assert "need --team" in refused.stderr
