"""Admitting a request: who may call, and what a body may hold. A refusal never quotes the text."""

import asyncio
import base64
import hmac
import ipaddress
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

from slf_app.documents.limits import MB
from slf_app.errors import InputError, quote

BODY_BYTES = 10 * MB
SELECTION_BYTES = 100 * MB  # Label Studio sends all the selected tasks at once
HELD_BYTES = 200 * MB
MOST_TEXTS = 10_000
STALL_SECONDS = 30
_ALWAYS_ADMITTED_BYTES = 100_000

B = TypeVar("B", bound=BaseModel)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def check_host(host: str, token: str | None) -> None:
    """Before anything listens."""
    if token is not None and not token.strip():
        raise InputError("The token is empty. Give a long random text.")
    if token is None and not is_loopback(host):
        raise InputError(
            f"On {quote(host)} other machines could reach the model, so it needs a token. "
            "Set SLF_TOKEN to a long random text, or leave --host out."
        )


def _offered_token(request: Request) -> bytes:
    """A bearer token, or the password of basic authentication, which is all Label Studio sends."""
    scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "basic":
        return credentials.strip().encode("latin-1")
    try:
        return base64.b64decode(credentials).partition(b":")[2]
    except ValueError:
        return b""


def admit(request: Request, token: str | None) -> None:
    if token is None:
        # A web page can point its own name at 127.0.0.1, but it cannot change this header.
        if not is_loopback(request.url.hostname or ""):
            raise HTTPException(403, "Call this server as 127.0.0.1, or start it with a token.")
    elif not hmac.compare_digest(_offered_token(request), token.encode()):
        raise HTTPException(
            401,
            'The token is missing or wrong. Send the header "Authorization: Bearer TOKEN".',
            {"WWW-Authenticate": "Bearer"},
        )


class Bodies:
    """Those of the requests in progress, which together may hold only so much."""

    def __init__(self) -> None:
        self._held = 0

    def _require_room(self, size: int, limit: int) -> None:
        if size > limit:
            advice = "Send fewer texts at a time."
            raise HTTPException(413, f"The body is past the limit of {limit // MB} MB. {advice}")
        if self._held > HELD_BYTES and size > _ALWAYS_ADMITTED_BYTES:
            message = "The server has too much text waiting. Try again soon."
            raise HTTPException(503, message, {"Retry-After": "5"})

    @asynccontextmanager
    async def holding(self, request: Request, limit: int) -> AsyncIterator[bytearray]:
        self._require_room(int(request.headers.get("content-length", 0)), limit)
        content, pieces = bytearray(), request.stream()
        try:
            while piece := await _next_piece(pieces):
                content += piece
                self._held += len(piece)
                self._require_room(len(content), limit)
            yield content
        finally:
            self._held -= len(content)


async def _next_piece(pieces: AsyncIterator[bytes]) -> bytes:
    try:
        async with asyncio.timeout(STALL_SECONDS):
            return await anext(pieces)
    except TimeoutError:
        message = f"The body stalled for {STALL_SECONDS} seconds."
        raise HTTPException(408, message, {"Connection": "close"}) from None
    except ClientDisconnect:
        raise HTTPException(400, "The body was cut short.") from None


def parsed(content: bytearray, kind: type[B]) -> B:
    try:
        return kind.model_validate_json(content)
    except ValidationError as error:
        fault = error.errors(include_input=False)[0]
    status = 400 if fault["type"] == "json_invalid" else 422
    place = f"{quote('.'.join(map(str, fault['loc'])))}: " if fault["loc"] else ""
    advice = f"Send a JSON object in UTF-8. Its keys here: {', '.join(kind.model_fields)}."
    raise HTTPException(status, f"{place}{fault['msg']}. {advice}")
