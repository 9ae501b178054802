"""Changes that an annotator makes to a sentence. None of them moves a character of the text."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from slf_app.documents.corpus import Sentence, TokenSpan
from slf_app.documents.spans import CharacterSpan
from slf_app.errors import InputError


def _part(sentence: Sentence, first: int, last: int) -> Sentence:
    spans = (each for each in sentence.spans if first <= each.start < last)
    return Sentence(
        sentence.tokens[first:last],
        sentence.starts[first:last],
        tuple(each._replace(start=each.start - first, end=each.end - first) for each in spans),
        {name: values[first:last] for name, values in sentence.columns.items()},
    )


def split_at(sentence: Sentence, token: int) -> tuple[Sentence, Sentence]:
    if not 0 < token < len(sentence.tokens) or any(
        each.start < token < each.end for each in sentence.spans
    ):
        raise InputError("Choose the word that starts the second sentence, outside any span.")
    return _part(sentence, 0, token), _part(sentence, token, len(sentence.tokens))


def joined(first: Sentence, second: Sentence) -> Sentence:
    shift = len(first.tokens)
    return Sentence(
        first.tokens + second.tokens,
        first.starts + second.starts,
        first.spans
        + tuple(
            each._replace(start=each.start + shift, end=each.end + shift) for each in second.spans
        ),
        {
            name: values + second.columns[name]
            for name, values in first.columns.items()
            if name in second.columns
        },
    )


def rewritten(sentence: Sentence, tokens: Sequence[str], spans: Iterable[TokenSpan]) -> Sentence:
    """The same characters, cut into these tokens and with these spans."""
    if "".join(tokens) != "".join(sentence.tokens) or not all(tokens):
        raise InputError("These tokens do not spell the sentence.")
    edges = list(accumulate(map(len, sentence.tokens), initial=0))
    firsts = list(accumulate(map(len, tokens), initial=0))[:-1]
    owners = [bisect_right(edges, first) - 1 for first in firsts]
    ordered = sorted(spans, key=lambda span: span[:2])
    bounds = [0, *(edge for each in ordered for edge in each[:2]), len(tokens)]
    if any(left > right for left, right in pairwise(bounds)) or any(
        each.start == each.end for each in ordered
    ):
        raise InputError("Spans must lie within the sentence and must not overlap.")
    return Sentence(
        tuple(tokens),
        tuple(
            sentence.starts[owner] + first - edges[owner]
            for owner, first in zip(owners, firsts, strict=True)
        ),
        tuple(ordered),
        {
            name: tuple(values[owner] for owner in owners)
            for name, values in sentence.columns.items()
        },
    )


def cut_at(sentence: Sentence, offsets: Iterable[int]) -> Sentence:
    """A sentence without spans, whose words are cut at these offsets of the document."""
    if not (cuts := sorted(set(offsets) - set(sentence.starts))):
        return replace(sentence, spans=())
    pieces = []
    for token, start in zip(sentence.tokens, sentence.starts, strict=True):
        inner = cuts[bisect_right(cuts, start) : bisect_left(cuts, start + len(token))]
        edges = [0, *(each - start for each in inner), len(token)]
        pieces += [token[left:right] for left, right in pairwise(edges)]
    return rewritten(sentence, pieces, ())


def token_spans(sentence: Sentence, spans: Iterable[CharacterSpan]) -> tuple[TokenSpan, ...]:
    """Each span over the tokens that it touches. The spans must lie within the sentence."""
    starts = sentence.starts
    return tuple(
        TokenSpan(bisect_right(starts, start) - 1, bisect_left(starts, end), label, confidence)
        for start, end, label, confidence in spans
    )


def occurrences(sentence: Sentence, phrase: str) -> list[tuple[int, int]]:
    """The runs of whole tokens that spell the phrase, whatever its letter case and spacing."""
    wanted = "".join(phrase.casefold().split())
    tokens = [each.casefold() for each in sentence.tokens]
    token_at = {edge: token for token, edge in enumerate(accumulate(map(len, tokens), initial=0))}
    text, found = "".join(tokens), list[tuple[int, int]]()
    for edge, token in token_at.items():
        is_free = not found or found[-1][1] <= token
        if wanted and is_free and text.startswith(wanted, edge) and edge + len(wanted) in token_at:
            found.append((token, token_at[edge + len(wanted)]))
    return found


def overlaid(below: Iterable[TokenSpan], above: Sequence[TokenSpan]) -> tuple[TokenSpan, ...]:
    """All of `above`, and those of `below` that they do not touch."""
    clear = (
        each
        for each in below
        if not any(top.start < each.end and each.start < top.end for top in above)
    )
    return tuple(sorted([*above, *clear], key=lambda span: span.start))
