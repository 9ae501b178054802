"""Features as learners see them: a row for each distinct thing, and a row number for each token."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from slf_app.compute.keys import distinct
from slf_app.compute.ragged import lengths_to_bounds


@dataclass(frozen=True, eq=False)
class Channel:
    """The word is one channel. A column or a word list, which the word does not
    settle, is another."""

    rows: np.ndarray
    """Each token's row."""
    wide: np.ndarray
    """Keys of the discrete features that count at every offset of the window."""
    centre: np.ndarray
    """Keys of those that count only for the token itself."""
    dense: np.ndarray
    """Real-valued features, which count at every offset."""

    @classmethod
    def of_keys(cls, rows: np.ndarray, wide: np.ndarray) -> "Channel":
        none = len(wide), 0
        return cls(rows, wide, np.empty(none, np.uint64), np.empty(none, np.float32))

    def __len__(self) -> int:
        return len(self.wide)


def stacked_rows(channels: Sequence[Channel]) -> np.ndarray:
    """Each channel's row numbers, in a table that has all their rows one after another."""
    if len(channels) == 1:
        return channels[0].rows[None]
    shifts = lengths_to_bounds(np.array([len(channel) for channel in channels])).tolist()
    return np.stack([each.rows + shift for each, shift in zip(channels, shifts, strict=False)])


def distinct_keys(matrices: Sequence[np.ndarray]) -> np.ndarray:
    keys = np.concatenate([matrix.ravel() for matrix in matrices])
    return keys[distinct(keys)[0]]
