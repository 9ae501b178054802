"""The `slf` command. Only the command that runs is imported, and it imports the engine only then,
so that --help is instant."""

import atexit
import gc
import io
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from slf_app.errors import in_words
from slf_app.version import VERSION

COMMANDS = {
    "train": ("train", "Train a tagger on labelled text, and on any raw text."),
    "forecast": ("forecast", "Say what more labels are likely to give."),
    "label": ("label", "Ask a language model, or a finished tagger, for labels."),
    "bootstrap": ("bootstrap", "Make a tagger from a few names and raw text."),
    "tag": ("tag", "Tag a file, folder or zip of any size."),
    "redact": ("tag", "Hide what a model finds in files and records."),
    "coverage": ("tag", "Print what each coverage of redaction costs."),
    "serve": ("tag", "Tag and redact over HTTP."),
    "warm": ("tag", "Compile what a model needs, ahead of its first use."),
    "evaluate": ("evaluate", "Score predictions by label."),
    "agreement": ("evaluate", "Say how far annotators agree."),
    "convert": ("convert", "Write a corpus in another format."),
    "card": ("tag", "Print a model's data, options, scores and warnings."),
}
"""Each one's module, and its line in the list of commands."""

_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def _collect_less() -> None:
    """Starting makes many objects and no garbage, and what is left at the end needs no search."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


@contextmanager
def _unwinding_when_terminated() -> Iterator[None]:
    """By default these signals end the process on the spot, which would leave its drafts behind."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    is_ours = threading.current_thread() is threading.main_thread()
    numbers = [each for each in numbers if is_ours and signal.getsignal(each) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def _print_in_utf_8() -> None:
    """Redirected output would have a code page on Windows, which lacks most scripts."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(
                encoding=None if stream.isatty() else "utf-8", errors="backslashreplace"
            )


class Commands(click.Group):
    def __init__(self, **settings: Any) -> None:
        listed = [click.Command(name, short_help=line) for name, (_, line) in COMMANDS.items()]
        super().__init__(commands=listed, **settings)

    def resolve_command(self, context: click.Context, arguments: list[str]) -> Any:
        name, command, rest = super().resolve_command(context, arguments)
        if name is not None:
            command = getattr(import_module(f"slf_app.cli.{COMMANDS[name][0]}"), name)
        return name, command, rest

    def invoke(self, context: click.Context) -> Any:
        from slf_app.terminal import progress_bars

        _collect_less()
        _print_in_utf_8()
        try:
            with _unwinding_when_terminated(), progress_bars():
                return super().invoke(context)
        except Exception as error:
            if isinstance(error, BrokenPipeError) or not (message := in_words(error)):
                raise
            raise click.ClickException(message) from None


@click.group(
    cls=Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.option("--port", type=click.IntRange(1, 65535), help="The app's port. [default: 8501]")
@click.option(
    "--workspace",
    type=click.Path(file_okay=False, path_type=Path),
    envvar="SLF_WORKSPACE",
    show_envvar=True,
    help="The folder that holds the app's corpora, annotations and runs.",
)
@click.option("--team", is_flag=True, help="Let colleagues in, each by a personal link.")
@click.option("--host", help="With --team, the address to listen on. [default: 127.0.0.1]")
@click.option("--url", help="With --team, the address that colleagues open, such as a proxy's.")
@click.version_option(VERSION, prog_name="SLF Workbench")
@click.pass_context
def main(context: click.Context, **values: Any) -> None:
    """Train fast taggers from a few labels and a lot of raw text.

    With no command, this opens the app on 127.0.0.1.
    """
    if context.invoked_subcommand is None:
        from slf_app.cli.launch import launch

        launch(**values)
