"""What the fast path stands on: compiled kernels, SIMD lanes, threads and hashed keys."""

import numpy as np

# glibc gives large freed arrays back to the system, and faulting their pages in again took a
# quarter of each tagging call. Once a block this large has been freed, it keeps them for reuse.
np.empty(31 * 2**20, np.uint8)
