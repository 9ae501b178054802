"""`slf serve` under load, beside the server that a user would write around the library."""

import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from http.client import HTTPConnection

import numpy as np
import psutil
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

import slf_app
from benchmarks.bench import Bench, Tables, table
from benchmarks.redaction import model_path, notes

HOST = "127.0.0.1"
REQUESTS = 4_000
SHORT_CHARS = range(40, 200)
OURS = ["-m", "slf_app.cli", "serve"]
PEER = ["-m", "uvicorn", "--factory", "benchmarks.serving:plain_server", "--no-access-log"]


def plain_server() -> Starlette:
    """It tags on the event loop, which for short texts is quicker than a thread."""
    model = slf_app.load(os.environ["MODEL"])

    async def tag(request: Request) -> JSONResponse:
        found = model.tag_many((await request.json())["texts"])
        return JSONResponse({"spans": [list(map(asdict, spans)) for spans in found]})

    return Starlette(routes=[Route("/tag", tag, methods=["POST"])])


@contextmanager
def _started(arguments: list[str], model: str) -> Iterator[tuple[int, psutil.Process]]:
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, *arguments, "--host", HOST, "--port", str(port)]
    server = psutil.Popen(command, env={**os.environ, "MODEL": model}, stdout=subprocess.DEVNULL)
    try:
        while not any(each.status == psutil.CONN_LISTEN for each in server.net_connections()):
            assert server.poll() is None, "the server has ended"
            time.sleep(0.1)
        yield port, server
    finally:
        server.terminate()
        server.wait()


def _client(port: int, path: str, bodies: Sequence[bytes]) -> list[float]:
    connection, seconds = HTTPConnection(HOST, port), []
    for body in bodies:
        started = time.perf_counter()
        connection.request("POST", path, body)
        answer = connection.getresponse()
        assert answer.read() and answer.status == 200
        seconds.append(time.perf_counter() - started)
    connection.close()
    return seconds


def _load(
    port: int, server: psutil.Process, path: str, texts: Sequence[str], clients: int
) -> list[float]:
    """Requests a second; then in milliseconds, the median, the 99th percentile and CPU time."""
    options = {"coverage": 0.995} if path == "/redact" else {}
    bodies = [json.dumps({"texts": [text], **options}).encode() for text in texts]
    _client(port, path, bodies[:50])
    started, used = time.perf_counter(), sum(server.cpu_times()[:2])
    with ThreadPoolExecutor(clients) as pool:
        shares = [bodies[first::clients] for first in range(clients)]
        seconds = np.concatenate(list(pool.map(partial(_client, port, path), shares)))
    rate = len(bodies) / (time.perf_counter() - started)
    cpu = (sum(server.cpu_times()[:2]) - used) / len(bodies)
    return [rate, *(1000 * np.percentile(seconds, [50, 99])).tolist(), 1000 * cpu]


def _rows(bench: Bench) -> list[list[object]]:
    model, test = str(model_path(bench)), notes(bench, "test")
    short = [text for each in test.sentences if len(text := each.written()) in SHORT_CHARS]
    texts = {"a sentence": short[:REQUESTS], "a note": [each.text for each in test.documents] * 4}
    loads = [("/tag", "a sentence", 1), ("/tag", "a sentence", 8), ("/tag", "a note", 8)]
    loads += [("/redact", "a sentence", 1), ("/redact", "a sentence", 8)]
    with _started([*OURS, model], model) as ours, _started(PEER, model) as peer:
        rows = list[list[object]]()
        for path, kind, clients in loads:
            rate, *times = _load(*ours, path, texts[kind], clients)
            ratio = rate / _load(*peer, path, texts[kind], clients)[0] if path == "/tag" else None
            rows.append([f"`{path}`, {kind}", clients, f"{rate:,.0f}", *times, ratio])
    return rows


def run(bench: Bench) -> Tables:
    header = ["request", "clients", "a second", "median, ms", "99th percentile, ms"]
    header += ["server's CPU, ms", "times the plain server's rate"]
    yield "Serving", table(header, bench.once("serving", partial(_rows, bench)))
