"""Training from Python."""

import json
import os
import warnings
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from slf_app.errors import InputError, quote, saying_what_to_install
from slf_app.library.corpus import LabelledData, each_corpus, read
from slf_app.library.model import Model, refuse_table

if TYPE_CHECKING:
    from slf_app.options.reading import ReadOptions
    from slf_app.raw.shards import RawFile

AnyPath = str | PathLike[str]
OneOrMore = AnyPath | Iterable[AnyPath]


@saying_what_to_install()
def train(
    data: LabelledData | Iterable[LabelledData] | None = None,
    unlabeled: OneOrMore = (),
    *,
    dev: LabelledData | None = None,
    test: LabelledData | None = None,
    silver: LabelledData | None = None,
    labels: AnyPath | Mapping[str, str] | None = None,
    raw_column: str | None = None,
    gazetteer: OneOrMore = (),
    triggers: OneOrMore = (),
    rules: OneOrMore = (),
    table: AnyPath | None = None,
    preset: str | None = None,
    scheduler: str | None = None,
    checkpoints: AnyPath | None = None,
    quiet: bool = False,
    **options: Any,
) -> Model:
    """Train a tagger, as `slf train` does. Every argument but `quiet` is the flag of its name.

    `data`, `dev`, `test` and `silver` are each a path, a corpus, or a list of
    `(text, [(start, end, label), ...])`, and `data` may be a list of those. `unlabeled` is a path,
    or a list of texts or of paths; a string alone is a path. Progress goes to standard error unless
    `quiet` is set. With `silver` or `labeller`, `data` may be left out. `labels` is a path, or
    each label's description by its name.

        model = slf_app.train("export.jsonl", unlabeled="notes/", method="slf", seed=1)
    """
    from slf_app import terminal
    from slf_app.formats.alterations import logging_omissions, omissions_in_words
    from slf_app.formats.label_files import read_label_file
    from slf_app.options.labeller import labels_to_lines
    from slf_app.options.presets import chosen_options
    from slf_app.options.reading import ReadOptions
    from slf_app.options.training import TrainOptions
    from slf_app.training.data import Data, overlaps
    from slf_app.training.joining import NamedCorpus
    from slf_app.training.loop import train_here

    say = (lambda line: None) if quiet else terminal.say
    unlabeled = options.pop("unlabelled", unlabeled)
    reading = {name: options.pop(name) for name in ReadOptions.specs() if name in options}
    options |= {name: reading.get(name) for name in ("nested", "relabel")}  # they serve both
    with logging_omissions() as of_labels:
        if isinstance(labels, Mapping):
            options["labels"] = labels_to_lines(labels)
        elif labels is not None:
            options["labels"] = read_label_file(Path(labels))
    if data is None and silver is None and not options.get("labeller"):
        raise InputError("There is nothing to learn from. Give data, silver or labeller.")
    chosen = chosen_options(preset, TrainOptions.from_python(options), say)
    others = {"dev": dev, "test": test, "silver": silver}
    given = {} if data is None else {"train": each_corpus(data)}
    given |= {role: [each] for role, each in others.items() if each is not None}
    roles = {
        role: [NamedCorpus(x._name, x._whole) for x in (read(each, **reading) for each in some)]
        for role, some in given.items()
    }
    raw_reading = ReadOptions.checked(**ReadOptions.from_python(reading)).for_raw_text(raw_column)
    raw = raw_files(unlabeled, raw_reading)
    with logging_omissions() as of_lists:
        inputs = Data.read(
            roles,
            chosen,
            raw,
            _paths(gazetteer),
            _paths(triggers),
            Path(table) if table else None,
            rules=_paths(rules),
        )
    if quiet:  # else the log has them
        large = [each.in_words() for each in overlaps(inputs, chosen) if each.is_large]
        for note in (*inputs.notes, *large):
            warnings.warn(note, stacklevel=2)
    with nullcontext() if quiet else terminal.progress_bars(), logging_omissions() as log:
        folder = Path(checkpoints) if checkpoints else None
        trained = train_here(inputs, chosen, say, scheduler, folder)
    if quiet and (warning := trained.model.card.warnings.get("no true score")):
        warnings.warn(warning, stacklevel=2)
    if omitted := of_labels + of_lists + log:
        warnings.warn("\n".join(omissions_in_words(omitted)), stacklevel=2)
    return Model(trained.model, trained.teacher)


def _paths(given: OneOrMore) -> list[Path]:
    return [Path(given)] if isinstance(given, str | PathLike) else list(map(Path, given))


def raw_files(given: OneOrMore | None, reading: "ReadOptions") -> list["RawFile"]:
    from slf_app.raw.shards import RawFile

    refuse_table(given)
    listed = (
        [Path(given)] if isinstance(given, str | PathLike) else [] if given is None else [*given]
    )
    if odd := [each for each in listed if not isinstance(each, str | PathLike)]:
        raise InputError(f"unlabeled: {quote(odd[0])} is neither a text nor a path. Leave it out.")
    strings = [each for each in listed if isinstance(each, str)]
    if not strings or _are_file_names(strings):
        return [RawFile(Path(each), reading) for each in listed]
    files = [RawFile(Path(each), reading) for each in listed if not isinstance(each, str)]
    return [_texts_as_a_file(strings), *files]


def _are_file_names(strings: list[str]) -> bool:
    """A list of file names must not be learned from as if the names were the text."""
    exists = os.path.exists  # unlike Path's, it takes any string
    return all(map(exists, strings)) or (
        all(len(each.split()) == 1 for each in strings) and any(map(exists, strings))
    )


def _texts_as_a_file(texts: list[str]) -> "RawFile":
    """Named by its content, so that the same texts are tokenised only once."""
    from slf_app.files import user_cache, write_whole
    from slf_app.options.reading import ReadOptions
    from slf_app.raw.shards import RawFile, digest

    content = "".join(json.dumps({"text": text}) + "\n" for text in texts).encode()
    path = user_cache() / "lists" / digest(content) / "texts"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, content)
    return RawFile(path, ReadOptions(format="spans", encoding="utf-8"))
