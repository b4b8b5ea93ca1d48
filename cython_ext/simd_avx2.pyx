"""The SIMD kernels for processors with AVX2 and FMA."""

include "vector_loops.pxi"
