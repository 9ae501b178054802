"""The files that a path stands for, each as a stream, though compressed or in a zip."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

import chardet

from slf_app.documents import limits
from slf_app.errors import InputError, quote

Where = int | str | None
"""A line's number, or a phrase such as "record 3". None is the whole file."""

_UNPACKERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
COMPRESSED_SUFFIXES = tuple(_UNPACKERS)
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, OSError, RuntimeError)
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
_HEAD_BYTES = 1 << 20
_FIRST_BYTES = 1 << 14
_PIECE_CHARS = 1 << 18


def _detected(head: bytes) -> str | None:
    """ASCII fits every encoding. What follows it is taken for UTF-8, where a wrong guess shows."""
    if head.isascii():
        return None
    return chardet.detect(head, include_encodings=_ENCODINGS, max_bytes=_HEAD_BYTES)["encoding"]


@dataclass(eq=False)
class Source:
    name: str
    size: int
    open_packed: Callable[[], IO[bytes]]
    named_encoding: str | None = None
    limit: int = limits.ARCHIVE_BYTES
    siblings: dict[str, "Source"] = field(default_factory=dict, repr=False)
    """The files that came with this one, by name."""
    share_read: float = 0.0
    annotator: str | None = None
    document: str | None = None
    """With `annotator`, whose work on which text this is, where the file's place tells that."""

    @cached_property
    def path(self) -> PurePosixPath:
        """The name, less the ending of a compressor."""
        path = PurePosixPath(self.name)
        return path.with_suffix("") if path.suffix.lower() in _UNPACKERS else path

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    def error(self, where: Where, message: str) -> InputError:
        return InputError(f"{self.place(where)}: {message}")

    def place(self, where: Where) -> str:
        if where is None:
            return self.name
        return f"{self.name}, line {where}" if isinstance(where, int) else f"{self.name}, {where}"

    @contextmanager
    def _open(self) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        unpack = _UNPACKERS.get(PurePosixPath(self.name).suffix.lower(), lambda raw: raw)
        try:
            with self.open_packed() as raw, unpack(raw) as unpacked:
                yield raw, unpacked
        except _DAMAGE as error:
            cause = getattr(error, "strerror", None) or error
            advice = "Check that it is whole, readable and not locked with a password."
            raise self.error(None, f"the file cannot be read ({cause}). {advice}") from None

    @contextmanager
    def stream(self) -> Iterator[IO[bytes]]:
        with self._open() as (_, unpacked):
            yield unpacked

    def all_bytes(self) -> bytes:
        self.limit = min(self.limit, limits.LABELLED_BYTES)
        if self.size > self.limit or len(data := self.read_bytes(self.limit + 1)) > self.limit:
            raise self.too_large()
        return data

    def read_bytes(self, count: int) -> bytes:
        with self.stream() as stream:
            return stream.read(count)

    @cached_property
    def first_bytes(self) -> bytes:
        return self.read_bytes(_FIRST_BYTES)

    @cached_property
    def is_blank(self) -> bool:
        """An empty .ann is not blank: it says that its text has no spans."""
        is_short = self.size < 1000 and self.suffix != ".ann"
        return is_short and not self.read_bytes(1000).strip(b" \t\r\n\0\xef\xbb\xbf\xff\xfe")

    def forget(self) -> None:
        """Let go of its first text, which adds up over the files of a large folder."""
        for name in ("first_bytes", "head", "head_lines"):
            self.__dict__.pop(name, None)

    @property
    def has_bom(self) -> bool:
        return self.first_bytes.startswith((codecs.BOM_UTF8, codecs.BOM_LE, codecs.BOM_BE))

    @cached_property
    def encoding(self) -> str:
        if self.named_encoding:
            try:
                "".encode(self.named_encoding)
                name = codecs.lookup(self.named_encoding).name
            except LookupError:
                raise InputError(
                    f"{quote(self.named_encoding)} is not an encoding. Try utf-8, cp1252 or cp1251."
                ) from None
        else:
            head = self.read_bytes(_HEAD_BYTES)
            name = codecs.lookup(_detected(head) or "utf-8").name
        return "utf-8-sig" if name in ("utf-8", "ascii") else name

    def _undecodable(self, where: int | None, expected: str) -> InputError:
        advice = "Save it as UTF-8 text, or name its encoding with --encoding."
        return self.error(where, f"this is not text in {expected}. {advice}")

    def pieces(self) -> Iterator[str]:
        """The text, untouched, a piece at a time."""
        decoder, lines, read = codecs.getincrementaldecoder(self.encoding)(), 1, 0
        with self._open() as (raw, stream):
            while True:
                data = stream.read(_PIECE_CHARS)
                read += len(data)
                self.share_read = raw.tell() / max(self.size, 1)
                if read > self.limit:
                    raise self.too_large()
                try:
                    yield decoder.decode(data, final=not data)
                except UnicodeError as error:
                    line = lines + data.count(b"\n", 0, getattr(error, "start", 0))
                    raise self._undecodable(line, self.encoding.removesuffix("-sig")) from None
                if not data:
                    return
                lines += data.count(b"\n")

    def too_large(self) -> InputError:
        limit = f"{self.limit // limits.MB:,} MB"
        return self.error(None, f"it unpacks to more than the limit of {limit}. Split it up.")

    def text(self) -> str:
        self.limit = min(self.limit, limits.LABELLED_BYTES)
        if self.size > self.limit:
            raise self.too_large()
        return "".join(self.pieces())

    @cached_property
    def head(self) -> str:
        return next(self.pieces())

    @cached_property
    def head_lines(self) -> list[str]:
        """The first whole lines, to recognise a format by."""
        lines = [line.rstrip("\r\n") for line in io.StringIO(self.head, newline="")]
        return (lines[:-1] if len(lines) > 1 and self.size > _PIECE_CHARS else lines)[:400]

    def lines(self, longest: int = limits.RECORD_CHARS) -> Iterator[tuple[int, str]]:
        """Numbered lines, with their line ends."""
        number, unfinished, length = 0, [], 0
        for piece in self.pieces():
            unfinished.append(piece)
            length += len(piece)
            if "\n" in piece or "\r" in piece or not piece or length > longest:
                lines = io.StringIO("".join(unfinished), newline="").readlines()
                unfinished = [lines.pop()] if piece and lines else []
                for offset, line in enumerate([*lines, *unfinished], 1):
                    if len(line) > longest:
                        message = f"the line is longer than the limit of {longest:,} characters."
                        raise self.error(number + offset, f"{message} Check the file's format.")
                yield from enumerate(lines, number + 1)
                number, length = number + len(lines), sum(map(len, unfinished))


def is_workbook(source: Source) -> bool:
    return source.suffix in (".xlsx", ".xlsm")


def packed(stream: IO[bytes], name: str) -> AbstractContextManager[IO[bytes]]:
    """For writing: the stream itself, or a compressor before it if the name ends like one."""
    compressor = _UNPACKERS.get(PurePosixPath(name).suffix.lower())
    return compressor(stream, "wb") if compressor else nullcontext(stream)


def _is_clutter(name: str) -> bool:
    """What systems and tools leave behind."""
    parts, marks = PurePosixPath(name).parts, ("._", ".~", ".DS_Store", "__MACOSX", "~$")
    endings = (".conf", ".stats_cache", "thumbs.db", "desktop.ini")
    return any(part.startswith(marks) for part in parts) or name.lower().endswith(endings)


def _hidden_part(name: str) -> str | None:
    """The name as far as its first part that starts with a dot."""
    found = re.match(r"(?:[^/]*/)*?\.(?!\.?/)[^/]*", name, re.DOTALL)
    return found[0] if found else None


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


def _visible(sources: list[Source], on_hidden: Callable[[str], object]) -> list[Source]:
    hidden = [_hidden_part(each.name) for each in sources]
    for name in sorted(set(filter(None, hidden))):
        on_hidden(name)
    return [source for source, part in zip(sources, hidden, strict=True) if not part]


def sources_of(
    path: Path, encoding: str | None = None, on_hidden: Callable[[str], object] = lambda _: None
) -> list[Source]:
    """The file at `path`, or the files in it, in order of name. `on_hidden` is told of the hidden
    files and folders, which are left out."""
    if path.is_dir():
        names = ((each, each.relative_to(path).as_posix()) for each in path.rglob("*"))
        sources = [_file(each, name) for each, name in names if each.is_file()]
        sources = _visible([each for each in sources if not _is_clutter(each.name)], on_hidden)
    elif not path.is_file():
        raise InputError(f"{path}: there is no such file or folder. Check the path.")
    elif path.suffix.lower() == ".zip":
        sources = _visible(zip_members(path, path.name), on_hidden)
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
