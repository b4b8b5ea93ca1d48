import numpy as np
from numpy.typing import ArrayLike, NDArray

from cython_ext.chart.grammar import Grammar
from cython_ext.chart.input_lattice import InputLattice

class Forest:
    grammar: Grammar
    words: InputLattice
    root: int
    budget: int
    def __bool__(self) -> bool: ...
    @property
    def item_table(self) -> NDArray[np.intc]: ...
    @property
    def edge_table(self) -> NDArray[np.intc]: ...

def given_tree(grammar: Grammar, words: InputLattice, rules: ArrayLike, budget: int) -> Forest: ...
