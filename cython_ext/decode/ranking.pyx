"""Viterbi and k-best decoding: the trees of a forest in order of their PCFG probability.

The first tree is the Viterbi parse. Each further tree is found on demand, by taking a tree already
found and replacing one child's subtree by its next best (Jiménez & Marzal 2000; Huang & Chiang
2005). Unary cycles need no special treatment in that step, because a subtree always ranks before a
tree that contains it. Cost: O(edges + k · tree size · log k).
"""

cimport cython
from libc.math cimport INFINITY, log
from libcpp.algorithm cimport pop_heap, push_heap
from libcpp.vector cimport vector

from cython_ext.chart.grammar cimport NONE
from cython_ext.forest.forest cimport Component, Edge, Forest, is_leaf


cdef struct Ranked:
    double log_prob
    int edge
    int left  # the ranks of the children's trees
    int right


cdef bint is_worse(const Ranked& a, const Ranked& b) noexcept nogil:
    if a.log_prob != b.log_prob:
        return a.log_prob < b.log_prob
    return a.edge > b.edge if a.edge != b.edge else a.left > b.left


@cython.final
cdef class Ranking:
    """An iterator over a forest's trees, the most probable first. Threads must not share one.

    Args:
        forest: The forest, whose grammar gives the probabilities.
        factors: As for RuleScores.

    Yields:
        A tree, as a Forest with one edge per item, and its log probability.
    """

    cdef Forest forest
    cdef vector[double] factors          # [edge]; empty if all are 1
    cdef vector[Ranked] best             # [item]
    cdef vector[vector[Ranked]] later    # [item][rank − 1]
    cdef vector[vector[Ranked]] waiting  # [item] a heap of candidates for its next best tree
    cdef vector[int] followed            # [item] how many of its trees have added their successors
    cdef int rank

    def __cinit__(self, Forest forest not None, factors=None):
        cdef int g
        self.forest, self.factors = forest, forest.read_factors(factors)
        self.best.assign(forest.items.size(), Ranked(-INFINITY, NONE, 0, 0))
        with nogil:
            for g in range(<int>forest.components.size() - 1, -1, -1):
                while self.improve(forest.components[g]) and forest.components[g].cyclic:
                    pass

    cdef bint improve(self, Component component) noexcept nogil:
        cdef int i, e
        cdef bint changed = False
        cdef Ranked tree
        for i in range(component.end - 1, component.first - 1, -1):
            for e in range(self.forest.items[i].first_edge, self.forest.items[i].end_edge):
                tree = self.build(i, e, 0, 0)
                if tree.log_prob > self.best[i].log_prob:
                    self.best[i], changed = tree, True
        return changed

    cdef inline Ranked at(self, int item, int rank) noexcept nogil:
        return self.later[item][rank - 1] if rank else self.best[item]

    cdef inline Ranked build(self, int item, int e, int left, int right) noexcept nogil:
        cdef Edge edge = self.forest.edges[e]
        cdef double log_prob
        if is_leaf(edge):
            log_prob = self.forest.words.score(edge.rule, self.forest.items[item].symbol).log()
        else:
            log_prob = self.forest.grammar.rules[edge.rule].weight.best_log_prob
            log_prob += self.at(edge.left, left).log_prob
            if edge.right != NONE:
                log_prob += self.at(edge.right, right).log_prob
        if not self.factors.empty():
            log_prob += log(self.factors[e])
        return Ranked(log_prob, e, left, right)

    cdef int offer(self, int item, Ranked tree) except -1 nogil:
        if tree.log_prob > -INFINITY:
            self.waiting[item].push_back(tree)
            push_heap(self.waiting[item].begin(), self.waiting[item].end(), is_worse)
        return 0

    cdef bint has(self, int item, int rank) except -1 nogil:
        """Whether the item has a tree of this rank. All better ranks must be known already."""
        if rank <= <int>self.later[item].size():
            return True
        cdef Ranked last = self.at(item, rank - 1)
        cdef Edge edge = self.forest.edges[last.edge]
        cdef int e
        if self.followed[item] < rank:
            self.followed[item] = rank
            for e in range(self.forest.items[item].first_edge, self.forest.items[item].end_edge):
                if rank == 1 and e != last.edge:
                    self.offer(item, self.build(item, e, 0, 0))
            if edge.left != NONE and last.right == 0 and self.has(edge.left, last.left + 1):
                self.offer(item, self.build(item, last.edge, last.left + 1, 0))
            if edge.right != NONE and self.has(edge.right, last.right + 1):
                self.offer(item, self.build(item, last.edge, last.left, last.right + 1))
        if self.waiting[item].empty():
            return False
        pop_heap(self.waiting[item].begin(), self.waiting[item].end(), is_worse)
        self.later[item].push_back(self.waiting[item].back())
        self.waiting[item].pop_back()
        return True

    def __iter__(self):
        return self

    def __next__(self):
        if not self.forest or self.best[self.forest.root].edge == NONE:
            raise StopIteration
        if self.rank:
            self.later.resize(self.best.size())
            self.waiting.resize(self.best.size())
            self.followed.resize(self.best.size())
            if not self.has(self.forest.root, self.rank):
                raise StopIteration
        cdef Ranked tree, whole = self.at(self.forest.root, self.rank)
        cdef vector[Ranked] pending = vector[Ranked](1, whole)
        cdef vector[int] edges
        cdef Edge edge
        while not pending.empty():
            tree = pending.back()
            pending.pop_back()
            edges.push_back(tree.edge)
            edge = self.forest.edges[tree.edge]
            if edge.right != NONE:
                pending.push_back(self.at(edge.right, tree.right))
            if edge.left != NONE:
                pending.push_back(self.at(edge.left, tree.left))
        self.rank += 1
        return self.forest.tree(edges), whole.log_prob


def best_tree(Forest forest, factors=None):
    """Find the most probable tree in a forest, by Viterbi search.

    Args:
        forest: The forest, whose grammar gives the probabilities.
        factors: As for RuleScores.

    Returns:
        The tree as a Forest, and its log probability; or None if there is no parse.
    """
    return next(Ranking(forest, factors), None)
