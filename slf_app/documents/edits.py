"""Changes that an annotator makes to sentences. None of them moves a character of the text."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import accumulate, pairwise

from slf_app.documents.corpus import Sentence
from slf_app.documents.spans import CharacterSpan, solid
from slf_app.errors import InputError


def cut_at(sentence: Sentence, offsets: Iterable[int]) -> Sentence:
    """With its words cut at these offsets of the document. Their parts keep their columns."""
    owners = ((at, max(bisect_right(sentence.starts, at) - 1, 0)) for at in offsets)
    cuts = sorted({at for at, own in owners if sentence.starts[own] < at < sentence.end_of(own)})
    if not cuts:
        return sentence
    pieces = [
        (token, first, sentence.tokens[token][first - start : last - start])
        for token, start in enumerate(sentence.starts)
        for end in [sentence.end_of(token)]
        for first, last in pairwise(
            [start, *cuts[bisect_right(cuts, start) : bisect_left(cuts, end)], end]
        )
    ]
    numbers, starts, tokens = zip(*pieces, strict=True)
    columns = {name: tuple(each[at] for at in numbers) for name, each in sentence.columns.items()}
    return Sentence(tokens, starts, columns=columns)


def split_at(sentence: Sentence, offset: int) -> list[Sentence]:
    cut = cut_at(sentence, [offset])
    if offset not in cut.starts[1:]:
        raise InputError("Choose the word that starts the second sentence.")
    token = cut.starts.index(offset)
    return [
        Sentence(
            cut.tokens[part],
            cut.starts[part],
            columns={name: values[part] for name, values in cut.columns.items()},
        )
        for part in (slice(token), slice(token, None))
    ]


def joined(first: Sentence, second: Sentence) -> Sentence:
    columns = {
        name: values + second.columns[name]
        for name, values in first.columns.items()
        if name in second.columns
    }
    return Sentence(first.tokens + second.tokens, first.starts + second.starts, columns=columns)


def occurrences(sentence: Sentence, phrase: str) -> list[tuple[int, int]]:
    """The runs of whole tokens that spell the phrase, whatever its letter case and spacing."""
    wanted = solid(phrase.casefold())
    tokens = [each.casefold() for each in sentence.tokens]
    token_at = {edge: token for token, edge in enumerate(accumulate(map(len, tokens), initial=0))}
    text, found = "".join(tokens), list[tuple[int, int]]()
    for edge, token in token_at.items():
        is_free = not found or found[-1][1] <= token
        if wanted and is_free and text.startswith(wanted, edge) and edge + len(wanted) in token_at:
            found.append((token, token_at[edge + len(wanted)]))
    return found


def words_of(sentence: Sentence, span: CharacterSpan) -> str:
    """The sentence's tokens that the span touches, to name it by."""
    return " ".join(sentence.tokens[slice(*sentence.token_range(span.start, span.end))])
