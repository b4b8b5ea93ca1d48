import numpy as np
from numpy.typing import ArrayLike, NDArray

from cython_ext.forest.marginals import SpanPosteriors

class Labelling:
    def __init__(self, label_count: int, offsets: ArrayLike, labels: ArrayLike) -> None: ...

def best_brackets(
    spans: SpanPosteriors, labelling: Labelling, cost: float
) -> tuple[NDArray[np.intc], list[int]]: ...
