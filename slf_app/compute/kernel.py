"""The decorators of all compiled code."""

import logging
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

import numba
import numpy as np
from numba.core import caching
from numba.core.runtime import rtsys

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
    _locator_classes: ClassVar = [*caching.CacheImpl._locator_classes, _BesideTheSource]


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
        if numba.config.CACHE_DIR or place.get_cache_path() == self.cache_path:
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


def _decorator(**options: Any) -> Any:
    def compile_lazily(function: Callable[..., Any]) -> Any:
        dispatcher: Any = numba.njit(nogil=True, error_model="numpy", **options)(function)
        dispatcher._cache = _Cache(function)
        return dispatcher

    return compile_lazily


# Kernels release the GIL. They check no bounds, so their callers must.
kernel = _decorator()

# For kernels that make no arrays. Without counting references they compile and start faster, and
# are cheap enough to call from another kernel's loop.
plain_kernel = _decorator(_nrt=False)

# For long sums, which vectorise only if they may be reordered. The order is fixed at compile time.
reordering_kernel = _decorator(fastmath={"reassoc", "contract"})

# For the small steps of a kernel's inner loop, where a call would cost more than the step.
inlined: Any = numba.njit(nogil=True, inline="always", error_model="numpy")


def unrolled(count: int, usual: tuple[int, ...]) -> tuple[int, ...]:
    """A hint for a kernel, which reads `len(hint) or count`. A tuple's length is part of its type,
    so each usual count gets code with its loop unrolled, and all other counts share theirs."""
    return (0,) * count if count in usual else ()
