"""The closure of a grammar's unary rules, as a list of steps for the chart to follow.

With the rules S → VP and VP → V, the steps are `VP += p · V` and then `S += q · VP`. A cycle of
rules needs more care, because it allows chains of any length.

Within one span, the scores satisfy x = b + Ux, where b comes from words and binary rules and U
holds the unary rules. Gaussian elimination, done once per grammar, turns this system into steps of
the form x[target] += weight * x[source]. The inside pass follows the steps in order, which solves
the system exactly, cycles included. The outside pass follows them backwards, with source and target
swapped. The same elimination works for Viterbi scores (Lehmann 1977).
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cython_ext.errors import BudgetError, EndlessCycleError

# A cycle counts as endless if the probability of leaving it is below this.
MIN_EXIT_PROB = 1e-6
MAX_SYMBOLS_IN_CYCLE = 5000  # the two matrices of such a cycle take 400 MB
MAX_UPDATES = 200_000_000  # a few seconds; enough for 800 fully connected symbols


class Step(NamedTuple):
    """A unary rule, or a step of the closure.

    Attributes:
        target: The parent symbol.
        source: The child symbol.
        prob: The weight to use when summing over parses.
        best_log_prob: The log weight to use in Viterbi search.
    """

    target: int
    source: int
    prob: float
    best_log_prob: float


def components(symbol_count: int, rules: Sequence[Step]) -> list[list[int]]:
    """Find the strongly connected components of the graph of unary rules.

    Args:
        symbol_count: The number of symbols in the grammar.
        rules: The unary rules.

    Returns:
        The symbols of each component. A child's component comes before its parent's.
    """
    try:
        return _in_order(list(range(symbol_count)), rules)
    except CycleError:
        # Imported late: SciPy is slow to import, and the default models have no unary cycle.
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
    """Turn unary rules into the steps that apply all their chains within a span.

    Args:
        ordered: The result of `components`.
        rules: The unary rules.

    Yields:
        The steps, in the order of the inside pass.
    """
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
    """Gaussian elimination in one component. It skips zeros, so a sparse cycle is cheap."""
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
        """The nonzero entries after k. A sum may have underflowed, so its best log counts too."""
        return k + 1 + np.flatnonzero((totals[k + 1 :] > 0) | (bests[k + 1 :] > -np.inf))

    for k in range(size):
        if total[k, k] > 1 - MIN_EXIT_PROB:
            raise EndlessCycleError(symbols[k])
        loops = total[k, k] / (1 - total[k, k])  # p + p² + …: one or more times round the cycle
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
