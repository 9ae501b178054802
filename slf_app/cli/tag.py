"""The commands that use a model: `slf tag`, `card`, `redact`, `coverage`, `serve` and `warm`."""

import json
import logging
import os
import sys
import tempfile
from contextlib import nullcontext, redirect_stderr, suppress
from dataclasses import replace
from functools import partial
from io import StringIO
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from slf_app.cli import flags
from slf_app.files import replacing
from slf_app.options.reading import ReadOptions
from slf_app.options.redaction import RedactOptions
from slf_app.terminal import progress_bars, say

if TYPE_CHECKING:
    from slf_app.model.pipeline import Pipeline

_PLAIN_CONLL = ("conll", "iob2", False)
"""The format, the scheme and the marking of documents that `conll_bytes` writes."""


def text_flags(command: flags.F, without: tuple[str, ...] = ()) -> flags.F:
    """How to read text that a model is to tag."""
    line_breaks = click.option(
        "--line-breaks",
        type=click.Choice(["end", "wrap"]),
        help="Whether a line break ends a sentence. By default this is read off each text.",
    )
    for_labels = ("tag_names", "task", "relabel", "layer", "nested", "annotator", "offsets")
    return flags.flags_of(ReadOptions, *for_labels, *without)(line_breaks(command))


class _SayingWhyItWaits(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        logging.getLogger(record.name).removeHandler(self)
        say("Compiling a step for this computer, at its first use. `slf warm MODEL` does it ahead.")


def load_model(path: Path, line_breaks: str | None) -> "Pipeline":
    from slf_app import stored
    from slf_app.model.pipeline import Pipeline

    if sys.stderr is sys.__stderr__:  # and not where a program has called the command
        compiler = logging.getLogger("slf_app.compute.kernel")
        compiler.setLevel(logging.INFO)
        compiler.addHandler(_SayingWhyItWaits())
    model = stored.load(Pipeline, path)
    if line_breaks is None:
        return model
    return model.with_tokeniser(model.tokeniser.with_line_breaks(line_breaks))


@click.command()
@click.argument("model_path", metavar="MODEL", type=flags.PATH)
@click.argument("source", metavar="INPUT", type=flags.INPUT)
@click.option("-o", "--output", "target", type=flags.TARGET, help="[default: standard output]")
@flags.writing_flags
@text_flags
@flags.saying_omissions()
def tag(
    model_path: Path, source: Path, target: Path | None, line_breaks: str | None, **values: Any
) -> None:
    """Tag a file, folder or zip of any size. Tokenised input keeps its tokens and sentences, and
    records keep their other fields. INPUT may be - for standard input."""
    from slf_app.formats.blocks import blocks_to_tag
    from slf_app.formats.writer import output_for_block, output_like
    from slf_app.model.tag_files import conll_bytes, tagged_documents

    flags.check_target(target, source, model_path)
    model = load_model(model_path, line_breaks)
    rest = blocks_to_tag(source, flags.read_options(values))
    first = next(rest)
    blocks = chain([first], rest)
    output = output_for_block(target, values["to"], first)
    is_a_pipe = source.name == flags.STANDARD_INPUT and target is None
    if is_a_pipe and first.has_fields and not values["to"]:
        output = output_like(first)
    output = replace(flags.styled(output, values), layers=model.tagger.layering.count)
    flags.say_if_fields_are_lost(output, first.fields[0] if first.fields else ())
    check = model.input_check()
    if (output.format, output.scheme, output.mark_documents) != _PLAIN_CONLL or model.nests:
        flags.write(target, tagged_documents(model, blocks, check), model.task, output, source)
    else:
        with replacing(target) if target else nullcontext(sys.stdout.buffer) as stream:
            for piece in conll_bytes(model, blocks, check):
                stream.write(piece.data)
    if notice := check.notice():
        say(notice)


@click.command()
@click.argument("model_path", metavar="MODEL", type=flags.PATH)
def card(model_path: Path) -> None:
    """Print a model's card as JSON: its data, options, scores and warnings."""
    from slf_app import stored
    from slf_app.model.pipeline import Pipeline

    click.echo(stored.load(Pipeline, model_path).card.model_dump_json(indent=2))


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
@click.option(
    "--text-column",
    "paths",
    metavar="PATH",
    multiple=True,
    help="A column or field to redact, such as reply or messages[].content. It may be repeated.",
)
@click.option("--all-fields", is_flag=True, help="Redact every string of each record.")
@click.option(
    "--strict",
    is_flag=True,
    help="Fail and write nothing if hidden text is left anywhere, or any text was not read.",
)
@partial(text_flags, without=("text_column",))
def redact(
    model_path: Path,
    source: Path,
    target: Path | None,
    paths: tuple[str, ...],
    all_fields: bool,
    strict: bool,
    line_breaks: str | None,
    **values: Any,
) -> None:
    """Hide what the model finds, and write the same files and records back.

    No model finds everything. Fields that are not chosen, and file names, pass through unchanged,
    and you are told where they hold what was hidden. INPUT may be - for standard input. SLF_KEY
    can stand in for --key, which other users can see.
    """
    from slf_app.formats.alterations import omissions_in_words
    from slf_app.formats.objects.paths import FieldChoice
    from slf_app.model.redaction.records import redact_files
    from slf_app.model.redaction.redactor import Redactor

    flags.check_target(target, source, model_path)
    redactor = Redactor(load_model(model_path, line_breaks), _options(values))
    reading = flags.read_options(values | {"text_column": next(iter(paths), None)})
    chosen = FieldChoice.of(paths, all_fields)
    with progress_bars():  # which are gone before the summary
        report = redact_files(redactor, source, target, reading, chosen, strict=strict)
    say(f"Files: {report.files:,}. {report.hidden_in_words()}")
    for line in chain(report.left_in_words(), report.fields_in_words()):
        say(line)
    for line in report.unread_in_words():
        say(f"{line} Name each field with its own --text-column, or add --all-fields.")
    for line in omissions_in_words(report.omissions):
        say(line)
    for line in filter(None, [redactor.estimate(), *redactor.warnings(), redactor.notice()]):
        say(line)


@click.command()
@click.argument("model_path", metavar="MODEL", type=flags.PATH)
@flags.flags_of(RedactOptions, "style", "key", "common_rules", "allow")
def coverage(model_path: Path, **values: Any) -> None:
    """Print what each coverage of redaction hid on held-out text, and how much text that took."""
    from slf_app.model.redaction.redactor import Redactor, curve_rows

    rows = curve_rows(Redactor(load_model(model_path, None), _options(values)).curve())
    widths = [max(len(name), *(len(row[name]) for row in rows)) for name in rows[0]]
    for cells in [list(rows[0]), *(list(row.values()) for row in rows)]:
        click.echo("  ".join(map(str.rjust, cells, widths)))


@click.command()
@click.argument("model_path", metavar="MODEL", type=flags.PATH)
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 picks one."
)
@click.option("--host", default="127.0.0.1", show_default=True, help="Any other needs a token.")
@click.option("--token", envvar="SLF_TOKEN", show_envvar=True, help="A secret that callers send.")
def serve(model_path: Path, port: int, host: str, token: str | None) -> None:
    """Tag and redact over HTTP, and give Label Studio suggestions.

    POST {"texts": [...]} to /tag or /redact, or GET /health or /card. A body may have up to
    10 MB and 10,000 texts.
    """
    from slf_app import stored
    from slf_app.model.pipeline import Pipeline
    from slf_app.server import access, routes

    access.check_host(host, token)
    with suppress(KeyboardInterrupt):
        routes.serve(stored.load(Pipeline, model_path), host, port, token, say)


@click.command()
@click.argument("model_path", metavar="MODEL", type=flags.PATH)
def warm(model_path: Path) -> None:
    """Compile what a model needs, so that no later call waits for it.

    Run it once after installing, such as in a container's build. If you may write to the
    installation, the code is kept there for every user; otherwise in your own cache folder.
    """
    from slf_app import stored
    from slf_app.model.pipeline import Pipeline
    from slf_app.model.warming import WARMING_TEXTS, warm_up

    model = stored.load(Pipeline, model_path)
    warm_up(model)
    steps = [(tag, "texts.jsonl", "tokens.conll")]
    for source in ("texts.jsonl", "tokens.conll"):
        steps += [(tag, source, "out.conll"), (tag, source, "out.jsonl")]
        steps += [(redact, source, f"redacted-{source}")] * (model.task == "spans")
    with tempfile.TemporaryDirectory() as folder, redirect_stderr(StringIO()):
        lines = (json.dumps({"text": each}) + "\n" for each in WARMING_TEXTS)
        Path(folder, "texts.jsonl").write_text("".join(lines))
        for command, source, target in steps:
            arguments = [model_path, Path(folder, source), "-o", Path(folder, target)]
            command.main(list(map(str, arguments)), standalone_mode=False)
    say(f"Compiled what {model_path.name} needs.")
