"""`slf agreement`."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from slf_app.cli import flags
from slf_app.errors import InputError, quote
from slf_app.terminal import printable, say

if TYPE_CHECKING:
    from slf_app.documents.corpus import Corpus


def _distinct_names(paths: Sequence[Path]) -> list[str]:
    for names in ([path.stem for path in paths], list(map(str, paths))):
        if len(set(names)) == len(names):
            return names
    return [f"{path} ({number})" for number, path in enumerate(paths, 1)]


def _read_annotators(paths: Sequence[Path], values: dict[str, Any]) -> dict[str, "Corpus"]:
    """A name that occurs in several exports is one person."""
    from slf_app.formats.reader import read_corpus

    corpora: dict[str, Corpus] = {}
    for path, file_name in zip(paths, _distinct_names(paths), strict=True):
        found = read_corpus(path, flags.read_options(values))
        is_of_several = len(found.annotators) > 1
        told = found.of_all_annotators() if is_of_several else found
        for line in told.warnings(None if values["all_changes"] else 5):
            say(line)
        works = found.by_annotator() if is_of_several else {file_name: found.corpus}
        for name, work in works.items():
            earlier = corpora[name].documents if name in corpora else ()
            corpora[name] = replace(work, documents=earlier + work.documents)
    if len(corpora) < 2:
        raise InputError(
            f"{paths[0].name}: it does not name two annotators. "
            "Give a file or a folder for each annotator, or one export that names them."
        )
    return corpora


def _warn_of_unshared_labels(corpora: dict[str, "Corpus"]) -> None:
    for name, corpus in corpora.items():
        others = {label for each in corpora.values() if each is not corpus for label in each.labels}
        if corpus.labels and others and others.isdisjoint(corpus.labels):
            say(f"{quote(name)} shares no label with the others. Merge labels with --relabel.")


@click.command()
@click.argument("paths", metavar="PATH...", type=flags.INPUT, nargs=-1, required=True)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with rates from 0 to 1.")
@flags.reading_flags
def agreement(paths: tuple[Path, ...], as_json: bool, **values: Any) -> None:
    """Say how far annotators agree, by pair and by label.

    Give a file or a folder for each annotator, or one export that names them: doccano's zip,
    Label Studio's, Prodigy's or INCEpTION's. Only what both of a pair labelled is counted.
    """
    from slf_app.evaluation import agreement_report
    from slf_app.evaluation.agreement import Agreement
    from slf_app.evaluation.shared_text import shared_passages

    corpora = _read_annotators(paths, values)
    passages, alone = shared_passages(corpora)
    if not passages:
        raise InputError(
            f"No text was labelled by two of {', '.join(map(quote, corpora))}. "
            "Agreement needs some texts that are the same for both."
        )
    _warn_of_unshared_labels(corpora)
    for name, count in alone.items():
        say(f"Sentences that only {quote(name)} labelled, left out: {count:,}")
    found = Agreement(passages)
    if as_json:
        result = agreement_report.record(found) | {"annotators": list(corpora), "left_out": alone}
        click.echo(json.dumps(result, indent=2))
    else:
        click.echo(printable(agreement_report.tables(found)))
