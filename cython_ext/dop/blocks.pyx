"""The memory layout that all DOP algorithms on a forest share.

Suppose that the item NP over words 0 to 2 can be built by NP → DT NN. The item then has a block for
that production. The block has one cell for each treebank node with that production, in each state
of the automaton.
"""

from cython_ext.errors import BudgetError

from cython_ext.chart.grammar cimport NONE
from cython_ext.dop.fragments cimport Table
from cython_ext.forest.forest cimport Edge, Item, is_leaf
from cython_ext.support.lanes cimport padded

cdef size_t STEPS_PER_BUDGET_BYTE = 1  # at the default budget, some tens of seconds of work


cdef class Blocks:
    """The blocks of cells for one forest.

    Args:
        forest: The forest to score.
        fragments: The tree-substitution grammar.
        bytes_per_cell: The memory that the caller will allocate for each cell.

    Raises:
        BudgetError: The cells or the work on them would exceed the forest's budget.
    """

    def __cinit__(self, Forest forest not None, Fragments fragments not None, int bytes_per_cell):
        if forest.grammar is not fragments.graph.grammar:
            raise ValueError("the forest belongs to another grammar")
        self.forest, self.fragments, self.graph = forest, fragments, fragments.graph
        cdef int i, first, end, production, word
        cdef Item item
        cdef Edge edge
        for i in range(<int>forest.items.size()):
            self.offsets.push_back(self.blocks.size())
            item = forest.items[i]
            first = item.first_edge
            while first < item.end_edge:
                edge, end = forest.edges[first], forest.end_of_run(item, first)
                if is_leaf(edge):
                    word = forest.words.arcs[edge.rule].word
                    self._add(i, self.graph.leaf_production(item.symbol, word), first, end)
                    production = self.graph.wildcard_production(item.symbol, word)
                    if production != NONE:
                        self._add(i, production, first, end)
                else:
                    for production in range(
                        self.graph.first_production[edge.rule],
                        self.graph.first_production[edge.rule + 1],
                    ):
                        self._add(i, production, first, end)
                first = end
        self.offsets.push_back(self.blocks.size())
        if (
            self.cell_count * bytes_per_cell + self.blocks.size() * 128 > forest.budget
            or self.steps > forest.budget * STEPS_PER_BUDGET_BYTE
            or self.cell_count >> 31
        ):
            raise BudgetError("too many treebank nodes match")

    cdef int _add(self, int item, int production, int first_edge, int end_edge) except -1:
        cdef int size = 0 if production == NONE else self.graph.size(production)
        cdef int first_node = 0 if production == NONE else self.graph.first_node[production]
        cdef int transitions, stride = padded(size)
        cdef Table table
        self.blocks.push_back(
            Block(item, production, first_edge, end_edge, self.cell_count, first_node, size, stride)
        )
        self.widest = max(self.widest, stride)
        self.cell_count += <size_t>stride * self.fragments.state_count
        if size:
            table = self.fragments.table(production)
            transitions = table.end_transition - table.first_transition
            self.steps += <size_t>size * (end_edge - first_edge) * transitions
        return 0

    cdef Wide word_weight(self, Block block) noexcept nogil:
        """The weight of the fragment that consists of this leaf, without the arc's weight."""
        cdef int arc = self.forest.edges[block.first_edge].rule
        cdef Wide weight = Wide(self.forest.words.prob(arc, self.forest.items[block.item].symbol))
        if block.production == NONE:
            return weight
        return weight * self.fragments.root_weights[block.first_node]
