"""The true labels of sentences that a run treats as raw text. They only ever mark a method's own
guesses as right or wrong, for the user to see."""

from functools import cached_property

import numpy as np

from slf_app.compute.keys import KeyIndex
from slf_app.compute.ragged import positions_of
from slf_app.tokens.batch import Batch, Labelled, Spans
from slf_app.tokens.phrases import sentence_fingerprints


class HiddenLabels:
    def __init__(self, labelled: Labelled | None = None) -> None:
        self._labelled = labelled

    @cached_property
    def _index(self) -> KeyIndex:
        assert self._labelled
        return KeyIndex(sentence_fingerprints(self._labelled.batch))

    def look_up(self, batch: Batch) -> tuple[np.ndarray, Spans]:
        """Which tokens' labels are known, and the true spans among those tokens."""
        known, none = np.zeros(batch.token_count, bool), np.zeros(0, np.int64)
        if self._labelled is None:
            return known, Spans(none, none, none)
        twins = self._index.find(sentence_fingerprints(batch))
        found = np.flatnonzero(
            (twins >= 0) & (self._labelled.batch.lengths[twins] == batch.lengths)
        )
        tokens = positions_of(batch.bounds[found], batch.bounds[found + 1])
        known[tokens] = True
        spans = self._labelled.select(twins[found]).spans
        return known, Spans(tokens[spans.starts], tokens[spans.ends - 1] + 1, spans.labels)

    def verdicts(self, batch: Batch, spans: Spans) -> list[bool | None]:
        """Whether each span is there with just these edges and this label."""
        known, truth = self.look_up(batch)
        true = set(
            zip(truth.starts.tolist(), truth.ends.tolist(), truth.labels.tolist(), strict=True)
        )
        guesses = zip(
            spans.starts.tolist(), spans.ends.tolist(), spans.labels.tolist(), strict=True
        )
        return [guess in true if known[guess[0]] else None for guess in guesses]
