"""PCFG scores on a forest: the inside pass, the outside pass and sampling.

    inside[item] = Σ_edges weight(edge) · inside[left] · inside[right]

Cost: O(edges). The items of a unary cycle are updated repeatedly until their scores converge.
"""

cimport cython
from libc.stdint cimport uint64_t
from libcpp.vector cimport vector

from cython_ext.chart.grammar cimport NONE
from cython_ext.forest.forest cimport Component, Edge, Forest, in_cycle, is_leaf, is_unary
from cython_ext.forest.scores cimport Scores, converged
from cython_ext.support.semirings cimport Wide, is_zero
from cython_ext.support.splitmix cimport uniform


@cython.final
cdef class RuleScores(Scores):
    """A forest scored by the rule probabilities of its own grammar. See Scores for the methods.

    Args:
        forest: The forest to score.
        factors: A number to multiply each edge's probability by, in the order of `edge_table`.
    """

    cdef vector[Wide] scores     # [edge]
    cdef vector[double] factors  # [edge]; empty if all are 1

    def __cinit__(self, Forest forest, factors=None):
        cdef int g
        self.factors = forest.read_factors(factors)
        with nogil:
            self.scores.resize(forest.edges.size())
            for g in range(<int>forest.components.size() - 1, -1, -1):
                self.sum_component(forest.components[g])

    cdef inline Wide edge_score(self, int item, int e) noexcept nogil:
        cdef Wide score = self.grammar_score(item, e)
        return score if self.factors.empty() else score * Wide(self.factors[e])

    cdef inline Wide grammar_score(self, int item, int e) noexcept nogil:
        cdef Edge edge = self.forest.edges[e]
        if is_leaf(edge):
            return self.forest.words.score(edge.rule, self.forest.items[item].symbol)
        cdef Wide score = Wide(self.forest.grammar.rules[edge.rule].weight.prob)
        score = score * self.inside[edge.left]
        return score if is_unary(edge) else score * self.inside[edge.right]

    cdef inline double share(self, int item, int e) noexcept nogil:
        return (self.scores[e] / self.inside[item]).real()

    cdef int sum_component(self, Component component) except -1 nogil:
        cdef int i, e
        cdef bint changed = component.cyclic
        cdef Wide total
        cdef vector[Wide] from_below
        for i in range(component.first, component.end):
            total = Wide()
            for e in range(self.forest.items[i].first_edge, self.forest.items[i].end_edge):
                if not in_cycle(self.forest.edges[e], component):
                    self.scores[e] = self.edge_score(i, e)
                    total = total + self.scores[e]
            self.inside[i] = total
            if component.cyclic:
                from_below.push_back(total)
        while changed:
            changed = False
            for i in range(component.end - 1, component.first - 1, -1):
                total = from_below[i - component.first]
                for e in range(self.forest.items[i].first_edge, self.forest.items[i].end_edge):
                    if not is_unary(self.forest.edges[e]):
                        break
                    if in_cycle(self.forest.edges[e], component):
                        self.scores[e] = self.edge_score(i, e)
                        total = total + self.scores[e]
                changed |= self.inside[i] < total
                self.inside[i] = total
        return 0

    cdef int fill_posteriors(self) except -1 nogil:
        """From the root down, divide each item's posterior among its edges by their scores."""
        cdef vector[double] arrived = vector[double](self.forest.items.size())
        cdef vector[double] total = arrived
        cdef int i
        cdef double flow, mass
        cdef Component component
        arrived[self.forest.root] = 1
        for component in self.forest.components:
            flow = component.cyclic
            while not converged(flow):
                flow = 0
                for i in range(component.first, component.end):
                    mass, arrived[i] = arrived[i], 0
                    total[i] += mass
                    flow += mass
                    self.pass_down(i, mass, component, True, arrived)
            for i in range(component.first, component.end):
                self.pass_down(i, total[i] + arrived[i], component, False, arrived)
        return 0

    cdef void pass_down(
        self, int i, double mass, Component component, bint cyclic, vector[double]& arrived
    ) noexcept nogil:
        cdef int e
        cdef double passed
        cdef Wide rate = Wide(mass) / self.inside[i]
        cdef Edge edge
        for e in range(self.forest.items[i].first_edge, self.forest.items[i].end_edge):
            edge = self.forest.edges[e]
            if cyclic and not is_unary(edge):
                break
            if in_cycle(edge, component) == cyclic:
                passed = (rate * self.scores[e]).real()
                self.posteriors[e] += passed
                if edge.left != NONE:
                    arrived[edge.left] += passed
                if edge.right != NONE:
                    arrived[edge.right] += passed

    cdef int draw(self, uint64_t* random, vector[int]& edges) except -1 nogil:
        cdef vector[int] pending = vector[int](1, self.forest.root)
        cdef int i, e, chosen = NONE
        cdef double remaining
        while not pending.empty():
            i = pending.back()
            pending.pop_back()
            remaining = uniform(random)
            for e in range(self.forest.items[i].first_edge, self.forest.items[i].end_edge):
                if not is_zero(self.scores[e]):
                    chosen = e
                    remaining -= self.share(i, e)
                    if remaining < 0:
                        break
            edges.push_back(chosen)
            self.forest.push_children(chosen, pending)
        return 0
