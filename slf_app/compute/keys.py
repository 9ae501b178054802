"""Strings as 64-bit keys, so that kernels can compare and look them up. Key 0 means "none".

Model files hold these keys: the hash is part of the file format.
"""

import secrets
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from slf_app.compute.kernel import inlined, kernel, plain_kernel
from slf_app.compute.lanes import LOOKAHEAD, prefetch

_PRIME, _MIXER = 0x100000001B3, 0x9E3779B97F4A7C15
_HALF = np.uint64(32)
# Chosen anew in each process, so that no file can be crafted to make lookups collide.
SPREAD = np.uint64(secrets.randbits(64) | 1)


def _absorbed(builder: Any, state: Any, value: Any) -> Any:
    state = builder.mul(builder.xor(state, value), state.type(_MIXER))
    return builder.xor(state, builder.lshr(state, state.type(32)))


def _hashing(salted: bool) -> Any:
    """The hash is written as instructions: it is called in so many places that inlining it as
    Python took seconds to compile."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        state = values[0].type(_PRIME) if salted else values[0]
        for value in values if salted else values[1:]:
            state = _absorbed(builder, state, value)
        return state

    return emit


_KEY = types.uint64
absorb: Any = intrinsic(lambda _, state, value: (_KEY(_KEY, _KEY), _hashing(False)))
seed_of: Any = intrinsic(lambda _, salt: (_KEY(_KEY), _hashing(True)))
pair_key: Any = intrinsic(lambda _, left, right: (_KEY(_KEY, _KEY), _hashing(True)))


@plain_kernel
def key_of(chars: np.ndarray, start: int, end: int, salt: int) -> np.uint64:
    state = seed_of(salt)
    for position in range(start, end):
        state = absorb(state, chars[np.uintp(position)])
    return state


@plain_kernel
def _string_keys(
    chars: np.ndarray, starts: np.ndarray, ends: np.ndarray, salt: int, keys: np.ndarray
) -> None:
    for index in range(len(starts)):
        keys[index] = key_of(chars, starts[index], ends[index], salt)


def string_keys(chars: np.ndarray, starts: np.ndarray, ends: np.ndarray, salt: int) -> np.ndarray:
    _string_keys(chars, starts, ends, salt, keys := np.empty(len(starts), np.uint64))
    return keys


@plain_kernel
def _write_pairs(left: np.ndarray, right: np.ndarray, keys: np.ndarray) -> None:
    for index in range(len(left)):
        keys[index] = pair_key(left[index], right[index])


def _pair_keys(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    _write_pairs(left, right, keys := np.empty(len(left), np.uint64))
    return keys


def pair_keys(left: np.ndarray | int, right: np.ndarray | int) -> np.ndarray:
    """One key for each pair of keys or small numbers."""
    pairs: Any = np.asarray(left, np.uint64), np.asarray(right, np.uint64)
    if pairs[0].ndim == 1 and pairs[0].shape == pairs[1].shape:
        return _pair_keys(*map(np.ascontiguousarray, pairs))
    pairs = np.broadcast_arrays(*pairs)
    return _pair_keys(*(side.flatten() for side in pairs)).reshape(pairs[0].shape)


def empty_slots(count: int) -> np.ndarray:
    return np.full(1 << max(4, (2 * count).bit_length()), -1, np.int32)


@inlined
def _first_slot(slots: Any, key: Any, spread: Any) -> Any:
    return np.int64((key * spread) >> _HALF) & (len(slots) - 1)


@plain_kernel
def probe(slots: Any, keys: Any, key: Any, spread: Any) -> Any:
    """The slot that holds `key`, or the empty one where it belongs."""
    slot = _first_slot(slots, key, spread)
    while slots[slot] >= 0 and keys[slots[slot]] != key:
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@plain_kernel
def _insert(slots: np.ndarray, keys: np.ndarray, spread: np.uint64) -> None:
    for position in range(len(keys)):
        slot = probe(slots, keys, keys[position], spread)
        if slots[slot] < 0:
            slots[slot] = position


@plain_kernel
def position_of(index: Any, key: Any) -> Any:
    """`index` is a KeyIndex's `parts`."""
    return index[0][probe(index[0], index[1], key, index[2])]


@plain_kernel
def _put(index: Any, new: np.ndarray, first: int) -> None:
    slots, keys, spread = index
    for number in range(len(new)):
        keys[first + number] = new[number]
        slot = probe(slots, keys, new[number], spread)
        if new[number] and slots[slot] < 0:
            slots[slot] = first + number


@plain_kernel
def write_positions(index: Any, wanted: np.ndarray, found: np.ndarray) -> None:
    slots, keys, spread = index
    for position in range(-2 * LOOKAHEAD, len(wanted)):
        if position + 2 * LOOKAHEAD < len(wanted):
            prefetch(slots, _first_slot(slots, wanted[position + 2 * LOOKAHEAD], spread))
        if 0 <= position + LOOKAHEAD < len(wanted):
            prefetch(keys, slots[_first_slot(slots, wanted[position + LOOKAHEAD], spread)])
        if position >= 0:
            found[position] = position_of(index, wanted[position])


@plain_kernel
def write_firsts(keys: np.ndarray, slots: np.ndarray, spread: np.uint64, out: np.ndarray) -> None:
    """For each key, where it first occurs. `slots` is scratch, as long as `empty_slots` gives."""
    size = 16
    while size <= 2 * len(keys):
        size *= 2
    used = slots[:size]
    for slot in range(size):
        used[slot] = -1
    for position in range(len(keys)):
        slot = probe(used, keys, keys[position], spread)
        if used[slot] < 0:
            used[slot] = position
        out[position] = used[slot]


@kernel
def _find_or_number(index: Any, wanted: np.ndarray, first: int) -> tuple[np.ndarray, np.ndarray]:
    found, missing, count = np.empty(len(wanted), np.int32), np.empty(len(wanted), np.int64), 0
    write_positions(index, wanted, found)
    for position in range(len(found)):
        if found[position] < 0:
            found[position], missing[count] = first + count, position
            count += 1
    return found, missing[:count]


class KeyIndex:
    """The position of each key in an array, for many keys at once."""

    def __init__(self, keys: np.ndarray) -> None:
        self.parts = empty_slots(len(keys)), np.require(keys, np.uint64, ["C", "W"]), SPREAD
        _insert(*self.parts)

    @classmethod
    def with_room(cls, count: int) -> "KeyIndex":
        """An empty one, to `put` keys into."""
        index = cls.__new__(cls)
        index.parts = empty_slots(count), np.zeros(count, np.uint64), SPREAD
        return index

    @property
    def keys(self) -> np.ndarray:
        return self.parts[1]

    def put(self, keys: np.ndarray, first: int) -> None:
        """At the positions from `first` on, which must be free and within its room."""
        _put(self.parts, keys, first)

    def find_or_number(self, wanted: np.ndarray, first: int) -> tuple[np.ndarray, np.ndarray]:
        """As `find`, but keys that are not there count up from `first`. With their places."""
        return _find_or_number(self.parts, wanted, first)

    def find(self, wanted: np.ndarray) -> np.ndarray:
        """Positions in the shape of `wanted`, with -1 for a key that is not there."""
        found = np.empty(wanted.shape, np.int32)
        write_positions(self.parts, np.ascontiguousarray(wanted, np.uint64).ravel(), found.ravel())
        return found


@kernel
def numbered(keys: np.ndarray, spread: np.uint64) -> tuple[np.ndarray, np.ndarray]:
    """`distinct`, for kernels. The table grows with the distinct keys, so it stays in the cache."""
    firsts, seen = np.empty(len(keys), np.int64), np.empty(len(keys), np.uint64)
    numbers, count, position, size = np.empty(len(keys), np.int32), 0, 0, 256
    while position < len(keys):
        slots = np.empty(size, np.int32)
        for slot in range(size):
            slots[slot] = -1
        for number in range(count):
            slots[probe(slots, seen, seen[number], spread)] = number
        while position < len(keys) and 4 * count < size:
            slot = probe(slots, seen, keys[position], spread)
            if slots[slot] < 0:
                slots[slot], seen[count], firsts[count] = count, keys[position], position
                count += 1
            numbers[position] = slots[slot]
            position += 1
        size *= 4
    return firsts[:count], numbers


def distinct(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each distinct key first occurs, and for every key the number of its distinct one."""
    firsts, numbers = numbered(keys, SPREAD)
    return firsts.copy(), numbers


@kernel
def distinct_strings(
    chars: np.ndarray, starts: np.ndarray, ends: np.ndarray, spread: np.uint64
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct strings' characters and bounds, and each string's number among them."""
    keys = np.empty(len(starts), np.uint64)
    _string_keys(chars, starts, ends, np.int64(0), keys)
    firsts, numbers = numbered(keys, spread)
    bounds = np.zeros(len(firsts) + 1, np.int64)
    for number, first in enumerate(firsts):
        bounds[number + 1] = bounds[number] + ends[first] - starts[first]
    joined = np.empty(bounds[-1], chars.dtype)
    for number, first in enumerate(firsts):
        for at in range(ends[first] - starts[first]):
            joined[np.uintp(bounds[number] + at)] = chars[np.uintp(starts[first] + at)]
    return joined, bounds, numbers
