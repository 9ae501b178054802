"""`slf label`."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from slf_app import progress
from slf_app.cli import flags
from slf_app.errors import InputError, quote
from slf_app.files import user_cache
from slf_app.options.labeller import LabellerOptions
from slf_app.options.reading import ReadOptions
from slf_app.terminal import say

if TYPE_CHECKING:
    from slf_app.asking.asker import Asker
    from slf_app.documents.corpus import Document


def _labelled(
    asker: "Asker", texts: Iterator[tuple["Document", float]], most: int | None
) -> Iterator["Document"]:
    wanted, done = islice(texts, most), 0
    while page := list(islice(wanted, asker.page)):
        yield from asker.label([document for document, _ in page])
        done += len(page)
        progress.report("Labelling", done if most else page[-1][1], most or 1)
    asker.require_a_success()
    if next(texts, None):
        say(f"Stopped after {done:,} texts, as --texts asks. The rest are not written.")


@click.command()
@click.argument("sources", metavar="RAW...", type=flags.INPUT, nargs=-1, required=True)
@click.option("-o", "--output", "target", type=flags.TARGET, required=True, help="Or -.")
@flags.flags_of(LabellerOptions, "labels")
@flags.labels_flag
@click.option(
    "--examples", type=flags.PATH, help="Labelled data, a few sentences of which are shown."
)
@flags.writing_flags
@flags.flags_of(ReadOptions, "relabel", "task", "nested", "annotator")
@flags.saying_omissions()
def label(
    sources: tuple[Path, ...], target: Path | None, examples: Path | None, **values: Any
) -> None:
    """Ask a language model, or a finished tagger, for the entities in RAW.

    A text is a record, a file of a folder, or a line or paragraph of one plain file. Answers are
    kept, so the same command again resumes and costs nothing twice.
    """
    from slf_app.asking import asker_for
    from slf_app.asking.texts import texts_of
    from slf_app.formats.blocks import blocks_to_tag
    from slf_app.formats.writer import output_for_block

    flags.check_target(target, *sources, examples, values["labels"])
    options = LabellerOptions.checked(**flags.given(LabellerOptions, flags.with_labels(values)))
    if not options.labeller:
        raise InputError("Name the model that is to label the text, with --labeller NAME.")
    for flag, value in (("--labels", options.labels), ("--examples", examples)):
        if value and not options.url:
            say(f"{flag} has no effect without --url.")
    reading = flags.read_options(values | {"relabel": ()})
    files = [blocks_to_tag(each, reading) for each in sources]
    firsts = list(map(next, files))  # so that no file fails after answers have been paid for
    output = output_for_block(target, values["to"] or (None if target else "spans"), firsts[0])
    output = flags.styled(output, values)
    if not all(each.tokenised for each in firsts):
        output = replace(output, tokenised=False)
    shown = flags.read_labelled(examples, _for_examples(values)) if examples else None
    asker = asker_for(options, user_cache(), shown)
    for name in asker.idle_renames:
        say(f"--relabel has no effect on {quote(name)}: the labeller has no such label.")
    texts = (
        (document, (number + share) / len(files))
        for number, (first, rest) in enumerate(zip(firsts, files, strict=True))
        for document, share in texts_of(chain([first], rest))
    )
    try:
        flags.write(target, _labelled(asker, texts, options.texts), "spans", output, sources[0])
    finally:
        for line in asker.usage.in_words() if asker.usage.texts else ():
            say(line)


def _for_examples(values: dict[str, Any]) -> dict[str, Any]:
    """Less the flags that describe the raw text or the labeller."""
    return values | {"format": None, "text_column": None, "id_column": None, "relabel": ()}
