"""Stores a list of fragments as a graph of nodes, the form that the DOP kernels parse with.

Each fragment has its own root node, and equal parts of fragments share nodes (hash consing). In a
treebank's graph a fragment may stop or continue at any child; here each node fixes that choice.
So S → NP VP has up to four productions: with a site at NP, at VP, at both or at neither.
"""

import numpy as np

from chartparser.arrays import Ints, Reals
from dop.automaton import Automaton
from dop.fragments.mining import SITE
from dop.parameters import TreeGrammar


class FragmentGraph:
    """A growing graph of fragments. Leaves are numbered first, then nodes as they are added."""

    def __init__(self, rules: Ints, leaves: Ints) -> None:
        self._rules, self._leaves, self._is_binary = rules, leaves, (rules[:, 2] >= 0).tolist()
        self._nodes: dict[tuple[int, int, int], int] = {}

    def add(self, codes: Ints) -> Ints:
        """Add fragments, coded as by cython_ext.Miner.batch. Returns the root node of each."""
        nodes, is_binary, stack = self._nodes, self._is_binary, list[int]()
        rule_count, leaf_count = len(is_binary), len(self._leaves)
        for code in reversed(codes.tolist()):
            if code == SITE:
                stack.append(SITE)
            elif code >= rule_count:
                stack.append(code - rule_count)
            else:
                key = code, stack.pop(), stack.pop() if is_binary[code] else SITE
                stack.append(nodes.setdefault(key, leaf_count + len(nodes)))
        return np.array(stack[::-1], int)

    def symbols(self, nodes: Ints) -> Ints:
        """The symbol of each of these nodes."""
        rules = [rule for rule, _, _ in self._nodes]
        every: Ints = np.r_[self._leaves[:, 0], self._rules[rules, 0]]
        return every[nodes]

    def site_symbols(self) -> Ints:
        """The symbols that occur as substitution sites."""
        table = np.array(list(self._nodes))
        symbols = self._rules[table[:, 0], 1:][table[:, 1:] == SITE]
        return np.unique(symbols[symbols >= 0])

    def weighted(self, roots: Ints, log_probs: Reals, leaf_log_weights: Reals) -> TreeGrammar:
        """Build the grammar of the fragments at `roots`. A repeated root's probabilities add up."""
        table, leaf_count = np.array(list(self._nodes)), len(self._leaves)
        logs = np.r_[leaf_log_weights, np.full(len(table), -np.inf)]
        np.logaddexp.at(logs, roots, log_probs)
        keys = 4 * table[:, 0] + (table[:, 1:] == SITE) @ [1, 2]
        order = np.argsort(keys, kind="stable")
        place = np.r_[len(table) + np.arange(leaf_count), np.argsort(order), SITE]
        productions, sizes = np.unique(keys, return_counts=True)
        stops = np.column_stack([productions & 1, productions >> 1 & 1]).astype(float)
        return TreeGrammar(
            rules=productions // 4,
            sizes=sizes,
            leaves=self._leaves,
            children=place[table[order, 1:]].astype(np.int32),
            root_log_weights=np.r_[logs[leaf_count:][order], logs[:leaf_count]],
            stop_weights=stops,
            continue_weights=1 - stops,
            automaton=Automaton.without_limits(len(productions) + leaf_count),
        )
