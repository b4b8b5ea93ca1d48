"""Whether a PCFG's probabilities add up, and how long its sentences are."""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from pcfg.text.empties import ShortRule, derivable, least_solution
from pcfg.text.normal_form import NormalForm
from pcfg.text.writing import TextRules

_TOLERANCE = 1e-6


class Consistency(NamedTuple):
    """A PCFG is consistent if its finite trees have all the probability (Booth & Thompson 1973)."""

    consistent: bool
    finite_mass: float  # infinite if weights that sum to over 1 make it so
    mean_length: float | None  # in words; infinite on the brink of inconsistency


def consistency(grammar: TextRules) -> Consistency:
    form = NormalForm(grammar)
    to_words = defaultdict[int, float](float)
    for (tag, _), prob in form.leaves.items():
        to_words[tag] += prob
    rules = [*form.short_rules, *(ShortRule(tag, (), prob) for tag, prob in to_words.items())]
    rules = _reachable(form.root, rules)
    try:
        mass = least_solution(rules)[form.root]
    except OverflowError:
        return Consistency(False, math.inf, None)
    if abs(mass - 1) > _TOLERANCE:
        return Consistency(False, mass, None)
    return Consistency(True, 1.0, _mean_length(form.root, rules, to_words))


def _reachable(root: int, rules: list[ShortRule]) -> list[ShortRule]:
    """The rules that are in some finite tree."""
    ending = derivable(rules)
    rules = [rule for rule in rules if ending.issuperset(rule.children)]
    upside_down = [ShortRule(child, (rule.parent,), 1) for rule in rules for child in rule.children]
    reached = derivable(upside_down, [root])
    return [rule for rule in rules if rule.parent in reached]


def _mean_length(root: int, rules: list[ShortRule], to_words: dict[int, float]) -> float:
    """Solves length[A] = P(A → a word) + Σ P(A → B C) · (length[B] + length[C])."""
    from scipy.sparse import coo_array, eye_array, linalg

    size = max(rule.parent for rule in rules) + 1
    parents, children, probs = zip(
        *((p, c, w) for p, below, w in rules for c in below), strict=True
    )
    matrix = eye_array(size) - coo_array((probs, (parents, children)), (size, size))
    words = np.array([to_words.get(symbol, 0.0) for symbol in range(size)])
    try:
        length = float(linalg.splu(matrix.tocsc()).solve(words)[root])
    except RuntimeError:
        return math.inf
    return length if 0 <= length < 1 / _TOLERANCE else math.inf
