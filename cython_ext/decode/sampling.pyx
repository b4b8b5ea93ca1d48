"""Monte-Carlo parsing (Bod 1993): sample derivations, and choose the most frequent tree.

Each derivation is sampled top-down from the inside scores, in time proportional to the size of its
tree. Only a 64-bit hash of each tree is stored. Every sample has its own random seed, so the
winning tree can be sampled again at the end.
"""

cimport cython
from libc.math cimport INFINITY, log
from libc.stdint cimport uint64_t
from libcpp.algorithm cimport sort
from libcpp.pair cimport pair
from libcpp.unordered_set cimport unordered_set
from libcpp.vector cimport vector

from cython_ext.forest.forest cimport Edge, Forest, Item, is_leaf
from cython_ext.forest.refinement cimport Refinement
from cython_ext.forest.scores cimport Scores
from cython_ext.support.splitmix cimport scramble

ctypedef pair[uint64_t, int] Vote  # a tree's hash, and the number of the sample that drew it

cdef size_t MAX_TIES_COMPARED = 100


cdef int draw(Scores scores, uint64_t seed, int sample, vector[int]& edges) except -1 nogil:
    cdef uint64_t random = scramble(scramble(seed) + sample)
    edges.clear()
    return scores.draw(&random, edges)


cdef int find_most_drawn(vector[Vote]& votes, vector[int]& leaders) except -1 nogil:
    """Return the highest number of votes. `leaders` gets one sample of each tree with that many."""
    cdef int first = 0, end = 0, most = 0
    sort(votes.begin(), votes.end())
    while first < <int>votes.size():
        while end < <int>votes.size() and votes[end].first == votes[first].first:
            end += 1
        if end - first > most:
            most = end - first
            leaders.clear()
        if end - first == most and leaders.size() < MAX_TIES_COMPARED:
            leaders.push_back(votes[first].second)
        first = end
    return most


cdef vector[uint64_t] edge_keys(Forest forest, Refinement refinement) except *:
    """Hash each edge. The sequence of a tree's edge hashes in preorder identifies the tree."""
    cdef vector[uint64_t] keys = vector[uint64_t](forest.edges.size())
    cdef int e, symbol, rule
    cdef Item item
    cdef Edge edge
    if refinement is not None and refinement.fine is not forest.grammar:
        raise ValueError("the forest belongs to another grammar")
    for item in forest.items:
        for e in range(item.first_edge, item.end_edge):
            edge = forest.edges[e]
            symbol, rule = item.symbol, edge.rule
            if refinement is not None:
                symbol = refinement.symbol_map[symbol]
                rule = rule if is_leaf(edge) else refinement.rule_map[rule]
            keys[e] = scramble((<uint64_t>symbol << 33) + (<uint64_t>rule << 1) + is_leaf(edge) + 1)
    return keys


cdef uint64_t tree_key(vector[uint64_t]& keys, vector[int]& edges) noexcept nogil:
    cdef uint64_t key = 0
    cdef int edge
    for edge in edges:
        key = scramble(key + keys[edge])
    return key


def most_frequent_sample(
    Scores scores not None, int samples, uint64_t seed, Refinement refinement=None
):
    """Sample derivations, and return the tree that was drawn most often.

    For a long sentence, every sample may be a different tree. A tie goes to the tree whose edges
    were drawn most often, by their geometric mean.

    Args:
        scores: A scored forest that has a parse.
        samples: The number of derivations to draw.
        seed: The random seed.
        refinement: If given, trees that differ only in annotation count as the same tree.

    Returns:
        The tree as a Forest, and the number of times that it was drawn.
    """
    if not scores or samples < 1:
        raise ValueError("sampling needs a forest with a parse, and at least one sample")
    cdef vector[int] drawn = vector[int](scores.forest.edges.size())
    cdef vector[uint64_t] keys = edge_keys(scores.forest, refinement)
    cdef vector[int] edges, leaders, winner
    cdef vector[Vote] votes
    cdef int sample, edge, most
    cdef double support, best_support = -INFINITY
    with nogil:
        for sample in range(samples):
            draw(scores, seed, sample, edges)
            votes.push_back(Vote(tree_key(keys, edges), sample))
            for edge in edges:
                drawn[edge] += 1
        most = find_most_drawn(votes, leaders)
        for sample in leaders:
            draw(scores, seed, sample, edges)
            support = 0
            for edge in edges:
                support += log(drawn[edge]) / edges.size()
            if support > best_support:
                best_support, winner = support, edges
    return scores.forest.tree(winner), most


@cython.final
cdef class Sampler:
    """Samples derivations, and returns each distinct tree the first time that it is drawn.

    Args:
        scores: A scored forest that has a parse.
        seed: The random seed.
        refinement: If given, trees that differ only in annotation count as the same tree.

    Attributes:
        drawn: The number of derivations drawn so far.
    """

    cdef readonly int drawn
    cdef Scores scores
    cdef uint64_t seed
    cdef vector[uint64_t] keys
    cdef unordered_set[uint64_t] seen

    def __cinit__(self, Scores scores not None, uint64_t seed, Refinement refinement=None):
        if not scores:
            raise ValueError("sampling needs a forest with a parse")
        self.scores, self.seed, self.keys = scores, seed, edge_keys(scores.forest, refinement)

    def next_new(self, int limit):
        """Sample until a new tree appears.

        Args:
            limit: Give up when `drawn` reaches this number.

        Returns:
            The new tree as a Forest, or None if the limit was reached.
        """
        cdef vector[int] edges
        cdef bint is_new = False
        with nogil:
            while self.drawn < limit and not is_new:
                draw(self.scores, self.seed, self.drawn, edges)
                self.drawn += 1
                is_new = self.seen.insert(tree_key(self.keys, edges)).second
        return self.scores.forest.tree(edges) if is_new else None
