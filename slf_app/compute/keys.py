"""Strings as 64-bit keys, so that kernels can compare and look them up. Key 0 means "none".

Model files hold these keys: the hash is part of the file format.
"""

import secrets
from typing import Any

import numpy as np

from slf_app.compute.kernel import inlined, kernel
from slf_app.compute.lanes import LOOKAHEAD, prefetch

_PRIME = np.uint64(0x100000001B3)
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
# Chosen anew in each process, so that no file can be crafted to make lookups collide.
_SPREAD = np.uint64(secrets.randbits(64) | 1)


@inlined
def absorb(state: Any, value: Any) -> Any:
    state = (state ^ np.uint64(value)) * _MIXER
    return state ^ (state >> _HALF)


@inlined
def seed_of(salt: Any) -> Any:
    return absorb(_PRIME, salt)


@kernel
def string_keys(chars: np.ndarray, starts: np.ndarray, ends: np.ndarray, salt: int) -> np.ndarray:
    keys = np.empty(len(starts), np.uint64)
    for index in range(len(starts)):
        state = seed_of(salt)
        for position in range(np.uintp(starts[index]), np.uintp(ends[index])):
            state = absorb(state, chars[position])
        keys[index] = state
    return keys


@kernel
def _pair_keys(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    keys = np.empty(len(left), np.uint64)
    for index in range(len(left)):
        keys[index] = absorb(seed_of(left[index]), right[index])
    return keys


def pair_keys(left: np.ndarray | int, right: np.ndarray | int) -> np.ndarray:
    """One key for each pair of keys or small numbers."""
    pairs = np.broadcast_arrays(np.asarray(left, np.uint64), np.asarray(right, np.uint64))
    return _pair_keys(*(side.flatten() for side in pairs)).reshape(pairs[0].shape)


def _empty_slots(count: int) -> np.ndarray:
    return np.full(1 << max(4, (2 * count).bit_length()), -1, np.int32)


@inlined
def _first_slot(slots: Any, key: Any, spread: Any) -> Any:
    return np.int64((key * spread) >> _HALF) & (len(slots) - 1)


@inlined
def _probe(slots: Any, keys: Any, key: Any, spread: Any) -> Any:
    """The slot that holds `key`, or the empty one where it belongs."""
    slot = _first_slot(slots, key, spread)
    while slots[slot] >= 0 and keys[slots[slot]] != key:
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@kernel
def _insert(slots: np.ndarray, keys: np.ndarray, spread: np.uint64) -> np.ndarray:
    firsts = np.empty(len(keys), np.int32)
    for position in range(len(keys)):
        slot = _probe(slots, keys, keys[position], spread)
        if slots[slot] < 0:
            slots[slot] = position
        firsts[position] = slots[slot]
    return firsts


@inlined
def position_of(index: Any, key: Any) -> Any:
    """`index` is a KeyIndex's `parts`."""
    return index[0][_probe(index[0], index[1], key, index[2])]


@kernel
def _find(index: Any, wanted: np.ndarray) -> np.ndarray:
    found = np.empty(len(wanted), np.int32)
    slots, keys, spread = index
    for position in range(len(wanted)):
        if position + 2 * LOOKAHEAD < len(wanted):
            prefetch(slots, _first_slot(slots, wanted[position + 2 * LOOKAHEAD], spread))
            prefetch(keys, slots[_first_slot(slots, wanted[position + LOOKAHEAD], spread)])
        found[position] = slots[_probe(slots, keys, wanted[position], spread)]
    return found


class KeyIndex:
    """The position of each key in an array, for many keys at once."""

    def __init__(self, keys: np.ndarray) -> None:
        self.parts = _empty_slots(len(keys)), np.require(keys, np.uint64, ["C", "W"]), _SPREAD
        _insert(*self.parts)

    def find(self, wanted: np.ndarray) -> np.ndarray:
        """Positions in the shape of `wanted`, with -1 for a key that is not there."""
        flat = np.ascontiguousarray(wanted, np.uint64).ravel()
        return _find(self.parts, flat).reshape(wanted.shape)


def distinct(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each distinct key first occurs, and for every key the number of its distinct one."""
    firsts = _insert(_empty_slots(len(keys)), keys, _SPREAD)
    positions = np.flatnonzero(firsts == np.arange(len(keys), dtype=np.int32))
    numbers = np.empty(len(keys), np.int32)
    numbers[positions] = np.arange(len(positions), dtype=np.int32)
    return positions, numbers.take(firsts)
