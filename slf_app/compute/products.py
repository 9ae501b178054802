"""A matrix product whose rows do not depend on each other.

BLAS rounds a row differently by how many rows stand beside it. A word that is compiled once and
kept must come out the same whichever text it came in.
"""

from typing import Any

import numpy as np

from slf_app.compute.kernel import inlined, kernel
from slf_app.compute.lanes import LANES, load, splat, store

_STRIP = 2 * LANES


def in_strips(weights: np.ndarray) -> np.ndarray:
    """[strip of columns, row, column in the strip], as `multiply` wants its right side."""
    rows, columns = weights.shape
    padded = np.pad(weights, ((0, 0), (0, -columns % _STRIP)))
    return np.ascontiguousarray(padded.reshape(rows, -(-columns // _STRIP), _STRIP).swapaxes(0, 1))


@inlined
def _plus(sums: Any, value: Any, left: Any, right: Any) -> Any:
    return sums[0] + splat(value) * left, sums[1] + splat(value) * right


@inlined
def _keep(target: Any, position: Any, sums: Any) -> None:
    store(target, position, sums[0])
    store(target, position + LANES, sums[1])


@kernel
def multiply(values: np.ndarray, strips: np.ndarray, out: np.ndarray) -> None:
    """Four rows at a time, whose sums stay in registers."""
    size, last = len(strips) * _STRIP, len(values) - 1
    block = np.empty((4, size), np.float32)
    for row in range(0, len(values), 4):
        second, third, fourth = min(row + 1, last), min(row + 2, last), min(row + 3, last)
        for strip in range(len(strips)):
            a = b = c = d = splat(0), splat(0)
            for inner in range(values.shape[1]):
                at = (strip * values.shape[1] + inner) * _STRIP
                left, right = load(strips, at), load(strips, at + LANES)
                a = _plus(a, values[np.uintp(row), inner], left, right)
                b = _plus(b, values[np.uintp(second), inner], left, right)
                c = _plus(c, values[np.uintp(third), inner], left, right)
                d = _plus(d, values[np.uintp(fourth), inner], left, right)
            for number, sums in enumerate((a, b, c, d)):
                _keep(block, number * size + strip * _STRIP, sums)
        for number in range(min(4, len(values) - row)):
            for column in range(out.shape[1]):
                out[np.uintp(row + number), column] = block[number, column]
