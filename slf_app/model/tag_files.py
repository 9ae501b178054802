"""Tagging files of any size, a block at a time."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

import numpy as np

from slf_app import progress
from slf_app.compute.kernel import kernel
from slf_app.compute.ragged import lengths_to_bounds
from slf_app.compute.threads import parallel_stream
from slf_app.documents.corpus import Document
from slf_app.formats.blocks import Block
from slf_app.model.pipeline import Pipeline
from slf_app.model.profile import InputCheck
from slf_app.tokens.batch import Batch

R = TypeVar("R")
_CHECKED_EVERY = 8  # blocks, after as many at the start: reading documents again takes time


def each_block(function: Callable[[Block], R], blocks: Iterator[Block]) -> Iterator[R]:
    for result, share in parallel_stream(lambda block: (function(block), block.share_read), blocks):
        yield result
        progress.report("Tagging", share, 1)


def _tag_block(model: Pipeline, confidence: bool, block: Block) -> list[Document]:
    if block.tokenised:
        return list(model.tag_corpus(block.tokenised, confidence).documents)
    return block.with_fields(model.tag_texts(block.ids, block.texts, confidence))


def tagged_blocks(
    model: Pipeline, blocks: Iterator[Block], confidence: bool = True
) -> Iterator[tuple[Block, list[Document]]]:
    return each_block(lambda block: (block, _tag_block(model, confidence, block)), blocks)


def tagged_documents(
    model: Pipeline, blocks: Iterator[Block], check: InputCheck
) -> Iterator[Document]:
    for number, (_, documents) in enumerate(tagged_blocks(model, blocks)):
        if number < _CHECKED_EVERY or not number % _CHECKED_EVERY:
            check.add_tagged(documents)
        yield from documents


@kernel
def _join_rows(
    text: np.ndarray, edges: np.ndarray, words: np.ndarray, endings: np.ndarray
) -> np.ndarray:
    size = 0
    for token in range(len(words)):
        for piece in (words[token], endings[token]):
            size += edges[piece + 1] - edges[piece]
    joined, filled = np.empty(size, np.uint8), np.uintp(0)
    for token in range(len(words)):
        for piece in (words[token], endings[token]):
            for position in range(edges[piece], edges[piece + 1]):
                joined[filled] = text[np.uintp(position)]
                filled += np.uintp(1)
    return joined


def _conll_block(model: Pipeline, check: InputCheck, block: Block) -> np.ndarray:
    if block.tokenised:
        batch = Batch.of_documents(block.tokenised.documents, model.tagger.columns)
        tagged = model.tagged(batch)
    else:
        cut, tagged = model.cut_and_tag(block.texts, confidence=False)
        batch = cut.batch
    tag_set, spans = model.written_tags, model.ruled(batch, tagged)
    check.add(batch, len(spans))
    endings = tag_set.encode(spans, batch.token_count)
    endings[batch.bounds[1:] - 1] += len(tag_set)
    tails = [f"\t{name}{end}".encode() for end in ("\n", "\n\n") for name in tag_set.names]
    types = batch.words.types
    widths = np.digitize(types.chars, (0, 0x80, 0x800, 0x10000))  # in bytes of UTF-8
    edges = lengths_to_bounds(widths)[types.bounds]
    edges = np.concatenate([edges, edges[-1] + np.cumsum([len(tail) for tail in tails])])
    text = bytearray(types.text.encode(errors="surrogatepass") + b"".join(tails))
    return _join_rows(
        np.frombuffer(text, np.uint8), edges, batch.words.ids, endings + np.int32(len(types))
    )


def conll_bytes(
    model: Pipeline, blocks: Iterator[Block], check: InputCheck
) -> Iterator[np.ndarray]:
    """What the CoNLL writer gives with IOB2, without making an object for each token."""
    return each_block(partial(_conll_block, model, check), blocks)
