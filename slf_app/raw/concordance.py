"""Looking words up in raw text."""

from collections.abc import Iterator

import numpy as np

from slf_app.documents.corpus import Sentence, spaced_sentence
from slf_app.raw.text import RawText
from slf_app.tokens.batch import Batch
from slf_app.tokens.words import Words

SEARCHED_TOKENS = 15_000_000


def batches(raw: RawText) -> Iterator[Batch]:
    return (shard.load() for shard in raw.spread(SEARCHED_TOKENS).shards)


def in_context(batch: Batch, word: str, count: int) -> list[tuple[Sentence, int]]:
    """Sentences that hold the word in any letter case, and its place in each."""
    is_word = batch.words.types.lowered().keys() == Words.of([word]).lowered().keys()[0]
    tokens = np.flatnonzero(is_word.take(batch.words.ids)) if is_word.any() else np.zeros(0, int)
    sentences, firsts = np.unique(batch.sentence_of(tokens), return_index=True)
    step = max(1, len(sentences) // count)
    return [
        (spaced_sentence(batch.sentence_tokens(sentence)), int(token - batch.bounds[sentence]))
        for sentence, token in zip(sentences[::step][:count], tokens[firsts][::step], strict=False)
    ]
