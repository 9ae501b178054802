"""`slf bootstrap`."""

from pathlib import Path
from typing import Any

import click

from slf_app.cli import flags
from slf_app.files import check_file_target, user_cache
from slf_app.options.bootstrapping import NamesOptions
from slf_app.options.reading import ReadOptions
from slf_app.terminal import say

_SHOWN_PHRASES = 8


@click.command()
@click.argument("names", type=flags.PATH)
@click.argument("more_raw", type=flags.PATH, nargs=-1, metavar="")
@click.option("-o", "--output", "target", type=flags.PATH, required=True, help="The model file.")
@click.option(
    "--unlabeled",
    "--unlabelled",
    type=flags.PATH,
    multiple=True,
    required=True,
    metavar="RAW...",
    help="Raw text: files, folders or zips. Each has an equal share in what is learned.",
)
@click.option("--raw-column", help="In a raw table or JSON Lines, the column that holds the text.")
@click.option("--encoding", help="That of the raw text, if it is not UTF-8.")
@flags.flags_of(ReadOptions, *(ReadOptions.specs().keys() - {"skip_unreadable"}))
@flags.flags_of(NamesOptions)
@flags.saying_omissions()
def bootstrap(names: Path, target: Path, **values: Any) -> None:
    """Make a tagger from a few NAMES and raw text, with no labelled sentence.

    NAMES is a table with a name and its label in each row, such as "Port Zorvale,LOC". Three
    common names for each label are enough.
    """
    options = NamesOptions.checked(**flags.given(NamesOptions, values))
    paths = [*values["unlabeled"], *values["more_raw"]]
    check_file_target(target, names, *paths)

    from slf_app import stored
    from slf_app.formats.word_lists import read_word_lists
    from slf_app.model.card import WARNINGS
    from slf_app.raw.shards import RawFile
    from slf_app.training.from_names import Bootstrap

    lists = read_word_lists(names)
    reading = flags.read_options(values).for_raw_text(values["raw_column"])
    text = Bootstrap.of([RawFile(path, reading) for path in paths], options, user_cache())
    study = text.study(lists)
    if study.missing:
        say(f"Not in the raw text, and left out: {', '.join(study.missing)}.")
    proposals = study.proposals(_SHOWN_PHRASES)
    for label in lists:
        phrases = [each.phrase for each in proposals if each.label == label]
        say(f"Like the names of {label}: {', '.join(phrases) or 'nothing'}.")
    sources = {"names": names.name, "raw": ", ".join(path.name for path in paths)}
    stored.save(text.model(study, sources), target)
    say(f"Wrote {target}. {WARNINGS['no score']}")
