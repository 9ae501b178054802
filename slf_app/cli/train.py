"""`slf train`, and its help: the options that most people need, and the rest by group."""

from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from slf_app.cli import flags
from slf_app.errors import InputError
from slf_app.files import check_file_target, write_whole
from slf_app.options.base import Spec
from slf_app.options.labeller import LABELLER
from slf_app.options.presets import PRESETS, chosen_options
from slf_app.options.reading import ReadOptions
from slf_app.options.registry import LEARNERS, METHODS
from slf_app.options.training import TrainOptions
from slf_app.options.transformer import TRANSFORMER
from slf_app.terminal import say

_COMMON = {
    *("--output", "--unlabeled", "--dev", "--test", "--rules", "--tag-column", "--vectors"),
    *("--method", "--learner", "--pretrained", "--teacher", "--minutes", "--silver", "--nested"),
    *("--labeller", "--help-all", "--help"),
}
_MOST_NAMED = 2
_WANTS_ALL = "slf_app.help_all"

if TYPE_CHECKING:
    from slf_app.training.data import Data

_OTHER_ROLES = ("dev", "test", "silver")
_LISTS = ("gazetteer", "triggers", "rules")


def _only_with(spec: Spec) -> str | None:
    """The few methods or learners that an option belongs to, as their flag."""
    if spec.group in (TRANSFORMER, LABELLER) or not all(spec.when):  # an empty one always holds
        return None
    for choice, parts in (("learner", LEARNERS), ("method", METHODS)):
        names = [name for name in parts if any(name in each.get(choice, ()) for each in spec.when)]
        if 0 < len(names) <= _MOST_NAMED and (choice == "learner" or spec.group):
            return f"With --{choice} {' or '.join(names)}"
    return None


def _heading(name: str) -> str:
    if name != "relabel" and (spec := TrainOptions.specs().get(name)):
        return _only_with(spec) or spec.group
    return "Reading" if name in (*ReadOptions.specs(), "all_changes") else "More input and output"


def _show_all(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted and not context.resilient_parsing:
        context.meta[_WANTS_ALL] = True
        click.echo(context.get_help())
        context.exit()


help_all = click.option(
    "--help-all",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_show_all,
    help="Show every option, by group, and exit.",
)


class GroupedHelp(click.Command):
    def format_options(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        groups = defaultdict[str, list[tuple[str, str]]](list, {"Options": []})
        for parameter in self.get_params(context):
            record = parameter.get_help_record(context)
            if record and _COMMON.intersection(parameter.opts):
                groups["Options"].append(record)
            elif record and context.meta.get(_WANTS_ALL):
                groups[_heading(parameter.name or "")].append(record)
        for heading in sorted(groups, key=lambda each: each.startswith("With")):
            with formatter.section(heading):
                formatter.write_dl(groups[heading])


def read_data(values: dict[str, Any], options: TrainOptions, can_nest: bool = True) -> "Data":
    """From the arguments and flags of `slf train`, or from some of them."""
    from slf_app.formats.reader import read_corpus
    from slf_app.raw.shards import RawFile
    from slf_app.training.data import Data
    from slf_app.training.joining import NamedCorpus

    def read(path: Path) -> NamedCorpus:
        found = read_corpus(path, flags.read_options(values))
        flags.reported(found, values)
        has_namesake = sum(each.name == path.name for each in values["train"]) > 1
        # Whole, since a flat run counts the spans that its scores leave out.
        return NamedCorpus(path.as_posix() if has_namesake else path.name, found.corpus)

    roles = {"train": list(map(read, values["train"]))} if values["train"] else {}
    roles |= {role: [read(values[role])] for role in _OTHER_ROLES if values.get(role)}
    if can_nest and not options.nested and any(x.corpus.nests for x in roles.get("train", ())):
        say("To learn the nested and overlapping spans too, add --nested.")
    reading = flags.read_options(values).for_raw_text(values["raw_column"])
    raw = [RawFile(path, reading) for path in values["unlabeled"]]
    gazetteers, triggers, rules = (values.get(name, ()) for name in _LISTS)
    return Data.read(roles, options, raw, gazetteers, triggers, values.get("table"), rules)


def raw_text_flags(command: flags.F) -> flags.F:
    column = "In a raw table or JSON Lines, the column that holds the text."
    return click.option(
        "--unlabeled",
        "--unlabelled",
        type=flags.PATH,
        multiple=True,
        help="Raw text: a file, a folder or a zip. May be repeated.",
    )(click.option("--raw-column", help=column)(command))


def _reading_flags(command: flags.F) -> flags.F:
    """One --nested serves both reading and training."""
    return flags.reading_flags(command, "nested")


@click.command(cls=GroupedHelp)
@click.argument("train", type=flags.INPUT, nargs=-1)
@click.option("-o", "--output", "target", type=flags.PATH, required=True, help="The model file.")
@raw_text_flags
@click.option("--dev", type=flags.PATH, help="Labelled data that chooses the round to keep.")
@click.option("--test", type=flags.PATH, help="Labelled data that is scored, and steers nothing.")
@click.option(
    "--silver",
    type=flags.PATH,
    help="Another tool's predictions, such as an LLM's. They count less than gold labels.",
)
@click.option("--gazetteer", type=flags.PATH, multiple=True, help="A word list. May be repeated.")
@click.option(
    "--rules",
    type=flags.PATH,
    multiple=True,
    help="A table of patterns and phrases: hints, musts and nevers. May be repeated.",
)
@click.option("--triggers", type=flags.PATH, multiple=True, help="Trigger words, for two-stage.")
@click.option("--table", type=flags.PATH, help="An SLF table from another run, as features.")
@click.option("--save-table", type=flags.PATH, help="Also write the kept SLF table, as CSV.")
@click.option(
    "--preset", type=click.Choice(list(PRESETS)), help="A paper's setting, to start from."
)
@click.option("--scheduler", metavar="ADDRESS", help="Run the passes over raw text on Dask.")
@click.option("--checkpoints", type=flags.PATH, help="A folder from which a cut-off run resumes.")
@flags.flags_of(TrainOptions, "labels", "relabel")
@flags.labels_flag
@_reading_flags
@help_all
@flags.saying_omissions()
def train(target: Path, save_table: Path | None, preset: str | None, **values: Any) -> None:
    """Train a tagger on TRAIN, and on any raw text.

    Several corpora may each be annotated for labels of their own. With --labeller or --silver,
    TRAIN may be left out.
    """
    if not (values["train"] or values["labeller"] or values["silver"]):
        raise click.UsageError("Missing argument 'TRAIN'. Give it, or --labeller or --silver.")
    options = chosen_options(preset, flags.given(TrainOptions, flags.with_labels(values)), say)
    inputs = [values[name] for name in (*_OTHER_ROLES, "table", "labels")]
    inputs += [path for name in ("train", "unlabeled", *_LISTS) for path in values[name]]
    inputs += [Path(options.vectors)] if options.vectors else []
    teacher_path = target.parent / f"{target.stem}-teacher{target.suffix}"
    for path in filter(None, (target, save_table, teacher_path if options.keep_teacher else None)):
        check_file_target(path, *inputs)

    from slf_app import stored
    from slf_app.features.table_files import table_to_csv
    from slf_app.training.loop import train_here

    model, best, teacher = train_here(
        read_data(values, options), options, say, values["scheduler"], values["checkpoints"]
    )
    stored.save(model, target)
    say(f"Kept round {best.number}, and wrote {target}.")
    if teacher:
        stored.save(teacher, teacher_path)
        say(f"Wrote the teacher to {teacher_path}.")
    if save_table:
        if best.round.table is None:
            raise InputError(
                f"{save_table}: not written, since the kept round reads no SLF table. "
                "Use --method slf with raw text, and --folds 0 to keep its last round."
            )
        write_whole(save_table, table_to_csv(best.round.table.words, options.smoothing))
