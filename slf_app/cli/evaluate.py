"""`slf evaluate` and `slf agreement`."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from slf_app.cli import flags
from slf_app.compute.garbage import collection_paused
from slf_app.errors import InputError, quote
from slf_app.terminal import printable, say

if TYPE_CHECKING:
    from slf_app.documents.corpus import Corpus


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

    A span must be exact, but for overlap F1 it need only touch a gold span of its label.
    The options on reading apply to GOLD. Its nested spans count if the predictions nest too, or
    with --nested.
    """
    from slf_app.evaluation.alignment import aligned, unanswered_warnings
    from slf_app.evaluation.report import seqeval_report, summary, summary_table
    from slf_app.evaluation.significance import paired_bootstrap
    from slf_app.formats.reader import read_corpus

    whole = read_corpus(gold_path, flags.read_options(values))
    paths, nested = [first, *([second] if second else [])], values["nested"]
    reading = flags.read_options({"task": values["task"], "nested": nested})
    files = [read_corpus(path, reading) for path in paths]
    nested = any(each.corpus.nests for each in files) if nested is None else nested
    gold = flags.reported(whole, values | {"nested": nested})
    left_out = whole.corpus.label_counts.total() - gold.label_counts.total()
    per_token = gold.task == "tokens"
    guesses, reports, tables = [], [], []
    for path, file in zip(paths, files, strict=True):
        predicted = flags.reported(file, {"nested": nested})
        if gold.labels and predicted.labels and not set(gold.labels) & set(predicted.labels):
            say(f"{path.name} shares no label with {gold_path.name}. Is --tag-column right?")
        elif unused := ", ".join(_never_used(gold, predicted)):
            say(
                f"{gold_path.name} never uses {quote(unused, 400)}, which {path.name} often does. "
                "Those spans count as wrong. If it was not annotated for them, drop them from the "
                "predictions with slf convert --relabel LABEL=."
            )
        guesses.append(aligned(gold, predicted, path.name))
        for line in unanswered_warnings(gold, predicted, path.name):
            say(line)
        reports.append(summary(gold, guesses[-1], left_out))
        if for_paper:
            reports[-1]["report"] = seqeval_report(gold, guesses[-1])
        tables.append(reports[-1]["report"].rstrip() if for_paper else summary_table(reports[-1]))
    result, text = reports[0], tables[0]
    if second:
        from slf_app.tokens.cutting import with_sentences

        verdict = paired_bootstrap(with_sentences(gold), *guesses)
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


def _never_used(gold: "Corpus", predicted: "Corpus") -> list[str]:
    from slf_app.documents.label_sets import Portion, unannotated_labels

    ours, theirs = (Portion("", each, range(len(each.documents))) for each in (gold, predicted))
    return unannotated_labels([ours], [theirs])[ours]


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


def _in_sentences(corpus: "Corpus") -> "Corpus":
    """So that sentences are counted, and found in other documents. All annotators get the plain
    cut, which is quicker than one that is fitted to the spans of each."""
    from slf_app.tokens.tokeniser import Tokeniser

    if all(each.cut is not None for each in corpus.documents):
        return corpus
    cuts = Tokeniser().cut([each.text for each in corpus.documents]).cuts()
    pairs = zip(corpus.documents, cuts, strict=True)
    return replace(
        corpus, documents=tuple(replace(each, cut=each.cut or cut) for each, cut in pairs)
    )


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
    from slf_app.evaluation import agreement
    from slf_app.evaluation.agreement import Agreement
    from slf_app.evaluation.alignment import shared_passages

    corpora = _read_annotators(paths, values)
    with collection_paused():
        cut = {name: _in_sentences(each) for name, each in corpora.items()}
        passages, alone = shared_passages(cut)
    if not passages:
        raise InputError(
            f"No text was labelled by two of {', '.join(map(quote, corpora))}. "
            "Agreement needs some texts that are the same for both."
        )
    _warn_of_unshared_labels(corpora)
    for name, count in alone.items():
        say(f"Sentences that only {quote(name)} labelled, left out: {count:,}")
    with collection_paused():
        found = Agreement(passages)
    if as_json:
        result = agreement.record(found) | {"annotators": list(corpora), "left_out": alone}
        click.echo(json.dumps(result, indent=2))
    else:
        click.echo(printable(agreement.tables(found)))
