"""Large arrays are compressed in their file, and come back bit for bit."""

import json

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import save_file

from slf_app import InputError, stored


class Arrays(stored.Stored):
    keys: stored.Keys
    again: stored.Keys
    coarse: stored.Matrix
    exact: stored.Matrix
    small: stored.ByteMatrix
    empty: stored.HalfMatrix


@pytest.fixture(scope="module")
def arrays():
    rng = np.random.default_rng(0)
    keys = rng.integers(2**64, size=100_000, dtype=np.uint64)
    return Arrays(
        keys=keys,
        again=keys[:-5],
        coarse=rng.normal(size=(5000, 85)).round().astype(np.float32),
        exact=rng.normal(size=(100, 100)).astype(np.float32),
        small=rng.integers(-4, 4, (9001, 128), np.int8),
        empty=np.zeros((7, 0), np.float16),
    )


def test_arrays_come_back_whole_from_a_smaller_file(arrays, tmp_path):
    stored.save(arrays, tmp_path / "file")
    for name, array in stored.load(Arrays, tmp_path / "file"):
        np.testing.assert_array_equal(array, getattr(arrays, name), strict=True)
    assert (tmp_path / "file").stat().st_size < 0.4 * sum(array.nbytes for _, array in arrays)


def test_weights_that_are_nearly_all_zero_are_compressed_too(arrays, tmp_path):
    sparse = np.eye(2000, dtype=np.float32)
    few = {"keys": arrays.keys[:1], "again": arrays.keys[:1], "small": arrays.small[:1]}
    stored.save(arrays.but(coarse=sparse, **few), tmp_path / "file")
    np.testing.assert_array_equal(stored.load(Arrays, tmp_path / "file").coarse, sparse)
    assert (tmp_path / "file").stat().st_size < sparse.nbytes / 100


@pytest.mark.parametrize(
    "entry",
    [
        ["00000", "<u8", [10**12]],
        ["00000", "<u8", [-1]],
        ["00000", "<u8", [200_000]],
        ["00000", "<u8", ["many"]],
        ["00000", "O", [100_000]],
        ["00000", "no type", [100_000]],
        ["00000"],
        None,
    ],
)
def test_a_damaged_layout_or_frame_is_refused(arrays, tmp_path, entry):
    stored.save(arrays, path := tmp_path / "file")
    with safe_open(path, "numpy") as file:
        header = json.loads(file.metadata()["slf"])
        held = {name: file.get_tensor(name) for name in list(file.keys())}
    if entry:
        header["compressed"][0] = entry
    else:
        held["compressed"] = held["compressed"][3:].copy()
    save_file(held, path, {"slf": json.dumps(header)})
    with pytest.raises(InputError, match="damaged"):
        stored.load(Arrays, path)
