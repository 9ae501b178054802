"""`slf forecast`."""

import json
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

from slf_app.cli import flags
from slf_app.cli.train import raw_text_flags, read_data
from slf_app.files import user_cache
from slf_app.options.training import TrainOptions
from slf_app.terminal import say

if TYPE_CHECKING:
    from slf_app.documents.corpus import Task
    from slf_app.evaluation.forecast import CurvePoint, Forecast


def _tables(curve: Sequence["CurvePoint"], found: "Forecast", task: "Task") -> Iterator[str]:
    from slf_app.evaluation.scores import measure_of

    yield f"sentences  {task:>8}  {measure_of(task):>8}"
    for point in curve:
        yield f"{point.learned_from:9}  {point.spans:8}  {100 * point.f1:8.1f}"
    width = max(len("label"), *(len(each.label) for each in found.labels))
    yield f"\n{'label':<{width}}  {task:>8}        F1"
    for label, spans, f1, is_short in found.labels:
        shown = "-" if f1 is None else f"{100 * f1:.1f}"
        yield f"{label:<{width}}  {spans:8}  {shown:>8}" + "  short" * is_short


@click.command()
@click.argument("train", type=flags.INPUT, nargs=-1, required=True)
@raw_text_flags
@click.option("--dev", type=flags.PATH, help="Labelled data to score on, in place of folds.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with scores from 0 to 1.")
@flags.flags_of(TrainOptions, *(TrainOptions.specs().keys() - {"unknown_labels"}))
@flags.reading_flags
@flags.saying_omissions()
def forecast(as_json: bool, **values: Any) -> None:
    """Say what twice as many labels are likely to give, and which labels are short.

    The default recipe is fitted to ever larger parts of TRAIN, as a flat model.
    """
    from slf_app.training.learning_curve import curve_and_forecast

    options = TrainOptions.checked(**flags.given(TrainOptions, values | {"nested": None}))
    data, notes = read_data(values, options, can_nest=False).learnable()
    for note in notes:
        say(note)
    curve, found = curve_and_forecast(data, user_cache())
    if as_json:
        points = [{"sentences": x.learned_from, "spans": x.spans, "f1": x.f1} for x in curve]
        labels = [each._asdict() for each in found.labels]
        click.echo(json.dumps(found._asdict() | {"labels": labels, "curve": points}, indent=2))
        return
    task = data.train.task
    click.echo("\n".join([*_tables(curve, found, task), "", *found.in_words(task)]))
