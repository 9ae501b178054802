"""Long work says what it is doing; the command line or a worker decides how to show it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
Listener = Callable[[str, float, float | None], None]
"""Called with an activity, how much of it is done, and its total where that is known."""

# A context variable, so that helper threads stay silent and two callers never share a bar.
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def report(activity: str, done: float = 0, total: float | None = None) -> None:
    if listener := _listener.get():
        listener(activity, done, total)


def track(items: Iterable[T], activity: str, total: int | None = None) -> Iterator[T]:
    report(activity, 0, total)
    for done, item in enumerate(items, 1):
        yield item
        report(activity, done, total)
