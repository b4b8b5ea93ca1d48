"""Computes each nullable symbol's derivations of the empty string, for removing ε-rules.

The chart has no empty spans. So if C can derive the empty string, the rule A → B C gains a unary
variant A → B. That variant needs the total probability of C's empty derivations, the best of
them, and their number.
"""

import math
from collections import Counter
from collections.abc import Sequence
from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np

from chartparser.arrays import Reals
from cython_ext import BudgetError
from pcfg.partition import BinarisedRule, derivable, partition_function, rules_by_child

MAX_EMPTY_NODES = 10_000
_MAX_DERIVATIONS = 10**1000


class EmptyDerivations(NamedTuple):
    """A symbol's derivations of the empty string."""

    prob: float
    best_prob: float
    best_children: tuple[int, ...]
    derivations: int | None  # None for infinitely many, or if they were not counted


def empty_derivations(rules: Sequence[BinarisedRule], counted: bool) -> dict[int, EmptyDerivations]:
    """Summarise the empty derivations of each nullable symbol, and count them if `counted`.

    Raises OverflowError if their weights have no finite sum, and BudgetError past a limit.
    """
    nullable = derivable(rules)
    rules = [rule for rule in rules if nullable.issuperset(rule.children)]
    if not rules:
        return {}
    best, counts = _best(rules), _counts(rules) if counted else {}
    totals = partition_function(rules)
    return {s: EmptyDerivations(totals[s], *best[s], counts.get(s)) for s in nullable}


def empty_rule_counts(rules: Sequence[BinarisedRule], totals: Reals, uses: Reals) -> Reals:
    """The expected count of each rule within empty subtrees, for EM.

    `totals` is each symbol's probability of deriving the empty string, and `uses` is how often it
    is expected at the root of an empty subtree.
    """
    from scipy.sparse import coo_array, eye_array, linalg

    size, totals = len(totals), np.append(totals, 1)
    parents, left, right = np.array([[r.parent, *r.children, size, size][:3] for r in rules]).T
    shares = np.array([rule.prob for rule in rules]) * totals[left] * totals[right]
    shares /= np.maximum(totals[parents], 1e-300)
    cells = np.r_[left, right], np.r_[parents, parents]
    below = coo_array((np.r_[shares, shares], cells), (size + 1, size + 1))
    visits = linalg.spsolve((eye_array(size + 1) - below).tocsc(), np.append(uses, 0))
    return np.asarray(visits[parents] * shares)


def _best(rules: list[BinarisedRule]) -> dict[int, tuple[float, tuple[int, ...]]]:
    """Find each symbol's best derivation, by Knuth's (1977) form of Dijkstra's algorithm.

    Of equally likely trees, the smallest wins.
    """
    waiting, best = rules_by_child(rules), dict[int, tuple[float, tuple[int, ...]]]()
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


def _counts(rules: list[BinarisedRule]) -> dict[int, int]:
    """Count each symbol's derivations. A symbol that reaches a cycle has no count."""
    waiting, unfinished = rules_by_child(rules), Counter(rule.parent for rule in rules)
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
