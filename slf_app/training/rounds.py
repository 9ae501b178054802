"""A run's rounds: the method's, on all labels and in each fold, and what follows them."""

import pkgutil
from collections.abc import Iterator, Sequence

from slf_app.compute.threads import parallel_map
from slf_app.methods.job import Job, Round
from slf_app.methods.teaching import rounds as teaching
from slf_app.options.training import TrainOptions


def rounds_of(jobs: Sequence[Job], options: TrainOptions) -> Iterator[list[Round]]:
    """Each time, one round for each job."""
    run = options.method_traits.function()
    rounds = _in_step([run(job, options.of_method()) for job in jobs])
    if options.teacher or jobs[0].silver:
        rounds = teaching.run(jobs, rounds, options)
    if options.sequel:
        rounds = pkgutil.resolve_name(options.sequel)(jobs, rounds, options)
    return rounds


def _in_step(chains: list[Iterator[Round]]) -> Iterator[list[Round]]:
    rounds = list[Round]()
    while (latest := parallel_map(lambda chain: next(chain, None), chains))[0]:
        # A fold may run out of data a round early, and then stands still.
        rounds = [new or rounds[chain] for chain, new in enumerate(latest)]
        yield rounds
