import numpy as np
from numpy.typing import ArrayLike, NDArray

class Entries:
    def __init__(
        self,
        leaves: ArrayLike,
        counts: ArrayLike,
        bare_tags: ArrayLike,
        annotation_probs: ArrayLike,
        scales: ArrayLike,
        tables: object,
    ) -> None: ...
    def probs(self, entries: ArrayLike) -> NDArray[np.float64]: ...
