"""Random trees from a DOP model, a fragment at a time, without listing any fragments.

Each choice is in proportion to the total weight of the fragments that it leaves open.
"""

import random
from functools import cache
from typing import NamedTuple

import numpy as np

from chartparser.arrays import Reals
from chartparser.generation import Categorical, Expansion
from chartparser.symbols import SymbolTable
from dop.automaton import CHOSEN_SITE, FORCED_SITE
from dop.estimators.weights import LOGS, layer_totals
from dop.parameters import DopParameters
from dop.subtrees import node_levels
from treebanks import InputError


class Place(NamedTuple):
    """A node of the tree that grows. A new fragment starts at one whose `node` is −1."""

    symbol: int
    node: int = -1
    layer: int = 0


class FragmentSampler:
    def __init__(self, parameters: DopParameters, symbols: SymbolTable, root: int) -> None:
        tsg = self._tsg = parameters.grammar
        if (
            not np.array_equal(tsg.leaves, parameters.pcfg.counts.leaves)
            or parameters.words.open_words.any()
        ):
            raise InputError("a DOP3 model's unseen fragments have no words to generate")
        self.start, self._labels, self._parameters = Place(root), symbols.labels, parameters
        self._production_of = np.arange(len(tsg.sizes)).repeat(tsg.sizes)
        self._productions = parameters.pcfg.counts.rules[tsg.rules]
        graph = tsg.children, self._production_of, node_levels(tsg.children)
        self._totals = layer_totals(*graph, tsg.automaton, tsg.stop_weights, tsg.continue_weights)
        self._symbols = np.r_[self._productions[self._production_of, 0], tsg.leaves[:, 0]]
        self._roots, self._steps = cache(self._root_choices), cache(self._step_choices)

    def expand(self, node: Place, rng: random.Random) -> Expansion | None:
        if node.node < 0:
            if not (roots := self._roots(node.symbol)):
                return None
            node = Place(node.symbol, *map(int, roots.draw(rng)))
        labels, leaf = self._labels[node.symbol], node.node - len(self._tsg.children)
        if leaf >= 0:
            return labels, [self._parameters.pcfg.counts.words[self._tsg.leaves[leaf, 1]]]
        return labels, [side.draw(rng) for side in self._steps(node).draw(rng)]

    def _root_choices(self, symbol: int) -> Categorical[tuple[int, int]]:
        """Over the nodes and layers at which a fragment can start."""
        tsg, nodes = self._tsg, np.flatnonzero(self._symbols == symbol)
        inner, leaves = np.split(nodes, [nodes.searchsorted(len(tsg.children))])
        final = tsg.automaton.final[tsg.automaton.table_of[self._production_of[inner]]]
        rows, layers = np.nonzero(final)
        leaf_probs = self._parameters.words.leaf_probs[leaves - len(tsg.children)]
        nodes = np.r_[inner[rows], leaves]
        logs = np.r_[self._totals[inner[rows], layers], LOGS.of(leaf_probs)]
        options = np.c_[nodes, np.r_[layers, 0 * leaves]].tolist()
        return Categorical(options, _relative(logs + tsg.root_log_weights[nodes]))

    def _step_choices(self, place: Place) -> Categorical[list[Categorical[Place]]]:
        """Over the automaton's moves, each with the choice at each child to stop or go on."""
        tsg, production = self._tsg, self._production_of[place.node]
        moves = tsg.automaton.moves
        own = (moves[:, 0] == tsg.automaton.table_of[production]) & (moves[:, 1] == place.layer)
        options, logs = [], []
        for move in moves[own].tolist():
            sides, log_total = [], 0.0
            for side, symbol in enumerate(self._productions[production, 1:].tolist()):
                layer, site = move[2 + 2 * side : 4 + 2 * side]
                child = int(tsg.children[place.node, side])
                stop = {CHOSEN_SITE: tsg.stop_weights[production, side], FORCED_SITE: 1}.get(
                    site, 0
                )
                ways = LOGS.of([stop, tsg.continue_weights[production, side]])
                ways[1] += self._totals[child if child < len(tsg.children) else -1, layer]
                log_total += np.logaddexp(*ways)
                if symbol >= 0:
                    sides.append(
                        Categorical([Place(symbol), Place(symbol, child, layer)], _relative(ways))
                    )
            options.append(sides)
            logs.append(log_total)
        return Categorical(options, _relative(np.array(logs)))


def _relative(logs: Reals) -> list[float]:
    weights: list[float] = np.exp(logs - logs.max(initial=-1e300)).tolist()
    return weights
