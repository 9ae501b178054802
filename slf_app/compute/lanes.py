"""Eight floats as one value, for kernels.

A row of tag scores is too short for LLVM's loop vectoriser, which falls back to scalar code. These
intrinsics emit vector instructions outright, and LLVM lowers them to AVX, SSE or NEON.
Arrays are float32 and contiguous, and are addressed by flat position.
"""

import math
import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 8
CACHE_LINE = 16  # floats
LOOKAHEAD = 16  # how many steps early a loop asks for what it will read
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


def padded_width(width: int) -> int:
    return -(-width // LANES) * LANES


def pad(array: np.ndarray, fill: float | np.floating = 0.0) -> np.ndarray:
    """A float32 copy whose last axis is a whole number of lanes."""
    width = array.shape[-1]
    padded = np.full((*array.shape[:-1], padded_width(width)), fill, np.float32)
    padded[..., :width] = array
    return padded


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


_lanes = _LanesType()


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), _VECTOR.as_pointer())


def _is_flat_float32(array: Any) -> bool:
    return array.dtype == types.float32 and array.layout == "C"


@intrinsic
def _load(_: Any, array: Any, position: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        return builder.load(address, align=4, typ=_VECTOR)

    return (_lanes(array, types.intp), emit) if _is_flat_float32(array) else None


@intrinsic
def _store(_: Any, array: Any, position: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return (types.void(array, types.intp, _lanes), emit) if _is_flat_float32(array) else None


@intrinsic
def _prefetch(_: Any, array: Any, position: Any) -> Any:
    """Start loading a cache line that is wanted soon. Any position is safe."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments)
        address = builder.bitcast(address, cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *map(cgutils.int32_t, (0, 3, 1))])  # read, keep, data

    return types.void(array, types.intp), emit


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), LANES), order)
    return builder.shuffle_vector(vector, vector, mask)


@intrinsic
def _splat(_: Any, number: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        blank = ir.Constant(_VECTOR, ir.Undefined)
        first = builder.insert_element(blank, arguments[0], cgutils.int32_t(0))
        return _shuffle(builder, first, [0] * LANES)

    return _lanes(types.float32), emit


@intrinsic
def _exp(_: Any, exponent: Any) -> Any:
    """For exponents within 80 of zero: a whole power of two, times a Taylor series for the rest."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def plus_times(base: Any, left: Any, right: Any) -> Any:
            return _add(builder, base, _multiply(builder, left, right))

        integers = ir.VectorType(ir.IntType(32), LANES)
        rounder = _VECTOR(1.5 * 2**23 + 127)  # leaves the biased power in the lowest bits
        rounded = plus_times(rounder, arguments[0], _VECTOR(1 / math.log(2)))
        rest = plus_times(arguments[0], builder.fsub(rounded, rounder), _VECTOR(-math.log(2)))
        series = _VECTOR(1 / math.factorial(6))
        for degree in reversed(range(6)):
            series = plus_times(_VECTOR(1 / math.factorial(degree)), series, rest)
        power = builder.shl(builder.bitcast(rounded, integers), integers(23))
        return builder.fmul(series, builder.bitcast(power, _VECTOR))

    return _lanes(_lanes), emit


def _add(builder: Any, left: Any, right: Any) -> Any:
    return builder.fadd(left, right, flags=["contract"])


def _multiply(builder: Any, left: Any, right: Any) -> Any:
    return builder.fmul(left, right, flags=["contract"])


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def _pairwise(combine: Any) -> Any:
    def typed(_: Any, left: Any, right: Any) -> Any:
        return _lanes(_lanes, _lanes), lambda _, builder, __, values: combine(builder, *values)

    return intrinsic(typed)


def _across(combine: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = arguments[0]
        for step in (4, 2, 1):
            swapped = _shuffle(builder, vector, [lane ^ step for lane in range(LANES)])
            vector = combine(builder, vector, swapped)
        return builder.extract_element(vector, cgutils.int32_t(0))

    return intrinsic(lambda _, vector: (types.float32(_lanes), emit))


def _define(symbol: Any, combine: Any) -> None:
    def typer(left: Any, right: Any) -> Any:
        return _lanes if left == right == _lanes else None

    type_callable(symbol)(lambda _: typer)
    lower_builtin(symbol, _LanesType, _LanesType)(
        lambda _, builder, __, values: combine(builder, *values)
    )


for _symbol, _combine in ((operator.add, _add), (operator.iadd, _add), (operator.mul, _multiply)):
    _define(_symbol, _combine)

load: Any = _load
store: Any = _store
prefetch: Any = _prefetch
splat: Any = _splat
exp: Any = _exp
maximum: Any = _pairwise(_larger)
total: Any = _across(_add)
largest: Any = _across(_larger)
