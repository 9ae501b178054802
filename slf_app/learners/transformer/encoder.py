"""An encoder as a model file holds it: JSON and arrays, with no code."""

import re
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from pydantic import Field, JsonValue, model_validator

from slf_app.learners.transformer.pieces import Cutter
from slf_app.stored import ByteMatrix, HalfMatrix, Matrix, Stored, Vector, require

_HEAD_SPREAD = 0.02
_MAY_NAME_CODE = re.compile(r"^_|implementation|kernel_config|auto_map|custom_|quantization")


class PieceTable(Stored):
    """A vector for each word piece, a byte a number. The table is two thirds of a multilingual
    encoder, and is never trained."""

    rows: ByteMatrix
    scales: Vector

    @model_validator(mode="after")
    def _has_a_scale_for_each_row(self) -> Self:
        require(len(self.rows) == len(self.scales), "a word piece has no scale")
        return self

    @classmethod
    def of(cls, vectors: np.ndarray) -> "PieceTable":
        scales = np.maximum(vectors.max(axis=1), -vectors.min(axis=1)).clip(1e-12) / 127
        rows = np.empty(vectors.shape, np.int8)
        for first in range(0, len(rows), 4096):
            some = slice(first, first + 4096)
            rows[some] = np.rint(vectors[some] / scales[some, None])
        return cls(rows=rows, scales=scales)

    def look_up(self, pieces: np.ndarray) -> np.ndarray:
        return self.rows[pieces] * self.scales[pieces][..., None]


class Encoder(Stored):
    config: dict[str, JsonValue]
    """Names one of the architectures that `transformers` ships, and its sizes."""
    cutter: Cutter
    table: PieceTable
    layers: dict[str, HalfMatrix] = Field(min_length=1)
    """All other weights, by their names in `transformers`, each with its leading axes joined."""
    head: Matrix
    """From a word's vector to its tags, with the bias last."""

    @model_validator(mode="after")
    def _is_whole_and_holds_no_code(self) -> Self:
        require(self.cutter.piece_count <= len(self.table.rows), "a word piece has no vector")
        require(self.config == without_code(self.config), "its encoder asks for outside code")
        return self

    def for_tags(self, count: int, rng: np.random.Generator) -> "Encoder":
        """With a random head. Zeros would make all tags alike to the layers below, and a short fit
        would end before they tell the labels apart."""
        head = rng.normal(0, _HEAD_SPREAD, (len(self.head), count))
        return self.but(head=head.astype(np.float32))


def without_code(config: Mapping[str, Any]) -> dict[str, Any]:
    """Less the settings that can name code to fetch, and private ones such as a folder's path."""
    return {
        name: without_code(value) if isinstance(value, dict) else value
        for name, value in config.items()
        if not _MAY_NAME_CODE.search(name)
    }
