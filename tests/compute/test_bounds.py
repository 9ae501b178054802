"""For `make bounds`, which runs the kernels' tests with every index checked."""

import os

import numpy as np
import pytest

from slf_app.learners.lattice import Lattice

ONE_SENTENCE = np.array([0, 5])


@pytest.mark.skipif("NUMBA_BOUNDSCHECK" not in os.environ, reason="only under `make bounds`")
def test_an_index_out_of_bounds_is_caught():
    """It would not be if numba ignored the setting, or loaded the usual, unchecked code."""
    with pytest.raises(IndexError):
        Lattice.of_sums(
            [np.ones((6, 2), np.float32)], np.ones((5, 2), np.float32), np.arange(2), ONE_SENTENCE
        )


def test_a_lattice_of_sums_is_that_of_the_summed_scores():
    scores, added = np.random.default_rng(0).random((2, 5, 3), np.float32)
    columns = np.array([2, 0, -1])
    summed = Lattice.of_sums([scores[:2], scores[2:]], added, columns, ONE_SENTENCE)
    assert summed.table[:5] == pytest.approx(scores + added[:, columns])
