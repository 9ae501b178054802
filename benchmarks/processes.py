"""Measuring in a fresh process, so that peak memory is the work's own."""

import gc
import multiprocessing
import os
import resource
import sys
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from typing import Any


def _measured(threads: int, work: Callable[..., dict[str, Any]], *arguments: Any) -> dict[str, Any]:
    os.environ["SLF_THREADS"] = str(threads)
    result = work(*arguments)
    peak = max(
        resource.getrusage(each).ru_maxrss
        for each in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    return result | {"megabytes": peak / (2**20 if sys.platform == "darwin" else 2**10)}


def in_a_process(
    threads: int, work: Callable[..., dict[str, Any]], *arguments: Any
) -> dict[str, Any]:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    # A spawned process would report our own peak memory as its least.
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(_measured, threads, work, *arguments).result()


def wall_time(work: Callable[..., object], *arguments: Any) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def best_time(work: Callable[[], object], repeats: int) -> float:
    return min(wall_time(work) for _ in range(repeats))


def processor_time(work: Callable[..., object], *arguments: Any) -> float:
    started = time.process_time()
    work(*arguments)
    return time.process_time() - started


def in_turns(
    ours: Callable[[Any], object], theirs: Callable[[Any], object], blocks: Iterable[Any]
) -> tuple[float, float]:
    """Each side's processor time for all the blocks. They take turns, so that whatever else slows
    the machine slows both."""
    gc.freeze()  # or whichever side makes more objects pays for walking the corpora in memory
    times = [(processor_time(ours, block), processor_time(theirs, block)) for block in blocks]
    our_times, their_times = zip(*times, strict=True)
    return sum(our_times), sum(their_times)
