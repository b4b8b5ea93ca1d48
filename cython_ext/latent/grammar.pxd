from libcpp.vector cimport vector

from cython_ext.chart.grammar cimport Grammar


cdef enum:
    MAX_STATES = 64

cdef struct Shape:  # of a rule's tensor, [parent state][left state][right state, padded]
    Py_ssize_t first  # in `probs`
    int parents
    int lefts         # 1 in a unary rule, whose child counts as the right one
    int rights
    int stride        # `rights`, padded to a multiple of LANES

cdef class LatentGrammar:
    cdef readonly Grammar grammar
    cdef vector[int] states          # [symbol]
    cdef vector[int] first_state     # [symbol + 1] among all symbols' states
    cdef vector[Shape] shapes        # [rule]
    cdef float* probs                # the rules' tensors, as `shapes` lays them out
    cdef object prob_array           # owns `probs`; NumPy allocates large arrays faster than C++
    cdef vector[long long] row_keys  # [row] tag · 2³¹ + key, ascending
    cdef vector[int] first_emission  # [row + 1]
    cdef vector[float] emissions     # [row][state]
    cdef vector[int] backoff_keys      # [key] the key to back off to, or NONE

    cdef int _read_rows(self, rows, emissions, backoff_keys) except -1
    cdef int find_row(self, int tag, int key) noexcept nogil
