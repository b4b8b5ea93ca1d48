"""Random trees, grown from the top down."""

import itertools
import random
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import cache
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from pcfg.latent.layout import StateLayout
from pcfg.latent.model import Latent
from pcfg.text.writing import TextRules
from treebanks import InputError
from treebanks.transforms.binary import labels_of
from treebanks.tree import FlatTree, TreeBuilder

NODES_PER_WORD = 20  # bounds the work on trees that grow without words

Option = TypeVar("Option")
Expansion = tuple[Sequence[str], Sequence[Hashable]]  # labels, outermost first, and children


class Categorical(Generic[Option]):
    """Options with weights, which need not sum to 1."""

    def __init__(self, options: Sequence[Option], weights: Iterable[float]) -> None:
        self._options, self._sums = options, [0.0, *itertools.accumulate(weights)]

    def __bool__(self) -> bool:
        return self._sums[-1] > 0

    def draw(self, rng: random.Random) -> Option:
        return self._options[bisect_right(self._sums, rng.random() * self._sums[-1]) - 1]


class TreeSampler(Protocol):
    """A model as a branching process. A child is a word if it is a `str`, and otherwise a node."""

    @property
    def start(self) -> Hashable: ...

    def expand(self, node: Any, rng: random.Random) -> Expansion | None:
        """None at a dead end."""


def sample_tree(sampler: TreeSampler, rng: random.Random, max_words: int) -> FlatTree | None:
    """A random tree, or None if it meets a dead end or outgrows the bound."""
    out, pending = TreeBuilder(), [(sampler.start, -1)]
    for _ in range(NODES_PER_WORD * (max_words + 50)):
        node, parent = pending.pop()
        if isinstance(node, str):
            out.word(node, parent)
        elif expansion := sampler.expand(node, rng):
            parent = out.chain(expansion[0], parent)
            pending += [(child, parent) for child in reversed(expansion[1])]
        else:
            return None
        if len(out.leaves) > max_words:
            return None
        if not pending:
            return out.tree()
    return None


class RuleSampler:
    """For rules over the symbols of treebanks.binary. A node is a symbol in a tuple."""

    def __init__(self, grammar: TextRules) -> None:
        self.start, choices = (grammar.start,), defaultdict(list)
        for parent, children, prob, _ in grammar.rules:
            choices[parent].append(([name if word else (name,) for name, word in children], prob))
        self._distributions = {
            (parent,): Categorical(*zip(*own, strict=True)) for parent, own in choices.items()
        }

    def expand(self, node: tuple[str], rng: random.Random) -> Expansion | None:
        distribution = self._distributions.get(node)
        return (labels_of(node[0]), distribution.draw(rng)) if distribution else None


class StateSampler:
    """For a latent grammar. A node is a state, by its global number."""

    def __init__(self, model: Latent) -> None:
        self._states, self._labels = model.parameters.latent, model.pruner.symbols.labels
        self._layout = StateLayout(model.pruner.rules, self._states.rows[:, 0], self._states.states)
        self.start, self._words = (
            int(self._layout.first[model.pruner.grammar.root]),
            model.counts.words,
        )
        tags, words = model.counts.leaves.T.astype(np.int64)
        keys = self._states.rows.astype(np.int64) @ [1 << 31, 1]
        leaves = model.pruner.symbol_image[tags] << 31 | words
        if not np.isin(leaves, keys).all():
            raise InputError("the model is damaged (a word has no states); copy or train it again")
        rows = keys.searchsorted(leaves)
        self._row_counts = np.bincount(rows, model.counts.leaf_counts, len(keys))
        self._distribution = cache(self._choices)

    def _choices(self, state: int) -> Categorical[Any]:
        layout, states = self._layout, self._states
        if len(cells := np.flatnonzero(layout.cell_state == state)):
            rows = layout.cell_row[cells]
            weights = self._row_counts[rows] * states.emissions[cells]
            words = [[self._words[key]] for key in states.rows[rows[weights > 0], 1]]
            return Categorical(words, weights[weights > 0].tolist())
        places = np.flatnonzero(layout.parent_state == state)
        return Categorical(layout.child_states(places), states.probs[places].tolist())

    def expand(self, node: int, rng: random.Random) -> Expansion | None:
        if not (distribution := self._distribution(node)):
            return None
        children = [child for child in distribution.draw(rng) if child != -1]
        return self._labels[self._layout.symbol_of[node]], children
