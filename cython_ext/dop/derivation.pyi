import numpy as np
from numpy.typing import NDArray

from cython_ext.dop.fragments import Fragments
from cython_ext.forest.forest import Forest

def best_derivation(
    forest: Forest, fragments: Fragments, shortest: bool = False
) -> tuple[Forest, NDArray[np.float64]] | None: ...
