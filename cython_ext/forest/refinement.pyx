"""Coarse-to-fine parsing: rebuild a forest in a finer grammar (Charniak et al. 2006).

The fine grammar splits each coarse symbol into states: NP becomes NP^S, NP^VP and so on. The fine
forest is built from the root down. Annotation mostly describes what lies above or before a node, so
a fine parent and a coarse rule allow few fine children, and the fine forest is only a few times
larger than the coarse one. An item that turns out to have no parse stays in the forest, with a
score of zero.
"""

cimport cython
from libcpp.algorithm cimport sort
from libcpp.vector cimport vector

from cython_ext.chart.grammar cimport NONE, Grammar, Rule
from cython_ext.chart.input_lattice cimport Arc, InputLattice
from cython_ext.forest.forest cimport Edge, Forest, Item, is_leaf
from cython_ext.support.arrays cimport group_by, read_indices


cdef class Refinement:
    """An immutable mapping from a fine grammar to a coarse one.

    Args:
        fine: The grammar with split symbols.
        coarse: The grammar without the splits. It must have no unary cycle.
        symbol_map: The coarse symbol of each fine symbol.
        rule_map: The coarse rule of each fine rule.
    """

    def __cinit__(self, Grammar fine not None, Grammar coarse not None, symbol_map, rule_map):
        cdef vector[int] symbols = read_indices(symbol_map, 0, coarse.symbol_count, "symbol map")
        cdef vector[int] coarse_rules = read_indices(rule_map, 0, coarse.rules.size(), "rule map")
        if <int>symbols.size() != fine.symbol_count or coarse_rules.size() != fine.rules.size():
            raise ValueError("every fine symbol and rule needs a coarse one")
        if symbols[fine.root] != coarse.root:
            raise ValueError("the fine root must project to the coarse root")
        self.fine, self.coarse, self.symbol_map, self.rule_map = fine, coarse, symbols, coarse_rules
        group_by(symbols, coarse.symbol_count, self.state_offsets, self.states)
        self.state_of.resize(fine.symbol_count)
        cdef int i
        for i in range(fine.symbol_count):
            self.state_of[self.states[i]] = i - self.state_offsets[symbols[self.states[i]]]

        cdef Rule rule, projected
        for rule in coarse.closure:
            if rule.parent == rule.left:
                raise ValueError("a grammar with a unary cycle cannot be refined")
        cdef long long slot_count = 0
        for rule in coarse.rules:  # one rule's slots are adjacent, which suits the cache
            self.first_slot.push_back(slot_count)
            slot_count += self.state_count(rule.parent)
        if slot_count >> 28:
            raise ValueError("the fine grammar has too many states")
        cdef vector[int] slots, order
        for rule in fine.rules:
            projected = coarse.rules[coarse_rules[rule.id]]
            if (
                symbols[rule.parent] != projected.parent
                or symbols[rule.left] != projected.left
                or (NONE if rule.right == NONE else symbols[rule.right]) != projected.right
            ):
                raise ValueError("a fine rule does not project to its coarse rule")
            slots.push_back(self.first_slot[projected.id] + self.state_of[rule.parent])
        group_by(slots, slot_count, self.slot_offsets, order)
        for i in order:
            rule = fine.rules[i]
            self.steps.push_back(
                Step(i, self.state_of[rule.left], self.state_of[max(rule.right, 0)])
            )

    def project(self, Forest forest not None, InputLattice words=None):
        """Map a fine forest back to the coarse grammar.

        Items that differ only in annotation, such as NP^S and NP^VP over one span, are merged.

        Args:
            forest: A forest that `refine` made, which may have been pruned since.
            words: The forest's words, scored under the coarse tags. Without them the result cannot
                be scored, but it can be refined again.

        Returns:
            The coarse forest.
        """
        if forest.grammar is not self.fine or not forest:
            raise ValueError("the forest is empty or belongs to another grammar")
        cdef Arc arc
        if words is None:
            spans = [(arc.start, arc.end) for arc in forest.words.arcs]
            words = InputLattice([[]] * len(spans), spans=spans)
        if words.arcs.size() != forest.words.arcs.size():
            raise ValueError("the words are not the forest's")
        cdef Forest projected = Forest(self.coarse, words, forest.budget)
        with nogil:
            merge_items(self, forest, projected)
        return projected

    def refine(self, Forest forest not None, InputLattice words not None):
        """Rebuild a coarse forest in the fine grammar.

        Args:
            forest: A forest of the coarse grammar.
            words: The forest's words, scored under the fine tags.

        Returns:
            The forest of all fine trees that project to a tree in `forest`.
        """
        if forest.grammar is not self.coarse or words.arcs.size() != forest.words.arcs.size():
            raise ValueError("the forest belongs to another grammar or to other words")
        cdef Refiner job = Refiner()
        job.refinement, job.coarse, job.fine = self, forest, Forest(self.fine, words, forest.budget)
        if forest:
            with nogil:
                job.run()
        return job.fine


cdef bint edge_precedes(const Edge& a, const Edge& b) noexcept nogil:
    """Sort order: unary edges, then binary edges, then leaves, and each kind by rule."""
    cdef int a_kind = 2 * is_leaf(a) + (a.right != NONE)
    cdef int b_kind = 2 * is_leaf(b) + (b.right != NONE)
    if a_kind != b_kind:
        return a_kind < b_kind
    if a.rule != b.rule:
        return a.rule < b.rule
    return a.left < b.left if a.left != b.left else a.right < b.right


cdef int merge_items(Refinement refinement, Forest forest, Forest projected) except -1 nogil:
    """Merge the fine items of each coarse item, which are adjacent in the forest.

    The index of the first of them serves as the coarse item's temporary id.
    """
    cdef vector[int] ids = vector[int](forest.items.size())
    cdef vector[Edge] edges
    cdef int i, e, count = forest.items.size()
    cdef Item item, before
    cdef Edge edge
    for i in range(1, count):
        item, before, ids[i] = forest.items[i], forest.items[i - 1], i
        if item.start == before.start and item.end == before.end and (
            refinement.symbol_map[item.symbol] == refinement.symbol_map[before.symbol]
        ):
            ids[i] = ids[i - 1]
    for i in range(count):
        item = forest.items[i]
        for e in range(item.first_edge, item.end_edge):
            edge = forest.edges[e]
            if not is_leaf(edge):
                edge.rule, edge.left = refinement.rule_map[edge.rule], ids[edge.left]
                edge.right = NONE if edge.right == NONE else ids[edge.right]
            edges.push_back(edge)
        if i + 1 == count or ids[i + 1] != ids[i]:
            projected.open_item(ids[i], item.start, item.end, refinement.symbol_map[item.symbol])
            sort(edges.begin(), edges.end(), edge_precedes)
            for e in range(<int>edges.size()):
                if e == 0 or edge_precedes(edges[e - 1], edges[e]):
                    projected.add_edge(edges[e].rule, edges[e].left, edges[e].right)
            edges.clear()
    return projected.finish(ids[forest.root])


@cython.final
cdef class Refiner:
    """The working memory for refining one forest."""

    cdef Refinement refinement
    cdef Forest coarse, fine
    cdef vector[int] first_id  # [coarse item] this plus a state is a fine item's temporary id
    cdef vector[char] reached  # [temporary id]

    cdef int run(self) except -1 nogil:
        cdef long long ids = 0
        cdef int i, state, root
        cdef Item item
        for item in self.coarse.items:
            self.first_id.push_back(ids)
            ids += self.refinement.state_count(item.symbol)
        if ids >> 31:
            raise MemoryError
        self.reached.resize(ids)
        root = self.reach(self.coarse.root, self.refinement.state_of[self.refinement.fine.root])
        for i in range(<int>self.coarse.items.size()):
            for state in range(self.refinement.state_count(self.coarse.items[i].symbol)):
                if self.reached[self.first_id[i] + state]:
                    self.add_item(i, state)
        return self.fine.finish(root)

    cdef inline int reach(self, int item, int state) noexcept nogil:
        if item == NONE:
            return NONE
        cdef int temp_id = self.first_id[item] + state
        self.reached[temp_id] = True
        return temp_id

    cdef int add_item(self, int i, int state) except -1 nogil:
        cdef Item item = self.coarse.items[i]
        cdef Edge* edges = self.coarse.edges.data()
        cdef int* offsets = self.refinement.slot_offsets.data()
        cdef int symbol = self.refinement.states[self.refinement.state_offsets[item.symbol] + state]
        cdef int r, e, slot, end, first = item.first_edge
        cdef Step step
        self.fine.open_item(self.first_id[i] + state, item.start, item.end, symbol)
        while first < item.end_edge:
            end = self.coarse.end_of_run(item, first)
            if is_leaf(edges[first]):
                if self.fine.words.prob(edges[first].rule, symbol) > 0:
                    self.fine.add_edge(edges[first].rule, NONE, NONE)
            else:
                slot = self.refinement.first_slot[edges[first].rule] + state
                for r in range(offsets[slot], offsets[slot + 1]):
                    step = self.refinement.steps[r]
                    for e in range(first, end):
                        self.fine.add_edge(
                            step.rule,
                            self.reach(edges[e].left, step.left),
                            self.reach(edges[e].right, step.right),
                        )
            first = end
        return 0
