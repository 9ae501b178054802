"""The decorators of all compiled code."""

import logging
import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any, ClassVar

import numba
import numpy as np
from numba.core import caching
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher
from numba.core.runtime import rtsys

from slf_app.compute.garbage import collection_paused

_log = logging.getLogger(__name__)


@cache
def _sources_of(function: Any) -> frozenset[str]:
    """Its own file, and those of all the compiled code that it calls."""
    named = (function.__globals__.get(name) for name in function.__code__.co_names)
    callees = (getattr(each, "py_func", None) or getattr(each, "_defn", None) for each in named)
    return frozenset([function.__code__.co_filename]).union(
        *map(_sources_of, filter(None, callees))
    )


@cache
def _checksum(path: str) -> int:
    return zlib.crc32(Path(path).read_bytes())


@cache
def _keep_freed_memory() -> None:
    """glibc gives large freed arrays back to the system, and faulting their pages in again took a
    quarter of each tagging call. Once a block this large has been freed, it keeps them for reuse.
    That holds for the whole process, so it waits until a kernel is first run."""
    np.empty(31 * 2**20, np.uint8)


class _BesideTheSource(caching.InTreeCacheLocator):
    """Whether or not that place can be written to."""

    @classmethod
    def from_function(cls, function: Any, path: str) -> Any:
        return cls(function, path)


class _Places(caching.CompileResultCacheImpl):
    # Where nothing can be written, numba's own list ends in an error.
    _locator_classes = [*caching.CacheImpl._locator_classes, _BesideTheSource]  # noqa: RUF012


class _Cache(caching.FunctionCache):
    """On disk: beside the source or, where that is read-only, in the user's cache folder. What
    someone with more rights compiled beside the source is read all the same."""

    _impl_class = _Places

    def _index_key(self, signature: Any, generator: Any) -> Any:
        """numba looks only at a kernel's own file, and would keep stale code after an upgrade."""
        sources = tuple(sorted(map(_checksum, _sources_of(self._py_func))))
        return super()._index_key(signature, generator), sources

    def load_overload(self, signature: Any, context: Any) -> Any:
        """numba would first import all of its compiler and SciPy, for a quarter of a second."""
        _keep_freed_memory()
        rtsys.initialize(context)
        try:
            compiled = self._load_overload(signature, context)
        except Exception:  # a damaged pickle raises anything; the kernel is compiled again
            compiled = None
            with suppress(OSError):
                self.flush()
        compiled = compiled or self._installed(signature, context)
        if compiled is None:
            _log.info("Compiling %s", self._py_func.__qualname__)
        return compiled

    def _installed(self, signature: Any, context: Any) -> Any:
        place = _BesideTheSource(self._py_func, self._py_func.__code__.co_filename)
        if os.environ.get("NUMBA_CACHE_DIR") or place.get_cache_path() == self.cache_path:
            return None
        with suppress(Exception):
            files = caching.IndexDataCacheFile(
                place.get_cache_path(), self._impl.filename_base, place.get_source_stamp()
            )
            data = files.load(self._index_key(signature, context.codegen()))
            return data and self._impl.rebuild(context, data)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # on a full disk the kernel still runs
            super().save_overload(signature, compiled)


class _Library(JITCodeLibrary):
    """numba optimises each function, and then the module twice, to be rid of reference counts.
    Code without them needs one pass."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _Unfinished(_Library):
    """Code that is only ever linked into its callers, who optimise it and make machine code of it
    anyway. numba would do both once more for each level of calls."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    @property
    def codegen(self) -> Any:
        return SimpleNamespace(set_env=lambda *_: None) if self._finalized else self._codegen


class _Compiler(Compiler):
    library_class: ClassVar = _Library

    def __init__(self, typing: Any, target: Any, library: Any, *others: Any) -> None:
        library = self.library_class(target.codegen(), "kernel")
        library.enable_object_caching()
        super().__init__(typing, target, library, *others)


class _CalleeCompiler(_Compiler):
    library_class: ClassVar = _Unfinished


class _Kernel(CPUDispatcher):
    """Other kernels call its `callee`, which lacks all that a call from Python needs."""

    callee: Any

    @property
    def _numba_type_(self) -> Any:
        return self.callee._numba_type_

    def compile(self, signature: Any) -> Any:
        with collection_paused():
            return super().compile(signature)


def _decorator(**options: Any) -> Any:
    jit = partial(numba.njit, nogil=True, error_model="numpy", no_cfunc_wrapper=True)

    def compile_lazily(function: Callable[..., Any]) -> Any:
        dispatcher: Any = jit(**options)(function)
        if dispatcher is function:  # under NUMBA_DISABLE_JIT
            return function
        dispatcher.__class__, dispatcher._cache = _Kernel, _Cache(function)
        inner = {"no_cpython_wrapper": True, "pipeline_class": _CalleeCompiler}
        dispatcher.callee = jit(**options | inner)(function)
        return dispatcher

    return compile_lazily


# Kernels release the GIL. They check no bounds, so their callers must.
kernel = _decorator()

# For kernels that make no arrays. Without counting references they compile and start faster, and
# are cheap enough to call from another kernel's loop.
_PLAIN = {"_nrt": False, "pipeline_class": _Compiler}
plain_kernel = _decorator(**_PLAIN, fastmath=False)

# For long sums, which vectorise only if they may be reordered. The order is fixed at compile time.
reordering_kernel = _decorator(fastmath={"reassoc", "contract"})
plain_reordering_kernel = _decorator(**_PLAIN, fastmath={"reassoc", "contract"})

# For the steps of a `Routine`, which only that may call.
routine_step = _decorator(**_PLAIN, no_cpython_wrapper=True)

# For the small steps of a kernel's inner loop, where a call would cost more than the step.
inlined: Any = numba.njit(nogil=True, inline="always", error_model="numpy")


def unrolled(count: int, usual: tuple[int, ...]) -> tuple[int, ...]:
    """A hint for a kernel, which reads `len(hint) or count`. A tuple's length is part of its type,
    so each usual count gets code with its loop unrolled, and all other counts share theirs."""
    return (0,) * count if count in usual else ()
