"""L-BFGS in single precision, with a diagonal preconditioner.

SciPy's has neither, and with millions of weights its bookkeeping costs far more than the CRF does.
"""

from collections import deque
from collections.abc import Callable

import numpy as np

from slf_app import progress
from slf_app.compute.kernel import reordering_kernel

_MEMORY = 5
_SUFFICIENT_DECREASE = 1e-4
_PATIENCE = 5
_BLOCK = 4096

Objective = Callable[[np.ndarray, np.ndarray], float]
"""Takes a point and an array to write the gradient to, and returns the value."""


@reordering_kernel
def dot(left: np.ndarray, right: np.ndarray) -> float:
    result = 0.0
    for first in range(0, len(left), _BLOCK):  # single precision within a block, double across them
        some = left[first : first + _BLOCK]
        others = right[first : first + _BLOCK]
        part = np.float32(0)
        for position in range(len(some)):
            part += some[position] * others[position]
        result += float(part)
    return result


@reordering_kernel
def add_scaled(target: np.ndarray, base: np.ndarray, factor: float, step: np.ndarray) -> None:
    for position in range(len(target)):
        target[position] = base[position] + np.float32(factor) * step[position]


@reordering_kernel
def _nudge(target: np.ndarray, factor: float, step: np.ndarray) -> None:
    for position in range(len(target)):
        target[position] += np.float32(factor) * step[position]


def minimise(
    objective: Objective, start: np.ndarray, curvature: np.ndarray, steps: int, tolerance: float
) -> np.ndarray:
    """`curvature` guesses the Hessian's diagonal. The search ends when the last few steps together
    gained less than `tolerance` of the value."""
    point, gradient = start, np.empty_like(start)
    trial, trial_gradient, direction = (np.empty_like(start) for _ in range(3))
    inverse, scale = 1 / curvature, 1.0
    history: deque[tuple[np.ndarray, np.ndarray, float]] = deque()
    values = [objective(point, gradient)]
    for _ in progress.track(range(steps), "Fitting", steps):
        direction[:] = gradient
        shares = []
        for moved, change, product in reversed(history):
            shares.append(dot(moved, direction) / product)
            _nudge(direction, -shares[-1], change)
        direction *= inverse
        direction *= np.float32(scale)
        for moved, change, product in history:
            _nudge(direction, shares.pop() - dot(change, direction) / product, moved)
        slope = dot(gradient, direction)
        if not slope > 0:
            break
        length = 1.0 if history else min(1.0, values[-1] / slope)
        for _ in range(20):
            add_scaled(trial, point, -length, direction)
            value = objective(trial, trial_gradient)
            if value <= values[-1] - _SUFFICIENT_DECREASE * length * slope:
                break
            length *= 0.3
        else:
            break  # rounding hides whatever is left to gain
        # The old point and gradient become the newest pair, and the oldest pair the next trial.
        moved = np.subtract(trial, point, out=point)
        change = np.subtract(trial_gradient, gradient, out=gradient)
        point, gradient = trial, trial_gradient
        if (product := dot(moved, change)) > 0:
            scale = product / dot(np.multiply(change, inverse, out=direction), change)
            history.append((moved, change, product))
        spare = (
            history.popleft()
            if len(history) > _MEMORY
            else (np.empty_like(start), np.empty_like(start))
        )
        trial, trial_gradient = spare[0], spare[1]
        values.append(value)
        if len(values) > _PATIENCE and values[-1 - _PATIENCE] - value < tolerance * value:
            break
    return point
