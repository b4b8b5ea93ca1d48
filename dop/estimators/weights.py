"""Estimators. Each is the same recurrence with other constants.

An occurrence of a fragment weighs its root's weight, times `cut` for each child at which it
stops and `keep` for each child into which it goes on. A node's *total* is the sum of those
products over the fragments that start there and are within the limits.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from chartparser.arrays import Ints, Reals
from dop.automaton import CHOSEN_SITE, FORCED_SITE, Automaton
from dop.subtrees import Subtrees

_MOVES_AT_ONCE = 1 << 20


class Arithmetic(NamedTuple):
    add: np.ufunc
    multiply: np.ufunc
    of: Callable[[Any], NDArray[Any]]  # from ordinary numbers


def _logs(values: Any) -> Reals:
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(np.asarray(values, float)))


LOGS = Arithmetic(np.logaddexp, np.add, _logs)
INTEGERS = Arithmetic(np.add, np.multiply, lambda values: np.asarray(values, int).astype(object))


def root_weights(subtrees: Subtrees, log_totals: Reals) -> tuple[Reals, Reals]:
    """The log weight of each node, and the probability of each fragment that is only a leaf."""
    counts, log_counts = subtrees.counts, np.log(subtrees.nodes.counts)
    labels, tags = subtrees.productions[subtrees.production_of, 0], counts.leaves[:, 0]
    if subtrees.settings.estimator != "dop1":
        # Every occurrence of a label gets the same mass, to share among its fragments.
        return log_counts - np.log(counts.totals[labels]) - log_totals, counts.leaf_frequencies()
    # Every occurrence of a fragment gets the same mass. There may be more than a float can count.
    label_logs = _logs(counts.tag_totals)
    np.logaddexp.at(label_logs, labels, log_counts + log_totals)
    return log_counts - label_logs[labels], np.exp(-label_logs[tags]) * counts.leaf_counts


def node_totals(
    subtrees: Subtrees, automaton: Automaton, cut: Reals, keep: Reals, numbers: Arithmetic = LOGS
) -> NDArray[Any]:
    """Each node's total: the inside recurrence over the treebank itself, with sites worth 1."""
    graph = subtrees.nodes.children, subtrees.production_of, subtrees.levels
    inside = layer_totals(*graph, automaton, cut, keep, numbers)[:-1, :-1]
    is_final = automaton.final[automaton.table_of[subtrees.production_of]]
    totals: NDArray[Any] = numbers.add.reduce(np.where(is_final, inside, numbers.of(0)), axis=1)
    return totals


def layer_totals(
    children: Ints,
    production_of: Ints,
    levels: list[Ints],
    automaton: Automaton,
    cut: Reals,
    keep: Reals,
    numbers: Arithmetic = LOGS,
) -> NDArray[Any]:
    """[node][layer]. The last row stands for every leaf, and the last column for no layer."""
    (add, multiply, of), moves, final = numbers, automaton.moves, automaton.final
    first_move = np.searchsorted(moves[:, 0], range(len(final) + 1))
    inside = np.full((len(children) + 1, final.shape[1] + 1), of(0)[()], of(0).dtype)
    inside[-1, :-1] = of(final[automaton.table_of[-1]])
    places = np.where(children < len(children), children, -1)
    cuts, keeps, zero, one = of(cut), of(keep), of(0), of(1)
    step = max(_MOVES_AT_ONCE // int(np.diff(first_move).max()), 1)
    for level in levels:
        for nodes in np.split(level, range(step, len(level), step)):
            tables = automaton.table_of[production_of[nodes]]
            sizes = np.diff(first_move)[tables]
            ends = first_move[tables + 1] - sizes.cumsum()
            node, move = nodes.repeat(sizes), moves[np.arange(sizes.sum()) + ends.repeat(sizes)]
            production, factors = production_of[node], []
            for side in (0, 1):
                layer, site = move[:, 2 + 2 * side], move[:, 3 + 2 * side]
                stop = np.where(site == FORCED_SITE, one, zero)
                stop = np.where(site == CHOSEN_SITE, cuts[production, side], stop)
                go_on = multiply(keeps[production, side], inside[places[node, side], layer])
                factors.append(add(stop, go_on))
            firsts = np.flatnonzero(np.diff(node * final.shape[1] + move[:, 1], prepend=-1))
            inside[node[firsts], move[firsts, 1]] = add.reduceat(multiply(*factors), firsts)
    return inside
