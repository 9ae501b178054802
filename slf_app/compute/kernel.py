"""The decorators of all compiled code."""

from typing import Any

import numba

# Kernels release the GIL and are cached on disk: beside the source or, where that is read-only,
# in the user's cache folder. They check no bounds, so their callers must.
kernel: Any = numba.njit(nogil=True, cache=True, error_model="numpy")

# For the small steps of a kernel's inner loop, where a call would cost more than the step.
inlined: Any = numba.njit(nogil=True, inline="always", error_model="numpy")

# For kernels that make no arrays. Without counting references they compile and start faster, and
# are cheap enough to call from another kernel's loop.
_NO_COUNTING: Any = {"_nrt": False}
plain_kernel: Any = numba.njit(nogil=True, cache=True, error_model="numpy", **_NO_COUNTING)

# For long sums, which vectorise only if they may be reordered. The order is fixed at compile time.
reordering_kernel: Any = numba.njit(
    nogil=True, cache=True, error_model="numpy", fastmath={"reassoc", "contract"}
)


def unrolled(count: int, usual: tuple[int, ...]) -> tuple[int, ...]:
    """A hint for a kernel, which reads `len(hint) or count`. A tuple's length is part of its type,
    so each usual count gets code with its loop unrolled, and all other counts share theirs."""
    return (0,) * count if count in usual else ()
