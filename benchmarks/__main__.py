import importlib
import re
from pathlib import Path

import click

from benchmarks.bench import Bench

NAMES = (
    "speed",
    "speed.tagging",
    "transformer",
    "labeller",
    "noise",
    "labels",
    "redaction",
    "serving",
    "accuracy",
    "comparison",
    "documents",
    "nested",
    "records",
    "partial",
    "forecast",
    "vectors",
    "notices",
    "robustness",
    "qi",
    "kozareva",
    "bootstrapping",
    "names",
    "annotating",
    "interface",
    "team",
    "scale",
    "streaming",
)
DOCS = Path(__file__).parents[1] / "docs"


@click.command()
@click.argument("name", type=click.Choice(NAMES))
@click.argument("corpora", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--work",
    type=Path,
    default=Path(".benchmarks"),
    help="Where finished measurements are kept, to resume from.",
)
@click.option("--write", is_flag=True, help="Also put the tables into the docs.")
def main(name: str, corpora: Path, work: Path, write: bool) -> None:
    """Run one benchmark on the CORPORA folder, and print its tables."""
    for title, table in importlib.import_module(f"benchmarks.{name}").run(
        Bench(corpora.resolve(), work.resolve())
    ):
        if title.endswith(".svg"):
            (path := (DOCS if write else work) / title).write_text(table, "utf-8")
            click.echo(f"\n{path}")
            continue
        click.echo(f"\n{title}\n\n{table}")
        block = re.compile(rf"(?s)(<!-- {re.escape(title)} -->\n).*?(<!-- end -->)")
        for page in DOCS.glob("*.md") if write else ():
            first, *rest = block.split(page.read_text("utf-8"), maxsplit=1)
            if rest:
                page.write_text(f"{first}{rest[0]}{table}\n{rest[1]}{rest[2]}", "utf-8")


if __name__ == "__main__":
    main()
