from libcpp.vector cimport vector

from cython_ext.chart.grammar cimport Grammar


cdef struct Link:
    int parent  # a node, counted from the first of its production
    int child   # likewise

cdef struct Run:
    int production  # of the children
    int first_link  # links[first_link:end_link] lead to children with that production
    int end_link

cdef class NodeGraph:
    # Productions below `inner_count` have a rule; each of the others is a leaf, with one node.
    # A slot is 2 · production for the left child, and 2 · production + 1 for the right one.
    cdef readonly Grammar grammar
    cdef int inner_count
    cdef int longest_chain             # the most nodes in a chain of unary rules
    cdef vector[int] rule_of           # [production]
    cdef vector[int] first_production  # [rule + 1]
    cdef vector[int] first_node        # [production + 1]
    cdef vector[int] production_of     # [node]
    cdef vector[int] children          # [node][side] a node, or NONE
    cdef vector[long long] leaf_keys   # [leaf] tag · 2³¹ + word, ascending
    cdef vector[int] open_words        # [word] whether the wildcard matches it
    cdef vector[int] run_offsets       # [slot + 1] into `runs`
    cdef vector[Run] runs              # by slot, then by ascending production
    cdef vector[Link] links

    cdef int _read_nodes(self, sizes, leaves, children) except -1
    cdef int _link_nodes(self) except -1
    cdef int _measure_chains(self) except -1
    cdef int symbol_of(self, int production) noexcept nogil
    cdef int leaf_production(self, int tag, int word) noexcept nogil
    cdef int wildcard_production(self, int tag, int word) noexcept nogil
    cdef Run find_run(self, int slot, int production) noexcept nogil

    cdef inline int size(self, int production) noexcept nogil:
        return self.first_node[production + 1] - self.first_node[production]
