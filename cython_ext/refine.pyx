"""Coarse-to-fine: redo a forest in a grammar that splits its symbols (Charniak et al. 2006).

It works from the root down. Annotation mostly describes what lies above or before a node, so
a fine parent and a coarse rule leave little choice of fine children, and the fine forest is
only a few times the size of the coarse one. Items that turn out to have no parse below them
stay, with a score of zero.
"""

cimport cython
from libcpp.algorithm cimport sort
from libcpp.vector cimport vector

from cython_ext.arrays cimport group_by, read_indices
from cython_ext.forest cimport Edge, Forest, Item, is_leaf
from cython_ext.grammar cimport NONE, Grammar, Rule
from cython_ext.words cimport Arc, InputLattice


cdef class Refinement:
    """How a fine grammar projects onto a coarse one. Immutable.

    symbol_map, rule_map: the coarse symbol of each fine symbol, and likewise for rules.
    """

    def __cinit__(self, Grammar fine not None, Grammar coarse not None, symbol_map, rule_map):
        cdef vector[int] symbols = read_indices(symbol_map, 0, coarse.symbol_count, "symbol map")
        cdef vector[int] images = read_indices(rule_map, 0, coarse.rules.size(), "rule map")
        if <int>symbols.size() != fine.symbol_count or images.size() != fine.rules.size():
            raise ValueError("every fine symbol and rule needs a coarse one")
        if symbols[fine.root] != coarse.root:
            raise ValueError("the fine root must project to the coarse root")
        self.fine, self.coarse, self.symbol_map, self.rule_map = fine, coarse, symbols, images
        group_by(symbols, coarse.symbol_count, self.state_offsets, self.states)
        self.state_of.resize(fine.symbol_count)
        cdef int i
        for i in range(fine.symbol_count):
            self.state_of[self.states[i]] = i - self.state_offsets[symbols[self.states[i]]]

        cdef Rule rule, image
        for rule in coarse.closure:
            if rule.parent == rule.left:
                raise ValueError("a grammar with a unary cycle cannot be refined")
        cdef long long slot_count = 0
        for rule in coarse.rules:  # an item's states then find their slots in one cache line
            self.first_slot.push_back(slot_count)
            slot_count += self.state_count(rule.parent)
        if slot_count >> 28:
            raise ValueError("the fine grammar has too many states")
        cdef vector[int] slots, order
        for rule in fine.rules:
            image = coarse.rules[images[rule.id]]
            if (
                symbols[rule.parent] != image.parent
                or symbols[rule.left] != image.left
                or (NONE if rule.right == NONE else symbols[rule.right]) != image.right
            ):
                raise ValueError("a fine rule does not project to its coarse rule")
            slots.push_back(self.first_slot[image.id] + self.state_of[rule.parent])
        group_by(slots, slot_count, self.slot_offsets, order)
        for i in order:
            rule = fine.rules[i]
            self.steps.push_back(
                Step(i, self.state_of[rule.left], self.state_of[max(rule.right, 0)])
            )

    def project(self, Forest forest not None, InputLattice words=None):
        """A forest that `refine` made, or a part of one, in the coarse grammar.

        Items that differ only in their annotation become one. Without `words` for the coarse
        tags, the result cannot be scored, but it can be refined again.
        """
        if forest.grammar is not self.fine or not forest:
            raise ValueError("the forest is empty or belongs to another grammar")
        cdef Arc arc
        if words is None:
            spans = [(arc.start, arc.end) for arc in forest.words.arcs]
            words = InputLattice([[]] * len(spans), spans=spans)
        if words.arcs.size() != forest.words.arcs.size():
            raise ValueError("the words are not the forest's")
        cdef Forest image = Forest(self.coarse, words, forest.budget)
        with nogil:
            merge_items(self, forest, image)
        return image

    def refine(self, Forest forest not None, InputLattice words not None):
        """The fine forest over these words, which are the forest's own with fine tags."""
        if forest.grammar is not self.coarse or words.arcs.size() != forest.words.arcs.size():
            raise ValueError("the forest belongs to another grammar or to other words")
        cdef Job job = Job()
        job.refinement, job.coarse, job.fine = self, forest, Forest(self.fine, words, forest.budget)
        if forest:
            with nogil:
                job.run()
        return job.fine


cdef bint edge_precedes(const Edge& a, const Edge& b) noexcept nogil:
    """Unary edges, then binary ones, then leaves; by rule within each."""
    cdef int a_kind = 2 * is_leaf(a) + (a.right != NONE)
    cdef int b_kind = 2 * is_leaf(b) + (b.right != NONE)
    if a_kind != b_kind:
        return a_kind < b_kind
    if a.rule != b.rule:
        return a.rule < b.rule
    return a.left < b.left if a.left != b.left else a.right < b.right


cdef int merge_items(Refinement refinement, Forest forest, Forest image) except -1 nogil:
    """The states of one coarse item lie together, and the first one's place is their ticket."""
    cdef vector[int] tickets = vector[int](forest.items.size())
    cdef vector[Edge] edges
    cdef int i, e, count = forest.items.size()
    cdef Item item, before
    cdef Edge edge
    for i in range(1, count):
        item, before, tickets[i] = forest.items[i], forest.items[i - 1], i
        if item.start == before.start and item.end == before.end and (
            refinement.symbol_map[item.symbol] == refinement.symbol_map[before.symbol]
        ):
            tickets[i] = tickets[i - 1]
    for i in range(count):
        item = forest.items[i]
        for e in range(item.first_edge, item.end_edge):
            edge = forest.edges[e]
            if not is_leaf(edge):
                edge.rule, edge.left = refinement.rule_map[edge.rule], tickets[edge.left]
                edge.right = NONE if edge.right == NONE else tickets[edge.right]
            edges.push_back(edge)
        if i + 1 == count or tickets[i + 1] != tickets[i]:
            image.open_item(tickets[i], item.start, item.end, refinement.symbol_map[item.symbol])
            sort(edges.begin(), edges.end(), edge_precedes)
            for e in range(<int>edges.size()):
                if e == 0 or edge_precedes(edges[e - 1], edges[e]):
                    image.add_edge(edges[e].rule, edges[e].left, edges[e].right)
            edges.clear()
    return image.finish(tickets[forest.root])


@cython.final
cdef class Job:
    cdef Refinement refinement
    cdef Forest coarse, fine
    cdef vector[int] first_ticket  # [coarse item] add a state to get the fine item's ticket
    cdef vector[char] reached      # [ticket]

    cdef int run(self) except -1 nogil:
        cdef long long tickets = 0
        cdef int i, state, root
        cdef Item item
        for item in self.coarse.items:
            self.first_ticket.push_back(tickets)
            tickets += self.refinement.state_count(item.symbol)
        if tickets >> 31:
            raise MemoryError
        self.reached.resize(tickets)
        root = self.reach(self.coarse.root, self.refinement.state_of[self.refinement.fine.root])
        for i in range(<int>self.coarse.items.size()):
            for state in range(self.refinement.state_count(self.coarse.items[i].symbol)):
                if self.reached[self.first_ticket[i] + state]:
                    self.add_item(i, state)
        return self.fine.finish(root)

    cdef inline int reach(self, int item, int state) noexcept nogil:
        if item == NONE:
            return NONE
        cdef int ticket = self.first_ticket[item] + state
        self.reached[ticket] = True
        return ticket

    cdef int add_item(self, int i, int state) except -1 nogil:
        cdef Item item = self.coarse.items[i]
        cdef Edge* edges = self.coarse.edges.data()
        cdef int symbol = self.refinement.states[self.refinement.state_offsets[item.symbol] + state]
        cdef int r, e, slot, end, first = item.first_edge
        cdef Step step
        self.fine.open_item(self.first_ticket[i] + state, item.start, item.end, symbol)
        while first < item.end_edge:
            end = self.coarse.end_of_run(item, first)
            if is_leaf(edges[first]):
                if self.fine.words.prob(edges[first].rule, symbol) > 0:
                    self.fine.add_edge(edges[first].rule, NONE, NONE)
            else:
                slot = self.refinement.first_slot[edges[first].rule] + state
                for r in range(
                    self.refinement.slot_offsets[slot], self.refinement.slot_offsets[slot + 1]
                ):
                    step = self.refinement.steps[r]
                    for e in range(first, end):
                        self.fine.add_edge(
                            step.rule,
                            self.reach(edges[e].left, step.left),
                            self.reach(edges[e].right, step.right),
                        )
            first = end
        return 0
