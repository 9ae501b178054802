"""A random sample of a model's output, from a text of any size."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from slf_app import progress
from slf_app.documents.corpus import Corpus, Document
from slf_app.formats.blocks import Block
from slf_app.model.pipeline import Pipeline


class DrawnSentences(NamedTuple):
    corpus: Corpus
    """A document for each sentence. They are in random order, so the first few are a sample too."""
    population: int
    """The number of sentences that they were drawn from."""


def _documents(model: Pipeline, block: Block) -> Sequence[Document]:
    if block.tokenised:
        return block.tokenised.documents
    return model.tokeniser.cut(block.texts).documents(block.ids, block.texts)


def _tagged(
    model: Pipeline, documents: Sequence[Document], places: Sequence[tuple[int, int]]
) -> list[Document]:
    """Each sentence is tagged within its document, as it would be in use."""
    numbers = sorted({document for document, _ in places})
    needed = Corpus(tuple(documents[number] for number in numbers))
    tagged = dict(zip(numbers, model.tag_corpus(needed, False).documents, strict=True))
    return [
        replace(
            tagged[document].excerpt([tagged[document].sentences[sentence]]),
            id=f"{tagged[document].id}, sentence {sentence + 1}",
        )
        for document, sentence in places
    ]


def draw(
    model: Pipeline, blocks: Iterable[Block], size: int, rng: np.random.Generator
) -> DrawnSentences:
    """Every sentence gets a random ticket, and the lowest are kept."""
    kept, population, tokenised = dict[float, Document](), 0, False
    for block in blocks:
        documents, tokenised = _documents(model, block), block.tokenised is not None
        places = [(n, at) for n, each in enumerate(documents) for at in range(len(each.sentences))]
        drawn = dict(zip(rng.random(len(places)).tolist(), places, strict=True))
        lowest = sorted([*kept, *drawn])[:size]
        if new := [ticket for ticket in lowest if ticket in drawn]:
            tagged = _tagged(model, documents, [drawn[ticket] for ticket in new])
            kept.update(zip(new, tagged, strict=True))
        kept = {ticket: kept[ticket] for ticket in lowest}
        population += len(places)
        progress.report("Drawing the sample", block.share_read, 1)
    return DrawnSentences(Corpus(tuple(kept.values()), model.task, tokenised), population)
