cimport cython
from libcpp.vector cimport vector

from cython_ext.grammar cimport NONE, Grammar
from cython_ext.words cimport InputLattice


cdef struct Item:
    int start
    int end
    int symbol
    int first_edge  # its edges are edges[first_edge:end_edge]: unary ones first, those of one
    int end_edge    # rule together, leaves last

cdef struct Edge:
    int rule   # in a leaf, the arc
    int left   # an item; NONE in a leaf
    int right  # an item; NONE in a leaf or a unary edge

cdef struct Group:
    int first  # items first to end − 1: one item, or those that share a unary cycle
    int end
    bint cyclic

cdef inline bint is_leaf(Edge edge) noexcept nogil:
    return edge.left == NONE

cdef inline bint is_unary(Edge edge) noexcept nogil:
    return edge.left != NONE and edge.right == NONE

cdef inline bint loops(Edge edge, Group group) noexcept nogil:
    """Whether an edge of an item in this group leads back into the group."""
    return group.first <= edge.left < group.end


@cython.final
cdef class Forest:
    cdef readonly Grammar grammar
    cdef readonly InputLattice words
    cdef readonly int root     # an item, or NONE if the forest is empty
    cdef readonly size_t budget
    cdef vector[Item] items    # parents before children, except within a cyclic group
    cdef vector[Edge] edges
    cdef vector[Group] groups  # in the order of their items
    cdef vector[int] _placed   # while building: [ticket] its item

    cdef int open_item(self, int ticket, int start, int end, int symbol) except -1 nogil
    cdef int make_room(self) except -1 nogil
    cdef int finish(self, int root_ticket) except -1 nogil
    cdef Forest tree(self, const vector[int]& edges)

    cdef inline int add_edge(self, int rule, int left_ticket, int right_ticket) except -1 nogil:
        if self.edges.size() == self.edges.capacity():
            self.make_room()
        self.edges.push_back(Edge(rule, left_ticket, right_ticket))
        self.items.back().end_edge = self.edges.size()
        return 0

    cdef inline int push_children(self, int edge, vector[int]& pending) except -1 nogil:
        """Stack an edge's children so that the left one comes off first."""
        if self.edges[edge].right != NONE:
            pending.push_back(self.edges[edge].right)
        if self.edges[edge].left != NONE:
            pending.push_back(self.edges[edge].left)
        return 0

    cdef inline int end_of_run(self, Item item, int first) noexcept nogil:
        """Where the item's edges that share a rule with edge `first` end. A leaf stands alone."""
        cdef int end = first + 1
        while (
            end < item.end_edge
            and not is_leaf(self.edges[end])
            and self.edges[end].rule == self.edges[first].rule
        ):
            end += 1
        return end
