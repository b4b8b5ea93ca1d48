"""A forest with inside scores. Every model produces one, for pruning and decoding to use."""

from libc.math cimport INFINITY

from cython_ext.chart.grammar cimport NONE
from cython_ext.forest.forest cimport Component, Edge, Item, in_cycle, is_leaf, is_unary
from cython_ext.forest.marginals cimport BRANCHES, WORD, SpanMarginal, SpanPosteriors
from cython_ext.support.arrays cimport real_array


cdef class Scores:
    """The base class of scored forests. An instance is false if its forest has no parse.

    A subclass must be written in Cython. It fills `inside`, and implements `fill_posteriors` and
    `draw`. An instance changes as it is used, so threads must not share one.

    Args:
        forest: The forest to score.
    """

    def __cinit__(self, Forest forest not None, *_, **__):
        self.forest = forest
        self.inside.resize(forest.items.size())

    cdef int fill_posteriors(self) except -1 nogil:
        """Add each edge's expected count to `posteriors`."""
        raise NotImplementedError

    cdef int draw(self, uint64_t* random, vector[int]& edges) except -1 nogil:
        """Sample a derivation in proportion to its probability; append its edges in preorder."""
        raise NotImplementedError

    def __bool__(self):
        return self.log_prob > -INFINITY

    @property
    def log_prob(self):
        """The log of the total probability of the parses in the forest."""
        return self.inside[self.forest.root].log() if self.forest else -INFINITY

    cdef int require_posteriors(self) except -1:
        if self.posteriors.empty():
            self.posteriors.resize(self.forest.edges.size())
            if self:
                with nogil:
                    self.fill_posteriors()
        return 0

    def edge_posteriors(self):
        """Compute how often each edge is expected to occur in a parse.

        Returns:
            An array in the order of `Forest.edge_table`.
        """
        self.require_posteriors()
        return real_array(self.posteriors)

    def span_posteriors(self):
        """Sum the edges' posteriors into span marginals.

        Returns:
            A SpanPosteriors, which `best_brackets` can decode.
        """
        cdef SpanPosteriors spans = SpanPosteriors(self.forest.grammar, self.forest.words)
        cdef int e, child
        cdef double branching
        cdef Item item
        cdef Edge edge
        self.require_posteriors()
        spans.log_prob = self.log_prob
        with nogil:
            for item in self.forest.items:
                branching = 0
                for e in range(item.first_edge, item.end_edge):
                    edge = self.forest.edges[e]
                    if edge.right != NONE:
                        branching += self.posteriors[e]
                    elif self.posteriors[e] > 0:
                        child = WORD if is_leaf(edge) else self.forest.items[edge.left].symbol
                        spans.marginals.push_back(SpanMarginal(
                            item.start, item.end, item.symbol, child, self.posteriors[e]
                        ))
                if branching > 0:
                    spans.marginals.push_back(
                        SpanMarginal(item.start, item.end, item.symbol, BRANCHES, branching)
                    )
        return spans

    def pruned(self, double threshold):
        """Remove the unlikely edges from the forest.

        Each remaining item keeps its best edge, so at least one parse always survives.

        Args:
            threshold: The posterior that an edge needs to stay.

        Returns:
            A new Forest.
        """
        cdef Forest pruned = Forest(self.forest.grammar, self.forest.words, self.forest.budget)
        if self:
            self.require_posteriors()
            with nogil:
                self.keep_likely(pruned, threshold)
        return pruned

    cdef int keep_likely(self, Forest pruned, double threshold) except -1 nogil:
        cdef vector[char] reached = vector[char](self.forest.items.size())
        cdef int i, e
        cdef bint wanted
        cdef double least
        cdef Component component
        cdef Item item
        cdef Edge edge
        reached[self.forest.root] = True
        for component in self.forest.components:
            wanted = False
            for i in range(component.first, component.end):
                wanted |= reached[i]
            for i in range(component.first, component.end if wanted else component.first):
                item, least = self.forest.items[i], 0
                for e in range(item.first_edge, item.end_edge):
                    if not in_cycle(self.forest.edges[e], component):
                        least = max(least, min(self.posteriors[e], threshold))
                pruned.open_item(i, item.start, item.end, item.symbol)
                for e in range(item.first_edge, item.end_edge):
                    edge = self.forest.edges[e]
                    if self.posteriors[e] >= least or in_cycle(edge, component):
                        pruned.add_edge(edge.rule, edge.left, edge.right)
                        if not is_leaf(edge):
                            reached[edge.left] = True
                            reached[edge.left if is_unary(edge) else edge.right] = True
        return pruned.finish(self.forest.root)
