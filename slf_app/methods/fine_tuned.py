"""The `transformer` learner. The method runs with the CRF, and its last tagger then advises a
fine-tuned encoder."""

import math
from collections.abc import Sequence
from functools import partial

from slf_app.learners.tagger import SequenceTagger
from slf_app.learners.transformer import require_installed
from slf_app.learners.transformer.encoder import Encoder
from slf_app.learners.transformer.tagger import TransformerTagger, encoder_tags
from slf_app.methods.job import Job, Round, content_key
from slf_app.options.transformer import FineTuningOptions

TITLE = "transformer"
CATCH_UP_EPOCHS = 2
_CATCH_UP_RATE_SHARE = 0.5


def transformer_rounds(
    encoder: Encoder, jobs: Sequence[Job], last: Sequence[Round], options: FineTuningOptions
) -> list[Round]:
    """One encoder serves both jobs: it is scored when it has seen only the fold's labels, and a
    short further fit gives it the rest."""
    advisers = map(_sequence_tagger, last)
    encoders = [fine_tuned(encoder, jobs[-1], options)]
    if len(jobs) > 1:
        encoders.insert(0, caught_up(encoders[0], jobs[0], options))
    return [
        Round(TransformerTagger.of(*pair), TITLE) for pair in zip(encoders, advisers, strict=True)
    ]


def caught_up(
    encoder: Encoder, job: Job, options: FineTuningOptions, seconds: float = math.inf
) -> Encoder:
    """An encoder that has learned a fold's labels, after a short further fit to all of them."""
    shorter = FineTuningOptions(
        tuning_epochs=min(CATCH_UP_EPOCHS, options.epochs_for(len(job.labelled.batch))),
        tuning_rate=max(options.tuning_rate * _CATCH_UP_RATE_SHARE, 1e-7),
    )
    return fine_tuned(encoder, job, shorter, "Fine-tuning on the held-out part too", seconds)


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

    batch, possible = job.labelled.batch, encoder_tags(job.tag_set).possible(job.labelled)
    inputs = content_key(encoder, batch, possible, options, job.seed)
    draft = job.checkpoints.path("draft", inputs)
    plan = Plan(
        activity, options.epochs_for(len(batch)), options.tuning_rate, job.seed, seconds, draft
    )
    tuned = job.checkpoints.step(
        Encoder, inputs, partial(fine_tune, encoder, batch, possible, plan)
    )
    if draft:
        draft.unlink(missing_ok=True)
    return tuned
