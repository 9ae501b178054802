"""What each path answers, and opening the port."""

import asyncio
import logging
import socket
import traceback
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from typing import Any

import uvicorn
from pydantic import BaseModel, Field
from pydantic_core import to_json
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from slf_app import stored
from slf_app.documents.limits import in_blocks
from slf_app.documents.spans import CharacterSpan
from slf_app.errors import InputError
from slf_app.formats.objects.paths import FieldChoice
from slf_app.model.pipeline import Pipeline
from slf_app.model.redaction.records import RecordRedactor
from slf_app.model.redaction.redactor import Redactor
from slf_app.model.warming import warm_up
from slf_app.options.redaction import RedactOptions
from slf_app.server.access import BODY_BYTES, MOST_TEXTS, SELECTION_BYTES, Bodies, admit, parsed
from slf_app.server.label_studio import LabelConfig, StudioPredict, StudioSetup
from slf_app.terminal import printable

Handler = Callable[[bytearray], bytes]
"""From a request's body to its answer's JSON."""

_SHORT_BYTES, _LONG_BYTES = 8_000, 200_000
_BLOCK_CHARS = 50_000
_SHUTDOWN_SECONDS = 5
_KEPT_REDACTORS = 8  # making one costs more than redacting a sentence
_log = logging.getLogger(__name__)


class _Tag(BaseModel, extra="forbid"):
    texts: list[str] = Field(max_length=MOST_TEXTS)


class _Redact(BaseModel, extra="allow"):
    """Its other keys are the options of redaction."""

    texts: list[str] | None = Field(None, max_length=MOST_TEXTS)
    records: list[dict[str, Any]] | None = Field(None, max_length=MOST_TEXTS)
    fields: list[str] = Field([], max_length=100)
    all_fields: bool = False
    strict: bool = False


def _span_objects(text: str, spans: Iterable[CharacterSpan]) -> list[dict[str, Any]]:
    return [
        {
            "start": start,
            "end": end,
            "label": label,
            "text": text[start:end],
            "confidence": confidence or 0.0,
        }
        for start, end, label, confidence in spans
    ]


def _answer(key: str, items: Iterable[Any], **rest: Any) -> bytes:
    """Each item becomes JSON as it comes, so that neither objects nor the GIL are held for long."""
    others = b"".join(b',"%b":%b' % (name.encode(), to_json(rest[name])) for name in rest)
    return b'{"%b":[%b]%b}' % (key.encode(), b",".join(map(to_json, items)), others)


class _Service:
    def __init__(self, model: Pipeline) -> None:
        self._model, self._version = model, f"slf-{zlib.crc32(stored.to_bytes(model)):08x}"
        self._redactor = lru_cache(_KEPT_REDACTORS)(partial(Redactor, model, notices=False))

    def _tagged(self, texts: Sequence[str]) -> Iterator[tuple[str, Sequence[CharacterSpan]]]:
        for block in in_blocks(texts, _BLOCK_CHARS):
            yield from zip(block, self._model.spans_of(block), strict=True)

    def health(self, _: bytearray) -> bytes:
        return to_json({"status": "UP", "model_version": self._version})

    def card(self, _: bytearray) -> bytes:
        return self._model.card.model_dump_json().encode()

    def tag(self, content: bytearray) -> bytes:
        tagged = self._tagged(parsed(content, _Tag).texts)
        return _answer("spans", (_span_objects(*each) for each in tagged))

    def redact(self, content: bytearray) -> bytes:
        body = parsed(content, _Redact)
        options = RedactOptions.from_python(body.model_extra or {})
        redactor = self._redactor(RedactOptions.checked(**options))
        chosen = FieldChoice.of(body.fields, body.all_fields)
        run = RecordRedactor(redactor, chosen)
        if body.records is not None and body.texts is None:
            records = run.records(body.records)
            return _answer("records", records, warnings=run.warnings(body.strict))
        if body.texts is None or body.records is not None or chosen:
            raise InputError('Send either "texts", or "records" with the fields to redact.')
        texts = [text for block in in_blocks(body.texts, _BLOCK_CHARS) for text in run.texts(block)]
        return _answer("texts", texts, warnings=run.warnings(body.strict))

    def setup(self, content: bytearray) -> bytes:
        config = parsed(content, StudioSetup).label_config
        LabelConfig.of(config, self._model.labels)  # a misfit shows when it is connected
        return to_json({"model_version": self._version})

    def predict(self, content: bytearray) -> bytes:
        body = parsed(content, StudioPredict)
        project = LabelConfig.of(body.label_config, self._model.labels)
        tagged = self._tagged(list(map(project.text_of, body.tasks)))
        results = (project.prediction(*each, self._version) for each in tagged)
        return _answer("results", results, model_version=self._version)

    def webhook(self, _: bytearray) -> bytes:
        return to_json({"status": "Ignored: this model does not learn while it is served."})


class _Dispatcher:
    """Short requests are answered on the event loop, which is quicker than waking a thread. Longer
    ones and the longest each have one thread, which bounds the memory and holds no short one up."""

    def __init__(self, token: str | None) -> None:
        self._token, self._bodies = token, Bodies()
        self._threads = ThreadPoolExecutor(1), ThreadPoolExecutor(1)

    async def _run(self, handler: Handler, content: bytearray) -> bytes:
        if len(content) <= _SHORT_BYTES:
            return handler(content)
        thread = self._threads[len(content) > _LONG_BYTES]
        return await asyncio.get_running_loop().run_in_executor(thread, handler, content)

    def route(self, method: str, path: str, handler: Handler, limit: int = BODY_BYTES) -> Route:
        async def endpoint(request: Request) -> Response:
            try:
                admit(request, self._token)
                async with self._bodies.holding(request, limit) as content:
                    answer = await self._run(handler, content)
                return Response(answer, media_type="application/json")
            except HTTPException as error:
                return _refusal(path, error)
            except asyncio.CancelledError:  # which uvicorn would log as a fault
                return _refusal(path, HTTPException(503, "The server is shutting down."))
            except InputError as error:
                return _refusal(path, HTTPException(422, str(error)))
            except Exception as error:  # its message is left out, since it may quote the text
                frames = "".join(traceback.format_tb(error.__traceback__))
                _log.error("%s failed with %s\n%s", path, type(error).__name__, frames)
                return _refusal(path, HTTPException(500, "The server failed. Its log says where."))

        return Route(path, endpoint, methods=[method])


def _refusal(what: str, error: HTTPException) -> Response:
    """Logged too, since Label Studio hides it from its user. Only the first line is: those of a
    strict check's findings quote the text."""
    cause = printable(error.detail.partition("\n")[0])
    _log.warning("Refused %s (%d): %s", what, error.status_code, cause)
    return JSONResponse({"error": error.detail}, error.status_code, error.headers)


def application(model: Pipeline, token: str | None = None) -> Starlette:
    service, dispatcher = _Service(model), _Dispatcher(token)
    routes = [
        dispatcher.route("POST", "/tag", service.tag),
        dispatcher.route("POST", "/redact", service.redact),
        dispatcher.route("GET", "/health", service.health),
        dispatcher.route("GET", "/card", service.card),
        dispatcher.route("POST", "/setup", service.setup),
        dispatcher.route("POST", "/predict", service.predict, SELECTION_BYTES),
        dispatcher.route("POST", "/webhook", service.webhook, SELECTION_BYTES),
    ]
    listed = ", ".join(f"{min(each.methods or ())} {each.path}" for each in routes)

    async def show_the_way(request: Request, error: Exception) -> Response:
        assert isinstance(error, HTTPException)
        error.detail = f"{error.detail}. This server answers {listed}."
        return _refusal("a request", error)  # its address may hold text

    return Starlette(routes=routes, exception_handlers={404: show_the_way, 405: show_the_way})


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
    warm_up(model)
    # No access log: an address may hold text too.
    config = uvicorn.Config(
        application(model, token),
        access_log=False,
        log_level="warning",
        ws="none",
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    config.load()
    with _listener(host, port) as listener:
        name = f"[{host}]" if ":" in host else host
        say(f"Listening on http://{name}:{listener.getsockname()[1]}. Stop with Ctrl+C.")
        uvicorn.Server(config).run([listener])
