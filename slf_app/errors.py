"""The one error that is the user's to fix."""

import errno
import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec

_EXTRAS = {
    "cassis": "uima",
    "distributed": "dask",
    "spacy": "spacy",
    **dict.fromkeys(("sentencepiece", "tokenizers", "transformers"), "transformers"),
}
_TAGGER_EXTRAS = {
    **dict.fromkeys(("lxml", "PIL", "pypdf", "pypdfium2"), "documents"),
    **dict.fromkeys(("openpyxl", "pandas", "pyarrow"), "tables"),
}
_TORCH_OUT_OF_MEMORY = re.compile("out of memory|DefaultCPUAllocator")


class InputError(ValueError):
    """Bad input. The message names the cause and the way out, and is shown without a traceback."""


def quote(text: object, limit: int = 60) -> str:
    """A piece of the user's text, short and on one line, for a message."""
    flat = " ".join(str(text)[: 4 * limit].split())
    return f'"{flat[:limit]}…"' if len(flat) > limit else f'"{flat}"'


def first_few(names: Sequence[str], most: int) -> str:
    """For a message: "A, B and 3 more"."""
    listed = ", ".join(names[:most])
    return f"{listed} and {len(names) - most:,} more" if len(names) > most else listed


def is_out_of_memory(error: BaseException) -> bool:
    """torch says so with a RuntimeError, of a class of its own only for some devices."""
    in_torch = isinstance(error, RuntimeError) and _TORCH_OUT_OF_MEMORY.search(str(error))
    return (
        isinstance(error, MemoryError)
        or type(error).__name__ == "OutOfMemoryError"
        or bool(in_torch)
    )


def how_to_install(module: str) -> str:
    """Neither distribution is on PyPI, so pip knows only the name of one that is installed."""
    from importlib import metadata

    extra, is_small = _EXTRAS.get(module), any(metadata.distributions(name="slf-tagger"))
    if extra and any(metadata.distributions(name="slf-workbench")):
        return f"Install it with: pip install 'slf-workbench[{extra}]'"
    if module in _TAGGER_EXTRAS and is_small:
        return f"Install it with: pip install 'slf-tagger[{_TAGGER_EXTRAS[module]}]'"
    target = f"'.[{extra}]'" if extra else "."
    # The two share their files, so removing one later would break the other.
    first = "pip uninstall slf-tagger && " * is_small
    return f"Install the whole workbench, in its source folder: {first}pip install {target}"


def require_library(module: str, purpose: str) -> None:
    if find_spec(module) is None:
        raise InputError(f"{purpose} needs the library {module}. {how_to_install(module)}")


@contextmanager
def saying_what_to_install() -> Iterator[None]:
    """For the library's calls that the small distribution cannot make alone."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(in_words(error) or error) from error


def in_words(error: BaseException) -> str | None:
    """The message for a failure that is no fault of the program, and None for one that is."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, ModuleNotFoundError):
        module = (error.name or "").partition(".")[0]
        is_ours = module in ("", "slf_app")
        return None if is_ours else f"This needs the library {module}. {how_to_install(module)}"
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
