from numpy.typing import ArrayLike

from cython_ext.forest import Forest
from cython_ext.grammar import Grammar
from cython_ext.words import InputLattice

class Refinement:
    fine: Grammar
    coarse: Grammar
    def __init__(
        self, fine: Grammar, coarse: Grammar, symbol_map: ArrayLike, rule_map: ArrayLike
    ) -> None: ...
    def project(self, forest: Forest, words: InputLattice | None = None) -> Forest: ...
    def refine(self, forest: Forest, words: InputLattice) -> Forest: ...
