"""Reading a request's JSON, with a refusal that names the cause and never quotes the text."""

from typing import TypeVar

from pydantic import BaseModel, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request

from slf_app.documents.limits import MB
from slf_app.errors import quote

BODY_BYTES = 10 * MB
MOST_TEXTS = 10_000

B = TypeVar("B", bound=BaseModel)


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
