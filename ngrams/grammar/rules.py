"""A PCFG's rules in arrays, with the mass of each symbol's finite trees."""

from typing import NamedTuple

import numpy as np

from chartparser.arrays import Ints, Reals, sum_by
from pcfg import PCFG, Model, TextGrammar
from pcfg.text.empties import ShortRule, least_solution
from pcfg.text.normal_form import NormalForm
from treebanks import InputError


class Rules(NamedTuple):
    """Those of a model's kernel grammar, which has no empty rules."""

    parents: Ints
    lefts: Ints
    rights: Ints  # −1 in a unary rule
    probs: Reals
    masses: Reals  # [symbol] of its trees that have words and end; the one for −1 is 1
    word_masses: Reals  # [tag] of its rules that give one word

    @property
    def symbol_count(self) -> int:
        return len(self.masses) - 1

    @classmethod
    def of(cls, model: Model) -> "Rules":
        if isinstance(model, PCFG):  # relative frequencies lose no mass
            counts = model.counts
            probs = counts.rule_counts / counts.totals[counts.rules[:, 0]]
            word_masses: Reals = (counts.tag_totals / counts.totals)[: counts.tag_count]
            parents, lefts, rights = counts.rules.T
            return cls(parents, lefts, rights, probs, np.ones(len(counts.symbols) + 1), word_masses)
        if not (isinstance(model, TextGrammar) and model.weighted):
            raise InputError("this needs a PCFG: a weighted grammar, or one of dopkit train pcfg")
        form = NormalForm(model.written)
        tags = np.array([tag for tag, _ in form.leaves])
        word_masses = sum_by(tags, np.array([*form.leaves.values()]), form.tag_count)
        rules = [
            ShortRule(r.parent, (r.left, r.right)[: 1 + (r.right >= 0)], r.prob) for r in form.rules
        ]
        rules += [ShortRule(tag, (), mass) for tag, mass in enumerate(word_masses)]
        try:
            solved = least_solution(rules)
        except OverflowError:
            raise InputError(
                "the grammar's weights have no finite sum; make those of each symbol sum to 1"
            ) from None
        masses = np.array([*(solved.get(symbol, 0) for symbol in range(len(form.symbols))), 1])
        parents, lefts, rights = np.array([rule[:3] for rule in form.rules]).T
        probs = np.array([rule.prob for rule in form.rules])
        return cls(parents, lefts, rights, probs, masses, word_masses)
