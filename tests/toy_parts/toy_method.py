"""A method with two learners: a round of the CRF, and then some of the user's choice."""

from slf_app.options.base import OptionSet, option
from slf_app.options.registry import Method


class Options(OptionSet):
    encores: int = option(1, "Encores", "The rounds after the CRF's.", group="Method", ge=0)


def run(job, options):
    from slf_app.methods.job import Round

    yield Round(job.with_learners_swapped().fit(), "the CRF")
    for _ in range(options.encores):
        yield Round(job.fit(), "encore")


METHOD = Method("Duet", "toy_method:run", Options, reads_raw_text=False, second_learner="crf")
