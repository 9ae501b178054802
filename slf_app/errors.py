"""The one error that is the user's to fix."""

import errno
import re
import sqlite3

_TORCH_OUT_OF_MEMORY = re.compile("out of memory|DefaultCPUAllocator")


class InputError(ValueError):
    """Bad input. The message names the cause and the way out, and is shown without a traceback."""


def quote(text: object, limit: int = 60) -> str:
    """A piece of the user's text, short and on one line, for a message."""
    flat = " ".join(str(text)[: 4 * limit].split())
    return f'"{flat[:limit]}…"' if len(flat) > limit else f'"{flat}"'


def is_out_of_memory(error: BaseException) -> bool:
    """torch says so with a RuntimeError, of a class of its own only for some devices."""
    in_torch = isinstance(error, RuntimeError) and _TORCH_OUT_OF_MEMORY.search(str(error))
    return (
        isinstance(error, MemoryError)
        or type(error).__name__ == "OutOfMemoryError"
        or bool(in_torch)
    )


def in_words(error: BaseException) -> str | None:
    """The message for a failure that is no fault of the program, and None for one that is."""
    if isinstance(error, InputError):
        return str(error)
    if is_out_of_memory(error):
        return "There is not enough memory. Close other programs, or use less text or fewer labels."
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        advice = (
            "Free some disk space, and try again." if full else "Check the path and its rights."
        )
        return f"{place}{error.strerror or error}. {advice}"
    if isinstance(error, sqlite3.OperationalError):
        return (
            f"The workspace cannot be used ({error}). Check that its disk has room, and try again."
        )
    return None
