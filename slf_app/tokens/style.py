"""New text must be cut as the labelled corpus was. Here that style is read off its tokens, or
else learned from its spans. A span is reachable if it starts and ends on the edges of tokens of
one sentence: no tagger can find any other."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from slf_app.compute.ragged import lengths_to_bounds, positions_of, row_numbers
from slf_app.documents.corpus import Document, Sentence
from slf_app.tokens.batch import Batch
from slf_app.tokens.gaps import NEW_LINE
from slf_app.tokens.sentence_ends import stop_keys
from slf_app.tokens.tokeniser import Tokeniser

_SAMPLE_SENTENCES = 5_000
_ENOUGH_TOKENS = 1_000  # fewer may lack abbreviations by chance
_WHOLE_HYPHEN = re.compile(r"[^\W_]-[^\W_]")
_WHOLE_MARK = re.compile(r"\w[.,'’:/]\w|^['’]\w|\w\.$")
_SPLIT_CLITIC = re.compile(r"['’]s|n['’]t|[ld]['’]", re.IGNORECASE)
_WHOLE_CLITIC = re.compile(r"\w+(['’]s|n['’]t)|[ld]['’]\w\w+", re.IGNORECASE)
_ORDINAL = re.compile(r"\d{1,2}\.")
_WITH_STOP = re.compile(r"[^\W\d_]{1,6}\.(?:[^\W\d_]\.)*")
_WITH_MARK = re.compile(r'\w\w[,;:?!)"”]+\.?$|^[("“]\w\w|[^\W\d_]{4}\.$')
_BARE_MARKS = frozenset('.,;:?!()"“”')
_RECORDS_WITH_STOPS = 0.3  # where this share goes on after a full stop, they are no sentences

PLAIN = Tokeniser(abbreviations="any case", folds=True, finds_wraps=True)
"""What a new model's tokeniser starts from."""


def infer_tokeniser(sentences: Sequence[Sentence]) -> Tokeniser:
    sample = sentences[:: 1 + len(sentences) // _SAMPLE_SENTENCES]
    types = Counter(token for sentence in sample for token in sentence.tokens)
    cut = Counter(
        mark
        for sentence in sample
        for left, mark, right in zip(
            sentence.tokens, sentence.tokens[1:], sentence.tokens[2:], strict=False
        )
        if (mark == "-" and left.isalnum() and right.isalnum())
        or (mark == "." and left.isdigit() and right.isdigit())
        or (mark in "'’" and right == "s")
    )

    def tokens_like(test: Callable[[str], object]) -> int:
        return sum(count for token, count in types.items() if test(token))

    ordinals = sum(
        bool(before.isalpha() and _ORDINAL.fullmatch(token))
        for sentence in sample
        for before, token in pairwise(sentence.tokens[:-1])
    )
    cuts_hyphens = cut["-"] >= 3 and cut["-"] > 5 * tokens_like(_WHOLE_HYPHEN.search)
    cuts_marks = cut.total() - cut["-"] >= 2 * tokens_like(_WHOLE_MARK.search)
    splits = ("punctuation" if cuts_marks else "hyphens") if cuts_hyphens else "words"
    keeps_marks = tokens_like(_WITH_MARK.search) > max(
        2, types.total() / 100, 2 * tokens_like(_BARE_MARKS.__contains__)
    )
    keeps_stops = tokens_like(_WITH_STOP.fullmatch) > types.total() / 20_000
    tokeniser = PLAIN.but(
        splits="spaces" if keeps_marks else splits,
        abbreviations="any case" if keeps_stops or types.total() < _ENOUGH_TOKENS else "none",
        clitics=tokens_like(_WHOLE_CLITIC.fullmatch)
        <= tokens_like(_SPLIT_CLITIC.fullmatch) + types.total() / 2000,
        ordinals=ordinals > max(1, types.total() / 2000),
    )
    pieces = np.diff(tokeniser.cut([" ".join(each.tokens) for each in sample]).text_bounds)
    are_records = (pieces > 1).sum() > max(2, _RECORDS_WITH_STOPS * len(sample))
    return tokeniser.but(stops_end_sentences=not are_records)


def _width(breaks: Sequence[tuple[str, str]]) -> int:
    return sorted(len(line) for line, _ in breaks)[len(breaks) * 9 // 10]


def lines_end_sentences(texts: Sequence[str]) -> bool:
    """False for hard-wrapped text, where lines of like length often break off in mid-sentence.
    Each text may be wrapped at a width of its own, if it has the lines to show one."""
    by_text = [
        list(filter(all, pairwise(map(str.strip, text[:200_000].splitlines())))) for text in texts
    ]
    if not (breaks := [pair for pairs in by_text for pair in pairs]):
        return True
    broken_off = sum(
        line[-1] not in '.!?:"”' and following[0].islower() for line, following in breaks
    )
    usual = _width(breaks)
    full = sum(
        len(line) > 0.7 * width
        for pairs in by_text
        for width in [_width(pairs) if len(pairs) >= 5 else usual]
        for line, _ in pairs
    )
    return not (2 * full >= len(breaks) and broken_off > 0.25 * len(breaks))


_COARSE_TO_FINE = ("words", "hyphens", "punctuation", "cases")
_TOLERATED_SHARE = 0.002  # of the spans: a slip of the mouse must not change how all text is cut
_SPANS_ACROSS_LINES = 0.01
_RECORD_TOKENS = 100  # in the mean: longer texts are documents


class _Cut(NamedTuple):
    """Documents as a tokeniser cuts them, and the tokens that each of their spans touches."""

    batch: Batch
    firsts: np.ndarray
    lasts: np.ndarray
    on_edges: np.ndarray

    def sentence_starts_in_spans(self) -> np.ndarray:
        inner = positions_of(self.firsts + 1, np.maximum(self.firsts, self.lasts) + 1)
        return np.intersect1d(inner, self.batch.bounds)


def _cut(tokeniser: Tokeniser, documents: Sequence[Document]) -> _Cut:
    cut = tokeniser.cut([each.text for each in documents])
    shifts = lengths_to_bounds(np.array([len(each.text) for each in documents]))
    starts = cut.starts + shifts[row_numbers(cut.text_bounds)].repeat(cut.batch.lengths)
    ends = starts + cut.batch.token_lengths
    edges = [
        (shift + span.start, shift + span.end)
        for shift, document in zip(shifts.tolist(), documents, strict=False)
        for span in document.spans
    ]
    span_starts, span_ends = np.array(edges, np.int64).reshape(-1, 2).T
    firsts = np.searchsorted(ends, span_starts, "right").clip(max=len(ends) - 1)
    lasts = np.searchsorted(starts, span_ends) - 1
    on_edges = (starts[firsts] == span_starts) & (ends[lasts] == span_ends)
    return _Cut(cut.batch, firsts, lasts, on_edges)


def reach(tokeniser: Tokeniser, documents: Sequence[Document]) -> float:
    """The share of the documents' spans that are reachable."""
    batch, firsts, lasts, on_edges = _cut(tokeniser, documents)
    in_one_sentence = batch.sentence_of(firsts) == batch.sentence_of(lasts)
    return float((on_edges & in_one_sentence).mean()) if len(firsts) else 1.0


def _coarsest(tokeniser: Tokeniser, documents: Sequence[Document]) -> Tokeniser:
    """Whole words say more than their pieces, so text is cut no finer than the spans need."""
    candidates = [tokeniser.but(splits=splits) for splits in _COARSE_TO_FINE]
    candidates[1:1] = [candidates[0].but(abbreviations=each) for each in ("as listed", "none")]
    on_edges = [_cut(each, documents).on_edges for each in candidates]
    enough = max(map(np.sum, on_edges)) - max(1, _TOLERATED_SHARE * len(on_edges[0]))
    return next(
        each for each, hits in zip(candidates, on_edges, strict=True) if hits.sum() >= enough
    )


def _with_sentence_ends(tokeniser: Tokeniser, documents: Sequence[Document]) -> Tokeniser:
    cut = _cut(tokeniser, documents)
    crossed, words = cut.sentence_starts_in_spans(), cut.batch.words
    at_line_start = cut.batch.gaps[crossed] >= NEW_LINE
    is_wrapped = at_line_start.sum() > max(1, _SPANS_ACROSS_LINES * len(cut.firsts))
    before_stops = words.ids[(crossed[~at_line_start] - 2).clip(0)]
    crossing = np.unique(cut.batch.document_numbers[cut.batch.sentence_of(crossed[~at_line_start])])
    are_records = len(crossing) > max(2, _RECORDS_WITH_STOPS * len(documents)) and (
        cut.batch.token_count < _RECORD_TOKENS * len(documents)
    )
    return tokeniser.but(
        stops_end_sentences=not are_records,
        lines_end_sentences=tokeniser.lines_end_sentences and not is_wrapped,
        inner_stops=np.unique(stop_keys(words.types)[before_stops]).tolist(),
    )


def learn_tokeniser(documents: Sequence[Document], splits: str | None = None) -> Tokeniser:
    """`splits` overrules what the spans say about tokens."""
    tokeniser = PLAIN.but(splits=splits) if splits else _coarsest(PLAIN, documents)
    return _with_sentence_ends(tokeniser, documents)
