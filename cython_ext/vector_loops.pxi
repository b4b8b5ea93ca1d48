# Everything that is compiled once per instruction set.

from time import perf_counter

from cython_ext.errors import BudgetError

cimport cython
from libc.math cimport INFINITY, exp, log
from libc.stdint cimport int64_t, uint64_t
from libcpp.queue cimport priority_queue
from libcpp.vector cimport vector

from cython_ext.arrays cimport read_indices, read_reals, real_array
from cython_ext.blocks cimport Block
from cython_ext.brackets cimport BRANCHES, WORD, SpanPosteriors, Use
from cython_ext.forest cimport Edge, Forest, Group, Item, is_leaf, is_unary, loops
from cython_ext.fragment_scores cimport FragmentScores
from cython_ext.fragments cimport Factor, Fragments, Move, Table
from cython_ext.grammar cimport NONE, Grammar, Pair, Rule
from cython_ext.lanes cimport (
    LANES, Lanes, add_multiple, add_to, add_up, clear, dot, fill, load, multiply, padded, weighted,
)
from cython_ext.latent cimport MAX_STATES, LatentGrammar, Shape
from cython_ext.nodes cimport Link, Run
from cython_ext.processor cimport FloatWatch, vector_level
from cython_ext.scores cimport Scores, settled, uniform
from cython_ext.semirings cimport Best, Wide, is_zero, narrow, weigh, widen
from cython_ext.words cimport Arc, InputLattice

include "chart.pxi"
include "extract.pxi"
include "dense.pxi"
include "expected.pxi"
include "prefix.pxi"
include "fragment_passes.pxi"
include "latent_passes.pxi"

# 0 if this processor has only the baseline, 1 with AVX2, 2 with AVX-512.
VECTOR_LEVEL = vector_level()
