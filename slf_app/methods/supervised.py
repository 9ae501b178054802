"""The baseline: the labels alone."""

from collections.abc import Iterator

from slf_app.methods.job import Job, Round
from slf_app.options.base import OptionSet


def run(job: Job, options: OptionSet) -> Iterator[Round]:
    yield Round(job.fit())
