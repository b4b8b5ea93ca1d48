"""The SIMD kernels for any processor: SSE2 on x86-64, NEON on Arm."""

include "vector_loops.pxi"
