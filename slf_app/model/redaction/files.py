"""Redacting files of any size, a block at a time."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from slf_app.documents.corpus import Document
from slf_app.formats.blocks import Block
from slf_app.formats.format import Edit, Edited
from slf_app.formats.rewriting import rewrite
from slf_app.model.redaction.redactor import Redactor, StandIn, masked, stand_ins
from slf_app.model.tag_files import tagged_blocks
from slf_app.options.reading import ReadOptions


def _edits(marked: Document, stand_in: StandIn, has_tokens: bool) -> list[Edit]:
    """Given tokens each repeat the stand-in of their span, but a mask has the token's length."""
    places = [span[:3] for span in marked.spans]
    if has_tokens and stand_in is masked:
        places = [(at, at + 1, label) for start, end, label in places for at in range(start, end)]
    return [
        Edit(start, end, stand_in(marked.text[start:end], label)) for start, end, label in places
    ]


def redact_files(
    redactor: Redactor, source: Path, target: Path | None, reading: ReadOptions
) -> Counter[str]:
    """Returns how many places of each label were hidden."""
    hidden = Counter[str]()

    def change(blocks: Iterator[Block]) -> Iterator[Edited]:
        stand_in = stand_ins(redactor.options)
        for block, tagged in tagged_blocks(redactor.hiding, blocks, confidence=False):
            for given, marked, continues in zip(
                block.documents, tagged, block.continues, strict=True
            ):
                stand_in = stand_in if continues else stand_ins(redactor.options)
                hidden.update(span.label for span in marked.spans)
                yield Edited(given, _edits(marked, stand_in, block.tokenised is not None))

    rewrite(source, target, reading, change)
    return hidden


def hidden_in_words(hidden: Counter[str]) -> str:
    if not hidden:
        return "Nothing was hidden. Check that the model and the text column are the right ones."
    by_label = ", ".join(f"{label} {count:,}" for label, count in hidden.most_common())
    return f"Places hidden: {hidden.total():,} ({by_label})."
