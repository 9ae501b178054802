"""The `transformer` learner. The method runs with the CRF, and its last tagger then advises a
fine-tuned encoder."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial

from slf_app.learners.tagger import SequenceTagger
from slf_app.learners.transformer import require_installed
from slf_app.learners.transformer.encoder import Encoder
from slf_app.learners.transformer.tagger import TransformerTagger, encoder_tags
from slf_app.methods.job import Job, Round
from slf_app.options.training import TrainOptions
from slf_app.options.transformer import FineTuningOptions, TransformerOptions

TITLE = "transformer"
CATCH_UP_EPOCHS = 2
_CATCH_UP_RATE_SHARE = 0.5


def run(
    jobs: Sequence[Job], earlier: Iterator[list[Round]], given: TrainOptions
) -> Iterator[list[Round]]:
    """One encoder serves both jobs: it is scored when it has seen only the fold's labels, and a
    short further fit gives it the rest."""
    options = given.part(TransformerOptions)
    encoder = fetched(str(options.pretrained), jobs[0])  # first, so that a wrong name costs no time
    advisers = [_sequence_tagger(each) for each in deque(earlier, 1)[0]]
    encoders = [fine_tuned(encoder, jobs[-1], options)]
    if len(jobs) > 1:
        catching_up = FineTuningOptions(
            tuning_epochs=min(CATCH_UP_EPOCHS, options.epochs_for(len(jobs[0].labelled.batch))),
            tuning_rate=max(options.tuning_rate * _CATCH_UP_RATE_SHARE, 1e-7),
        )
        activity = "Fine-tuning on the held-out part too"
        encoders.insert(0, fine_tuned(encoders[0], jobs[0], catching_up, activity))
    yield [
        Round(TransformerTagger.of(*pair), TITLE) for pair in zip(encoders, advisers, strict=True)
    ]


def _sequence_tagger(last: Round) -> SequenceTagger:
    assert isinstance(last.tagger, SequenceTagger)
    return last.tagger


def fetched(name: str, job: Job) -> Encoder:
    require_installed()
    from slf_app.learners.transformer.hub import fetch

    return fetch(name).for_tags(len(encoder_tags(job.tag_set)), job.rng())


def fine_tuned(
    encoder: Encoder,
    job: Job,
    options: FineTuningOptions,
    activity: str = "Fine-tuning",
    seconds: float = math.inf,
) -> Encoder:
    from slf_app.learners.transformer.fine_tuning import Plan, fine_tune

    batch, draft = job.labelled.batch, job.checkpoints.draft("encoder")
    tags = encoder_tags(job.tag_set).encode(job.labelled.spans, batch.token_count)
    plan = Plan(
        activity, options.epochs_for(len(batch)), options.tuning_rate, job.seed, seconds, draft
    )
    tuned = job.checkpoints.step(Encoder, partial(fine_tune, encoder, batch, tags, plan))
    if draft:
        draft.unlink(missing_ok=True)
    return tuned
