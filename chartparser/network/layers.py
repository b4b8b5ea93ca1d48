"""The layers of a small recurrent network, with their gradients, in NumPy.

Each takes a batch of equally long sentences as [time][sentence][unit], and returns its output and
a function from the output's gradient to the input's. That function also leaves the gradients of
the layer's own weights.
"""

from collections.abc import Callable

import numpy as np

from chartparser.arrays import Ints, Reals

Backward = Callable[[Reals], Reals]


class Weight:
    """An array that Adam trains (Kingma & Ba 2015)."""

    def __init__(self, values: Reals) -> None:
        self.values, self.gradients = values, values[:0]
        self.rows: Ints | slice = slice(None)  # those that `gradients` is for
        self._moments: Reals | None = None

    def step(self, rate: float) -> None:
        rows = self.rows
        if self._moments is None:
            self._moments = np.zeros((2, *self.values.shape), self.values.dtype)
        mean = 0.9 * self._moments[0][rows] + 0.1 * self.gradients
        square = 0.99 * self._moments[1][rows] + 0.01 * self.gradients**2
        self._moments[0][rows], self._moments[1][rows] = mean, square
        self.values[rows] -= rate * mean / np.sqrt(square + 1e-10)


def added_rows(values: Reals, places: Ints, count: int) -> Reals:
    """For each place below `count`, the sum of the rows that have it."""
    from scipy.sparse import csc_array

    ones = np.ones(len(places), values.dtype), places, np.arange(len(places) + 1)
    sums: Reals = csc_array(ones, (count, len(places))) @ values.reshape(len(places), -1)
    return sums.reshape(count, *values.shape[1:])


def softmax(scores: Reals) -> Reals:
    """In place. The floor keeps slow subnormal numbers out of the gradients."""
    scores -= scores.max(axis=-1, keepdims=True)
    np.exp(np.maximum(scores, -30, out=scores), out=scores)
    scores /= scores.sum(axis=-1, keepdims=True)
    return scores


def summed_rows(weight: Weight, rows: Ints) -> tuple[Reals, Backward]:
    """The sum of the weight's rows that the last axis names."""

    def backward(gradients: Reals) -> Reals:
        used, places = np.unique(rows.ravel(), return_inverse=True)
        each = gradients.reshape(-1, gradients.shape[-1]).repeat(rows.shape[-1], axis=0)
        weight.rows, weight.gradients = used, added_rows(each, places, len(used))
        return gradients

    return weight.values[rows].sum(axis=-2), backward


def affine(weight: Weight, inputs: Reals) -> tuple[Reals, Backward]:
    """The last row of the weight is the bias."""
    matrix, flat = weight.values[:-1], inputs.reshape(-1, inputs.shape[-1])
    outputs = flat @ matrix
    outputs += weight.values[-1]

    def backward(gradients: Reals) -> Reals:
        gradients = gradients.reshape(len(flat), -1)
        weight.gradients = np.vstack([flat.T @ gradients, gradients.sum(axis=0)])
        return (gradients @ matrix.T).reshape(inputs.shape)

    return outputs.reshape(*inputs.shape[:-1], matrix.shape[1]), backward


def _both_ways(values: Reals) -> Reals:
    """From [time][sentence][2 · unit] to [step][direction][sentence][unit]."""
    forward, backward = np.split(values, 2, axis=2)
    return np.stack([forward, backward[::-1]], axis=1)


def _by_time(values: Reals) -> Reals:
    return np.concatenate([values[:, 0], values[::-1, 1]], axis=2)


def lstm(weight: Weight, inputs: Reals) -> tuple[Reals, Backward]:
    """An LSTM in each direction, whose input gate is one minus its forget gate (Greff et al. 2017).

    weight: [direction][unit][3 · unit]. The inputs are what the layer below adds to the gates.
    """
    gates, size = _both_ways(inputs), weight.values.shape[1]
    cells = np.zeros((len(gates) + 1, *gates.shape[1:3], size), gates.dtype)
    states = np.zeros_like(cells)
    # A gate g lies in (−1, 1), and opens by (1 + g) / 2.
    forget, output, candidates = np.split(gates, 3, axis=3)
    for step, own in enumerate(gates):
        own += states[step] @ weight.values
        np.tanh(own, out=own)
        cells[step + 1] = candidates[step] + (0.5 + 0.5 * forget[step]) * (
            cells[step] - candidates[step]
        )
        np.multiply(0.5 + 0.5 * output[step], cells[step + 1], out=states[step + 1])

    def backward(gradients: Reals) -> Reals:
        gradients, back = _both_ways(gradients), np.ascontiguousarray(weight.values.swapaxes(1, 2))
        to_gates, to_cell, to_state = np.empty_like(gates), 0 * cells[0], 0 * cells[0]
        for step in reversed(range(len(gates))):
            to_state += gradients[step]
            to_cell += to_state * (0.5 + 0.5 * output[step])
            kept, own = 0.5 + 0.5 * forget[step], to_gates[step]
            own[..., :size] = 0.5 * to_cell * (cells[step] - candidates[step])
            own[..., size:-size] = 0.5 * to_state * cells[step + 1]
            own[..., -size:] = to_cell * (1 - kept)
            own *= 1 - gates[step] ** 2
            to_cell *= kept
            to_state = own @ back
        weight.gradients = np.stack(
            [
                states[:-1, way].reshape(-1, size).T @ to_gates[:, way].reshape(-1, 3 * size)
                for way in (0, 1)
            ]
        )
        return _by_time(to_gates)

    return _by_time(states[1:]), backward
