import numpy as np
from numpy.typing import ArrayLike, NDArray

class Classifier:
    def __init__(self, weights: ArrayLike, label_count: int) -> None: ...
    def probs(self, features: NDArray[np.uint32]) -> NDArray[np.float32]: ...

def fit_classifier(
    features: NDArray[np.uint32],
    labels: ArrayLike,
    label_count: int,
    order: ArrayLike,
    size: int,
    rate: float,
) -> NDArray[np.int16]: ...
