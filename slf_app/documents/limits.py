"""How large an input may be. docs/formats.md lists these for users."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate

MB = 1_000_000

UPLOAD_BYTES = 1_000 * MB
LABELLED_BYTES = 300 * MB  # unpacked; a labelled corpus is held in memory
ARCHIVE_BYTES = 20_000 * MB  # unpacked; raw text streams
ARCHIVE_FILES = 200_000
RECORD_CHARS = 50 * MB  # one line of JSON Lines, or one cell
COLUMN_LINE_CHARS = 20_000
SENTENCE_TOKENS = 20_000
TOKEN_CHARS = 2_000
LABELS = 500
LABEL_CHARS = 200

# A Word file, PDF, e-mail or web page is held whole, with its attachments.
RICH_FILE_BYTES = 200 * MB  # unpacked
RICH_MARKUP_BYTES = 50 * MB  # its XML or HTML, which takes many times that as a tree
RICH_TEXT_CHARS = 10 * MB
PDF_PAGES = 2_000
MAIL_DEPTH = 20  # parts within parts

# How much is held at once of an input that streams.
PART_TOKENS = 50_000  # a longer document of tokens is passed on in parts
TAGGED_CHARS = 300_000  # a block that is tagged becomes an object for each token


def in_blocks(texts: Sequence[str], chars: int = 2**20) -> Iterator[Sequence[str]]:
    """Runs of whole texts. At the usual size, their arrays stay in the processor's cache."""
    ends, first = list(accumulate(map(len, texts), initial=0)), 0
    while first < len(texts):
        last = bisect_left(ends, ends[first] + chars, lo=first + 1)
        yield texts[first:last]
        first = last
