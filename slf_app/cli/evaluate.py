"""`slf evaluate`."""

import json
from pathlib import Path
from typing import Any

import click

from slf_app.cli import flags
from slf_app.terminal import printable, say


@click.command()
@click.argument("gold_path", metavar="GOLD", type=flags.INPUT)
@click.argument("first", metavar="PREDICTED", type=flags.INPUT)
@click.argument("second", metavar="[OTHER]", type=flags.INPUT, required=False)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with rates from 0 to 1.")
@click.option("--report", "for_paper", is_flag=True, help="Print seqeval's report, for a paper.")
@flags.reading_flags
def evaluate(
    gold_path: Path, first: Path, second: Path | None, as_json: bool, for_paper: bool, **values: Any
) -> None:
    """Score predictions by label. With two files, say whether one is really better.

    The options on reading apply to GOLD.
    """
    from slf_app.evaluation.alignment import aligned_mentions
    from slf_app.evaluation.report import seqeval_report
    from slf_app.evaluation.scores import mentions_of, score
    from slf_app.evaluation.significance import paired_bootstrap
    from slf_app.evaluation.summary import summary, summary_table

    gold, paths = flags.read_labelled(gold_path, values), [first, *([second] if second else [])]
    truth, per_token = mentions_of(gold), gold.task == "tokens"
    guesses, reports, tables = [], [], []
    for path in paths:
        predicted = flags.read_labelled(path, {"task": values["task"]})
        if gold.labels and predicted.labels and not set(gold.labels) & set(predicted.labels):
            say(f"{path.name} shares no label with {gold_path.name}. Is --tag-column right?")
        guesses.append(aligned_mentions(gold, predicted, path.name))
        scores = score(truth, guesses[-1])
        reports.append(summary(scores, per_token))
        if for_paper:
            reports[-1]["report"] = seqeval_report(truth, guesses[-1])
        tables.append(reports[-1]["report"].rstrip() if for_paper else summary_table(reports[-1]))
    result, text = reports[0], tables[0]
    if second:
        verdict = paired_bootstrap(gold, *guesses)
        words = verdict.in_words(str(first), str(second), "accuracy" if per_token else "F1")
        result["other"] = reports[1]
        result["comparison"] = {
            "difference": verdict.first - verdict.second,
            "interval": [verdict.low, verdict.high],
            "could_be_chance": verdict.could_be_chance,
            "verdict": words,
        }
        text = f"{first}\n{text}\n\n{second}\n{tables[1]}\n\n{words}"
    click.echo(json.dumps(result, indent=2) if as_json else printable(text))
