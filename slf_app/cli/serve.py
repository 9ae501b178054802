"""`slf serve`."""

from contextlib import suppress
from pathlib import Path

import click

from slf_app.cli import flags
from slf_app.terminal import say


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
    from slf_app.server import access, listening

    access.check_host(host, token)
    with suppress(KeyboardInterrupt):
        listening.serve(stored.load(Pipeline, model_path), host, port, token, say)
