from libcpp.vector cimport vector

from cython_ext.chart.grammar cimport Grammar
from cython_ext.chart.input_lattice cimport InputLattice


cdef enum:
    BRANCHES = -1  # as a child: the item is built by binary rules
    WORD = -2      # as a child: the item is a tag over a word

cdef struct SpanMarginal:
    int start
    int end
    int symbol
    int child         # the child of a unary rule, BRANCHES or WORD
    double posterior  # an expected count, so a unary cycle can make it exceed 1

cdef class SpanPosteriors:
    cdef readonly Grammar grammar
    cdef readonly InputLattice words
    cdef readonly double log_prob        # of the sentence
    cdef vector[SpanMarginal] marginals  # in any order
