"""What counts as one text for a labeller, and the passages in which a long one is sent."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from slf_app.documents.corpus import Corpus, Document
from slf_app.documents.spans import EVERYWHERE, in_order, outside, trimmed
from slf_app.formats import text as plain_text
from slf_app.formats.blocks import Block
from slf_app.tokens.cutting import with_sentences
from slf_app.tokens.style import lines_end_sentences

_PASSAGE_CHARS = 1200
_LONGEST_NOTE = 50_000
_LINE = re.compile(r"\S[^\r\n]*")
_PARAGRAPH = re.compile(r"\S[^\r\n]*(?:\r?\n[^\S\r\n]*\S[^\r\n]*)*")


def texts_of(blocks: Iterable[Block]) -> Iterator[tuple[Document, float]]:
    """Each with the share of the input that has been read. A plain file that stands alone, or is
    very long, is a collection of texts."""
    before = 0.0
    for block in blocks:
        documents, is_plain = list[Document](), block.format is plain_text.FORMAT
        for each in block.documents:
            if is_plain and (len(block.source.siblings) < 2 or len(each.text) > _LONGEST_NOTE):
                found = (_LINE if lines_end_sentences([each.text]) else _PARAGRAPH).findall(
                    each.text
                )
                documents += (Document(f"{each.id}, {at}", x) for at, x in enumerate(found, 1))
            else:
                documents.append(each)
        for number, each in enumerate(documents, 1):
            yield each, before + (block.share_read - before) * number / len(documents)
        before = block.share_read


def passages(document: Document) -> list[tuple[int, int]]:
    """Whole sentences, as far as they fit. A model overlooks more in a long text."""
    text = document.text
    if len(text) <= _PASSAGE_CHARS:
        return [each for each in [trimmed(text, 0, len(text))] if each[0] < each[1]]
    [document] = with_sentences(Corpus((document,), tokenised=False)).documents
    found = list[tuple[int, int]]()
    for sentence in document.sentences:
        parts = [(sentence.start, sentence.end)]
        if sentence.end - sentence.start > _PASSAGE_CHARS:
            parts = [(start, sentence.end_of(at)) for at, start in enumerate(sentence.starts)]
        for start, end in parts:
            if found and end - found[-1][0] <= _PASSAGE_CHARS:
                start = found.pop()[0]
            found.append((start, end))
    return found


def assembled(document: Document, parts: Sequence[tuple[int, Document]]) -> Document:
    """From its labelled passages, each with its start."""
    spans = (
        span._replace(start=start + span.start, end=start + span.end)
        for start, part in parts
        for span in part.spans
    )
    holes = [(start + a, start + b) for start, part in parts for a, b in part.unknown()]
    is_unlabelled = parts and not any(part.annotated for _, part in parts)
    annotated = () if is_unlabelled else outside(EVERYWHERE, holes)
    return replace(document, spans=in_order(spans), annotated=annotated)
