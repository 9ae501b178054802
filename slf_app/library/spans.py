"""Spans, and how a notebook shows them."""

import html
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, astuple, dataclass, fields
from itertools import islice, pairwise
from typing import TYPE_CHECKING, Any

from slf_app.errors import saying_what_to_install

if TYPE_CHECKING:
    import pandas as pd

    from slf_app.documents.corpus import Document
    from slf_app.model.pipeline import Pipeline

_new_list = list.__new__
_TEXTS_SHOWN, _CHARACTERS_SHOWN = 20, 20_000


@dataclass(frozen=True, slots=True)
class Span:
    """`text[start:end]` of what was tagged, with the probability that exactly this
    span is right."""

    start: int
    end: int
    label: str
    text: str
    confidence: float

    def to_dict(self) -> dict[str, Any]:
        """Plain values, as JSON and Parquet take them."""
        return asdict(self)


class TaggedText(list[Span]):
    """A list of spans that remembers their text, which a notebook shows highlighted."""

    __slots__ = ("text",)

    def __init__(self, spans: Iterable[Span] = (), text: str = "") -> None:
        super().__init__(spans)
        self.text = text

    def to_frame(self) -> "pd.DataFrame":
        """A row for each span."""
        return spans_to_frame([self], [0]).drop(columns="document")

    def to_dicts(self) -> list[dict[str, Any]]:
        """Plain values, as JSON and Parquet take them."""
        return [span.to_dict() for span in self]

    def _repr_html_(self) -> str:
        text = self.text[:_CHARACTERS_SHOWN]
        shown = [each for each in self if each.end <= len(text)]
        pieces = [*_marked(text, shown), "…" * (len(text) < len(self.text))]
        # The classes keep Jupyter from typesetting what stands between two dollar signs.
        return (
            '<div class="tex2jax_ignore mathjax_ignore" '
            f'style="white-space:pre-wrap;line-height:2;margin:.5em 0">{"".join(pieces)}</div>'
        )


class TaggedTexts(list[TaggedText]):
    """For each text, its spans."""

    def __init__(
        self, texts: Iterable[TaggedText] = (), ids: Sequence[object] | None = None
    ) -> None:
        super().__init__(texts)
        self._ids = ids

    def to_frame(self) -> "pd.DataFrame":
        """A row for each span. The column `document` has the index of the Series that was tagged,
        or else counts the texts from 0."""
        return spans_to_frame(self, range(len(self)) if self._ids is None else self._ids)

    def to_dicts(self) -> list[list[dict[str, Any]]]:
        """Plain values, as JSON and Parquet take them: a list for each text."""
        return [each.to_dicts() for each in self]

    def _repr_html_(self) -> str:
        return texts_to_html(self, len(self))


def _marked(text: str, spans: Iterable[Span]) -> Iterator[str]:
    """A span that reaches past the end of an earlier one is closed there, and opened again."""
    opening = defaultdict[int, list[Span]](list)
    edges, unclosed = {0, len(text)}, list[Span]()
    for span in sorted(spans, key=lambda each: -each.end):
        opening[span.start].append(span)
        edges |= {span.start, span.end}
    for start, end in pairwise(sorted(edges)):
        unclosed += opening[start]
        yield from map(_opening_tag, opening.pop(start))
        yield html.escape(text[start:end])
        while any(each.end == end for each in unclosed):
            if (span := unclosed.pop()).end == end:
                yield f' <b style="font-size:.7em">{html.escape(span.label)}</b>'
            else:
                opening[end].insert(0, span)
            yield "</mark>"


def _opening_tag(span: Span) -> str:
    hue = zlib.crc32(span.label.encode()) % 360
    return (
        f'<mark title="confidence {span.confidence:.2f}" style="color:inherit;padding:.2em;'
        f'border-radius:.3em;background:hsl({hue} 80% 55% / .3)">'
    )


def texts_to_html(texts: Iterable[TaggedText], count: int) -> str:
    """The first few of `count` texts."""
    shown = [each._repr_html_() for each in islice(texts, _TEXTS_SHOWN)]
    return "".join(shown) + (f"<p>and {count - len(shown):,} more</p>" * (count > len(shown)))


@saying_what_to_install()
def spans_to_frame(texts: Iterable[TaggedText], ids: Sequence[object]) -> "pd.DataFrame":
    import pandas as pd

    rows = [(name, *astuple(span)) for name, each in zip(ids, texts, strict=True) for span in each]
    frame = pd.DataFrame(rows, columns=["document", *(field.name for field in fields(Span))])
    # Also without rows, so that the frames of a table's parts fit together.
    types = {field.name: field.type for field in fields(Span)}
    return frame.astype(types | {"document": pd.Index(ids).dtype})


def tagged_text(document: "Document") -> TaggedText:
    """A span that a person gave has the confidence 1."""
    text = document.text
    spans = (
        Span(start, end, label, text[start:end], 1.0 if confidence is None else confidence)
        for start, end, label, confidence in document.spans
    )
    return TaggedText(spans, text)


class _OpenSpan:
    """A `Span` while it is filled. Calling a frozen class takes longer than finding the span."""

    __slots__ = Span.__slots__


def spans_in(texts: Sequence[str], model: "Pipeline") -> list[TaggedText]:
    labels: Any = model.labels
    rows: Any = model.span_rows(texts)
    if rows is None:
        labels = {label: label for label in labels}
        rows = (
            (number, start, end, label, 1.0 if confidence is None else confidence)
            for number, spans in enumerate(model.spans_of(texts))
            for start, end, label, confidence in spans
        )
    tagged = []
    for text in texts:
        tagged.append(own := _new_list(TaggedText))
        own.text = text
    for number, start, end, label, confidence in rows:
        span: Any = _OpenSpan()
        span.start, span.end, span.label = start, end, labels[label]
        span.text, span.confidence = texts[number][start:end], confidence
        span.__class__ = Span
        tagged[number].append(span)
    return tagged
