"""Flags made from the declared options, and the reading and writing that commands share."""

import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from slf_app.errors import quote
from slf_app.files import check_target as check_target
from slf_app.options.base import OptionSet, Spec
from slf_app.options.reading import ReadOptions
from slf_app.terminal import progress_bars, say

if TYPE_CHECKING:
    from slf_app.documents.corpus import Corpus, Document, Task
    from slf_app.formats.reader import Import
    from slf_app.formats.writer import Output

F = TypeVar("F", bound=Callable[..., Any])
STANDARD_INPUT = "standard input"


class _Input(click.Path):
    """For `-`, a copy of standard input: a format is recognised before the file is read."""

    def convert(self, value: Any, parameter: Any, context: Any) -> Any:
        if value != "-":
            return super().convert(value, parameter, context)
        path = Path(context.with_resource(tempfile.TemporaryDirectory())) / STANDARD_INPUT
        with path.open("wb") as copy:
            shutil.copyfileobj(sys.stdin.buffer, copy)
        return path


class _Target(click.Path):
    """None for `-`, which is standard output."""

    def convert(self, value: Any, parameter: Any, context: Any) -> Any:
        return None if value == "-" else super().convert(value, parameter, context)


PATH = click.Path(path_type=Path, readable=False)
INPUT = _Input(path_type=Path, readable=False, allow_dash=True)
TARGET = _Target(path_type=Path, readable=False, allow_dash=True)


def _flag(spec: Spec) -> Callable[[F], F]:
    text = spec.help
    if spec.default not in (None, ()):
        shown = ",".join(map(str, spec.default)) if spec.many else spec.default
        text += f" [default: {spec.in_words(shown) if spec.kind is bool else shown}]"
    if spec.kind is bool:
        return click.option(f"{spec.flag}/--no-{spec.flag[2:]}", default=None, help=text)
    listed = "|".join(spec.choices)
    metavar = f"[{listed}]{',…' * spec.many}" if listed else "A,B,…" if spec.many else None
    return click.option(
        spec.flag,
        type=str if spec.many else spec.kind,
        multiple=spec.many,
        metavar=metavar,
        help=text,
    )


def flags_of(options: type[OptionSet], *without: str) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for spec in reversed(options.specs().values()):
            command = command if spec.name in without else _flag(spec)(command)
        return command

    return decorate


def given(options: type[OptionSet], values: dict[str, Any]) -> dict[str, Any]:
    """The options of this set that are on the command line. A list has commas, or repeats."""
    found = {}
    for name, spec in options.specs().items():
        value = values.get(name)
        if spec.many and value:
            found[name] = tuple(item.strip() for each in value for item in each.split(",") if item)
        elif not spec.many and value is not None:
            found[name] = value
    return found


labels_flag = click.option(
    "--labels",
    type=PATH,
    help="With --url: a file with each label and its description, as in PER: a person's name.",
)


def with_labels(values: dict[str, Any]) -> dict[str, Any]:
    """With the content of that file in the place of its path."""
    from slf_app.formats.label_files import read_label_file

    return values | {"labels": values["labels"] and read_label_file(values["labels"])}


def reading_flags(command: F, *without: str) -> F:
    text = "List every change made while reading, not only the first of each kind."
    command = click.option("--all-changes", is_flag=True, help=text)(command)
    return flags_of(ReadOptions, *without)(command)


def read_options(values: dict[str, Any]) -> ReadOptions:
    return ReadOptions.checked(**given(ReadOptions, values))


@contextmanager
def saying_omissions() -> Iterator[None]:
    """For a command that reads raw text: it ends by naming what it did not read."""
    from slf_app.formats.alterations import logging_omissions, omissions_in_words

    with logging_omissions() as log, progress_bars():  # which are gone before the list
        yield
    for line in omissions_in_words(log):
        say(line)


def read_labelled(path: Path, values: dict[str, Any]) -> "Corpus":
    from slf_app.formats.reader import read_corpus

    return reported(read_corpus(path, read_options(values)), values)


def reported(found: "Import", values: dict[str, Any]) -> "Corpus":
    """Flat, unless `values` say nested. Whatever had to be changed is said."""
    found = found if values.get("nested") else found.flattened()
    for line in found.warnings(None if values.get("all_changes") else 5):
        say(line)
    return found.corpus


def writing_flags(command: F) -> F:
    for flag in (
        click.option("--mark-documents", is_flag=True, help="In CoNLL, write -DOCSTART- lines."),
        click.option(
            "--scheme",
            type=click.Choice(["iob2", "iob1", "iobes", "bilou"], case_sensitive=False),
            default="iob2",
            show_default=True,
            help="The tag scheme to write.",
        ),
        click.option(
            "--to",
            metavar="FORMAT",
            help="conll, huggingface, spans, label-studio, gliner, parquet, docbin, brat, csv, "
            "table or report. By default it follows the file's extension.",
        ),
    ):
        command = flag(command)
    return command


def styled(output: "Output", values: dict[str, Any]) -> "Output":
    return replace(output, scheme=values["scheme"], mark_documents=values["mark_documents"])


def say_if_fields_are_lost(output: "Output", fields: Iterable[str]) -> None:
    from slf_app.formats.writer import WRITERS

    others = [name for name in fields if name.lower() not in ("id", "text")]
    if others and not WRITERS[output.format].holds_fields and WRITERS[output.format].reads_back:
        say(
            f"This format has no place for the records' other fields, such as {quote(others[0])}. "
            "To keep them, write .jsonl or .parquet, or add --to table."
        )


def write(
    path: Path | None, documents: Iterable["Document"], task: "Task", to: "Output", source: Path
) -> None:
    from slf_app.formats.alterations import listed_changes
    from slf_app.formats.writer import write_file, write_stream

    if path:
        omitted = write_file(path, documents, task, to, source)
    else:
        omitted = write_stream(sys.stdout.buffer, documents, task, to)
    for line in listed_changes(omitted, None):
        say(line)
