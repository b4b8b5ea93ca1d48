from libc.stdint cimport uint64_t
from libcpp.vector cimport vector

from cython_ext.forest.forest cimport Forest
from cython_ext.support.semirings cimport Wide


cdef inline bint converged(double flow) noexcept nogil:
    """Whether the probability that still circulates in a unary cycle is too small to matter."""
    return not flow > 1e-18

cdef class Scores:
    cdef readonly Forest forest
    cdef vector[Wide] inside        # [item]
    cdef vector[double] posteriors  # [edge] expected counts; empty until they are needed

    cdef int fill_posteriors(self) except -1 nogil
    cdef int draw(self, uint64_t* random, vector[int]& edges) except -1 nogil
    cdef int require_posteriors(self) except -1
    cdef int keep_likely(self, Forest pruned, double threshold) except -1 nogil
