"""Cutting a raw text into documents and sentences to label, a large part at a time."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from slf_app.compute.garbage import collection_paused
from slf_app.documents.corpus import Document
from slf_app.formats.blocks import Block, read_blocks
from slf_app.raw.shards import RawFile
from slf_app.tokens.style import infer_tokeniser, lines_end_sentences
from slf_app.tokens.tokeniser import Tokeniser

PART_SENTENCES = 100_000
_LONGEST_DOCUMENT = 50_000
_PAGE_ENDS = (r"\Z", r"\n\s*\n", r"[.!?]\s*\n", r"\n", r"[.!?]\s", r"\s", "")
_PAGE = re.compile("|".join(f".{{1,6000}}{end}" for end in _PAGE_ENDS), re.DOTALL)


class Part(NamedTuple):
    documents: list[Document]
    tokeniser: Tokeniser
    tokenised: bool
    is_last: bool


def _pages(document: Document) -> Iterator[Document]:
    if len(document.text) <= _LONGEST_DOCUMENT:
        yield document
        return
    for number, page in enumerate(_PAGE.findall(document.text), 1):
        yield replace(document, id=f"{document.id}, page {number}", text=page)


def _uncut(block: Block) -> list[Document]:
    whole = [Document(*each, cut=()) for each in zip(block.ids, block.texts, strict=True)]
    return [page for document in block.with_fields(whole) for page in _pages(document)]


def _cut(pages: list[Document], tokeniser: Tokeniser) -> list[Document]:
    names, texts = [each.id for each in pages], [each.text for each in pages]
    cut = tokeniser.cut(texts).documents(names, texts)
    return [replace(page, cut=each.cut) for page, each in zip(pages, cut, strict=True)]


@collection_paused()
def read_part(file: RawFile, tokeniser: Tokeniser, skipped: int = 0) -> Part:
    """The documents after the first `skipped`, until there are enough sentences."""
    documents, sentences, tokenised = list[Document](), 0, False
    for block in read_blocks(file.path, file.options):
        found = list(block.tokenised.documents) if block.tokenised else _uncut(block)
        found, skipped = found[skipped:], max(skipped - len(found), 0)
        if block.tokenised:
            tokeniser, tokenised = infer_tokeniser(block.tokenised.sentences), True
        elif found:
            tokeniser = tokeniser.but(lines_end_sentences=lines_end_sentences(block.texts[:200]))
            found = _cut(found, tokeniser)
        for document in found:
            if sentences >= PART_SENTENCES:
                return Part(documents, tokeniser, tokenised, is_last=False)
            documents.append(document)
            sentences += len(document.sentences)
    return Part(documents, tokeniser, tokenised, is_last=True)
