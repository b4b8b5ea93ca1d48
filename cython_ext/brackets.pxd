from libcpp.vector cimport vector

from cython_ext.grammar cimport Grammar
from cython_ext.words cimport InputLattice


cdef enum:
    BRANCHES = -1  # in place of a child: the item is built by binary rules
    WORD = -2      # the item is a tag over a word

cdef struct Use:
    int start
    int end
    int symbol
    int child         # the child of a unary rule, BRANCHES or WORD
    double posterior  # expected count, which a unary cycle can take past 1

cdef class SpanPosteriors:
    cdef readonly Grammar grammar
    cdef readonly InputLattice words
    cdef readonly double log_prob  # of the sentence
    cdef vector[Use] uses          # in any order
