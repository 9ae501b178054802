"""Writing files so that a crash or a full disk never leaves half of one."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import platformdirs


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A stream whose content appears at `path` whole, or not at all."""
    if path.exists() and not path.is_file():  # a pipe or a device cannot be renamed over
        with path.open("wb") as stream:
            yield stream
        return
    path = path.resolve()
    draft = path.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        with draft.open("wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    except OSError as error:
        if error.filename in (None, str(draft)):
            error.filename = str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: Path, data: bytes) -> None:
    with replacing(path) as stream:
        stream.write(data)


def user_cache() -> Path:
    """Where the command line keeps tokenised text, and where downloads go."""
    return Path(os.environ.get("SLF_CACHE") or platformdirs.user_cache_path("slf-workbench"))


def app_folder() -> Path:
    """The folder of app.py, the pages and the example: the checkout, or the copy in a wheel."""
    package = Path(__file__).parent
    return package / "bundle" if (package / "bundle").is_dir() else package.parent
