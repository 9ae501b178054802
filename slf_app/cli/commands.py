"""The commands of `slf`. Only the one that runs is imported, since their flags are made from the
options, which take longer to load than all the rest of `slf --help`."""

import atexit
import gc
from importlib import import_module
from typing import Any

import click

from slf_app.errors import in_words

COMMANDS = {
    "train": ("train", "Train a tagger on labelled text, and on any raw text."),
    "bootstrap": ("bootstrap", "Make a tagger from a few names and raw text."),
    "tag": ("tag", "Tag a file, folder or zip of any size."),
    "redact": ("redact", "Hide what a model finds in files and records."),
    "serve": ("serve", "Tag and redact over HTTP."),
    "evaluate": ("evaluate", "Score predictions by label."),
    "agreement": ("agreement", "Say how far annotators agree."),
    "convert": ("convert", "Write a corpus in another format."),
    "card": ("tag", "Print a model's data, options, scores and warnings."),
}
"""Each one's module, and its line in the list of commands."""

_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def _collect_less() -> None:
    """Starting makes many objects and no garbage, and what is left at the end needs no search."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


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
        try:
            with progress_bars():
                return super().invoke(context)
        except Exception as error:
            if isinstance(error, BrokenPipeError) or not (message := in_words(error)):
                raise
            raise click.ClickException(message) from None
