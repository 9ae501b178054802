"""The help of `slf train`: the options that most people need, and the rest by group."""

from collections import defaultdict

import click

from slf_app.options.base import Spec
from slf_app.options.reading import ReadOptions
from slf_app.options.registry import LEARNERS, METHODS
from slf_app.options.training import TrainOptions
from slf_app.options.transformer import TRANSFORMER

_COMMON = {
    *("--output", "--unlabeled", "--dev", "--test", "--rules", "--tag-column", "--seed"),
    *("--method", "--learner", "--pretrained", "--teacher", "--minutes", "--silver"),
    *("--help-all", "--help"),
}
_MOST_NAMED = 2
_WANTS_ALL = "slf_app.help_all"


def _only_with(spec: Spec) -> str | None:
    """The few methods or learners that an option belongs to, as their flag."""
    if spec.group == TRANSFORMER:
        return None
    for choice, parts in (("learner", LEARNERS), ("method", METHODS)):
        names = [name for name in parts if any(name in each.get(choice, ()) for each in spec.when)]
        if 0 < len(names) <= _MOST_NAMED and (choice == "learner" or spec.group):
            return f"With --{choice} {' or '.join(names)}"
    return None


def _heading(name: str) -> str:
    if spec := TrainOptions.specs().get(name):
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
