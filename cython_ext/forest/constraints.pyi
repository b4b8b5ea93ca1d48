from enum import IntEnum

from numpy.typing import ArrayLike

from cython_ext.forest.forest import Forest

class Verdict(IntEnum):
    BLOCKS = 0
    PASSES = 1
    MEETS = 2

def constrain(forest: Forest, start: int, end: int, verdicts: ArrayLike) -> Forest: ...
