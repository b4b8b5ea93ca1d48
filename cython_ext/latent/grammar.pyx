"""A grammar whose symbols have hidden states (Matsuzaki et al. 2005; Petrov et al. 2006)."""

import numpy as np

from libcpp.algorithm cimport lower_bound

from cython_ext.chart.grammar cimport NONE, Rule
from cython_ext.support.arrays cimport as_floats, read_indices
from cython_ext.support.lanes cimport padded


cdef class LatentGrammar:
    """An immutable grammar with latent states: NP, say, is split into NP-0, NP-1 and so on.

    Args:
        grammar: The grammar whose symbols are split. It must have no unary cycle.
        states: The number of states of each symbol.
        probs: The probabilities of all rules, concatenated. A binary rule has a tensor indexed by
            the states of [parent][left][right], and a unary rule by [parent][child].
        rows: The sorted pairs (tag, key) that have emission weights. A word's key is its id in the
            InputLattice.
        emissions: P(word | tag, state) / P(word | tag) for each state of each pair, concatenated.
        backoff_keys: For each key, a higher key to back off to when a tag has no weights for it, or
            −1. If backing off finds nothing, the word is equally likely in all states.
    """

    def __cinit__(self, Grammar grammar not None, states, probs, rows, emissions, backoff_keys):
        cdef Rule rule
        cdef Shape shape
        cdef Py_ssize_t size = 0, given = 0
        cdef int count, row, i
        self.grammar = grammar
        self.states = read_indices(states, 1, MAX_STATES + 1, "numbers of states")
        if <int>self.states.size() != grammar.symbol_count or self.states[grammar.root] != 1:
            raise ValueError("every symbol needs a number of states, and the root just one")
        for rule in grammar.closure:
            if rule.parent == rule.left:
                raise ValueError("a latent grammar must have no unary cycle")
        self.first_state.push_back(0)
        for count in self.states:
            self.first_state.push_back(self.first_state.back() + count)
        for rule in grammar.rules:
            count = self.states[rule.left if rule.right == NONE else rule.right]
            shape = Shape(size, self.states[rule.parent], 1, count, padded(count))
            if rule.right != NONE:
                shape.lefts = self.states[rule.left]
            self.shapes.push_back(shape)
            size += shape.parents * shape.lefts * shape.stride
            given += shape.parents * shape.lefts * shape.rights
        cdef const float[::1] values = as_floats(probs, 0, 1.001, "rule probabilities")
        if values.shape[0] != given:
            raise ValueError("every rule needs a probability for each choice of states")
        self.prob_array = np.zeros(max(size, 1), np.float32)
        cdef float[::1] view = self.prob_array
        self.probs = &view[0]
        given = 0
        for shape in self.shapes:
            for row in range(shape.parents * shape.lefts):
                for i in range(shape.rights):
                    self.probs[shape.first + row * shape.stride + i] = values[given + i]
                given += shape.rights
        self._read_rows(np.asarray(rows), emissions, backoff_keys)

    cdef int _read_rows(self, rows, emissions, backoff_keys) except -1:
        if rows.shape[1:] != (2,):
            raise ValueError("emission rows need a tag and a key")
        self.backoff_keys = read_indices(backoff_keys, NONE, len(backoff_keys), "back-off keys")
        cdef vector[int] tags = read_indices(rows[:, 0], 0, self.grammar.symbol_count, "tags")
        cdef vector[int] keys = read_indices(rows[:, 1], 0, self.backoff_keys.size(), "keys")
        cdef int i
        for i in range(<int>self.backoff_keys.size()):
            if NONE < self.backoff_keys[i] <= i:
                raise ValueError("a wider key must be a higher one")
        self.first_emission.push_back(0)
        for i in range(<int>tags.size()):
            self.row_keys.push_back((<long long>tags[i] << 31) + keys[i])
            self.first_emission.push_back(self.first_emission.back() + self.states[tags[i]])
            if i and self.row_keys[i] <= self.row_keys[i - 1]:
                raise ValueError("emission rows must be distinct and in rising order")
        cdef const float[::1] values = as_floats(emissions, 0, 1e12, "emissions")
        if values.shape[0] != self.first_emission.back():
            raise ValueError("every emission row needs a number for each state")
        if values.shape[0]:
            self.emissions.assign(&values[0], &values[0] + values.shape[0])
        return 0

    cdef int find_row(self, int tag, int key) noexcept nogil:
        cdef long long wanted
        cdef size_t row
        cdef vector[long long]* keys = &self.row_keys
        while 0 <= key < <int>self.backoff_keys.size():
            wanted = (<long long>tag << 31) + key
            row = lower_bound(keys.begin(), keys.end(), wanted) - keys.begin()
            if row < self.row_keys.size() and self.row_keys[row] == wanted:
                return row
            key = self.backoff_keys[key]
        return NONE
