"""A forest scored by a tree-substitution grammar, and sampling of derivations from it.

inside_outside.pxi defines the scores I and S, and computes them.
"""

from libc.stdint cimport uint64_t

from cython_ext.chart.grammar cimport NONE
from cython_ext.dop.blocks cimport Block
from cython_ext.dop.fragments cimport Table, Transition
from cython_ext.forest.forest cimport Edge, Forest, is_leaf
from cython_ext.support.arrays cimport real_array
from cython_ext.support.semirings cimport is_zero
from cython_ext.support.splitmix cimport uniform


cdef inline int first_above(const float* sums, int count, double goal) noexcept nogil:
    """Find the first sum above `goal`, or else the last sum.

    This binary search has no branches. With a random goal, the processor would mispredict half of
    the branches in std::upper_bound.
    """
    cdef int half, first = 0
    while count > 1:
        half = count // 2
        first += half * (sums[first + half - 1] <= goal)
        count -= half
    return first


cdef class FragmentScores(Scores):
    """The base class of DopScores, which holds the code that does not depend on SIMD.

    Args:
        forest: The forest to score.
        fragments: The tree-substitution grammar.
        single_precision: Whether to use single precision if the weights allow it.
    """

    def __cinit__(self, Forest forest, Fragments fragments not None, bint single_precision=False):
        self.compact = single_precision and fragments.compact
        # A cell has an inside and an outside score, and perhaps a running sum for sampling.
        cdef int cell_bytes = 2 * (sizeof(float) if self.compact else sizeof(Wide)) + sizeof(float)
        self.fragments, self.graph = fragments, fragments.graph
        self.layout = Blocks(forest, fragments, cell_bytes)
        self.scales.resize(self.layout.blocks.size())
        self.masses.resize(self.layout.blocks.size())
        self.cumulative.resize(self.layout.blocks.size())
        self.stops.resize(2 * forest.edges.size())

    def stop_posteriors(self):
        """Compute how often each child of each edge is expected to be a substitution site.

        Returns:
            An array with a row (left child, right child) per edge.
        """
        self.require_posteriors()
        return real_array(self.stops).reshape(-1, 2)

    cdef Wide _cell(self, Place place) noexcept nogil:
        cdef Block* block = &self.layout.blocks[place.block]
        cdef int cell = block.first_cell + place.state * block.stride + place.node
        return self.scales[place.block] * (
            Wide(self.floats[cell]) if self.compact else self.wides[cell]
        )

    cdef int draw(self, uint64_t* random, vector[int]& edges) except -1 nogil:
        cdef vector[Place] pending = vector[Place](1, Place(self.forest.root, NONE, NONE, NONE))
        cdef Branch[2] branches
        cdef Place place
        cdef int side, e
        pending.reserve(self.forest.words.length)
        while not pending.empty():
            place = pending.back()
            pending.pop_back()
            if place.block == NONE:
                place.block, place.node = self._draw_block(place.item, uniform(random)), NONE
            e = self.layout.blocks[place.block].first_edge
            if not is_leaf(self.forest.edges[e]):
                if place.node == NONE:
                    self._draw_root(&place, uniform(random))
                e = self._draw_edge(place, uniform(random), branches)
                for side in range(self.forest.edges[e].right != NONE, -1, -1):
                    if not Wide(uniform(random)) * branches[side].total < branches[side].continued:
                        branches[side].child.block = NONE
                    pending.push_back(branches[side].child)
            edges.push_back(e)
        return 0

    cdef int _draw_block(self, int item, double chance) noexcept nogil:
        cdef int b, chosen = NONE
        cdef Wide passed = Wide(), goal = Wide(chance) * self.inside[item]
        for b in range(self.layout.offsets[item], self.layout.offsets[item + 1]):
            if not is_zero(self.masses[b]):
                chosen, passed = b, passed + self.masses[b]
                if goal < passed:
                    break
        return chosen

    cdef int _draw_root(self, Place* place, double chance) except -1 nogil:
        """Sample the node and the automaton state at the root of a new fragment."""
        cdef Block block = self.layout.blocks[place.block]
        cdef vector[float]* sums = &self.cumulative[place.block]
        cdef int state, node, cell, first = block.first_node
        cdef Wide* weights = self.fragments.root_weights.data() + first
        cdef float* compact_weights = self.fragments.compact_weights.data()
        cdef Wide rate = self.scales[place.block] / self.masses[place.block]
        cdef double total = 0
        cdef bint is_final
        if sums.empty():
            sums.resize(self.fragments.state_count * block.size)
            for state in range(self.fragments.state_count):
                cell = self.layout.cell(place.block, state)
                is_final = self.fragments.is_final(block.production, state)
                for node in range(block.size):
                    if is_final and self.compact:
                        total += compact_weights[first + node] * self.floats[cell + node]
                    elif is_final:
                        total += (weights[node] * self.wides[cell + node] * rate).real()
                    sums[0][state * block.size + node] = total
        cell = first_above(sums.data(), sums.size(), chance * sums.back())
        place.state, place.node = cell // block.size, cell % block.size
        return 0

    cdef int _draw_edge(self, Place place, double chance, Branch* branches) noexcept nogil:
        """Sample an edge and a transition, and put their children's choices in `branches`."""
        cdef Block block = self.layout.blocks[place.block]
        cdef Table table = self.fragments.table(block.production)
        cdef Factor* factors = self.fragments.factors.data() + table.first_factor
        cdef Wide passed = Wide(), goal = Wide()
        cdef int e, t, chosen = NONE, transitions = table.end_transition - table.first_transition
        cdef Branch left, right
        cdef Transition transition
        cdef Edge edge
        if block.end_edge - block.first_edge > 1 or transitions > 1:
            goal = Wide(chance) * self._cell(place)  # only needed when there is a choice
        for e in range(block.first_edge, block.end_edge):
            edge = self.forest.edges[e]
            for t in range(table.first_transition, table.end_transition):
                transition = self.fragments.transitions[t]
                if transition.state != place.state:
                    continue
                left = self._branch(place, factors[transition.left], edge.left)
                right = self._branch(place, factors[transition.right], edge.right)
                if not (is_zero(left.total) or is_zero(right.total)):
                    chosen, passed = e, passed + left.total * right.total
                    branches[0], branches[1] = left, right
                    if goal < passed:
                        return chosen
        return chosen

    cdef Branch _branch(self, Place parent, Factor factor, int item) noexcept nogil:
        cdef Branch branch
        branch.child = Place(item, NONE, NONE, NONE)
        branch.continued, branch.total = Wide(), Wide(1)
        if item == NONE:
            return branch
        cdef int production = self.layout.blocks[parent.block].production
        cdef int node = self.graph.children[
            2 * (self.layout.blocks[parent.block].first_node + parent.node) + factor.side
        ]
        cdef Block* block
        cdef Wide weight
        cdef int b, end = self.layout.offsets[item + 1] if factor.state != NONE else 0
        # Trying each block's range of nodes is faster than production_of, which misses the cache.
        for b in range(self.layout.offsets[item], end):
            block = &self.layout.blocks[b]
            if 0 <= node - block.first_node < block.size:
                branch.child = Place(item, b, node - block.first_node, factor.state)
                weight = Wide(self.fragments.continue_weights[2 * production + factor.side])
                branch.continued = weight * self._cell(branch.child)
                break
        weight = Wide(self.fragments.site_weight(production, factor))
        branch.total = branch.continued + weight * self.inside[item]
        return branch
