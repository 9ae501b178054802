"""The places that a person should check."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from slf_app.documents.corpus import Corpus, Document
from slf_app.model.redaction.hiding import Hiding
from slf_app.tokens.batch import Labelled

_SETTLED = 0.9
_BELOW_THE_THRESHOLD = 100  # how many times less likely a visible word may be, and still be listed
_MOST = 200


class Doubt(NamedTuple):
    document: int
    context: str
    label: str
    probability: float
    """Of being in a span that should be hidden."""


class Doubts(NamedTuple):
    visible: list[Doubt]
    """The likeliest miss first."""
    hidden: list[Doubt]
    """The likeliest false alarm first."""


def doubts_in(marked: Sequence[Document], hiding: Hiding) -> Doubts | None:
    """`marked` are documents as `hiding` tags them. None if it gives no probabilities."""
    places = Labelled.of(Corpus(tuple(marked)), hiding.labels, hiding.tagger.columns)
    batch = places.batch
    if (risks := hiding.risks(batch)) is None:
        return None
    owners = np.arange(len(marked)).repeat([len(each.sentences) for each in marked])

    def ranked(chosen: np.ndarray, sign: int) -> list[Doubt]:
        runs = risks.runs(chosen, batch)
        assert runs.confidences is not None
        return [
            Doubt(
                int(owners[batch.sentence_of(runs.starts[run])]),
                batch.in_context(runs.starts[run], runs.ends[run]),
                hiding.labels[runs.labels[run]],
                float(runs.confidences[run]),
            )
            for run in np.argsort(sign * runs.confidences, kind="stable")[:_MOST]
        ]

    is_hidden = places.spans.token_labels(batch.token_count, -1) >= 0
    least = (hiding.threshold or _SETTLED) / _BELOW_THE_THRESHOLD
    return Doubts(
        ranked(~is_hidden & (risks.probabilities >= least), -1),
        ranked(is_hidden & (risks.probabilities < _SETTLED), 1),
    )
