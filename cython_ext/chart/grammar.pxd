from libcpp.vector cimport vector

from cython_ext.support.semirings cimport Weight


cdef enum:
    NONE = -1  # stands for a missing child, rule or node

cdef struct Rule:
    int id
    int parent
    int left
    int right  # NONE in a unary rule
    Weight weight

cdef struct Pair:
    int left
    int right
    int first_rule  # the rules with these children are by_pair[first_rule:end_rule]
    int end_rule

cdef class Grammar:
    cdef readonly int symbol_count
    cdef readonly int root
    cdef vector[Rule] rules          # [rule]
    cdef vector[Rule] by_parent      # by parent, unary first, then by left child, likeliest first
    cdef vector[int] parent_offsets  # [symbol + 1] into by_parent
    cdef vector[int] next_left       # [index in by_parent] the next index with another left child
    cdef vector[Rule] by_pair        # the binary rules, by their pair of children
    cdef vector[Pair] pairs
    cdef vector[Rule] closure        # steps parent += weight * left; see unary_closure.py
    cdef vector[int] rank            # [symbol] its index in `ranked`
    cdef vector[int] ranked          # symbols by strongly connected component, children first
    cdef vector[int] component       # [symbol] the lowest rank in its component
    cdef vector[double] prior        # [symbol]

    cdef int _index_rules(self, rules, probs) except -1
    cdef int _pair_rules(self, const vector[int]& by_children) except -1
    cdef int _close_unary_rules(self) except -1
