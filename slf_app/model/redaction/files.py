"""Redacting files of any size, a block at a time."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from slf_app.documents.corpus import Document, Sentence, spaced_sentence
from slf_app.formats.blocks import Block
from slf_app.formats.rewriting import rewrite
from slf_app.formats.text import is_later_part
from slf_app.model.redaction.redactor import Redactor, StandIn, masked, replaced, stand_ins
from slf_app.model.tag_files import tagged_blocks
from slf_app.options.reading import ReadOptions


def _tokens_of(sentence: Sentence, stand_in: StandIn) -> list[str]:
    """Each token keeps its row. A mask has the token's length; others repeat for the span."""
    tokens = list(sentence.tokens)
    for span in sentence.spans:
        whole = stand_in(sentence.phrase(span), span.label)
        for at in range(span.start, span.end):
            tokens[at] = masked(tokens[at]) if stand_in is masked else "_".join(whole.split())
    return tokens


def _with_new_tokens(document: Document, stand_in: StandIn) -> Document:
    sentences = list[Sentence]()
    for each in document.sentences:
        new = spaced_sentence(_tokens_of(each, stand_in), sentences[-1].end + 1 if sentences else 0)
        sentences.append(replace(each, tokens=new.tokens, starts=new.starts, spans=()))
    text = "\n".join(" ".join(each.tokens) for each in sentences)
    return replace(document, text=text, spans=(), cut=tuple(sentences))


def _with_new_text(document: Document, stand_in: StandIn) -> Document:
    text = replaced(document.text, document.character_spans(), stand_in)
    return replace(document, text=text, spans=(), cut=())


def redact_files(
    redactor: Redactor, source: Path, target: Path | None, reading: ReadOptions
) -> Counter[str]:
    """Returns how many places of each label were hidden."""
    hidden = Counter[str]()

    def change(blocks: Iterator[Block]) -> Iterator[Document]:
        stand_in = stand_ins(redactor.options)
        for block, documents in tagged_blocks(redactor.hiding, blocks, confidence=False):
            for document in documents:
                if not is_later_part(document.id):
                    stand_in = stand_ins(redactor.options)
                hidden.update(span.label for each in document.sentences for span in each.spans)
                yield (_with_new_tokens if block.tokenised else _with_new_text)(document, stand_in)

    rewrite(source, target, reading, change)
    return hidden


def hidden_in_words(hidden: Counter[str]) -> str:
    if not hidden:
        return "Nothing was hidden. Check that the model and the text column are the right ones."
    by_label = ", ".join(f"{label} {count:,}" for label, count in hidden.most_common())
    return f"Places hidden: {hidden.total():,} ({by_label})."
