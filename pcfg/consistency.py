"""Tests whether a PCFG is consistent, and computes the mean length of its sentences.

S → S S [0.6] | a [0.4] is inconsistent: a third of its derivations never end. The test computes
the partition function, and the mean length solves a linear system.
"""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from pcfg.partition import BinarisedRule, derivable, partition_function
from pcfg.text.normal_form import NormalForm
from pcfg.text.rules import TextRules

_TOLERANCE = 1e-6


class Consistency(NamedTuple):
    """A PCFG is consistent if its finite trees have all the probability (Booth & Thompson 1973)."""

    consistent: bool
    finite_mass: float  # infinite if weights that sum to over 1 make it so
    mean_length: float | None  # in words; infinite for a critical grammar, as S → S S [.5] | a [.5]


def consistency(grammar: TextRules) -> Consistency:
    """Compute the probability of a grammar's finite trees and, if that is 1, their mean length."""
    form = NormalForm(grammar)
    to_words = defaultdict[int, float](float)
    for (tag, _), prob in form.leaves.items():
        to_words[tag] += prob
    rules = [*form.binarised, *(BinarisedRule(tag, (), prob) for tag, prob in to_words.items())]
    rules = _reachable(form.root, rules)
    try:
        mass = partition_function(rules)[form.root]
    except OverflowError:
        return Consistency(False, math.inf, None)
    if abs(mass - 1) > _TOLERANCE:
        return Consistency(False, mass, None)
    return Consistency(True, 1.0, _mean_length(form.root, rules, to_words))


def _reachable(root: int, rules: list[BinarisedRule]) -> list[BinarisedRule]:
    """The rules that occur in some finite tree under the root."""
    productive = derivable(rules)
    rules = [rule for rule in rules if productive.issuperset(rule.children)]
    upward = [BinarisedRule(child, (rule.parent,), 1) for rule in rules for child in rule.children]
    reached = derivable(upward, [root])
    return [rule for rule in rules if rule.parent in reached]


def _mean_length(root: int, rules: list[BinarisedRule], to_words: dict[int, float]) -> float:
    """Solves length[A] = P(A → a word) + Σ P(A → B C) · (length[B] + length[C])."""
    from scipy.sparse import coo_array, eye_array, linalg

    size = max(rule.parent for rule in rules) + 1
    cells = [(parent, child, prob) for parent, below, prob in rules for child in below]
    parents, children, probs = zip(*cells, strict=True)
    matrix = eye_array(size) - coo_array((probs, (parents, children)), (size, size))
    words = np.array([to_words.get(symbol, 0.0) for symbol in range(size)])
    try:
        length = float(linalg.splu(matrix.tocsc()).solve(words)[root])
    except RuntimeError:
        return math.inf
    return length if 0 <= length < 1 / _TOLERANCE else math.inf
