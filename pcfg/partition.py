"""Computes a grammar's partition function: the total weight of each symbol's finite trees.

For S → S S [0.6] | a [0.4], the total x solves x = 0.6 x² + 0.4. Of the solutions 2/3 and 1, the
least is the right one. Newton's method finds it, starting from 0 (Etessami & Yannakakis 2009).
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

_MAX_NEWTON_STEPS = 200


class BinarisedRule(NamedTuple):
    """A rule with two children, one, or none."""

    parent: int
    children: tuple[int, ...]
    prob: float


def derivable(rules: Sequence[BinarisedRule], given: Iterable[int] = ()) -> set[int]:
    """Find the symbols that can derive a string of `given` symbols, or the empty string."""
    waiting = rules_by_child(rules)
    found = {*given, *(rule.parent for rule in rules if not rule.children)}
    pending = list(found)
    while pending:
        for rule in waiting[pending.pop()]:
            if rule.parent not in found and found.issuperset(rule.children):
                found.add(rule.parent)
                pending.append(rule.parent)
    return found


def partition_function(rules: Sequence[BinarisedRule]) -> dict[int, float]:
    """Sum the weights of each symbol's derivations. Raises OverflowError if a sum diverges.

    Each child must be the parent of some rule.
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
        cells = np.r_[parents, parents], np.r_[left, right]
        system = eye_array(size + 1) - coo_array((gradients, cells), (size + 1, size + 1))
        try:
            x[:size] += linalg.splu(system.tocsc()).solve(np.r_[gap, 0])[:size]
        except RuntimeError:
            break
        if not ((x >= -1e-12) & (x < 2)).all():
            break
    raise OverflowError


def rules_by_child(rules: Iterable[BinarisedRule]) -> defaultdict[int, list[BinarisedRule]]:
    """For each symbol, the rules that have it as a child."""
    waiting = defaultdict(list)
    for rule in rules:
        for child in set(rule.children):
            waiting[child].append(rule)
    return waiting
