"""`slf convert`."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from slf_app.cli import flags
from slf_app.errors import InputError
from slf_app.terminal import say

if TYPE_CHECKING:
    from slf_app.documents.corpus import Document
    from slf_app.options.reading import ReadOptions


def _unlabelled(source: Path, options: "ReadOptions", needs_tokens: bool) -> Iterator["Document"]:
    from slf_app.documents.corpus import Corpus
    from slf_app.formats.blocks import blocks_to_tag
    from slf_app.tokens.cutting import tokeniser_for

    for block in blocks_to_tag(source, options):
        if block.tokenised or not needs_tokens:
            yield from block.documents
            continue
        tokeniser = tokeniser_for(Corpus(tuple(block.documents), tokenised=False))
        for document, cut in zip(block.documents, tokeniser.cut(block.texts).cuts(), strict=True):
            yield replace(document, cut=cut)


@click.command()
@click.argument("source", metavar="IN", type=flags.INPUT)
@click.argument("target", metavar="OUT", type=flags.TARGET)
@flags.writing_flags
@click.option("--raw", is_flag=True, help="IN has no labels: write its tokens and sentences only.")
@click.option(
    "--keep-partial",
    is_flag=True,
    help="Write partly annotated documents even where the format cannot mark the unannotated "
    "parts, which will then pass for having no spans.",
)
@flags.reading_flags
@flags.saying_omissions()
def convert(
    source: Path, target: Path | None, raw: bool, keep_partial: bool, **values: Any
) -> None:
    """Write a corpus in another format. Whatever had to change is listed.

    Of spans that overlap, the longest stays unless you add --nested.
    IN may be - for standard input, and OUT for standard output.
    """
    from slf_app.formats.reader import NoLabelsError
    from slf_app.formats.writer import capacity_of, output_for, with_layers_for, written_part

    flags.check_target(target, source)
    output = flags.styled(output_for(target, values["to"], tokenised=False), values)
    try:
        corpus = None if raw else flags.read_labelled(source, values)
    except NoLabelsError as error:
        raise NoLabelsError(f"{error} To convert the text alone, add --raw.") from None
    if corpus is None:
        texts = _unlabelled(source, flags.read_options(values), capacity_of(output).needs_tokens)
        flags.write(target, texts, "spans", replace(output, labelled_by="nobody"), source)
        return
    output = flags.styled(output_for(target, values["to"], corpus.tokenised), values)
    output = with_layers_for(corpus, replace(output, keep_partial=keep_partial))
    written = written_part(corpus, output)
    if not written.documents:
        raise InputError(
            f"{source.name}: every document is only partly annotated, and this format cannot say "
            "which parts. Write JSON Lines with --to spans, or add --keep-partial."
        )
    flags.write(target, corpus.documents, corpus.task, output, source)
    count, spans = len(written.documents), written.label_counts.total()
    size = f"{len(written.sentences):,} sentences" if corpus.tokenised else f"{count:,} documents"
    say(f"Wrote {size} and {spans:,} spans to {target or 'standard output'}.")
    if count < len(corpus.documents):
        say("To write the partly annotated documents as if they were finished, add --keep-partial.")
    has_bounds = written.has_documents if corpus.tokenised else count > 1
    if capacity_of(output).marks_documents and has_bounds and not output.mark_documents:
        say(f"To keep the bounds of its {count:,} documents, add --mark-documents.")
