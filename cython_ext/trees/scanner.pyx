"""The inner loops of reading, cleaning and writing bracketed trees.

This is the one kernel that sees text: a treebank has millions of brackets. A tree is three
sequences: its nodes' labels in preorder, their parents, and which of them are words.
"""

cimport cython
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_KIND, PyUnicode_READ
from libcpp.vector cimport vector

from unicodedata import normalize

from cython_ext.errors import ScanError

cdef int NO_NODE = -1
MAX_DEPTH = 10_000


cdef inline bint is_space(Py_UCS4 char) noexcept:
    return char == 32 or 9 <= <unsigned int>char <= 13


@cython.final
cdef class Scanner:
    """Builds one tree at a time from any number of lines.

    empties: each node without children, as (node, line number, line, column).
    """

    cdef readonly list empties
    cdef readonly int first_line
    cdef list labels
    cdef vector[int] parents, leaves
    cdef dict known  # each label with its accents composed
    cdef object unescape
    cdef int node, depth, most_depth
    cdef bint wants_label, sites

    def __cinit__(self, unescape, bint sites):
        """With `sites`, a labelled node may be empty. `unescape` is for words with a hyphen."""
        self.labels, self.empties, self.known, self.node = [], [], {}, NO_NODE
        self.unescape, self.sites, self.most_depth = unescape, sites, MAX_DEPTH

    @property
    def is_open(self):
        return self.node != NO_NODE

    def scan(self, int number, str line not None, Py_ssize_t place):
        """Read from a place on. Returns the place after a tree's end, or −1 at the line's end."""
        cdef void* data = PyUnicode_DATA(line)
        cdef int kind = PyUnicode_KIND(line)
        cdef Py_ssize_t start, end = len(line)
        cdef Py_UCS4 char
        cdef bint has_hyphen
        while 0 <= place < end:
            char, start = PyUnicode_READ(kind, data, place), place
            place += 1
            if char == "(":
                self.open_node(number, start)
            elif char == ")":
                if self.close_node(number, line, start):
                    return place
            elif not is_space(char):
                has_hyphen = char == "-"
                while place < end:
                    char = PyUnicode_READ(kind, data, place)
                    if char == "(" or char == ")" or is_space(char):
                        break
                    has_hyphen |= char == "-"
                    place += 1
                self.add_token(line[start:place], has_hyphen, start)
        return -1

    cdef int open_node(self, int number, Py_ssize_t column) except -1:
        if self.node == NO_NODE:
            self.first_line = number
        elif self.wants_label and self.node > 0:
            raise ScanError("unlabelled", column)
        self.depth += 1
        if self.depth > self.most_depth:
            raise ScanError("deep", column)
        self.parents.push_back(self.node)
        self.node, self.wants_label = len(self.labels), True
        self.labels.append("")
        return 0

    cdef bint close_node(self, int number, str line, Py_ssize_t column) except -1:
        if self.node == NO_NODE:
            raise ScanError("unopened", column)
        if self.node == len(self.labels) - 1 and (self.wants_label or not self.sites):
            self.empties.append((self.node, number, line, column))
        self.node, self.wants_label = self.parents[self.node], False
        self.depth -= 1
        return self.node == NO_NODE

    cdef int add_token(self, str token, bint has_hyphen, Py_ssize_t column) except -1:
        if self.node == NO_NODE:
            raise ScanError("outside", column)
        if self.wants_label:
            label = self.known.get(token) or self.known.setdefault(token, normalize("NFC", token))
            self.labels[self.node], self.wants_label = label, False
            return 0
        self.leaves.push_back(len(self.labels))
        self.parents.push_back(self.node)
        self.labels.append(self.unescape(token) if has_hyphen and "B-" in token else token)
        return 0

    def take(self, str root not None):
        """The tree that has ended, with `root` for a root without a label."""
        if self.node != NO_NODE or not self.labels:
            raise ValueError("no tree has ended")
        self.labels[0] = self.labels[0] or root
        tree = tuple(self.labels), tuple(self.parents), tuple(self.leaves)
        self.labels, self.empties = [], []
        self.parents.clear()
        self.leaves.clear()
        return tree


def is_plain(tuple labels not None, tuple parents not None, tuple leaves not None, is_odd):
    """Whether the tree needs none of the rules in treebanks/formats/conventions.py. Most do not.

    In a plain tree, every word has a tag, no label `is_odd`, only -NONE- stands over "0" or a word
    that starts with "*", and the first word has no "=" or "/".
    """
    cdef Py_ssize_t node, leaf = 0, count = len(labels)
    cdef str word
    if len(parents) != count or (leaves and leaves[0] == 0):
        raise ValueError("every node needs a parent, and the root cannot be a word")
    for node in range(count):
        if leaf == len(leaves) or <Py_ssize_t>leaves[leaf] != node:
            if is_odd[labels[node]]:
                return False
            continue
        word = labels[node]
        if <Py_ssize_t>parents[node] != node - 1 or (
            node + 1 < count and <Py_ssize_t>parents[node + 1] == node - 1
        ):
            return False
        if (word.startswith("*") or word == "0") and labels[node - 1] != "-NONE-":
            return False
        if leaf == 0 and ("=" in word or "/" in word):
            return False
        leaf += 1
    return True


def cleaned(
    labels, vector[int] parents, vector[int] leaves, phrases, tags, str empty_tag not None
):
    """The tree without the words under `empty_tag`, and without nodes that have no words left.

    A phrase gets the label `phrases[label]`. A tag gets `tags[label]`, unless that is None.
    """
    cdef tuple names = tuple(labels)
    cdef int node, leaf, count = len(names)
    if <int>parents.size() != count:
        raise ValueError("every node needs a parent")
    cdef vector[int] arities = vector[int](count)
    cdef vector[int] places = vector[int](count, NO_NODE)
    cdef vector[char] is_word = vector[char](count + 1)
    cdef vector[int] new_parents, new_leaves
    for node in range(count):
        if not (0 <= parents[node] < node if node else parents[node] == NO_NODE):
            raise ValueError("a node must come after its parent")
        if node:
            arities[parents[node]] += 1
    for leaf in leaves:
        if not 0 < leaf < count:
            raise ValueError("a word must be a node under the root")
        is_word[leaf], node = True, leaf if names[parents[leaf]] != empty_tag else NO_NODE
        while node != NO_NODE and places[node] == NO_NODE:
            places[node], node = 0, parents[node]
    cdef list kept = []
    for node in range(count):
        if places[node] == NO_NODE:
            continue
        places[node] = len(kept)
        new_parents.push_back(places[parents[node]] if node else NO_NODE)
        if is_word[node]:
            new_leaves.push_back(len(kept))
        if is_word[node]:
            kept.append(names[node])
        elif arities[node] == 1 and is_word[node + 1]:
            kept.append(tags[names[node]] or names[node])
        else:
            kept.append(phrases[names[node]])
    return tuple(kept), tuple(new_parents), tuple(new_leaves)


def one_line(labels, vector[int] parents, vector[int] leaves):
    """The tree in brackets, after a space."""
    cdef tuple names = tuple(labels)
    cdef list pieces = []
    cdef vector[int] open_nodes
    cdef size_t node, leaf = 0
    for node in range(min(<size_t>len(names), parents.size())):
        while not open_nodes.empty() and open_nodes.back() != parents[node]:
            open_nodes.pop_back()
            pieces.append(")")
        if leaf < leaves.size() and leaves[leaf] == <int>node:
            pieces.append(" ")
            leaf += 1
        else:
            pieces.append(" (")
            open_nodes.push_back(node)
        pieces.append(names[node])
    return "".join(pieces) + ")" * open_nodes.size()
