"""Passes over raw text on a Dask cluster.

Workers need this package at the same version, and the cache folder at the same path: a task carries
the tagger and the path of a shard, never the shard's text.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from slf_app.compute.threads import parallel_stream
from slf_app.errors import InputError, require_library
from slf_app.raw.shards import Shard
from slf_app.raw.text import Mapper

_CONNECT_SECONDS = 10
_TASKS_PER_THREAD = 2


def _apply(function: Callable[[Shard], Any], shard: Shard) -> Any:
    return function(shard)


def _map_on(
    client: Any, function: Callable[[Shard], Any], shards: Sequence[Shard]
) -> Iterator[Any]:
    from dask import delayed
    from distributed import KilledWorker

    # A task, not scattered data: the scheduler can make it again when its worker dies.
    shared = client.compute(delayed(function, pure=False, traverse=False))
    window = _TASKS_PER_THREAD * max(1, sum(client.nthreads().values()))
    pending: deque[Any] = deque()
    try:
        for shard in shards:
            pending.append(client.submit(_apply, shared, shard, pure=False))
            if len(pending) > window:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except KilledWorker:
        raise InputError("Dask workers keep dying on one shard. Give them more memory.") from None


@contextmanager
def mapper_for(scheduler: str | None) -> Iterator[Mapper]:
    """Local threads, or the cluster at this address."""
    if not scheduler:
        yield parallel_stream
        return
    require_library("distributed", "--scheduler")
    from distributed import Client

    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
        client.wait_for_workers(1, timeout=6 * _CONNECT_SECONDS)
    except (OSError, ValueError, TimeoutError):
        raise InputError(
            f"{scheduler}: no Dask scheduler with workers answers there. "
            "Check the address, such as tcp://127.0.0.1:8786."
        ) from None
    with client:
        yield partial(_map_on, client)
