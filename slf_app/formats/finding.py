"""The files that a path stands for: itself, or those in a folder or a zip."""

import zipfile
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from slf_app.documents import limits
from slf_app.errors import InputError
from slf_app.formats.source import Source


def _is_clutter(name: str) -> bool:
    parts = PurePosixPath(name).parts
    hidden = any(part.startswith((".", "__MACOSX", "~$")) and part != ".." for part in parts)
    return hidden or name.lower().endswith((".conf", ".stats_cache", "thumbs.db", "desktop.ini"))


def zip_members(file: Path | IO[bytes], name: str) -> list[Source]:
    """Members are read where they lie: nothing is ever unpacked to disk."""
    try:
        archive = zipfile.ZipFile(file)
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise InputError(f"{name}: this zip is damaged. Pack or download it again.") from None
    members = [member for member in archive.infolist() if not member.filename.endswith("/")]
    if sum(member.file_size for member in members) > limits.ARCHIVE_BYTES:
        raise InputError(
            f"{name}: it unpacks to more than the limit of "
            f"{limits.ARCHIVE_BYTES // limits.MB:,} MB. Unpack it, and give the folder."
        )
    return [
        Source(member.filename, member.file_size, partial(archive.open, member))
        for member in members
        if not _is_clutter(member.filename)
    ]


def _file(path: Path, name: str) -> Source:
    return Source(name, path.stat().st_size, lambda: path.open("rb"))


def sources_of(path: Path, encoding: str | None = None) -> list[Source]:
    """The file at `path`, or the files in it, in order of name."""
    if path.is_dir():
        names = ((each, each.relative_to(path).as_posix()) for each in path.rglob("*"))
        sources = [_file(each, name) for each, name in names if each.is_file()]
        sources = [source for source in sources if not _is_clutter(source.name)]
    elif not path.is_file():
        raise InputError(f"{path}: there is no such file or folder. Check the path.")
    elif path.suffix.lower() == ".zip":
        sources = zip_members(path, path.name)
    elif path.suffix.lower() == ".ann" and path.with_suffix(".txt").is_file():
        sources = [_file(each, each.name) for each in (path, path.with_suffix(".txt"))]
    else:
        sources = [_file(path, path.name)]
    if len(sources) > limits.ARCHIVE_FILES:
        raise InputError(
            f"{path.name}: it holds more than the limit of {limits.ARCHIVE_FILES:,} files. "
            "Join them into fewer."
        )
    by_name = {source.name: source for source in sources}
    for source in sources:
        source.named_encoding, source.siblings = encoding, by_name
    return sorted(sources, key=lambda source: source.name)


def empty_error(path: Path) -> InputError:
    kind = "folder" if path.is_dir() else "file"
    return InputError(f"{path.name}: the {kind} is empty: it holds no text. Choose another.")
