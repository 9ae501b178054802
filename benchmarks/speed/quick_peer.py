"""CRFsuite in the quickest form that we found, with the features of `peers.features`.

It is called without sklearn-crfsuite's wrapper, on ready bytes, and like our models it keeps what
it has worked out for each word.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import pycrfsuite

from benchmarks import peers
from slf_app.documents.corpus import Corpus

_TOKEN, _SENTENCE = re.compile(r"\w+|\S"), re.compile(r"\S.*?(?:[.!?](?=\s)|$)", re.MULTILINE)
_EDGE = [[f"{offset}edge".encode()] for offset in range(5)]


@lru_cache(2**17)
def _by_offset(token: str) -> list[list[bytes]]:
    word = token.lower()
    wide = f"w{word}", f"h{peers.shape(token)}", f"e{word[-3:]}"
    lists = [[f"{offset}{each}" for each in wide] for offset in range(5)]
    lists[2] += [f"c{token}", *(f"p{size}{word[:size]}" for size in (1, 2, 3, 4))]
    lists[2] += [f"s{size}{word[-size:]}" for size in (1, 2, 4)]
    return [[each.encode() for each in names] for names in lists]


def items(tokens: Sequence[str]) -> list[list[bytes]]:
    near = [_EDGE, _EDGE, *map(_by_offset, tokens), _EDGE, _EDGE]
    windows = zip(near, near[1:], near[2:], near[3:], near[4:], strict=False)
    return [[*a[0], *b[1], *c[2], *d[3], *e[4]] for a, b, c, d, e in windows]


def forget_words() -> None:
    _by_offset.cache_clear()


def train(corpus: Corpus, path: Path) -> None:
    settings = {"c2": 0.1, "max_iterations": 100, "feature.possible_transitions": True}
    trainer = pycrfsuite.Trainer(params=settings, verbose=False)
    for sentence, tags in zip(corpus.sentences, peers.gold_tags(corpus), strict=True):
        trainer.append(items(sentence.tokens), tags)
    trainer.train(str(path))


def sentences_of(text: str) -> Iterator[list[str]]:
    """Cut by two plain patterns."""
    return map(_TOKEN.findall, _SENTENCE.findall(text))


class Peer:
    def __init__(self, path: Path) -> None:
        self._tagger = pycrfsuite.Tagger()
        self._tagger.open(str(path))

    def tag_tokens(self, sentences: Iterable[Sequence[str]]) -> list[list[str]]:
        return [self._tagger.tag(items(tokens)) for tokens in sentences]

    def tag_stored(self, sentences: Iterable[pycrfsuite.ItemSequence]) -> list[list[str]]:
        return list(map(self._tagger.tag, sentences))

    def tag(self, text: str) -> list[tuple[int, int, str, str, float]]:
        """As our `tag`. It cannot give a span's probability, so its first token's stands in."""
        spans = []
        for sentence in _SENTENCE.finditer(text):
            found = list(_TOKEN.finditer(text, *sentence.span()))
            tags = self._tagger.tag(items([each[0] for each in found]))
            for first in [at for at, tag in enumerate(tags) if tag[0] == "B"]:
                last = first
                while last + 1 < len(tags) and tags[last + 1][0] == "I":
                    last += 1
                start, end = found[first].start(), found[last].end()
                confidence = self._tagger.marginal(tags[first], first)
                spans.append((start, end, tags[first][2:], text[start:end], confidence))
        return spans

    def tag_many(self, texts: Iterable[str]) -> list[list[tuple[int, int, str, str, float]]]:
        return list(map(self.tag, texts))
