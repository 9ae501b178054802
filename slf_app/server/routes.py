"""What each path answers."""

import logging
import traceback
import zlib
from collections.abc import Awaitable, Callable
from typing import Any

from pydantic import BaseModel, Field
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from slf_app import stored
from slf_app.documents.corpus import Document
from slf_app.errors import InputError
from slf_app.model.pipeline import Pipeline
from slf_app.model.redaction.redactor import Redactor
from slf_app.options.redaction import RedactOptions
from slf_app.server.access import admit
from slf_app.server.bodies import MOST_TEXTS, read_body
from slf_app.server.label_studio import Predict, Project, Setup
from slf_app.server.queue import TaggingQueue

Answer = dict[str, Any]
Handler = Callable[[Request], Awaitable[Answer]]
_log = logging.getLogger(__name__)


class _Tag(BaseModel, extra="forbid"):
    texts: list[str] = Field(max_length=MOST_TEXTS)


class _Redact(_Tag, extra="allow"):
    """Its other keys are the options of redaction."""


def _spans(document: Document) -> list[Answer]:
    return [
        {
            "start": start,
            "end": end,
            "label": label,
            "text": document.text[start:end],
            "confidence": confidence or 0.0,
        }
        for start, end, label, confidence in document.character_spans()
    ]


class _Service:
    def __init__(self, model: Pipeline) -> None:
        self._model, self._queue = model, TaggingQueue(model)
        self._version = f"slf-{zlib.crc32(stored.to_bytes(model)):08x}"

    async def health(self, _: Request) -> Answer:
        return {"status": "UP", "model_version": self._version}

    async def card(self, _: Request) -> Answer:
        return self._model.card.model_dump(mode="json")

    async def tag(self, request: Request) -> Answer:
        body = await read_body(request, _Tag)
        return {"spans": list(map(_spans, await self._queue.tag(body.texts)))}

    async def redact(self, request: Request) -> Answer:
        body = await read_body(request, _Redact)
        options = RedactOptions.from_python(body.model_extra or {})
        redactor = Redactor(self._model, RedactOptions.checked(**options))
        texts = await run_in_threadpool(redactor.texts, body.texts)
        return {"texts": texts, "warnings": redactor.warnings()}

    async def setup(self, request: Request) -> Answer:
        body = await read_body(request, Setup)
        Project.of(body.label_config, self._model.labels)  # a misfit shows when it is connected
        return {"model_version": self._version}

    async def predict(self, request: Request) -> Answer:
        body = await read_body(request, Predict)
        project = Project.of(body.label_config, self._model.labels)
        documents = await self._queue.tag(list(map(project.text_of, body.tasks)))
        results = [project.prediction(each, self._version) for each in documents]
        return {"results": results, "model_version": self._version}

    async def webhook(self, _: Request) -> Answer:
        return {"status": "Ignored: this model does not learn while it is served."}


def _refuse(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    return JSONResponse({"error": error.detail}, error.status_code, error.headers)


def _route(method: str, path: str, handler: Handler, token: str | None) -> Route:
    async def endpoint(request: Request) -> Response:
        admit(request, token)
        try:
            return JSONResponse(await handler(request))
        except HTTPException:
            raise
        except ClientDisconnect:
            raise HTTPException(400, "The body was cut short.") from None
        except InputError as error:
            raise HTTPException(422, str(error)) from None
        except Exception as error:  # its message is left out, since it may quote the text
            frames = "".join(traceback.format_tb(error.__traceback__))
            _log.error("%s failed with %s\n%s", path, type(error).__name__, frames)
            raise HTTPException(500, "The server failed. Its log says where.") from None

    return Route(path, endpoint, methods=[method])


def application(model: Pipeline, token: str | None = None) -> Starlette:
    service = _Service(model)
    table = [
        ("POST", "/tag", service.tag),
        ("POST", "/redact", service.redact),
        ("GET", "/health", service.health),
        ("GET", "/card", service.card),
        ("POST", "/setup", service.setup),
        ("POST", "/predict", service.predict),
        ("POST", "/webhook", service.webhook),
    ]
    listed = ", ".join(f"{method} {path}" for method, path, _ in table)

    def show_the_way(request: Request, error: Exception) -> Response:
        assert isinstance(error, HTTPException)
        error.detail = f"{error.detail}. This server answers {listed}."
        return _refuse(request, error)

    return Starlette(
        routes=[_route(*row, token) for row in table],
        exception_handlers={HTTPException: _refuse, 404: show_the_way, 405: show_the_way},
    )
