"""Making sure, before the work, that its result can be written and destroys no input."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from slf_app.errors import InputError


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


class Inputs:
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
        Inputs(inputs).protect_from(target)


def check_file_target(target: Path, *inputs: Path | None) -> None:
    check_target(target, *inputs)
    if target.is_dir():
        raise InputError(f"{target}: this is a folder. Give the name of a file in it.")
