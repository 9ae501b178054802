"""Spans, and how a notebook shows them."""

import html
import zlib
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, astuple, dataclass, fields
from itertools import accumulate, chain, islice, pairwise, repeat
from typing import TYPE_CHECKING, Any, TypeVar

from slf_app.errors import saying_what_to_install

if TYPE_CHECKING:
    import pandas as pd

    from slf_app.documents.corpus import Document
    from slf_app.model.pipeline import Pipeline

T = TypeVar("T")
_exhaust = deque[Any](maxlen=0).extend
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


def _in_bulk(kind: type[T], count: int, **columns: Iterable[Any]) -> list[T]:
    """Instances with their slots filled. Calling the class for each takes five times as long, and
    longer than finding the spans."""
    made = list(map(kind.__new__, repeat(kind, count)))
    for name, values in columns.items():
        _exhaust(map(getattr(kind, name).__set__, made, values))
    return made


def _columns(texts: Sequence[str], model: "Pipeline") -> tuple[Any, ...]:
    """Each text's first span, and then the spans' texts, starts, ends, labels and confidences."""
    cut = model.tokeniser.cut(texts)
    if model.rules_read_text:
        ruled = model.spans_in(texts, cut, confidence=True)
        owners = [owner for owner, spans in enumerate(ruled) for _ in spans]
        *places, sureness = zip(*chain.from_iterable(ruled), strict=True) if owners else [()] * 4
        confidences = [1.0 if each is None else each for each in sureness]
        return accumulate(map(len, ruled), initial=0), owners, *places, confidences
    found = model.find(cut.batch, confidence=True)
    return (
        *cut.places(found),
        map(model.labels.__getitem__, found.labels.tolist()),
        repeat(1.0) if found.confidences is None else found.confidences.tolist(),
    )


def spans_in(texts: Sequence[str], model: "Pipeline") -> list[TaggedText]:
    firsts, owners, starts, ends, labels, confidences = _columns(texts, model)
    spans = _in_bulk(
        Span,
        len(starts),
        start=starts,
        end=ends,
        label=labels,
        text=[
            texts[owner][start:end] for owner, start, end in zip(owners, starts, ends, strict=True)
        ],
        confidence=confidences,
    )
    if len(texts) == 1:
        return [TaggedText(spans, texts[0])]
    tagged = _in_bulk(TaggedText, len(texts), text=texts)
    _exhaust(map(list.extend, tagged, [spans[first:last] for first, last in pairwise(firsts)]))
    return tagged
