"""How musts and nevers overrule a tagger.

Each character goes to the strongest span that no never bars from it: the longest must, then the
must of the earlier rule, then the tagger's. A span keeps what it does not lose, so a must never
uncovers a word. In a nested model a must stands beside the spans that lie in it or around it.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from operator import itemgetter

import numpy as np

from slf_app.compute.ragged import positions_of
from slf_app.documents.layers import FLAT, Layering, peeled
from slf_app.documents.spans import CharacterSpan, Range, in_order, trimmed
from slf_app.model.rules.rule import ANY_LABEL, Search, matches_in
from slf_app.model.rules.texts import MARK, BatchText, JoinedTexts, kind_of
from slf_app.tokens.batch import Batch, Spans
from slf_app.tokens.tag_set import TagSet

TextSpans = tuple[CharacterSpan, ...]
"""Of one text, in order. Only a nested model's overlap."""

_NOBODY = -1
_START = itemgetter(0)
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")


def _free(taken: bytearray, start: int, end: int) -> Iterator[Range]:
    while (start := taken.find(0, start, end)) >= 0:
        stop = taken.find(1, start, end)
        yield start, end if stop < 0 else stop
        start = end if stop < 0 else stop


def _tidied(text: str, span: CharacterSpan, start: int, end: int) -> Range:
    """A piece of the span, without the signs and spaces at which it was cut."""

    def is_loose(at: int) -> bool:
        return not text[at].isalnum() and kind_of(text[at]) != MARK

    while span.start < start < end and is_loose(start):
        start += 1
    while start < end < span.end and is_loose(end - 1):
        end -= 1
    return start, end


def _if_apart(strongest_first: Iterable[CharacterSpan]) -> TextSpans | None:
    """The usual case: two spans that touch have the same edges, so none is cut."""
    kept, done = list[CharacterSpan](), 0
    for span in sorted(strongest_first, key=_START):
        if span[0] >= done:
            kept.append(span)
            done = span[1]
        elif span[1] != done or span[0] != kept[-1][0]:
            return None
    return tuple(kept)


def strongest_wins(
    text: str, strongest_first: Iterable[CharacterSpan], nevers: Sequence[CharacterSpan] = ()
) -> TextSpans:
    strongest_first = list(strongest_first)
    if not nevers and (apart := _if_apart(strongest_first)) is not None:
        return apart
    barred = defaultdict[str, bytearray](lambda: bytearray(len(text)))
    for start, end, label, _ in nevers:
        barred[label][start:end] = b"\1" * (end - start)
    taken, kept = barred[ANY_LABEL], []
    for span in strongest_first:
        if span.label not in barred and taken.find(1, span.start, span.end) < 0:
            pieces = [span]
        else:
            free = list(_free(taken, span.start, span.end))
            if span.label in barred:
                free = [each for part in free for each in _free(barred[span.label], *part)]
            tidy = (_tidied(text, span, *each) for each in free)
            pieces = [CharacterSpan(start, end, *span[2:]) for start, end in tidy if start < end]
        for start, end, _, _ in pieces:
            taken[start:end] = b"\1" * (end - start)
        kept += pieces
    return tuple(sorted(kept))


def _side_by_side(
    musts: Sequence[CharacterSpan],
    tagged: Sequence[CharacterSpan],
    allowed: Callable[[Sequence[CharacterSpan]], Iterable[CharacterSpan]],
    layering: Layering,
) -> TextSpans:
    """`allowed` gives what the nevers leave of flat spans. A must replaces only a span with its own
    edges, and of layers by label only in its own."""
    forced, found = (
        {span[:3]: span for part in peeled(spans) for span in allowed(part)}
        for spans in (musts, tagged)
    )
    settled = {(start, end, layering.group_of(label)) for start, end, label in forced}
    rest = (
        each for each in found.values() if (*each[:2], layering.group_of(each[2])) not in settled
    )
    return in_order([*forced.values(), *rest])


def paragraphs(text: str, start: int, end: int) -> list[Range]:
    """The parts of a match between its blank lines."""
    if (piece := text[start:end]).isprintable() and piece and piece == piece.strip():
        return [(start, end)]
    edges = [
        start,
        *(at for gap in _BLANK_LINE.finditer(text, start, end) for at in gap.span()),
        end,
    ]
    parts = (trimmed(text, *each) for each in zip(edges[::2], edges[1::2], strict=True))
    return [each for each in parts if each[0] < each[1]]


class Overrides:
    """The step from texts and their spans to the spans that the rules leave."""

    def __init__(
        self, texts: Sequence[str], searches: Iterable[Search], layering: Layering = FLAT
    ) -> None:
        self._texts, self._layering, joined = texts, layering, JoinedTexts.of(texts)
        self._matched: dict[int, tuple[list[CharacterSpan], list[CharacterSpan]]] = {}
        for search, ranges in matches_in(joined, searches):
            label, is_never, limit = search.label, search.effect == "never", 0
            for match in ranges:
                if match[0] >= limit:  # they are in order
                    owner = joined.owner(match[0])
                    shift, limit = joined.starts[owner : owner + 2]
                    own = self._matched.setdefault(owner, ([], []))[is_never]
                for start, end in paragraphs(joined.text, *match):
                    own.append(
                        tuple.__new__(CharacterSpan, (start - shift, end - shift, label, 1.0))
                    )
        for musts, _ in self._matched.values():
            musts.sort(key=lambda span: span[0] - span[1])

    def overrule(self, tagged: Sequence[TextSpans], confidence: bool = True) -> list[TextSpans]:
        ruled, is_flat = list(tagged), self._layering.count == 1
        for owner, (musts, nevers) in self._matched.items():
            own = musts if confidence else [CharacterSpan(*each[:3]) for each in musts]
            if is_flat:
                ruled[owner] = strongest_wins(self._texts[owner], [*own, *tagged[owner]], nevers)
            else:
                allowed = partial(strongest_wins, self._texts[owner], nevers=nevers)
                ruled[owner] = _side_by_side(own, tagged[owner], allowed, self._layering)
        return ruled


class TokenOverrides:
    """The same where the result must be whole tokens: a must takes each token that it touches,
    and is cut where a sentence ends."""

    def __init__(
        self, batch: Batch, searches: Iterable[Search], tags: TagSet, layering: Layering = FLAT
    ) -> None:
        self._labels, self._layering = tags.labels, layering
        self._barred = np.zeros((batch.token_count, len(tags.labels)), bool)
        self._is_edge = np.full(batch.token_count + 1, tags.task == "tokens")
        self._is_edge[batch.bounds] = True
        nothing = np.zeros(0, np.int64)
        musts = [Spans(nothing, nothing, nothing, np.ones(0))]
        text = BatchText.of_batch(batch)
        for search, ranges in matches_in(text, searches):
            label, effect = search.label, search.effect
            spans = text.tokens(ranges, widen=effect != "never")
            if effect == "must":
                labels = spans.labels + tags.labels.index(label)
                musts.append(replace(spans, labels=labels, confidences=np.ones(len(spans))))
            elif effect == "never":
                columns = slice(None) if label == ANY_LABEL else tags.labels.index(label)
                self._barred[positions_of(spans.starts, spans.ends), columns] = True
        self._matches = weakest_first = Spans.joined(musts[::-1])
        lengths = weakest_first.ends - weakest_first.starts
        self._musts = self._shared_out(weakest_first.take(lengths.argsort(kind="stable")))

    def _shared_out(self, weakest_first: Spans) -> Spans:
        tokens = positions_of(weakest_first.starts, weakest_first.ends)
        claims = np.arange(len(weakest_first)).repeat(weakest_first.ends - weakest_first.starts)
        allowed = ~self._barred[tokens, weakest_first.labels[claims]]
        owners = np.full(len(self._is_edge), _NOBODY)
        np.maximum.at(owners, tokens[allowed], claims[allowed])
        edges = np.flatnonzero(self._is_edge | (owners != np.roll(owners, 1)))
        is_owned = owners[edges[:-1]] != _NOBODY
        starts, ends = edges[:-1][is_owned], edges[1:][is_owned]
        return replace(weakest_first.take(owners[starts]), starts=starts, ends=ends)

    def overrule(self, tagged: Spans) -> Spans:
        if self._layering.count == 1:
            return self._shared_out(Spans.joined([tagged, self._musts]))

        def allowed(flat: Sequence[CharacterSpan]) -> list[CharacterSpan]:
            return self._shared_out(Spans.of(flat, self._labels)).listed(self._labels)

        musts, found = self._matches.listed(self._labels)[::-1], tagged.listed(self._labels)
        return Spans.of(_side_by_side(musts, found, allowed, self._layering), self._labels)

    def settle(self, probabilities: np.ndarray) -> None:
        """`probabilities` are by token and label, and are changed in place."""
        tokens = positions_of(self._musts.starts, self._musts.ends)
        probabilities[self._barred] = probabilities[tokens] = 0
        probabilities[tokens, self._musts.labels.repeat(self._musts.ends - self._musts.starts)] = 1
