"""The SIMD kernels for processors with AVX-512."""

include "vector_loops.pxi"
