"""Admitting a request: who may call, and what a body may hold. A refusal never quotes the text."""

import base64
import hmac
import ipaddress
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request

from slf_app.documents.limits import MB
from slf_app.errors import InputError, quote

BODY_BYTES = 10 * MB
MOST_TEXTS = 10_000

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


def _refuse_past_the_limit(size: int) -> None:
    if size > BODY_BYTES:
        raise HTTPException(
            413, f"The body is past the limit of {BODY_BYTES // MB} MB. Send fewer texts at a time."
        )


async def _content(request: Request) -> bytearray:
    _refuse_past_the_limit(int(request.headers.get("content-length", 0)))
    content = bytearray()
    async for piece in request.stream():
        content += piece
        _refuse_past_the_limit(len(content))
    return content


def _refusal(error: ValidationError, kind: type[BaseModel]) -> HTTPException:
    fault = error.errors()[0]
    status = 400 if fault["type"] == "json_invalid" else 422
    place = f"{quote('.'.join(map(str, fault['loc'])))}: " if fault["loc"] else ""
    advice = f"Send a JSON object in UTF-8. Its keys here: {', '.join(kind.model_fields)}."
    return HTTPException(status, f"{place}{fault['msg']}. {advice}")


async def read_body(request: Request, kind: type[B]) -> B:
    try:
        return kind.model_validate_json(await _content(request))
    except ValidationError as error:
        raise _refusal(error, kind) from None
