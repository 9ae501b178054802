"""Progress bars and warnings, on standard error."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from slf_app import progress

_COUNTED = "{desc}: {percentage:3.0f}%|{bar}| {remaining} left"
_BAR_SECONDS, _LINE_SECONDS = 0.2, 10


def printable(text: str) -> str:
    """Users' text must not steer the terminal."""
    return "".join(char if char.isprintable() or char == "\n" else "?" for char in text)


def say(message: str) -> None:
    tqdm.write(printable(message), sys.stderr)


class _Bars:
    def __init__(self) -> None:
        self._bar: tqdm | None = None
        self._activity = ""

    def __call__(self, activity: str, done: float, total: float | None) -> None:
        if self._bar is None or activity != self._activity or done < self._bar.n:
            self.close()
            self._activity = activity
            self._bar = tqdm(
                desc=printable(activity),
                total=total,
                bar_format=_COUNTED if total else "{desc}",
                leave=False,
                delay=_BAR_SECONDS if total else 0,
                mininterval=_BAR_SECONDS,
            )
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


class _Lines:
    """For a log file, where a moving bar would run into the messages."""

    def __init__(self) -> None:
        self._last = time.monotonic()

    def __call__(self, activity: str, done: float, total: float | None) -> None:
        if time.monotonic() - self._last >= _LINE_SECONDS:
            self._last = time.monotonic()
            say(f"{activity}: {done / total:.0%}" if total else activity)


@contextmanager
def progress_bars() -> Iterator[None]:
    bars = _Bars()
    try:
        with progress.listening(bars if sys.stderr.isatty() else _Lines()):
            yield
    finally:
        bars.close()
