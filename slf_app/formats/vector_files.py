"""Published word vectors: a spaCy pipeline, or the text form of word2vec, GloVe and fastText."""

import re
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from slf_app.errors import InputError, quote, require_library
from slf_app.formats.source import Source, empty_error, sources_of

WORDS_AT_ONCE = 30_000
_LONGEST_LINE = 200_000
_HEADER = re.compile(r"([0-9]{1,12}) ([0-9]{1,6})")
_KINDS = "a spaCy package or folder, or a word2vec, GloVe or fastText text file"


class WordVectors(NamedTuple):
    """A part of a table. Tables list their commonest words first."""

    words: Sequence[str]
    vectors: np.ndarray


def find_vectors(name: str) -> Path:
    """The file, or the `vocab` folder of a spaCy pipeline. A package is never imported."""
    path = Path(name).expanduser()
    package = find_spec(name) if name.isidentifier() and not path.exists() else None
    if package and package.origin and package.submodule_search_locations:
        path = Path(package.origin).parent
    if not path.exists():
        raise InputError(
            f"{quote(name)} is no file, folder or installed package. For vectors, give {_KINDS}."
        )
    if path.is_file():
        return path
    places = ("key2row", "vocab/key2row", "*/vocab/key2row", "*/*/vocab/key2row")
    found = [each.parent for place in places for each in path.glob(place)]
    if len(found) != 1:
        fault = "several spaCy pipelines" if found else "no spaCy pipeline"
        raise InputError(f"{quote(name)} holds {fault}. For vectors, give {_KINDS}.")
    return found[0]


def read_vectors(path: Path) -> Iterator[WordVectors]:
    """From what `find_vectors` gives. There is at least one part."""
    if path.is_dir():
        return _from_spacy(path)
    sources = sources_of(path, "utf-8")
    if len(sources) != 1:
        raise InputError(f"{path.name} holds {len(sources)} files. Unpack it, and give one.")
    if sources[0].is_blank:
        raise empty_error(path)
    return _from_text(sources[0])


def _from_spacy(folder: Path) -> Iterator[WordVectors]:
    name = folder.parent.name
    require_library("spacy", f"Reading {name}")
    from spacy.vocab import Vocab

    try:
        vocab = Vocab().from_disk(folder, exclude=["lookups"])
        table = vocab.vectors
        pairs = [(row, vocab.strings[key]) for key, row in table.key2row.items()]
    except (OSError, ValueError, EOFError, LookupError, TypeError) as error:
        raise InputError(
            f"{name}: spaCy cannot read its vectors ({quote(str(error))}). Install it again."
        ) from None
    if table.mode == "floret":
        raise InputError(
            f"{name} has floret vectors, which list no words. Give a word2vec, GloVe or "
            "fastText text file for its language."
        )
    if not pairs or not table.size:
        raise InputError(f"{name} has no word vectors. Choose a pipeline that ends in md or lg.")
    rows = np.array([row for row, _ in pairs])
    if rows.min() < 0 or rows.max() >= len(table.data) or not np.isfinite(table.data.sum()):
        raise InputError(f"{name}: its table of vectors is damaged. Install it again.")
    # In a pruned table rare words share the rows of common ones. They go last, side by side,
    # where their copies compress well.
    is_copy = np.ones(len(rows), bool)
    is_copy[np.unique(rows, return_index=True)[1]] = False
    order = np.lexsort((rows, is_copy))
    for first in range(0, len(order), WORDS_AT_ONCE):
        some = order[first : first + WORDS_AT_ONCE]
        yield WordVectors([pairs[each][1] for each in some], table.data[rows[some]])


def _from_text(source: Source) -> Iterator[WordVectors]:
    """A line has a word and its numbers. A first line may give the counts of both."""
    if b"\0" in source.first_bytes:
        raise source.error(None, "this is not UTF-8 text. Give the vectors' .vec or .txt form.")
    spaced = ((at, each.replace("\t", " ")) for at, each in source.lines(_LONGEST_LINE))
    lines: Iterator[tuple[int, str]] = (
        (at, text) for at, line in spaced if (text := line.rstrip(" \r\n"))
    )
    if not (first := next(lines, None)):
        raise empty_error(Path(source.name))
    if header := _HEADER.fullmatch(first[1]):
        promised, size = int(header[1]), int(header[2])
    else:
        promised, size, lines = None, first[1].count(" "), chain([first], lines)
    if size < 2:
        raise source.error(first[0], f"expected a word and its numbers. Give {_KINDS}.")
    count = 0
    while some := list(islice(lines, WORDS_AT_ONCE)):
        count += len(some)
        yield _parsed(source, some, size)
    if not count or promised not in (None, count):
        message = f"it has {count:,} words where its first line says {promised:,}."
        raise source.error(None, f"{message} Download it again, or correct that line.")


def _numbers(rows: Sequence[str]) -> np.ndarray | None:
    try:
        numbers = np.loadtxt(rows, np.float32, comments=None, delimiter=" ", ndmin=2)
    except ValueError:
        return None
    return numbers if np.isfinite(numbers).all() else None


def _parsed(source: Source, lines: Sequence[tuple[int, str]], size: int) -> WordVectors:
    def fault(number: int, line: str) -> InputError:
        message = f"expected a word and {size} numbers, but found {quote(line)}."
        return source.error(number, f"{message} Check that the file is whole, and is of vectors.")

    words, rows = [], []
    for number, line in lines:
        *pieces, row = line.split(" ", max(line.count(" ") - size + 1, 0))
        # Some of GloVe's words hold spaces.
        if not pieces or (len(pieces) > 1 and pieces[-1] and _numbers(pieces[-1:]) is not None):
            raise fault(number, line)
        words.append(" ".join(pieces))
        rows.append(row)
    if (vectors := _numbers(rows)) is None:
        raise fault(
            *next(at for at, row in zip(lines, rows, strict=True) if _numbers([row]) is None)
        )
    return WordVectors(words, vectors)
