"""Tags as written in files, to and from spans. BILOU and BMES are other letters for IOBES."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

OUTSIDE = "O"
UNNAMED = "ENTITY"
"""The label of spans tagged with a bare B and I."""
TokenRange = tuple[int, int, str]
"""A label for the tokens from the first up to the second."""

# The letters for a span's first, inner, last and only token.
SCHEMES = {"iob2": "BIIB", "iob1": "IIII", "iobes": "BIES", "bilou": "BILU"}
_ROLES = {"B": "B", "I": "I", "M": "I", "E": "E", "L": "E", "S": "S", "U": "S"}
_PREFIXED = re.compile(r"([BIMELSU])[-_](.+)", re.IGNORECASE | re.DOTALL)
_SUFFIXED = re.compile(r"(.+)[-_]([BIES])", re.DOTALL)


class Tag(NamedTuple):
    role: str
    """B, I, E, S or O; empty for a label with no letter."""
    label: str


@lru_cache(maxsize=4096)
def parse_tag(written: str) -> Tag:
    if written in ("O", "o"):
        return Tag(OUTSIDE, "")
    if written.upper() in ("B", "I", "E", "S"):
        return Tag(written.upper(), UNNAMED)
    if match := _PREFIXED.fullmatch(written):
        return Tag(_ROLES[match[1].upper()], match[2].strip())
    if match := _SUFFIXED.fullmatch(written):
        return Tag(match[2], match[1])
    return Tag("", written)


def continues(before: Tag, tag: Tag) -> bool:
    return (
        before.role in ("B", "I", "") and tag.role in ("I", "E", "") and before.label == tag.label
    )


def tags_to_spans(tags: Sequence[Tag]) -> list[TokenRange]:
    """Decode any scheme. A tag that cannot continue the span before it starts a new one."""
    spans: list[TokenRange] = []
    for position, tag in enumerate(tags):
        if tag.role == OUTSIDE:
            continue
        if position and continues(tags[position - 1], tag):
            spans[-1] = (spans[-1][0], position + 1, tag.label)
        else:
            spans.append((position, position + 1, tag.label))
    return spans


def ill_formed_edges(
    tags: Sequence[Tag], spans: Iterable[TokenRange], scheme: str
) -> Iterator[int]:
    """The positions where a decoded span is not opened or closed as `scheme` demands."""
    openers, closers = {"iob1": ("BI", "BI"), "ioe": ("IE", "IE"), "iob2": ("B", "BI")}.get(
        scheme, ("BS", "ES")
    )
    for first, last, _ in spans:
        if tags[first].role not in set(openers):
            yield first
        elif tags[last - 1].role not in set(closers):
            yield last - 1


def spans_to_tags(spans: Iterable[TokenRange], length: int, scheme: str = "iob2") -> list[str]:
    first, inner, last, only = tuple(SCHEMES[scheme])
    tags = [OUTSIDE] * length
    for start, end, label, *_ in spans:
        letters = [first, *[inner] * (end - start - 2), last] if end - start > 1 else [only]
        if scheme == "iob1" and start and tags[start - 1][2:] == label:
            letters[0] = "B"
        tags[start:end] = [f"{letter}-{label}" for letter in letters]
    return tags
