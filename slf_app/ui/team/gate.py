"""With --team, every request and every message of a browser passes here before Streamlit sees it.

The gate finds whose link the browser holds, and writes that into the connection. Streamlit binds a
session to it, and the gate ends the connection as soon as it is no longer true.
"""

import json
import re
from urllib.parse import urlsplit

from google.protobuf.message import DecodeError
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose
from streamlit.proto.BackMsg_pb2 import BackMsg

from slf_app.raw.shards import digest
from slf_app.workspace import links, team_address
from slf_app.workspace.annotating.answers import OWNER
from slf_app.workspace.links import Holder
from slf_app.workspace.team_address import HOLDER_HEADER, JOIN_PATH
from slf_app.workspace.workspace import Workspace, default_folder

_HEALTH = "/_stcore/health"
# Lists of what is allowed, so that whatever a later Streamlit adds stays closed.
_ANNOTATORS_PATHS = re.compile(
    r"/|/_stcore/(stream|host-config)|/favicon\.png|/static/(js|css|media)/\w[\w.-]*"
)
_ANNOTATORS_MESSAGES = ("rerun_script", "stop_script", "app_heartbeat")
_COOKIE_SECONDS = 365 * 24 * 3600
_POLICY_VIOLATION = 1008

_NO_LINK = (
    "Open your personal link to come in. If it has been revoked, ask the owner for another.\n"
    "Answers that this browser could not save are sent when you come in again."
)
_DEAD_LINK = "This link is incomplete, or it has been revoked. Ask the owner for another."
_OWNERS_ONLY = "Only the owner can open this. Your page is {}."
_OTHER_SITE = "This request came from another site."


def _annotator_may_send(message: Message) -> bool:
    """Streamlit's other messages clear caches, ask for files and uploads, or write to the disk."""
    try:
        kind = BackMsg.FromString(message.get("bytes") or b"").WhichOneof("type")
    except DecodeError:
        return False
    return kind in _ANNOTATORS_MESSAGES


class Gate:
    def __init__(self, app: ASGIApp, url: str) -> None:
        self._app, self._url = app, url
        self._database = Workspace(default_folder()).database
        # Browsers share cookies between the ports of a host.
        self._cookie = f"slf_link_{digest(str(self._database.path))[:8]}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":  # the port is ours by now, so the link leads to nobody else
            link = team_address.link(links.issue(self._database, OWNER))
            print(f"The owner's link, for you alone: {link}", flush=True)
        elif scope["path"] != _HEALTH:
            await self._check(HTTPConnection(scope), receive, send)
            return
        await self._app(scope, receive, send)

    async def _check(self, connection: HTTPConnection, receive: Receive, send: Send) -> None:
        scope, token = connection.scope, connection.cookies.get(self._cookie, "")
        holder = await self._holder(token)
        if scope["path"].startswith(JOIN_PATH):
            answer = await self._join(scope["path"].removeprefix(JOIN_PATH))
        elif holder is None:
            answer = PlainTextResponse(_NO_LINK, 403)
        elif turned_away := self._turn_away(connection, holder):
            answer = turned_away
        else:
            MutableHeaders(scope=scope)[HOLDER_HEADER] = json.dumps(holder)
            await self._app(scope, self._watched(receive, send, token, holder), send)
            return
        is_stream = scope["type"] == "websocket"
        await (WebSocketClose(_POLICY_VIOLATION) if is_stream else answer)(scope, receive, send)

    async def _holder(self, token: str) -> Holder | None:
        return await run_in_threadpool(links.holder, self._database, token)

    async def _join(self, token: str) -> Response:
        """The token moves from the address to a cookie, which outlives a restart."""
        if await self._holder(token) is None:
            return PlainTextResponse(_DEAD_LINK, 403)
        response = RedirectResponse("/", 303, {"Cache-Control": "no-store"})
        is_secure = self._url.startswith("https:")
        response.set_cookie(self._cookie, token, _COOKIE_SECONDS, secure=is_secure, httponly=True)
        return response

    def _turn_away(self, connection: HTTPConnection, holder: Holder) -> Response | None:
        scope, origin = connection.scope, connection.headers.get("origin", self._url)
        if origin != self._url and urlsplit(origin).netloc != connection.headers.get("host"):
            return PlainTextResponse(_OTHER_SITE, 403)
        if holder.is_owner:
            return None
        if scope["path"] == "/annotate":  # an annotator's only page is their first
            return RedirectResponse(f"/?{connection.url.query}", 303)
        if scope.get("method", "GET") == "GET" and _ANNOTATORS_PATHS.fullmatch(scope["path"]):
            return None
        return PlainTextResponse(_OWNERS_ONLY.format(self._url), 403)

    def _watched(self, receive: Receive, send: Send, token: str, holder: Holder) -> Receive:
        async def next_message() -> Message:
            while (message := await receive())["type"] == "websocket.receive":
                if await self._holder(token) != holder:
                    await send({"type": "websocket.close", "code": _POLICY_VIOLATION})
                    return {"type": "websocket.disconnect", "code": _POLICY_VIOLATION}
                if holder.is_owner or _annotator_may_send(message):
                    break
            return message

        return next_message
