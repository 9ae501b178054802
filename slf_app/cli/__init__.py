"""The `slf` command. Commands import the engine only when they run, so that --help is instant."""

from pathlib import Path
from typing import Any

import click

from slf_app.cli.commands import Commands
from slf_app.version import VERSION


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
