"""What all kernels share: checked arrays, number types, SIMD arithmetic and random numbers."""
