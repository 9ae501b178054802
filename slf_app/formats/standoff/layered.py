"""What UIMA and WebAnno share: layers of annotations, any of whose features may be the label."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping

from slf_app.formats.records import Mark, Where

Range = tuple[int, int]
_NO_LABEL = re.compile(
    r"-?\d[\d\s.\-]*|true|false|\w+://.*"
)  # a count, a link to another, or an IRI


def layer_marks(
    span: Range, layer: str, features: Mapping[str, str], where: Where, asked: str | None
) -> Iterator[Mark]:
    """A mark with the layer's name for its label, and one for each feature that could be it."""
    name = layer.rpartition(".")[2]
    yield Mark(*span, name, where, layer=name)
    for feature, value in features.items():
        is_asked = (asked or "").lower().endswith(f"{name}.{feature}".lower())
        if value and (is_asked or not _NO_LABEL.fullmatch(value)):
            yield Mark(*span, value, where, layer=f"{name}.{feature}")


def by_sentence(tokens: Iterable[Range], sentences: Iterable[Range]) -> list[list[Range]]:
    starts = sorted(start for start, _ in sentences)
    cut: list[list[Range]] = [[] for _ in starts]
    for token in sorted(tokens) if starts else ():
        cut[max(bisect_right(starts, token[0]) - 1, 0)].append(token)
    return cut
