"""Sets of runs that one click starts."""

import re

from slf_app.errors import InputError, quote
from slf_app.files import app_folder
from slf_app.formats.reader import read_corpus
from slf_app.options.presets import LADDER
from slf_app.options.training import TrainOptions
from slf_app.raw.shards import RawFile
from slf_app.workspace.runs.records import Inputs
from slf_app.workspace.workspace import Workspace

_MOST_SWEPT = 20
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+")
_EXAMPLE_CREDIT = "Model-written and model-labelled. Its people and organisations are invented."


def baseline_and_slf(
    workspace: Workspace, name: str, inputs: Inputs, options: TrainOptions
) -> list[int]:
    methods = {"baseline": "supervised", "SLF": "slf"}
    return [
        workspace.launch(f"{name}: {title}", options.but(method=method), inputs)
        for title, method in methods.items()
    ]


def example(workspace: Workspace) -> list[int]:
    folder = app_folder() / "sample_data"
    splits = {
        f"Example, {split}": read_corpus(folder / f"{split}.conll").corpus
        for split in ("train", "test")
    }
    train, test = workspace.corpora.add(splits, _EXAMPLE_CREDIT)
    raw = workspace.corpora.add_file(
        "Example, raw text", "raw", RawFile(folder / "raw.txt.gz"), True, _EXAMPLE_CREDIT
    )
    return baseline_and_slf(
        workspace, "Example", Inputs(train=train, test=test, raw=(raw,)), TrainOptions()
    )


def ladder(workspace: Workspace, inputs: Inputs, options: TrainOptions) -> list[int]:
    return [
        workspace.launch(name, options.but(**changes), inputs) for name, changes in LADDER.items()
    ]


def numbers_in(typed: str, kind: type) -> list[str]:
    """A comma may stand between values, or between thousands. Where it could be either, or a
    decimal point, the user is asked."""
    pieces, values = re.findall(r"[^\s;,]+(?:,[^\s;,]+)*", typed), []
    for piece in pieces:
        if _THOUSANDS.fullmatch(piece) and len(pieces) > 1 and kind is int:
            values.append(piece.replace(",", ""))
        elif _THOUSANDS.fullmatch(piece) or ("," in piece and kind is float and "." not in piece):
            raise InputError(
                f"{quote(piece)} can be read in two ways. Put spaces between the values, and no "
                "commas inside them, as in 1500 2500 or 0.5 1.5."
            )
        else:
            values += piece.split(",")
    return values


def sweep(
    workspace: Workspace,
    inputs: Inputs,
    options: TrainOptions,
    name: str,
    option: str,
    values: list[str],
) -> list[int]:
    """Every value is checked before any run is queued."""
    if not 0 < len(values) <= _MOST_SWEPT:
        raise InputError(f"Type from 1 to {_MOST_SWEPT} values, with spaces between them.")
    title = TrainOptions.specs()[option].title.lower()
    variants = {value: options.but(**{option: value}) for value in values}
    return [
        workspace.launch(f"{name}, {title} {value}", each, inputs)
        for value, each in variants.items()
    ]


def repeats(
    workspace: Workspace, inputs: Inputs, options: TrainOptions, name: str, count: int
) -> list[int]:
    seeds = range(options.seed, options.seed + count)
    return [
        workspace.launch(name + f", seed {seed}" * (count > 1), options.but(seed=seed), inputs)
        for seed in seeds
    ]
