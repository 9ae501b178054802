"""Many kernels in one call from Python.

Handing a kernel an array costs as much as tagging a word, so a routine's steps get theirs in
bundles, which are laid out once. Each step is compiled alone and when it is first reached, so a
text waits only for the steps that it needs.
"""

import zlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import intrinsic, models, register_model

from slf_app.compute.kernel import plain_kernel


class _BundleType(types.Type):
    def __init__(self, fields: dict[str, tuple[Any, int]]) -> None:
        self.fields = fields
        super().__init__(f"Bundle{zlib.crc32(str(fields).encode()):x}")

    @property
    def key(self) -> Any:
        return tuple(self.fields.items())


register_model(_BundleType)(models.OpaqueModel)


@infer_getattr
class _Fields(AttributeTemplate):
    key = _BundleType

    def generic_resolve(self, bundle: _BundleType, name: str) -> Any:  # type: ignore[override]
        return bundle.fields[name][0] if name in bundle.fields else None


def _field(context: Any, builder: Any, bundle: _BundleType, address: Any, name: str) -> Any:
    kind, place = bundle.fields[name]
    pointer = context.get_value_type(kind).as_pointer()
    return cgutils.pointer_add(builder, address, 8 * place, pointer)


@lower_getattr_generic(_BundleType)
def _read(context: Any, builder: Any, bundle: _BundleType, address: Any, name: str) -> Any:
    return builder.load(_field(context, builder, bundle, address, name))


@lower_setattr_generic(_BundleType)
def _write(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    bundle, given = signature.args
    value = context.cast(builder, values[1], given, bundle.fields[name][0])
    builder.store(value, _field(context, builder, bundle, values[0], name))


def _laid_out(value: Any) -> Iterator[int]:
    """In words of 64 bits, as numba holds it. An array has no owner, so nothing counts it."""
    if isinstance(value, np.ndarray):
        yield from (0, 0, value.size, value.itemsize, value.ctypes.data)
        yield from (*value.shape, *value.strides)
    elif isinstance(value, tuple):
        for part in value:
            yield from _laid_out(part)
    elif isinstance(value, float):
        yield int(np.float64(value).view(np.int64))
    else:
        assert value is None or type(value) in (int, np.int64, np.uint64), "it has no 64 bits"
        yield int(np.uint64(value).view(np.int64)) if type(value) is np.uint64 else int(value or 0)


class Bundle:
    """Arrays, numbers, None and tuples of those, which a step reads as attributes. A step may
    change the whole numbers, and Python finds them at their `places` in `numbers`."""

    def __init__(self, **values: Any) -> None:
        self.values, self.places, words = values, dict[str, int](), list[int]()
        for name, value in values.items():
            self.places[name] = len(words)
            words += _laid_out(value)
        self.words = np.array(words, np.int64)
        self.numbers: Any = self.words.data
        kinds = {name: (numba.typeof(values[name]), at) for name, at in self.places.items()}
        self.kind = _BundleType(kinds)

    def __getitem__(self, name: str) -> Any:
        value = self.values[name]
        return self.numbers[self.places[name]] if type(value) is int else value

    def __setitem__(self, name: str, number: int) -> None:
        self.numbers[self.places[name]] = number


class Step(NamedTuple):
    work: Callable[..., int]
    """A `routine_step` of its tables and the shared bundle, or a Python function of the latter. It
    returns 0, or else a status that ends the routine."""
    tables: Bundle | None = None
    needs: int = 0
    """It is skipped unless these bits are set in the first field of the shared bundle."""


def _typed_call(_: Any, function: Any, tables: Any, shared: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kinds, convention = (types.voidptr, types.voidptr), context.call_conv
        function_type = convention.get_function_type(types.int64, kinds)
        callee = builder.inttoptr(values[0], function_type.as_pointer())
        bundles = [builder.inttoptr(each, cgutils.voidptr_t) for each in values[1:]]
        fault, status = convention.call_function(builder, callee, types.int64, kinds, bundles)
        with cgutils.if_unlikely(builder, fault.is_error):
            convention.return_status_propagate(builder, fault)
        return status

    return types.int64(types.int64, types.int64, types.int64), emit


_call: Any = intrinsic(_typed_call)
_CODE, _TABLES, _SHARED, _NEEDS = range(4)


@plain_kernel
def _run(program: np.ndarray, shared: np.ndarray, first: int) -> int:
    """Returns the number of the first step that has no code, or a step's status, negated."""
    for step in range(first, len(program)):
        if not program[step, _NEEDS] & ~shared[0]:
            if not program[step, _CODE]:
                return step
            status = _call(program[step, _CODE], program[step, _TABLES], program[step, _SHARED])
            if status:
                return -status
    return len(program)


class Routine:
    """For one thread at a time."""

    def __init__(self, steps: Sequence[Step], shared: Bundle) -> None:
        self._steps, self._shared = steps, shared
        rows = [
            (0, tables.words.ctypes.data if tables else 0, shared.words.ctypes.data, needs)
            for _, tables, needs in steps
        ]
        self._program = np.array(rows, np.int64)

    def _compile(self, number: int) -> None:
        step: Any = self._steps[number]
        kinds = step.tables.kind, self._shared.kind
        step.work.compile(types.int64(*kinds))
        compiled = step.work.overloads[kinds]
        address = compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)
        self._program[number, _CODE] = address

    def compile_all(self) -> None:
        for number, step in enumerate(self._steps):
            if step.tables:
                self._compile(number)

    def run(self) -> int:
        """Returns 0, or the status of the step that ended it."""
        steps, at = self._steps, 0
        while 0 <= (at := _run(self._program, self._shared.words, at)) < len(steps):
            if steps[at].tables:
                self._compile(at)
            elif status := steps[at].work(self._shared):
                return status
            else:
                at += 1
        return -at if at < 0 else 0
