"""Warming a model up, and then opening its port."""

import socket
from collections.abc import Callable

import uvicorn

from slf_app.errors import InputError
from slf_app.model.pipeline import Pipeline
from slf_app.model.redaction.redactor import Redactor
from slf_app.options.redaction import RedactOptions
from slf_app.server.routes import application

_WARMING_TEXTS = ["Name: Dr. Ada Quill-Marsh (b. 3/4/1950)\nShe didn't go to Port Zorvale.", ""]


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
