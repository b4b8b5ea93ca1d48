"""One step of inside-outside re-estimation, for a grammar as it is written.

The kernels count the rules of its normal form. Each of those stands for at most one written rule,
and perhaps for a child that derives no words, whose own rules are counted here.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

import cython_ext as kernels
from chartparser.arrays import Reals, sum_by
from chartparser.lexicon.plain import WordTable
from chartparser.options import Options
from pcfg.text.empties import ShortRule, empty_rule_counts, least_solution
from pcfg.text.normal_form import NormalForm
from pcfg.text.writing import TextRule, TextRules
from treebanks import InputError
from treebanks.transforms.symbols import symbol_of

MIN_PROB = 1e-30  # so that held-out text keeps a likelihood; a rule that ends here is dropped


class Example(NamedTuple):
    """A sentence, and spans (start, end) that no phrase of its parses may cross."""

    words: Sequence[str]
    brackets: Sequence[tuple[int, int]] = ()
    name: str = ""  # for messages


class Expectation(NamedTuple):
    log_probs: Reals  # [example] −∞ without a parse; NaN if the chart is over the budget
    counts: Reals  # [written rule]


class Reestimator:
    """Probabilities are arrays with a place for each of the grammar's distinct rules."""

    def __init__(self, grammar: TextRules) -> None:
        form = self._form = NormalForm(grammar)
        self._grammar, self.vocabulary = grammar, form.words
        self._parents = np.unique([key[0] for key in form.written_probs], return_inverse=True)[1]
        self.first_probs = self.normalised(np.array([*form.written_probs.values()]))
        self._rules = np.array([rule[:3] for rule in form.rules])
        self._sources = np.array([rule.source for rule in form.rules])
        self._omitted = np.array([r.omitted.symbol if r.omitted else -1 for r in form.rules])
        self._short_origins = np.array(form.short_origins)
        self._leaf_origins = np.array([form.leaf_origins[leaf] for leaf in form.leaves])
        self._leaves = WordTable(len(form.words), np.array([*form.leaves]), self._leaf_origins)
        self._empty_rules = [
            number
            for number, rule in enumerate(form.short_rules if form.empties else ())
            if all(child in form.empties for child in rule.children)
        ]
        self._bound = [int(bool(symbol_of(symbol).labels)) for symbol in form.symbols]
        self._bound[form.root] = 1

    def check(self, examples: Sequence[Example]) -> None:
        for words, brackets, name in examples:
            if not all(0 <= start < end <= len(words) for start, end in brackets):
                raise InputError(f"{name}: a bracket does not lie within the words")
            if brackets and self._empty_rules:
                raise InputError(f"{self._grammar.source} has empty rules, so it takes no brackets")

    def normalised(self, weights: Reals) -> Reals:
        return np.maximum(weights / sum_by(self._parents, weights, 0)[self._parents], MIN_PROB)

    def maximise(self, probs: Reals, counts: Reals) -> Reals:
        """A symbol that no parse uses stays as it is."""
        used = sum_by(self._parents, counts, 0)[self._parents] > 0
        return self.normalised(np.where(used, counts, probs))

    def written(self, probs: Reals) -> TextRules:
        rules = [
            TextRule(*rule, prob, 0)
            for rule, prob in zip(self._form.written_probs, probs.tolist(), strict=True)
            if prob > MIN_PROB
        ]
        return self._grammar._replace(rules=rules)

    def expect(
        self, probs: Reals, examples: Sequence[Example], counting: bool = True
    ) -> Expectation:
        form, probs = self._form, np.append(probs, 1)  # for what stands for no written rule
        short_probs = probs[self._short_origins]
        empties = [
            ShortRule(*form.short_rules[number][:2], short_probs[number])
            for number in self._empty_rules
        ]
        totals = np.ones(len(form.symbols) + 1)
        for symbol, total in least_solution(empties).items():
            totals[symbol] = total
        weights = short_probs[self._sources] * totals[self._omitted]
        try:
            grammar = kernels.Grammar(len(form.symbols), form.root, self._rules, weights.clip(0, 1))
        except kernels.EndlessCycleError as error:
            raise form.endless_cycle(error.symbol) from None

        log_probs, rule_counts, counts = self._count(grammar, probs, examples, counting)
        short_counts = sum_by(self._sources, rule_counts, len(short_probs))
        if empties:
            uses = sum_by(self._omitted % len(totals), rule_counts, len(totals))
            short_counts[self._empty_rules] += empty_rule_counts(empties, totals[:-1], uses[:-1])
        counts += sum_by(self._short_origins % len(probs), short_counts, len(probs))
        return Expectation(np.array(log_probs), counts[:-1])

    def _count(
        self, grammar: kernels.Grammar, probs: Reals, examples: Sequence[Example], counting: bool
    ) -> tuple[list[float], Reals, Reals]:
        log_probs, rule_counts, counts = [], np.zeros(len(self._rules)), np.zeros(len(probs))
        for words, brackets, _ in examples:
            ids = np.array([self.vocabulary.get(word, -1) for word in words])
            places, tags, values = self._leaves.cells(ids)
            origins, table = values.astype(int), np.zeros((len(words), self._form.tag_count))
            table[places, tags] = probs[origins]
            try:
                log_prob, rules, leaves = kernels.expected_counts(
                    grammar,
                    kernels.InputLattice(table),
                    Options().budget,
                    brackets,
                    self._bound,
                    counting,
                )
            except kernels.BudgetError:
                log_prob = math.nan
            else:
                rule_counts += rules
                np.add.at(counts, origins, leaves[places, tags])
            log_probs.append(log_prob)
        return log_probs, rule_counts, counts
