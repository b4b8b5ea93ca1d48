"""A small recurrent network that labels each span by itself (after Gaddy, Stern & Klein 2018).

A word is the sum of vectors for its features. Two LSTM layers read the sentence both ways, and a
hidden layer over the states at a span's two ends gives its label, or none. It knows no rules.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Annotated

import numpy as np

from chartparser.arrays import Ints, Reals, check_indices
from chartparser.lexicon import tagger
from chartparser.network.layers import (
    Backward,
    Weight,
    added_rows,
    affine,
    lstm,
    softmax,
    summed_rows,
)
from chartparser.storage import component
from chartparser.symbols import SymbolTable
from treebanks.tokens import normalise

WORD_FEATURES = [
    tagger.LOWER,
    tagger.SHAPE,
    tagger.END2,
    tagger.END3,
    tagger.END4,
    tagger.START1,
    tagger.START3,
]
UNKNOWN = 0  # the row for a new word's first feature
_SALTS = np.arange(len(WORD_FEATURES)) * 7919

Noise = Callable[[Reals], tuple[Reals, Backward]]


@component("span network")
@dataclass(frozen=True)
class Network:
    """What the network learns."""

    symbols: Annotated[Ints, "symbols"]  # the phrase that each label after the first stands for
    vectors: Annotated[Reals, "vectors"]  # by a feature's hash
    lower_gates: Annotated[Reals, "lower_gates"]
    lower_lstm: Annotated[Reals, "lower_lstm"]
    upper_gates: Annotated[Reals, "upper_gates"]
    upper_lstm: Annotated[Reals, "upper_lstm"]
    ends: Annotated[Reals, "ends"]
    labels: Annotated[Reals, "labels"]

    @staticmethod
    def shapes(rows: int, width: int, size: int, labels: int) -> dict[str, tuple[int, ...]]:
        return {
            "vectors": (rows, width),
            "lower_gates": (width + 1, 6 * size),
            "lower_lstm": (2, size, 3 * size),
            "upper_gates": (2 * size + 1, 6 * size),
            "upper_lstm": (2, size, 3 * size),
            "ends": (4 * size + 1, 2 * size),
            "labels": (size + 1, labels + 1),
        }


class SpanNetwork:
    """A span scorer. Its `symbols` are those of the pruner's grammar."""

    def __init__(self, network: Network, words: Sequence[str], symbols: SymbolTable) -> None:
        check_indices(
            "the network's symbols", network.symbols.reshape(-1, 1), 0, len(symbols.names)
        )
        arrays = {field.name: getattr(network, field.name) for field in fields(network)[1:]}
        (rows, width), size = network.vectors.shape, network.lower_lstm.shape[1]
        shapes = {name: array.shape for name, array in arrays.items()}
        if (
            shapes != Network.shapes(rows, width, size, len(network.symbols))
            or network.symbols.ndim != 1
            or not all(np.abs(array).max() < 1e3 for array in arrays.values())
        ):
            raise ValueError("the network's weights do not fit together")
        self.labels = [symbols.labels[symbol] for symbol in network.symbols.tolist()]
        self._known = {word.lower() for word in words}
        self.weights = {name: Weight(array.astype(np.float32)) for name, array in arrays.items()}

    def rows_of(self, tokens: Sequence[str]) -> Ints:
        """[time][feature], with a mark before and after the words."""
        words = [normalise(token) for token in tokens]
        hashes = tagger.word_features([" ", *words, "  "])[:, WORD_FEATURES]
        rows: Ints = (hashes + _SALTS) % len(self.weights["vectors"].values)
        rows[1:-1, 0][[word.lower() not in self._known for word in words]] = UNKNOWN
        return rows

    def read(self, rows: Ints, noise: Noise | None = None) -> tuple[Reals, list[Backward]]:
        """The states, given [time][sentence][feature]."""
        states, backward = summed_rows(self.weights["vectors"], rows)
        backwards = [backward]
        for level in ("lower", "upper"):
            if noise:
                states, backward = noise(states)
                backwards.append(backward)
            for layer, name in ((affine, "gates"), (lstm, "lstm")):
                states, backward = layer(self.weights[f"{level}_{name}"], states)
                backwards.append(backward)
        return states, backwards

    def label(self, states: Reals, starts: Ints, ends: Ints) -> tuple[Reals, Backward]:
        """[span][sentence][label] probabilities, and the way back from the scores behind them."""
        gaps = np.concatenate([states[:-1], states[1:]], axis=2)
        sides, to_gaps = affine(self.weights["ends"], gaps)
        as_start, as_end = np.split(sides, 2, axis=2)
        hidden = as_start[starts]
        hidden += as_end[ends]
        scores, to_hidden = affine(self.weights["labels"], np.maximum(hidden, 0, out=hidden))

        def backward(gradients: Reals) -> Reals:
            gradients = to_hidden(gradients)
            gradients *= hidden > 0
            parts = [added_rows(gradients, places, len(gaps)) for places in (starts, ends)]
            before, after = np.split(to_gaps(np.concatenate(parts, axis=2)), 2, axis=2)
            to_states = np.zeros_like(states)
            to_states[:-1] += before
            to_states[1:] += after
            return to_states

        return softmax(scores), backward

    def span_probs(self, words: Sequence[str], spans: Ints) -> Reals:
        """A row for each span (start, end), with a probability for each of `labels`."""
        states, _ = self.read(self.rows_of(words)[:, None])
        return self.label(states, spans[:, 0], spans[:, 1])[0][:, 0, 1:]
