"""Finding spans without their labels, by a classifier of B, I and O with repairs, and the tagger
that then lets classifiers vote on each."""

from functools import cached_property
from typing import Annotated, Literal, Self
from weakref import WeakKeyDictionary

import numpy as np
from pydantic import Field, model_validator

from slf_app.compute.kernel import kernel
from slf_app.features.capitals import CommonWords
from slf_app.features.gazetteer import Gazetteer
from slf_app.features.instances import (
    SPAN_COLUMNS,
    TOKEN_COLUMNS,
    span_rows,
    starts_with_capital,
    token_rows,
)
from slf_app.learners.instances.classifier import Classifier
from slf_app.learners.linear import LinearTagger
from slf_app.learners.network import NetworkTagger
from slf_app.learners.tagger import Tagger
from slf_app.stored import require
from slf_app.tokens.batch import Batch, Spans
from slf_app.tokens.schemes import UNNAMED
from slf_app.tokens.tag_set import TagSet
from slf_app.tokens.words import OTHER, classes_of

BIO = TagSet(labels=(UNNAMED,), scheme="iob2")
TAG_NAMES = ("O", "B", "I")
OUT, BEGIN, INSIDE = range(3)
AS_TAGGED = "as tagged"
SUBSTITUTED = "after BIO substitution"
REPAIRED = "after the frequency repair"


@kernel
def substitute(tags: np.ndarray, bounds: np.ndarray, capitals: np.ndarray) -> np.ndarray:
    """An I after O becomes B if it has a capital, and else O."""
    tags = tags.copy()
    for sentence in range(len(bounds) - 1):
        for token in range(bounds[sentence], bounds[sentence + 1]):
            if tags[token] == INSIDE and (token == bounds[sentence] or tags[token - 1] == OUT):
                tags[token] = BEGIN if capitals[token] else OUT
    return tags


def openings(batch: Batch) -> np.ndarray:
    """Where any word may have a capital: first in the sentence, or after a mark but the comma."""
    types = batch.words.types
    initials = types.chars.take(types.bounds[:-1], mode="clip")
    is_mark = (classes_of(initials) == OTHER) & (initials != ord(","))
    opens = np.roll(is_mark.take(batch.words.ids), 1)
    opens[batch.bounds[:-1]] = True
    return opens


def drop_common_words(
    tags: np.ndarray, batch: Batch, capitals: np.ndarray, common: CommonWords, anywhere: bool
) -> np.ndarray:
    """A capitalised B that is usually written small becomes O, unless its bigram guards it."""
    is_common, is_guarded = common.look_up(batch)
    is_common &= anywhere or openings(batch)
    goes_on = np.roll(tags, -1) == INSIDE
    goes_on[batch.bounds[1:] - 1] = False
    dropped = (tags == BEGIN) & capitals & is_common & ~(goes_on & is_guarded)
    tags, heirs = np.where(dropped, OUT, tags), np.flatnonzero(dropped & goes_on) + 1
    while len(heirs):  # what is left of the span starts at its next capital
        tags[heirs] = np.where(capitals[heirs], BEGIN, OUT)
        heirs = heirs[~capitals[heirs] & goes_on[heirs]] + 1
    return tags


class Detector(Tagger):
    kind: Literal["detector"] = "detector"
    tag_set: TagSet = BIO
    classifier: Classifier
    substitutes: bool
    common: CommonWords | None
    repairs_anywhere: bool = True

    @model_validator(mode="after")
    def _classifies_tokens(self) -> Self:
        shape = (
            self.classifier.kind,
            self.classifier.rows.shape[1],
            self.classifier.classes,
            len(self.tag_set),
        )
        require(
            shape == ("nearest neighbour", TOKEN_COLUMNS, 3, 3), "the detector has the wrong shape"
        )
        return self

    @cached_property
    def _known(self) -> WeakKeyDictionary[Batch, np.ndarray]:
        return WeakKeyDictionary()

    def probabilities(self, batch: Batch) -> np.ndarray:
        """Remembered, since one round scores several stages on the same sentences."""
        if batch not in self._known:
            self._known[batch] = self.classifier.probabilities(token_rows(batch))
        return self._known[batch]

    @property
    def stages(self) -> list[str]:
        return [AS_TAGGED, *[SUBSTITUTED] * self.substitutes, *[REPAIRED] * bool(self.common)]

    def tags(self, batch: Batch, until: str = REPAIRED) -> np.ndarray:
        tags = self.probabilities(batch).argmax(axis=1).astype(np.int32)
        capitals = starts_with_capital(batch.words.types).take(batch.words.ids)
        if self.substitutes and until != AS_TAGGED:
            tags = substitute(tags, batch.bounds, capitals)
        if self.common and until == REPAIRED:
            tags = drop_common_words(tags, batch, capitals, self.common, self.repairs_anywhere)
        return tags

    def find(self, batch: Batch, confidence: bool = False) -> Spans:
        spans = self.tag_set.decode(self.tags(batch), batch.bounds)
        in_a_span = 1 - self.probabilities(batch)[spans.starts, OUT]
        return Spans(spans.starts, spans.ends, spans.labels, in_a_span)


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
