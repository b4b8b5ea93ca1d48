"""Names for the array types that models are made of."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
Ints = NDArray[np.signedinteger[Any]]
Reals = NDArray[np.floating[Any]]


def sum_by(keys: Ints, values: Ints | Reals, key_count: int) -> Reals:
    """The sum of the values that have each key."""
    return np.bincount(keys, values, key_count).astype(np.float64)


def check_indices(name: str, indices: Ints, low: int, end: int) -> None:
    """NumPy would let a negative index wrap round, and a huge one exhaust memory in sum_by."""
    if indices.dtype.kind != "i" or (
        indices.size and not low <= indices.min() <= indices.max() < end
    ):
        raise ValueError(f"{name} must be integers from {low} to {end - 1}")
