"""What each path answers, and opening the port."""

import asyncio
import logging
import socket
import traceback
import zlib
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

import uvicorn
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
from slf_app.server.access import MOST_TEXTS, admit, read_body
from slf_app.server.label_studio import LabelConfig, StudioPredict, StudioSetup

_SHORT_CHARS = 5_000

_Waiting = tuple[Sequence[str], asyncio.Future[list[Document]]]

JsonObject = dict[str, Any]
Handler = Callable[[Request], Awaitable[JsonObject]]
_log = logging.getLogger(__name__)

_WARMING_TEXTS = ["Name: Dr. Ada Quill-Marsh (b. 3/4/1950)\nShe didn't go to Port Zorvale.", ""]


class TaggingQueue:
    """Short requests are tagged on the event loop, which is quicker than waking a thread. Long
    ones go to a thread, so that they hold nobody up."""

    def __init__(self, model: Pipeline) -> None:
        self._model, self._waiting = model, list[_Waiting]()

    def _tag(self, texts: Sequence[str]) -> list[Document]:
        return self._model.tag_texts([""] * len(texts), texts)

    def _tag_all_that_wait(self) -> None:
        waiting = [each for each in self._waiting if not each[1].cancelled()]
        self._waiting = []
        try:
            documents = iter(self._tag([text for texts, _ in waiting for text in texts]))
        except Exception as error:
            for _, answer in waiting:
                answer.set_exception(error)
            return
        for texts, answer in waiting:
            answer.set_result([next(documents) for _ in texts])

    async def tag(self, texts: Sequence[str]) -> list[Document]:
        if sum(map(len, texts)) > _SHORT_CHARS:
            return await run_in_threadpool(self._tag, texts)
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_soon(self._tag_all_that_wait)
        answer = loop.create_future()
        self._waiting.append((texts, answer))
        return await answer


class _Tag(BaseModel, extra="forbid"):
    texts: list[str] = Field(max_length=MOST_TEXTS)


class _Redact(_Tag, extra="allow"):
    """Its other keys are the options of redaction."""


def _spans(document: Document) -> list[JsonObject]:
    return [
        {
            "start": start,
            "end": end,
            "label": label,
            "text": document.text[start:end],
            "confidence": confidence or 0.0,
        }
        for start, end, label, confidence in document.spans
    ]


class _Service:
    def __init__(self, model: Pipeline) -> None:
        self._model, self._queue = model, TaggingQueue(model)
        self._version = f"slf-{zlib.crc32(stored.to_bytes(model)):08x}"

    async def health(self, _: Request) -> JsonObject:
        return {"status": "UP", "model_version": self._version}

    async def card(self, _: Request) -> JsonObject:
        return self._model.card.model_dump(mode="json")

    async def tag(self, request: Request) -> JsonObject:
        body = await read_body(request, _Tag)
        return {"spans": list(map(_spans, await self._queue.tag(body.texts)))}

    async def redact(self, request: Request) -> JsonObject:
        body = await read_body(request, _Redact)
        options = RedactOptions.from_python(body.model_extra or {})
        redactor = Redactor(self._model, RedactOptions.checked(**options))
        texts = await run_in_threadpool(redactor.texts, body.texts)
        return {"texts": texts, "warnings": redactor.warnings()}

    async def setup(self, request: Request) -> JsonObject:
        body = await read_body(request, StudioSetup)
        LabelConfig.of(body.label_config, self._model.labels)  # a misfit shows when it is connected
        return {"model_version": self._version}

    async def predict(self, request: Request) -> JsonObject:
        body = await read_body(request, StudioPredict)
        project = LabelConfig.of(body.label_config, self._model.labels)
        documents = await self._queue.tag(list(map(project.text_of, body.tasks)))
        results = [project.prediction(each, self._version) for each in documents]
        return {"results": results, "model_version": self._version}

    async def webhook(self, _: Request) -> JsonObject:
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


def _warm_up(model: Pipeline) -> None:
    """Kernels load, and tables are built, on their first use."""
    model.tag_texts(_WARMING_TEXTS, _WARMING_TEXTS)
    if model.task == "spans":
        options = RedactOptions(coverage=0.99 if model.held_out else None)
        Redactor(model, options).texts(_WARMING_TEXTS)


def _listener(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Choose another --port."
        ) from None
    # asyncio sets this only on its own sockets. Without it, each answer waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(
    model: Pipeline, host: str, port: int, token: str | None, say: Callable[[str], None]
) -> None:
    _warm_up(model)
    # No access log: an address may hold text too.
    config = uvicorn.Config(
        application(model, token), access_log=False, log_level="warning", ws="none"
    )
    config.load()
    with _listener(host, port) as listener:
        name = f"[{host}]" if ":" in host else host
        say(f"Listening on http://{name}:{listener.getsockname()[1]}. Stop with Ctrl+C.")
        uvicorn.Server(config).run([listener])
