"""Writing files so that no input is destroyed, and a crash never leaves half of one."""

import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import platformdirs

from slf_app.errors import InputError, quote

_STALE_SECONDS = 24 * 3600


def _draft_in(folder: Path) -> Path:
    return folder / f".{uuid.uuid4().hex}.draft"


@contextmanager
def _drafting(draft: Path, path: Path) -> Iterator[BinaryIO]:
    """A new file that will take the place of `path`, and is no more open to others than that."""
    try:
        with draft.open("wb") as stream:
            if path.is_file():
                with suppress(AttributeError, PermissionError):  # on Windows, or another's file
                    os.chown(draft, -1, path.stat().st_gid)
                    os.chown(draft, path.stat().st_uid, -1)
                shutil.copymode(path, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
    except OSError as error:
        if error.filename in (None, str(draft)):
            error.filename = str(path)
        raise


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A stream whose content appears at `path` whole, or not at all."""
    if path.exists() and not path.is_file():  # a pipe or a device cannot be renamed over
        with path.open("wb") as stream:
            yield stream
        return
    path = path.resolve()
    draft = _draft_in(path.parent)
    try:
        with _drafting(draft, path) as stream:
            yield stream
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def replacing_files(
    folder: Path, *inputs: Path
) -> Iterator[Callable[[str], AbstractContextManager[BinaryIO]]]:
    """Opens files by their names. They all appear in the folder at the end, or none does. None of
    the `inputs` is written over."""
    folder, protected, names = folder.resolve(), ProtectedPaths(inputs), list[str]()
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: this is a file, and the output is a folder. Write elsewhere.")
    is_new = not folder.exists()
    drafts = _draft_in(folder.parent if is_new else folder)

    @contextmanager
    def create(name: str) -> Iterator[BinaryIO]:
        protected.protect_from(folder / name)
        if (folder / name).is_dir():
            raise InputError(f"{folder / name}: a folder is in this file's way. Write elsewhere.")
        if (drafts / name).exists():
            raise InputError(f"Two files would both be written as {quote(name)}. Rename one.")
        (drafts / name).parent.mkdir(parents=True, exist_ok=True)
        try:
            with _drafting(drafts / name, folder / name) as stream:
                yield stream
        except BaseException:  # the caller may go on without this file
            (drafts / name).unlink(missing_ok=True)
            raise
        names.append(name)

    try:
        drafts.mkdir()
        yield create
        if is_new:
            drafts.rename(folder)
        for name in () if is_new else names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (drafts / name).replace(folder / name)
    finally:
        shutil.rmtree(drafts, ignore_errors=True)


def write_whole(path: Path, data: bytes) -> None:
    with replacing(path) as stream:
        stream.write(data)


def remove_stale(folder: Path) -> None:
    """Whatever in it has not been touched for a day. Another thread may be doing the same."""
    for each in folder.glob("*"):
        with suppress(OSError):
            if time.time() - each.stat().st_mtime > _STALE_SECONDS:
                if each.is_dir():
                    shutil.rmtree(each)
                else:
                    each.unlink()


def user_cache() -> Path:
    """Where the command line keeps tokenised text, and where downloads go."""
    return Path(os.environ.get("SLF_CACHE") or platformdirs.user_cache_path("slf-workbench"))


def app_folder() -> Path:
    """The folder of app.py, the pages and the example: the checkout, or the copy in a wheel."""
    package = Path(__file__).parent
    return package / "bundle" if (package / "bundle").is_dir() else package.parent


def _identity(path: Path) -> tuple[int, int]:
    """The same for every name of one file: a link, or another letter case."""
    status = path.stat()
    return status.st_dev, status.st_ino


def _paths_read(path: Path) -> Iterator[Path]:
    yield path
    if path.is_dir():
        yield from path.rglob("*")
    elif path.suffix.lower() == ".ann":
        yield path.with_suffix(".txt")


class ProtectedPaths:
    """Files and folders that must not be written over, with all that is in them."""

    def __init__(self, paths: Iterable[Path | None]) -> None:
        read = (each for path in paths if path for each in _paths_read(path))
        self._identities = {_identity(each) for each in read if each.exists()}

    def protect_from(self, target: Path) -> None:
        if (
            target.exists()
            and not target.is_char_device()
            and _identity(target) in self._identities
        ):
            raise InputError(
                f"{target}: this is also an input, or lies in an input folder, and would be lost. "
                "Write elsewhere."
            )


def check_target(target: Path | None, *inputs: Path | None) -> None:
    if target is None:
        return
    if not target.parent.is_dir():
        raise InputError(f"{target.parent}: there is no such folder to write to. Make it first.")
    if target.exists():
        ProtectedPaths(inputs).protect_from(target)


def check_file_target(target: Path, *inputs: Path | None) -> None:
    check_target(target, *inputs)
    if target.is_dir():
        raise InputError(f"{target}: this is a folder. Give the name of a file in it.")
