"""A file's arrays as one Zstandard frame, where that saves space. Nothing is lost here: whoever
makes weights or vectors rounds them, and this turns the unused bits into a smaller file."""

import math
import sys

import numpy as np

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

Arrays = dict[str, np.ndarray]
Layout = list[tuple[str, str, tuple[int, ...]]]
"""The name, type and shape of each array in the frame."""

FRAME = "compressed"
_FEWEST_BYTES = 2**20
_MOST_RATIO = 500  # so that a small file cannot ask for all the memory there is
_SAMPLE_ITEMS, _WORTHWHILE_SHARE = 2**14, 0.8
# The long reach finds the keys that several tables of one vocabulary repeat.
_SETTINGS: dict[int, int] = {
    zstd.CompressionParameter.compression_level: 1,
    zstd.CompressionParameter.enable_long_distance_matching: 1,
    zstd.CompressionParameter.window_log: 25,
    zstd.CompressionParameter.min_match: 7,
}


def _planes(array: np.ndarray) -> bytes:
    """All first bytes, then all second ones and so on, since like bytes compress together."""
    return array.reshape(-1).view(np.uint8).reshape(-1, array.itemsize).T.tobytes()


def _from_planes(planes: np.ndarray, kind: np.dtype, shape: tuple[int, ...]) -> np.ndarray:
    items = np.empty((len(planes) // kind.itemsize, kind.itemsize), np.uint8)
    for number, plane in enumerate(planes.reshape(kind.itemsize, len(items))):
        items[:, number] = plane
    return items.view(kind).reshape(shape)


def _is_worthwhile(array: np.ndarray) -> bool:
    """Floats that use all their bits, as a transformer's do, are quicker to read as they are."""
    if array.dtype.kind != "f":
        return True
    sample = _planes(np.ascontiguousarray(array.reshape(-1)[-_SAMPLE_ITEMS:]))
    return len(zstd.compress(sample, 1)) < _WORTHWHILE_SHARE * len(sample)


def compress(arrays: Arrays) -> tuple[Arrays, Layout]:
    chosen = {name: array for name, array in arrays.items() if array.size and _is_worthwhile(array)}
    size = sum(array.nbytes for array in chosen.values())
    if size < _FEWEST_BYTES:
        return arrays, []
    stream = zstd.ZstdCompressor(options=_SETTINGS)
    stream.set_pledged_input_size(size)
    frame = b"".join(
        [*(stream.compress(_planes(each)) for each in chosen.values()), stream.flush()]
    )
    frame = frame.ljust(size // _MOST_RATIO + 1, b"\0")
    others = {name: array for name, array in arrays.items() if name not in chosen}
    layout = [(name, array.dtype.str, array.shape) for name, array in chosen.items()]
    return others | {FRAME: np.frombuffer(frame, np.uint8)}, layout


def decompress(arrays: Arrays, layout: Layout) -> Arrays:
    """Raises ValueError for a frame that does not fit its layout."""
    if not layout:
        return arrays
    whole = dict(arrays)
    frame = whole.pop(FRAME)
    kinds = [np.dtype(kind) for _, kind, _ in layout]
    sizes = [np.dtype(kind).itemsize * math.prod(map(int, shape)) for _, kind, shape in layout]
    is_plain = all(kind.kind in "iuf" for kind in kinds) and min(sizes) > 0
    if not is_plain or sum(sizes) > _MOST_RATIO * frame.nbytes:
        raise ValueError("its arrays are listed wrongly")
    stream, unread = zstd.ZstdDecompressor(), frame.tobytes()
    for (name, _, shape), kind, size in zip(layout, kinds, sizes, strict=True):
        try:
            planes, unread = stream.decompress(unread, size), b""
        except (zstd.ZstdError, EOFError):
            raise ValueError("its arrays cannot be unpacked") from None
        if len(planes) != size:
            raise ValueError("an array is cut short")
        whole[name] = _from_planes(np.frombuffer(planes, np.uint8), kind, shape)
    return whole
