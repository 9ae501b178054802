"""`slf convert`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from slf_app.cli import flags
from slf_app.terminal import say

if TYPE_CHECKING:
    from slf_app.documents.corpus import Document
    from slf_app.options.reading import ReadOptions


def _unlabelled(source: Path, options: "ReadOptions") -> Iterator["Document"]:
    from slf_app.formats.blocks import blocks_to_tag
    from slf_app.tokens.style import lines_end_sentences
    from slf_app.tokens.tokeniser import Tokeniser

    for block in blocks_to_tag(source, options):
        if block.tokenised:
            yield from block.tokenised.documents
        else:
            tokeniser = Tokeniser(lines_end_sentences=lines_end_sentences(block.texts[:200]))
            documents = tokeniser.cut(block.texts).documents(block.ids, block.texts)
            yield from block.with_fields(documents)


@click.command()
@click.argument("source", metavar="IN", type=flags.INPUT)
@click.argument("target", metavar="OUT", type=flags.TARGET)
@flags.writing_flags
@click.option("--raw", is_flag=True, help="IN has no labels: write its tokens and sentences only.")
@flags.reading_flags
def convert(source: Path, target: Path | None, raw: bool, **values: Any) -> None:
    """Write a corpus in another format. Whatever had to change is listed.

    IN may be - for standard input, and OUT for standard output.
    """
    from slf_app.formats.reader import NoLabelsError
    from slf_app.formats.writer import output_for

    flags.check_target(target, source)
    output = flags.styled(output_for(target, values["to"], tokenised=False), values)
    try:
        corpus = None if raw else flags.read_labelled(source, values)
    except NoLabelsError as error:
        raise NoLabelsError(f"{error} To convert the text alone, add --raw.") from None
    if corpus is None:
        flags.write(target, _unlabelled(source, flags.read_options(values)), "spans", output)
        return
    output = flags.styled(output_for(target, values["to"], corpus.tokenised), values)
    flags.write(target, corpus.documents, corpus.task, output)
    spans, place = corpus.label_counts.total(), target or "standard output"
    say(f"Wrote {len(corpus.sentences):,} sentences and {spans:,} spans to {place}.")
    if output.format == "conll" and corpus.has_documents and not output.mark_documents:
        say(f"To keep the bounds of its {len(corpus.documents):,} documents, add --mark-documents.")
