"""`slf convert`."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from slf_app.cli import flags
from slf_app.terminal import say

if TYPE_CHECKING:
    from slf_app.documents.corpus import Document
    from slf_app.options.reading import ReadOptions


def _unlabelled(source: Path, options: "ReadOptions") -> Iterator["Document"]:
    from slf_app.formats.reader import read_blocks
    from slf_app.tokens.style import lines_end_sentences
    from slf_app.tokens.tokeniser import Tokeniser

    for block in read_blocks(source, options):
        if block.tokenised:
            yield from block.tokenised.documents
        else:
            tokeniser = Tokeniser(lines_end_sentences=lines_end_sentences(block.texts[:200]))
            yield from tokeniser.cut(block.texts).documents(block.ids, block.texts)


@click.command()
@click.argument("source", metavar="IN", type=flags.PATH)
@click.argument("target", metavar="OUT", type=flags.PATH)
@flags.writing_flags
@click.option("--raw", is_flag=True, help="IN has no labels: write its tokens and sentences only.")
@flags.reading_flags
def convert(source: Path, target: Path, raw: bool, **values: Any) -> None:
    """Write a corpus in another format. Whatever had to change is listed."""
    from slf_app.formats.reader import NoLabelsError

    flags.check_target(target, source)
    output = flags.output_of(target, values, tokenised=False)
    try:
        corpus = None if raw else flags.read_labelled(source, values)
    except NoLabelsError as error:
        raise NoLabelsError(f"{error} To convert the text alone, add --raw.") from None
    if corpus is None:
        flags.write(target, _unlabelled(source, flags.read_options(values)), "spans", output)
        return
    output = replace(output, format=flags.output_of(target, values, corpus.tokenised).format)
    flags.write(target, corpus.documents, corpus.task, output)
    spans = corpus.label_counts.total()
    say(f"Wrote {len(corpus.sentences):,} sentences and {spans:,} spans to {target}.")
    if output.format == "conll" and corpus.has_documents and not output.mark_documents:
        say(f"To keep the bounds of its {len(corpus.documents):,} documents, add --mark-documents.")
