"""`slf redact`."""

import os
from pathlib import Path
from typing import Any

import click

from slf_app.cli import flags
from slf_app.cli.tag import load_model, text_flags
from slf_app.errors import quote
from slf_app.options.redaction import RedactOptions
from slf_app.terminal import say


def _options(values: dict[str, Any]) -> RedactOptions:
    chosen = flags.given(RedactOptions, values)
    if chosen.get("style") == "pseudonym":
        chosen.setdefault("key", os.environ.get("SLF_KEY"))
    return RedactOptions.checked(**chosen)


@click.command()
@click.argument("model_path", metavar="MODEL", type=flags.PATH)
@click.argument("source", metavar="INPUT", type=flags.INPUT)
@click.option("-o", "--output", "target", type=flags.TARGET, help="[default: standard output]")
@flags.flags_of(RedactOptions)
@text_flags
def redact(
    model_path: Path, source: Path, target: Path | None, line_breaks: str | None, **values: Any
) -> None:
    """Hide what the model finds, and write the same files and records back.

    No model finds everything, and other fields and file names pass through unchanged. INPUT may
    be - for standard input. SLF_KEY can stand in for --key, which other users can see.
    """
    from slf_app.formats.text_fields import text_fields
    from slf_app.model.redaction.files import hidden_in_words, redact_files
    from slf_app.model.redaction.redactor import Redactor

    flags.check_target(target, source, model_path)
    redactor = Redactor(load_model(model_path, line_breaks), _options(values))
    reading = flags.read_options(values)
    say(hidden_in_words(redact_files(redactor, source, target, reading)))
    if others := text_fields(source, reading)[1:]:
        say(
            f"The text in {', '.join(map(quote, others))} was NOT redacted. "
            "Run this again on the output with --text-column, for each field that needs it."
        )
    for line in filter(None, [redactor.estimate(), *redactor.warnings()]):
        say(line)
