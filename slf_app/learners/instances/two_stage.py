"""A tagger that first finds spans, and then lets classifiers vote on their labels."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from slf_app.features.gazetteer import Gazetteer
from slf_app.features.instances import SPAN_COLUMNS, span_rows
from slf_app.learners.instances.classifier import Classifier
from slf_app.learners.instances.detector import Detector
from slf_app.learners.linear import LinearTagger
from slf_app.learners.network import NetworkTagger
from slf_app.learners.tagger import Tagger
from slf_app.stored import require
from slf_app.tokens.batch import Batch, Spans

AnyDetector = Annotated[Detector | LinearTagger | NetworkTagger, Field(discriminator="kind")]


def candidates(detector: Tagger | None, batch: Batch, confidence: bool = False) -> Spans:
    if detector:
        return detector.find(batch, confidence)
    tokens = np.arange(batch.token_count)
    return Spans(tokens, tokens + 1, np.zeros_like(tokens), np.ones(len(tokens)))


class TwoStageTagger(Tagger):
    kind: Literal["two-stage"] = "two-stage"
    detector: AnyDetector | None
    """None with one tag a token, where there is nothing to find."""
    voters: tuple[Classifier, ...] = Field(min_length=1)
    triggers: tuple[Gazetteer, ...] = ()
    gazetteers: tuple[Gazetteer, ...] = ()

    @model_validator(mode="after")
    def _voters_fit(self) -> Self:
        wanted = (
            SPAN_COLUMNS + 2 * len(self.triggers) + len(self.gazetteers),
            len(self.tag_set.labels),
        )
        shapes = {(each.rows.shape[1], each.classes) for each in self.voters}
        require(shapes == {wanted}, "a classifier has the wrong shape")
        require((self.detector is None) == (self.tag_set.task == "tokens"), "a stage is missing")
        return self

    @property
    def columns(self) -> tuple[str, ...]:
        return self.detector.columns if self.detector else ()

    def rows(self, batch: Batch, spans: Spans) -> np.ndarray:
        return span_rows(batch, spans, self.triggers, self.gazetteers)

    def find(self, batch: Batch, confidence: bool = False) -> Spans:
        spans = candidates(self.detector, batch, confidence)
        rows = self.rows(batch, spans)
        votes = np.mean([each.probabilities(rows) for each in self.voters], axis=0)
        confidences = votes.max(axis=1) * spans.confidences if confidence else None
        return Spans(spans.starts, spans.ends, votes.argmax(axis=1), confidences)
