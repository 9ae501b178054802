"""Work spread over cores. Pieces are fixed and results keep their order, so the number of
threads never changes a result."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_MOST_THREADS = 8  # each holds a shard's table, and memory bandwidth runs out near here
_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_share = threading.local()


def thread_count() -> int:
    """The threads that the caller may use: all, or its share inside another parallel map."""
    allowed = max(1, int(os.environ.get("SLF_THREADS") or min(_CORES, _MOST_THREADS)))
    return getattr(_share, "threads", None) or allowed


@contextmanager
def using_threads(count: int | None) -> Iterator[None]:
    """Use `count` threads within this block; None means all of them."""
    before = getattr(_share, "threads", None)
    _share.threads = count
    try:
        yield
    finally:
        _share.threads = before


def parallel_stream(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `map`, with a bounded number of items in flight."""
    threads = thread_count()
    if threads == 1:
        yield from map(function, items)
        return

    def run(item: T) -> R:
        with using_threads(1):
            return function(item)

    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[R]] = deque()
        for item in items:
            pending.append(pool.submit(run, item))
            if len(pending) > threads + 1:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def parallel_map(function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Like `list(map(...))`. The calling thread takes the first item, and cores left over are
    shared out among the items."""
    waiting = deque(enumerate(items))
    threads = min(thread_count(), len(waiting))
    if threads <= 1:
        return [function(item) for _, item in waiting]
    share = thread_count() // threads
    results: dict[int, R] = {}

    def drain(index: int, item: T) -> None:
        with using_threads(share):
            try:
                while True:
                    results[index] = function(item)
                    with lock:
                        if not waiting:
                            return
                        index, item = waiting.popleft()
            except BaseException:
                with lock:
                    waiting.clear()
                raise

    lock = threading.Lock()
    own, *others = [waiting.popleft() for _ in range(threads)]
    with ThreadPoolExecutor(len(others)) as pool:
        helpers = [pool.submit(drain, *first) for first in others]
        drain(*own)
        for helper in helpers:
            helper.result()
    return [results[index] for index in range(len(results))]
