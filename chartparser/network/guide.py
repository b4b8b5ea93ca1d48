"""A span network as a part of the parser. It builds the forest, and votes on the brackets.

The network scores every span. Summing over all binary trees turns those scores into posteriors, and
only the spans that reach the beam get labels. cython_ext/search/guide.pyx makes a forest of them.
"""

import math
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from itertools import chain, count
from typing import Annotated, Any, NamedTuple

import numpy as np

import cython_ext as kernels
from chartparser.arrays import Ints, Reals
from chartparser.constraints import Constraint
from chartparser.network.features import BOUNDARIES, feature_rows, padded
from chartparser.network.graphs import Graph, Network
from chartparser.network.pieces import Splitter
from chartparser.pruning import Beam
from chartparser.storage import component
from chartparser.symbols import SymbolTable
from cython_ext import NO_LABEL, RARE_LABEL, SpanGuide
from treebanks.transforms.symbols import Role, symbol_of

MAX_POSTERIOR = 0.05  # however hard the pruning, a span or a label that reaches this is kept
_WORDS_IN_GROUP = 512  # with padding; more would not fit in the processor's cache
_BYTES_PER_SPAN = 400  # mostly to bound the time, which grows with the cube of the length
_MAX_SCORE = 30
_MIN_PRUNING = 0.1  # with less, the first search would keep more tags than the second
_MIN_TAG_FACTOR = 1e-6
_SURE = 1 - 1e-6


class SpanBeam(NamedTuple):
    """What a guided search keeps."""

    min_span_posterior: float
    min_label_posterior: float
    grammar: Beam


BEAMS = (
    SpanBeam(5e-3, 3e-3, Beam(1e-2, 1e-3, 0)),
    SpanBeam(1e-4, 2e-5, Beam(1e-3, 1e-4, 1e-5)),
    SpanBeam(2e-3, 0, Beam(0, 0, 1e-7, max_edges=16)),  # any label, for text that is very odd
)


@component("guide tuning")
@dataclass(frozen=True)
class Tuning:
    """How much the network counts beside the grammar. Training chooses this on held-out trees.

    Attributes:
        power: Each item's score is multiplied by its odds under the network, to this power.
        tag_power: The same for tags.
        weight: The network's share in the average of the phrases' posteriors.
        bracket_cost: The average above which a bracket is worth having.
        slope: With `intercept`, maps the log odds of that average to calibrated ones.
        pruning: Multiplies the thresholds of the first search, as `Options.pruning` does.
    """

    power: Annotated[float, "power"] = 0.5
    tag_power: Annotated[float, "tag_power"] = 0.75
    weight: Annotated[float, "weight"] = 0.4
    bracket_cost: Annotated[float, "bracket_cost"] = 0.45
    slope: Annotated[float, "slope"] = 1.0
    intercept: Annotated[float, "intercept"] = 0.0
    pruning: Annotated[float, "pruning"] = 1.0

    def __post_init__(self) -> None:
        shares = self.power / 2, self.tag_power / 2, self.weight, self.bracket_cost, self.slope / 10
        if not (all(0 <= share < 1 for share in shares) and abs(self.intercept) < 10):
            raise ValueError("the network's weights in the vote are out of range")
        if not _MIN_PRUNING <= self.pruning <= 1:
            raise ValueError("the network's pruning is out of range")

    def beams(self) -> tuple[SpanBeam, ...]:
        """Those of a guided search, in the order in which they are tried."""
        (span, label, grammar), *wider = BEAMS
        first = SpanBeam(span * self.pruning, label * self.pruning, grammar.times(self.pruning))
        return first, *wider

    def calibrated(self, posterior: float) -> float:
        """The share of brackets with this posterior that are right (Platt scaling)."""
        return 1 / (1 + math.exp(-self.slope * log_odds(posterior) - self.intercept))


def log_odds(posterior: float) -> float:
    posterior = min(max(posterior, 1 - _SURE), _SURE)
    return math.log(posterior / (1 - posterior))


@component("guide")
@dataclass(frozen=True)
class GuideParameters:
    """What makes a model guided."""

    network: Annotated[Network, "network"]
    tuning: Annotated[Tuning, "tuning"]

    def facts(self) -> dict[str, Any]:
        size = {"features": len(self.network.feature_keys), "labels": len(self.network.labels)}
        if self.network.pieces:
            size["encoder_window"] = self.network.pieces.window
        return size | {name: round(value, 3) for name, value in vars(self.tuning).items()}


class _Group(NamedTuple):
    """The encoder's output for some sentences in a row."""

    first: int
    lengths: Ints
    tag_probs: Reals  # [word][column]
    scores: Reals  # [sentence][start][end]
    vectors: dict[str, Reals]  # for the labeller, by name


class Guide:
    """A span network that is ready to run, for a coarse grammar with these symbols."""

    def __init__(self, parameters: GuideParameters, symbols: SymbolTable, tag_count: int) -> None:
        network = self._network = parameters.network
        self.tuning, self.beams = parameters.tuning, parameters.tuning.beams()
        self._encoder, self._labeller = Graph(network.encoder), Graph(network.labeller)
        self._splitter = network.pieces and Splitter(network.pieces)
        tags = dict(zip(network.tags, count(1)))
        self._tag_columns = [tags.get(name, 0) for name in symbols.names[:tag_count]]
        labels = dict(zip(network.labels, count(RARE_LABEL + 1)))
        self._columns = [-1] * tag_count + [
            labels.get(name, RARE_LABEL) if is_label(name) else NO_LABEL
            for name in symbols.names[tag_count:]
        ]
        self.read([["a", "b"]], [()], BEAMS[0], 1)  # so that a faulty graph shows on loading

    def with_tuning(self, tuning: Tuning) -> "Guide":
        other = copy(self)
        other.tuning, other.beams = tuning, tuning.beams()
        return other

    @staticmethod
    def longest_within(budget: int) -> int:
        """The most words that the network may read with this much memory."""
        return math.isqrt(budget // _BYTES_PER_SPAN)

    def tag_factors(self, sentences: Sequence[Sequence[str]], budget: int) -> Reals:
        """A power of P(tag | sentence), with a row for each word of each sentence in turn."""
        longest = self.longest_within(budget)
        pieces = [
            x[start : start + longest] for x in sentences for start in range(0, len(x), longest)
        ]
        return self._factors([group.tag_probs for group in self._encoded(pieces)])

    def _factors(self, tag_probs: list[Reals]) -> Reals:
        probs = np.concatenate(tag_probs).take(self._tag_columns, axis=1)
        np.power(probs.clip(0, 1, out=probs), self.tuning.tag_power, out=probs)
        factors: Reals = np.maximum(probs, _MIN_TAG_FACTOR, out=probs)
        return factors

    def read(
        self,
        sentences: Sequence[Sequence[str]],
        constraints: Sequence[Sequence[Constraint]],
        beam: SpanBeam,
        pruning: float,
    ) -> tuple[Reals, SpanGuide]:
        """The tags' factors, as `tag_factors` gives them, and the spans within the beam."""
        min_span, min_label = (min(own * pruning, MAX_POSTERIOR) for own in beam[:2])
        tag_probs, tables = [], []
        for group in self._encoded(sentences):
            own = constraints[group.first : group.first + len(group.lengths)]
            tables.append(self._likely_spans(group, own, min_span))
            tag_probs.append(group.tag_probs)
        spans, posteriors, scores, probs = map(np.concatenate, zip(*tables, strict=True))
        how = self._columns, min_label, self.tuning.power, self.tuning.weight
        return self._factors(tag_probs), SpanGuide(spans, posteriors, scores, probs, *how)

    def _encoded(self, sentences: Sequence[Sequence[str]]) -> Iterator[_Group]:
        numbers = dict(zip(dict.fromkeys(chain(BOUNDARIES, *sentences)), count()))
        rows = feature_rows(numbers, self._network.feature_keys)
        words = np.fromiter(map(numbers.__getitem__, chain(*sentences)), np.int64)
        lengths = np.array([*map(len, sentences)], np.int64)
        ends = lengths.cumsum().tolist()
        names = [name for name in self._labeller.inputs if name != "spans"]
        # A pretrained encoder reads each sentence alone. Padding would cost time, and would change
        # its sums a little, which its rounding to integers could make into another parse.
        most = 0 if self._splitter else _WORDS_IN_GROUP
        for first, end in _groups(lengths.tolist(), most):
            own = lengths[first:end]
            table = padded(words[ends[first] - own[0] : ends[end - 1]], own)
            used, places = np.unique(table, return_inverse=True)
            size = len(table) - 1
            shapes = {
                "tag_probs": (len(own), size - 1, len(self._network.tags) + 1),
                "scores": (len(own), size, size),
            }
            windows = self._splitter.windows(sentences[first:end]) if self._splitter else None
            tag_probs, scores, *vectors = self._encoder.run(
                shapes | dict.fromkeys(names, ()),
                features=rows[used],
                words=places.reshape(table.shape),
                lengths=own,
                **(windows._asdict() if windows else {}),
            )
            yield _Group(
                first,
                own,
                tag_probs[np.arange(size - 1) < own[:, None]],
                scores,
                dict(zip(names, vectors, strict=True)),
            )

    def _likely_spans(
        self, group: _Group, constraints: Sequence[Sequence[Constraint]], min_posterior: float
    ) -> tuple[Ints, Reals, Reals, Reals]:
        """Rows (sentence, start, end), and their posteriors, scores and label probabilities."""
        scores = group.scores
        for own, required in zip(scores, constraints, strict=True) if any(constraints) else ():
            for _, start, end, _ in required:  # no span may cross it
                own[:start, start + 1 : end] = own[start + 1 : end, end + 1 :] = -np.inf
        posteriors = kernels.binary_tree_posteriors(scores, group.lengths)
        cells = np.flatnonzero(posteriors >= min_posterior)
        spans = np.column_stack(np.unravel_index(cells, scores.shape))
        shape = len(spans), RARE_LABEL + 1 + len(self._network.labels)
        (probs,) = self._labeller.run({"label_probs": shape}, **group.vectors, spans=spans)
        spans[:, 0] += group.first
        own_scores = scores.take(cells).clip(-_MAX_SCORE, _MAX_SCORE)
        return spans, posteriors.take(cells), own_scores, probs


def is_label(symbol: str) -> bool:
    """Whether the network labels spans with this symbol, which is no tag."""
    return symbol_of(symbol).role not in (Role.START, Role.WRAPPER)


def _groups(lengths: Sequence[int], max_words: int) -> Iterator[tuple[int, int]]:
    """Runs of sentences, each of which has few enough words once it is padded."""
    first = longest = 0
    for place, length in enumerate(lengths):
        longest = max(longest, length + 2)
        if place > first and longest * (place + 1 - first) > max_words:
            yield first, place
            first, longest = place, length + 2
    yield first, len(lengths)
