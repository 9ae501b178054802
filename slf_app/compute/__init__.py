"""What the fast path stands on: compiled kernels, SIMD lanes, threads and hashed keys."""
