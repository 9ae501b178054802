"""Spans as one tag number a token, which is how learners see them."""

from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from slf_app.compute.kernel import plain_kernel
from slf_app.compute.ragged import positions_of
from slf_app.documents import limits
from slf_app.documents.corpus import Task
from slf_app.stored import Stored, require
from slf_app.tokens.batch import Labelled, Spans
from slf_app.tokens.schemes import OUTSIDE, SCHEMES, Tag


class TagSet(Stored):
    labels: tuple[str, ...] = Field(min_length=1, max_length=limits.LABELS)
    scheme: Literal["iob2", "iobes", "tokens"]

    @model_validator(mode="after")
    def _labels_differ(self) -> Self:
        require(len(set(self.labels)) == len(self.labels), "a label is listed twice")
        return self

    @property
    def task(self) -> Task:
        return "tokens" if self.scheme == "tokens" else "spans"

    @cached_property
    def tags(self) -> list[Tag]:
        if self.scheme == "tokens":
            return [Tag("S", label) for label in self.labels]
        roles = dict.fromkeys(SCHEMES[self.scheme])
        return [Tag(OUTSIDE, ""), *(Tag(role, label) for label in self.labels for role in roles)]

    def __len__(self) -> int:
        return len(self.tags)

    @cached_property
    def names(self) -> list[str]:
        if self.scheme == "tokens":
            return list(self.labels)
        return [f"{role}-{label}" if label else role for role, label in self.tags]

    @cached_property
    def label_numbers(self) -> np.ndarray:
        """Each tag's label, and -1 for outside."""
        numbers = {label: number for number, label in enumerate(self.labels)}
        return np.array([numbers.get(tag.label, -1) for tag in self.tags], np.int64)

    @cached_property
    def continuing(self) -> np.ndarray:
        return np.array([tag.role in "IE" for tag in self.tags])

    @cached_property
    def allowed(self) -> np.ndarray:
        """Which tag (column) may follow which (row). The last of each is the sentence's edge."""
        roles = np.array([*(tag.role for tag in self.tags), OUTSIDE])
        labels = np.append(self.label_numbers, -1)
        is_open = np.isin(roles, ["B", "I"])[:, None]
        may_close = ~is_open | (self.scheme != "iobes")
        goes_on = is_open & (labels[:, None] == labels)
        return np.where(np.append(self.continuing, False), goes_on, may_close)

    def by_label(self, marginals: np.ndarray, label_count: int) -> np.ndarray:
        """From [token, tag] to [token, label]. Labels past its own get zeros."""
        is_of_label = self.label_numbers[:, None] == np.arange(label_count)
        return marginals @ is_of_label.astype(np.float32)

    def encode(self, spans: Spans, token_count: int) -> np.ndarray:
        tags = np.zeros(token_count, np.int32)
        if self.scheme == "tokens":
            tags[spans.starts] = spans.labels
            return tags
        letters = SCHEMES[self.scheme]
        roles = list(dict.fromkeys(letters))
        first, inner, last, only = (roles.index(letter) for letter in letters)
        base, lengths = 1 + spans.labels * len(roles), spans.ends - spans.starts
        tags[positions_of(spans.starts, spans.ends)] = (base + inner).repeat(lengths)
        tags[spans.ends - 1] = base + last
        tags[spans.starts] = base + np.where(lengths == 1, only, first)
        return tags

    def possible(self, labelled: Labelled) -> np.ndarray:
        """[token, tag]: whether the labels leave that tag open there."""
        spans, count = labelled.spans, labelled.batch.token_count
        given = self.encode(spans, count)[:, None] == np.arange(len(self))
        if labelled.unknown is None:
            return given
        unmarked = np.pad(labelled.unknown, ((0, 0), (0, 1)))[:, self.label_numbers]
        unmarked[spans.ends[spans.ends < count]] &= ~self.continuing  # a marked span ends there
        if self.task == "tokens":  # which has no outside to fall back on
            given[unmarked.any(axis=1)] = False
        return given | unmarked

    def decode(self, tags: np.ndarray, bounds: np.ndarray) -> Spans:
        """A tag that cannot continue the span before it starts a new one. `tags` begins at the
        token `bounds[0]`."""
        spans = np.empty((3, len(tags)), np.int64)
        return Spans(*spans[:, : write_spans(tags, bounds, self.for_spans, spans)].copy())

    @property
    def for_spans(self) -> tuple[np.ndarray, ...]:
        return self.label_numbers, self.continuing, self.allowed


@plain_kernel
def write_spans(tags: np.ndarray, bounds: np.ndarray, tag_set: Any, spans: np.ndarray) -> int:
    """The rows of `spans` are starts, ends and labels. Returns their number."""
    labels, continuing, allowed = tag_set
    found, shift = 0, bounds[0]
    for sentence in range(len(bounds) - 1):
        first = bounds[sentence] - shift
        for token in range(first, bounds[sentence + 1] - shift):
            tag = tags[token]
            if labels[tag] < 0:
                continue
            if not (token > first and continuing[tag] and allowed[tags[token - 1], tag]):
                spans[0, found], spans[2, found] = shift + token, labels[tag]
                found += 1
            spans[1, found - 1] = shift + token + 1
    return found
