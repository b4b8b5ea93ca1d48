"""What each symbol of a grammar can derive without any words.

The chart has no empty spans. So a rule A → B C with an empty C becomes a unary rule A → B,
which carries the sum, the best and the number of C's empty derivations.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np

from chartparser.arrays import Reals
from cython_ext import BudgetError

MAX_EMPTY_NODES = 10_000
_MAX_DERIVATIONS = 10**1000
_MAX_NEWTON_STEPS = 200


class ShortRule(NamedTuple):
    """A rule with at most two children."""

    parent: int
    children: tuple[int, ...]
    prob: float


class Empty(NamedTuple):
    """A symbol's derivations of the empty string."""

    prob: float
    best_prob: float
    best_children: tuple[int, ...]
    derivations: int | None  # None for infinitely many, or if they were not counted


def derivable(rules: Sequence[ShortRule], given: Iterable[int] = ()) -> set[int]:
    """The given symbols, and those with a rule all of whose children are derivable."""
    waiting = _by_child(rules)
    found = {*given, *(rule.parent for rule in rules if not rule.children)}
    pending = list(found)
    while pending:
        for rule in waiting[pending.pop()]:
            if rule.parent not in found and found.issuperset(rule.children):
                found.add(rule.parent)
                pending.append(rule.parent)
    return found


def empty_derivations(rules: Sequence[ShortRule], counted: bool) -> dict[int, Empty]:
    """Raises OverflowError if their weights have no finite sum, and BudgetError past a limit."""
    nullable = derivable(rules)
    rules = [rule for rule in rules if nullable.issuperset(rule.children)]
    if not rules:
        return {}
    best, counts, totals = _best(rules), _counts(rules) if counted else {}, least_solution(rules)
    return {s: Empty(totals[s], *best[s], counts.get(s)) for s in nullable}


def least_solution(rules: Sequence[ShortRule]) -> dict[int, float]:
    """Each symbol's total over its derivations by these rules, where every child has some.

    That is the least solution of x = f(x), by Newton's method from 0 (Etessami & Yannakakis 2009).
    """
    if not (symbols := sorted({rule.parent for rule in rules})):
        return {}
    from scipy.sparse import coo_array, eye_array, linalg

    size, place = len(symbols), {symbol: i for i, symbol in enumerate(symbols)}
    parents = np.array([place[rule.parent] for rule in rules])
    left, right = np.array([[*map(place.get, rule.children), size, size][:2] for rule in rules]).T
    probs, x = np.array([rule.prob for rule in rules]), np.r_[np.zeros(size), 1]
    for _ in range(_MAX_NEWTON_STEPS):
        gap = np.bincount(parents, probs * x[left] * x[right], size) - x[:size]
        if (np.abs(gap) <= 1e-15 * np.bincount(parents) * x[:size]).all():
            return dict(zip(symbols, x.tolist(), strict=False))
        gradients = np.r_[probs * x[right], probs * x[left]]
        jacobian = coo_array(
            (gradients, (np.r_[parents, parents], np.r_[left, right])), (size + 1,) * 2
        )
        try:
            x[:size] += linalg.splu((eye_array(size + 1) - jacobian).tocsc()).solve(np.r_[gap, 0])[
                :size
            ]
        except RuntimeError:
            break
        if not ((x >= -1e-12) & (x < 2)).all():
            break
    raise OverflowError


def empty_rule_counts(rules: Sequence[ShortRule], totals: Reals, uses: Reals) -> Reals:
    """How often each rule is expected, if each symbol is to derive nothing this many times."""
    from scipy.sparse import coo_array, eye_array, linalg

    size, totals = len(totals), np.append(totals, 1)
    parents, left, right = np.array([[r.parent, *r.children, size, size][:3] for r in rules]).T
    shares = np.array([rule.prob for rule in rules]) * totals[left] * totals[right]
    shares /= np.maximum(totals[parents], 1e-300)
    cells = np.r_[left, right], np.r_[parents, parents]
    below = coo_array((np.r_[shares, shares], cells), (size + 1, size + 1))
    visits = linalg.spsolve((eye_array(size + 1) - below).tocsc(), np.append(uses, 0))
    return np.asarray(visits[parents] * shares)


def _best(rules: list[ShortRule]) -> dict[int, tuple[float, tuple[int, ...]]]:
    """Knuth's (1977) form of Dijkstra's algorithm. Of equally likely trees, the smallest wins."""
    waiting, best = _by_child(rules), dict[int, tuple[float, tuple[int, ...]]]()
    sizes: dict[int, int] = {}
    agenda = sorted((-rule.prob, 1, rule) for rule in rules if not rule.children)
    while agenda:
        negated_prob, size, (parent, children, _) = heappop(agenda)
        if parent in best:
            continue
        if size > MAX_EMPTY_NODES:
            raise BudgetError(f"a tree without words has more than {MAX_EMPTY_NODES:,} nodes")
        best[parent], sizes[parent] = (-negated_prob, children), size
        for rule in waiting[parent]:
            if all(child in best for child in rule.children):
                prob = rule.prob * math.prod(best[child][0] for child in rule.children)
                heappush(agenda, (-prob, 1 + sum(sizes[child] for child in rule.children), rule))
    return best


def _counts(rules: list[ShortRule]) -> dict[int, int]:
    """Counts, for the symbols from which no cycle can be reached."""
    waiting, unfinished = _by_child(rules), Counter(rule.parent for rule in rules)
    ready, sums, counts = [rule for rule in rules if not rule.children], Counter[int](), {}
    for parent, children, _ in ready:  # the list grows
        sums[parent] += math.prod(sums[child] for child in children)
        if sums[parent] > _MAX_DERIVATIONS:
            raise BudgetError("a symbol derives the empty string in more than 10^1000 ways")
        unfinished[parent] -= 1
        if not unfinished[parent]:
            counts[parent] = sums[parent]
            ready += [rule for rule in waiting[parent] if all(c in counts for c in rule.children)]
    return counts


def _by_child(rules: Iterable[ShortRule]) -> defaultdict[int, list[ShortRule]]:
    waiting = defaultdict(list)
    for rule in rules:
        for child in set(rule.children):
            waiting[child].append(rule)
    return waiting
