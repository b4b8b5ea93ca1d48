"""The closure of a grammar's unary rules, as a list of steps for the chart to follow.

Within one span, scores satisfy x = b + Ux, where b comes from words and binary rules and U
holds the unary rules. Gaussian elimination, done once per grammar, turns this into steps of
the form x[target] += weight * x[source]. Following them in order solves the system exactly,
cycles included; following them backwards, with the roles swapped, solves the transposed
system for the outside pass. The same elimination serves maxima (Lehmann 1977).
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cython_ext.errors import BudgetError, EndlessCycleError

# A cycle that is left less often than this is taken to be endless.
MIN_EXIT_PROB = 1e-6
MAX_SYMBOLS_IN_CYCLE = 5000  # its two matrices then take 400 MB
MAX_UPDATES = 200_000_000  # a few seconds; 800 symbols with all rules among them need fewer


class Step(NamedTuple):
    """A unary rule, or a step of the closure."""

    target: int
    source: int
    prob: float
    best_log_prob: float


def components(symbol_count: int, rules: Sequence[Step]) -> list[list[int]]:
    """The strongly connected components of the unary rules, children before parents."""
    try:
        return _in_order(list(range(symbol_count)), rules)
    except CycleError:
        # SciPy takes longer to import than a default model takes to load, and those have no cycle.
        from scipy.sparse import coo_array, csgraph

        targets, sources, _, _ = zip(*rules, strict=True)
        graph = coo_array((np.ones(len(rules)), (targets, sources)), (symbol_count, symbol_count))
        return _in_order(
            csgraph.connected_components(graph, connection="strong")[1].tolist(), rules
        )


def _in_order(component_of: list[int], rules: Sequence[Step]) -> list[list[int]]:
    members = defaultdict(list)
    for symbol, component in enumerate(component_of):
        members[component].append(symbol)
    below: dict[int, list[int]] = {component: [] for component in members}
    for rule in rules:
        if component_of[rule.target] != component_of[rule.source]:
            below[component_of[rule.target]].append(component_of[rule.source])
    return [members[component] for component in TopologicalSorter(below).static_order()]


def closure_steps(ordered: list[list[int]], rules: Sequence[Step]) -> Iterator[Step]:
    """The steps that close a span, given the components in order."""
    by_target = defaultdict(list)
    for rule in rules:
        by_target[rule.target].append(rule)
    for symbols in ordered:
        place = {symbol: i for i, symbol in enumerate(symbols)}
        own = [rule for symbol in symbols for rule in by_target.get(symbol, ())]
        yield from (rule for rule in own if rule.source not in place)
        if inner := [rule for rule in own if rule.source in place]:
            yield from _eliminate(place, inner)


def _eliminate(place: dict[int, int], rules: list[Step]) -> Iterator[Step]:
    """Only cells that are not zero cost time, so a long, thin cycle is cheap."""
    symbols, size, work = list(place), len(place), 0
    if size > MAX_SYMBOLS_IN_CYCLE:
        raise BudgetError(
            f"unary rules join {size:,} symbols in a cycle; the limit is {MAX_SYMBOLS_IN_CYCLE:,}"
        )
    total, best = np.zeros((size, size)), np.full((size, size), -np.inf)
    for rule in rules:
        cell = place[rule.target], place[rule.source]
        total[cell] += rule.prob
        best[cell] = max(best[cell], rule.best_log_prob)

    def step(i: int, j: int) -> Step:
        return Step(symbols[i], symbols[j], total[i, j], best[i, j])

    def later(k: int, totals: NDArray[np.float64], bests: NDArray[np.float64]) -> NDArray[np.intp]:
        """A sum can underflow where the log of its best term does not."""
        return k + 1 + np.flatnonzero((totals[k + 1 :] > 0) | (bests[k + 1 :] > -np.inf))

    for k in range(size):
        if total[k, k] > 1 - MIN_EXIT_PROB:
            raise EndlessCycleError(symbols[k])
        loops = total[k, k] / (1 - total[k, k])  # once round the cycle, or more often
        yield Step(symbols[k], symbols[k], loops, -np.inf)
        rows, columns = later(k, total[:, k], best[:, k]), later(k, total[k], best[k])
        if (work := work + len(rows) * len(columns)) > MAX_UPDATES:
            raise BudgetError(
                f"unary rules join {size:,} symbols in so many cycles that summing them would "
                f"pass the limit of {MAX_UPDATES:,} steps"
            )
        total[k, columns] *= 1 + loops
        yield from (step(i, k) for i in rows.tolist())
        cells = np.ix_(rows, columns)
        total[cells] += np.outer(total[rows, k], total[k, columns])
        best[cells] = np.maximum(best[cells], best[rows, k, None] + best[k, columns])
    for k in reversed(range(size)):
        yield from (step(k, j) for j in later(k, total[k], best[k]).tolist())
