from numpy.typing import ArrayLike

from cython_ext.forest.forest import Forest
from cython_ext.forest.scores import Scores

class RuleScores(Scores):
    def __init__(self, forest: Forest, factors: ArrayLike | None = None) -> None: ...
