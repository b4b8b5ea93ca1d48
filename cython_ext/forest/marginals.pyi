from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cython_ext.chart.grammar import Grammar
from cython_ext.chart.input_lattice import InputLattice

class SpanPosteriors:
    grammar: Grammar
    words: InputLattice
    log_prob: float
    def __init__(self, grammar: Grammar, words: InputLattice) -> None: ...
    def __bool__(self) -> bool: ...
    def add(self, rows: NDArray[np.signedinteger[Any]], posteriors: ArrayLike) -> None: ...
    def table(self) -> tuple[NDArray[np.intc], NDArray[np.float64]]: ...
