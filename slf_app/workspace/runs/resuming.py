"""Whether a stopped run may go on: only with the text that its finished rounds were made from."""

from pathlib import Path

from slf_app.errors import InputError, quote
from slf_app.workspace.corpora import Corpora
from slf_app.workspace.runs.records import Run


def named_files(corpora: Corpora, run: Run) -> dict[int, str]:
    """All of its other inputs are copies or versions, which never change."""
    named = [each for each in run.inputs.raw if Path(corpora.get(each).about.path).is_absolute()]
    return {each: corpora.file(each).identity() for each in named}


def check_inputs(corpora: Corpora, run: Run) -> None:
    now = named_files(corpora, run)
    for each, identity in (run.facts.named_files or {}).items():
        if run.rounds and now[each] != identity:
            raise InputError(
                f"{quote(corpora.get(each).name)} has changed on disk since this run read it, so "
                "its rounds cannot be continued. Start afresh, as a new run on today's text."
            )
