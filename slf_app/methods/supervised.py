"""The baseline: the labels alone."""

from collections.abc import Iterator

from slf_app.methods.job import Job, Round


def run(job: Job) -> Iterator[Round]:
    yield Round(job.fit())
