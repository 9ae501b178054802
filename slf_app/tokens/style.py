"""Raw text must be cut as the labelled corpus was. Here that style is read off the data."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise

from slf_app.documents.corpus import Sentence
from slf_app.tokens.tokeniser import Tokeniser

_SAMPLE_SENTENCES = 5_000
_WHOLE_HYPHEN = re.compile(r"[^\W_]-[^\W_]")
_WHOLE_MARK = re.compile(r"\w[.,'’:/]\w|^['’]\w|\w\.$")
_SPLIT_CLITIC = re.compile(r"['’]s|n['’]t|[ld]['’]", re.IGNORECASE)
_WHOLE_CLITIC = re.compile(r"\w+(['’]s|n['’]t)|[ld]['’]\w\w+", re.IGNORECASE)
_ORDINAL = re.compile(r"\d{1,2}\.")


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
    return Tokeniser(
        splits=("punctuation" if cuts_marks else "hyphens") if cuts_hyphens else "words",
        clitics=tokens_like(_WHOLE_CLITIC.fullmatch)
        <= tokens_like(_SPLIT_CLITIC.fullmatch) + types.total() / 2000,
        ordinals=ordinals > max(1, types.total() / 2000),
    )


def lines_end_sentences(texts: Sequence[str]) -> bool:
    """False for hard-wrapped text, where lines of like length often break off in mid-sentence."""
    breaks = [
        (line, following)
        for text in texts
        for line, following in pairwise(map(str.strip, text[:200_000].splitlines()))
        if line and following
    ]
    if not breaks:
        return True
    broken_off = sum(
        line[-1] not in '.!?:"”' and following[0].islower() for line, following in breaks
    )
    lengths = sorted(len(line) for line, _ in breaks)
    even = lengths[len(lengths) // 2] > 0.7 * lengths[len(lengths) * 9 // 10]
    return not (even and broken_off > 0.25 * len(breaks))
