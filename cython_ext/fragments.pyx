"""A tree-substitution grammar, held implicitly as weights on a graph of nodes (Goodman 1996).

An occurrence of a fragment has a root node and, at each child it reaches, either stops or goes
on. It weighs root_weight[root] · Π cut[slot] · Π keep[slot], over the places where it stops
and where it goes on. A fragment weighs the sum of its occurrences. A fragment that is only a
tag and its word weighs what the lexicon says, times its leaf's root weight if it has a leaf.

Limits on fragments are a tree automaton, whose states are called layers: "two words so far",
say. Each production has a table of moves from its children's layers to its own, and final
layers, in which a fragment may have its root. A leaf is in its table's final layers. With no
limits there is one layer and one move.
"""

import numpy as np

from libc.math cimport INFINITY

from cython_ext.arrays cimport read_indices, read_reals
from cython_ext.grammar cimport NONE
from cython_ext.semirings cimport wide_exp

# Within these bounds, scores that differ by more than single precision's range cannot matter.
cdef double MIN_COMPACT_CUT = 1e-3
cdef double MIN_COMPACT_WEIGHT = 1e-12


cdef class Fragments:
    """Immutable.

    root_log_weights: a number per node, leaves included.
    cut, keep: a row (left, right) per production that has a rule.
    table_of: the table of each production, leaves included.
    moves: rows (table, layer, left layer, left site, right layer, right site), by table.
        See Factor in fragments.pxd. The right of a unary rule is ignored.
    final: a row of flags per table, one for each layer.
    even: a promise that what can be part of a fragment can also be a fragment by itself.

    `compact` tells whether single precision has the range for these weights.
    """

    def __cinit__(
        self, NodeGraph graph not None, root_log_weights, cut, keep, table_of, moves, final,
        bint even=True,
    ):
        self.graph = graph
        self.cut = read_reals(cut, 0, 1, "cut weights")
        self.keep = read_reals(keep, 0, 1, "keep weights")
        cdef vector[double] logs = read_reals(root_log_weights, -INFINITY, 1e12, "log weights")
        if not <int>self.cut.size() == <int>self.keep.size() == 2 * graph.inner_count:
            raise ValueError("every production needs two cut weights and two keep weights")
        if logs.size() != graph.production_of.size():
            raise ValueError("every node needs one root weight")
        self._read_automaton(table_of, np.asarray(moves), np.asarray(final))
        cdef double value
        cdef Wide weight
        self.compact = even
        for value in self.cut:
            self.compact &= value >= MIN_COMPACT_CUT
        self.root_weights.reserve(logs.size())
        for value in logs:
            self.root_weights.push_back(wide_exp(value))
            self.compact &= MIN_COMPACT_WEIGHT <= self.root_weights.back().real() <= 2
        if self.compact:
            self.compact_weights.reserve(logs.size())
            for weight in self.root_weights:
                self.compact_weights.push_back(weight.real())

    cdef int _read_automaton(self, table_of, moves, final) except -1:
        if final.ndim != 2 or not 0 < final.shape[1] < 1 << 12 or moves.shape[1:] != (6,):
            raise ValueError("moves need rows of six, and tables a flag for each layer")
        self.layer_count = final.shape[1]
        self.final = read_indices(final.ravel(), 0, 2, "final flags")
        self.table_of = read_indices(table_of, 0, len(final), "tables")
        if self.table_of.size() + 1 != self.graph.first_node.size():
            raise ValueError("every production needs one table")
        read_indices(moves[:, 1], 0, self.layer_count, "layers")
        read_indices(moves[:, 2::2].ravel(), NONE, self.layer_count, "layers")
        read_indices(moves[:, 3::2].ravel(), NO_SITE, FORCED_SITE + 1, "kinds of site")
        for table in range(len(final)):
            factors, first_move = {}, self.moves.size()
            for _, layer, *sides in moves[moves[:, 0] == table].tolist():
                left = factors.setdefault((0, *sides[:2]), len(factors))
                right = factors.setdefault((1, *sides[2:]), len(factors))
                self.moves.push_back(Move(layer, left, right))
            self.tables.push_back(
                Table(self.factors.size(), len(factors), first_move, self.moves.size())
            )
            for side, layer, site in factors:
                self.factors.push_back(Factor(side, layer, site))
            self.most_factors = max(self.most_factors, len(factors))
        return 0
