from libcpp.vector cimport vector

from cython_ext.dop.fragments cimport Fragments
from cython_ext.dop.nodes cimport NodeGraph
from cython_ext.forest.forest cimport Forest
from cython_ext.support.semirings cimport Wide


cdef struct Block:
    int item
    int production  # NONE for a word that the graph does not have under this tag
    int first_edge  # the item's edges with the production's rule, or one leaf
    int end_edge
    int first_cell  # cells are [state][node]
    int first_node  # in the graph
    int size        # the number of nodes
    int stride      # `size`, padded to a multiple of LANES

cdef class Blocks:
    cdef Forest forest
    cdef Fragments fragments
    cdef NodeGraph graph
    cdef vector[Block] blocks  # in the order of their edges
    cdef vector[int] offsets   # [item + 1] into `blocks`
    cdef size_t cell_count
    cdef size_t steps          # the work: Σ nodes · edges · transitions, over all blocks
    cdef int widest            # the greatest stride

    cdef int _add(self, int item, int production, int first_edge, int end_edge) except -1
    cdef Wide word_weight(self, Block block) noexcept nogil

    cdef inline int cell(self, int block, int state) noexcept nogil:
        """The index of a block's first cell for an automaton state."""
        return self.blocks[block].first_cell + state * self.blocks[block].stride
