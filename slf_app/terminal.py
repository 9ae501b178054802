"""Progress bars and warnings, on standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from slf_app import progress

_COUNTED = "{desc}: {percentage:3.0f}%|{bar}| {remaining} left"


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
            # A log file gets a line now and then, where a terminal gets a moving bar.
            pause = 0.2 if sys.stderr.isatty() else 10
            self._activity = activity
            self._bar = tqdm(
                desc=printable(activity),
                total=total,
                bar_format=_COUNTED if total else "{desc}",
                leave=False,
                delay=pause if total or pause > 1 else 0,
                mininterval=pause,
            )
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


@contextmanager
def progress_bars() -> Iterator[None]:
    bars = _Bars()
    try:
        with progress.listening(bars):
            yield
    finally:
        bars.close()
