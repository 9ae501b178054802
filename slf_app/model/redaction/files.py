"""Redacting files of any size, a block at a time."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from slf_app.formats.blocks import Block
from slf_app.formats.format import Edited
from slf_app.formats.objects.paths import FieldChoice
from slf_app.formats.records import logging_omissions
from slf_app.formats.rewriting import Checks, rewrite
from slf_app.model.redaction.records import Decisions, RecordRedactor
from slf_app.model.redaction.redactor import Redactor
from slf_app.model.redaction.report import RedactionReport
from slf_app.model.tag_files import each_block
from slf_app.options.reading import ReadOptions


def redact_files(
    redactor: Redactor,
    source: Path,
    target: Path | None,
    reading: ReadOptions,
    chosen: FieldChoice | None = None,
    *,
    strict: bool = False,
    decisions: Decisions | None = None,
) -> RedactionReport:
    """Without chosen fields, each record's usual text is redacted. If `strict`, nothing is written
    unless all was read and nothing is left."""
    run = RecordRedactor(redactor, chosen, decisions)

    def change(blocks: Iterator[Block]) -> Iterator[Edited]:
        for block, markings in each_block(lambda each: (each, run.mark(each.documents)), blocks):
            for marking, continues in zip(markings, block.continues, strict=True):
                yield run.edit(marking, block.destination, continues)

    may_refuse = strict or (chosen and chosen.paths)
    checks = Checks(run.search, partial(run.approve, strict) if may_refuse else None)
    with logging_omissions() as run.report.omissions:
        run.report.files = rewrite(source, target, reading, change, chosen, checks)
    return run.report
