from libcpp.vector cimport vector

from cython_ext.dop.blocks cimport Blocks
from cython_ext.dop.fragments cimport Factor, Fragments
from cython_ext.dop.nodes cimport NodeGraph
from cython_ext.forest.scores cimport Scores
from cython_ext.support.semirings cimport Wide


cdef struct Place:
    int item
    int block  # with `node` and `state`, where a fragment continues; NONE if one starts here
    int node   # counted from the first of the block's production
    int state

cdef struct Branch:  # the choice at a child: `total` is the score of continuing plus stopping
    Place child
    Wide continued
    Wide total

cdef class FragmentScores(Scores):
    # `inside` holds S: the score of an item at which a new fragment starts.
    cdef Fragments fragments
    cdef NodeGraph graph
    cdef Blocks layout
    cdef bint compact                      # whether cells are in single precision
    cdef vector[float] floats              # [cell] I divided by its block's scale, if compact
    cdef vector[Wide] wides                # [cell] the same, if not
    cdef vector[Wide] scales               # [block]
    cdef vector[Wide] masses               # [block] its contribution to S
    cdef vector[double] stops              # [edge][side] the posterior that a fragment stops there
    cdef vector[vector[float]] cumulative  # [block][state][node] for sampling; filled on demand

    cdef Wide _cell(self, Place place) noexcept nogil
    cdef int _draw_block(self, int item, double chance) noexcept nogil
    cdef int _draw_root(self, Place* place, double chance) except -1 nogil
    cdef int _draw_edge(self, Place place, double chance, Branch* branches) noexcept nogil
    cdef Branch _branch(self, Place parent, Factor factor, int item) noexcept nogil
