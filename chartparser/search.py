"""A search: the parses of one input that a decoder may choose among.

A decoder asks the search for a scorer's posteriors, best derivation or total, and need not know
whether the input was pruned. Each answer is worked out when it is first asked for.
"""

from functools import cached_property

import cython_ext as kernels
from chartparser.constraints import constrained_forest
from chartparser.lexicon.plain import Lookup
from chartparser.options import Options
from chartparser.pruning import Pruner
from chartparser.scorers import Derivation, ForestScorer
from chartparser.symbols import SymbolTable
from cython_ext import Forest, Grammar, RuleScores, Scores, SpanPosteriors


class Search:
    """The base of searches. A subclass says which forest each scorer gets."""

    exact: bool

    def __init__(self, lookup: Lookup, options: Options) -> None:
        self.lookup, self.options = lookup, options
        self._scores: dict[int, Scores] = {}  # by the scorer's id, so that it need not be hashable

    def forest(self, scorer: ForestScorer) -> Forest:
        raise NotImplementedError

    def scores(self, scorer: ForestScorer) -> Scores:
        if id(scorer) not in self._scores:
            self._scores[id(scorer)] = self._score(scorer)
        return self._scores[id(scorer)]

    def _score(self, scorer: ForestScorer) -> Scores:
        forest = self.forest(scorer)
        scores = scorer.score(forest, self.exact)
        if not (isinstance(scores, Scores) and scores.forest.grammar is forest.grammar):
            name = type(scorer).__name__
            raise TypeError(
                f"{name}.score must return a kernel's Scores for the forest it is given"
            )
        return scores

    def posteriors(self, scorer: ForestScorer) -> SpanPosteriors | None:
        """Of each labelled span. None if there is no parse."""
        scores = self.scores(scorer)
        return scores.span_posteriors() if scores else None

    def best(self, scorer: ForestScorer, shortest: bool = False) -> Derivation | None:
        return scorer.best(self.forest(scorer), shortest)

    def log_prob(self, scorer: ForestScorer) -> float:
        """Of the input, summed over the parses."""
        return self.scores(scorer).log_prob

    def knows_log_prob(self, scorer: ForestScorer) -> bool:
        """Whether `log_prob` would cost nothing more."""
        return id(scorer) in self._scores


class PrunedSearch(Search):
    """Over what a pruner has left, which the annotated PCFG has scored already."""

    exact = False

    def __init__(
        self, pruner: Pruner, rule_scores: RuleScores, lookup: Lookup, options: Options
    ) -> None:
        super().__init__(lookup, options)
        self._pruner, self._rule_scores = pruner, rule_scores
        self._forests: dict[tuple[float, bool], Forest] = {(0.0, True): rule_scores.forest}

    def forest(self, scorer: ForestScorer) -> Forest:
        return self.pruned_forest(scorer.min_edge_posterior, scorer.reads_annotation)

    def pruned_forest(self, min_edge_posterior: float, annotated: bool) -> Forest:
        """The edges to which the PCFG gives this much, with annotated or plain symbols."""
        if (key := (min_edge_posterior, annotated)) not in self._forests:
            if annotated:
                forest = self._rule_scores.pruned(min_edge_posterior * self.options.pruning)
            else:
                words = self._pruner.coarse_words(self.lookup)
                forest = self._pruner.refinement.project(self.pruned_forest(key[0], True), words)
            self._forests[key] = forest
        return self._forests[key]

    def _score(self, scorer: ForestScorer) -> Scores:
        return self._rule_scores if scorer.uses_grammar_probs else super()._score(scorer)


class ExactSearch(Search):
    """Over every parse, for one scorer.

    The forest of all parses is huge. For a PCFG without constraints, the dense chart gives the
    posteriors, the best tree and the total without it.
    """

    exact = True

    def __init__(
        self,
        grammar: Grammar,
        symbols: SymbolTable,
        words: kernels.InputLattice,
        lookup: Lookup,
        options: Options,
    ) -> None:
        super().__init__(lookup, options)
        self._grammar, self._symbols, self._words = grammar, symbols, words
        self._chart_input = grammar, words, options.budget
        self._chart_posteriors: SpanPosteriors | None = None

    @cached_property
    def _full_forest(self) -> Forest:
        return constrained_forest(self._grammar, self._symbols, self._words, self.options)

    def forest(self, scorer: ForestScorer) -> Forest:
        return self._full_forest

    def _uses_chart(self, scorer: ForestScorer) -> bool:
        return scorer.uses_grammar_probs and not (self.options.is_constrained or self._scores)

    def posteriors(self, scorer: ForestScorer) -> SpanPosteriors | None:
        if not self._uses_chart(scorer):
            return super().posteriors(scorer)
        if self._chart_posteriors is None:
            self._chart_posteriors = kernels.span_posteriors(*self._chart_input)
        return self._chart_posteriors or None

    def best(self, scorer: ForestScorer, shortest: bool = False) -> Derivation | None:
        if self._uses_chart(scorer):
            return scorer.best(kernels.viterbi_forest(*self._chart_input))
        return super().best(scorer, shortest)

    def log_prob(self, scorer: ForestScorer) -> float:
        if self._chart_posteriors is not None:
            return self._chart_posteriors.log_prob
        if self._uses_chart(scorer):
            return kernels.sentence_log_prob(*self._chart_input)
        return super().log_prob(scorer)

    def knows_log_prob(self, scorer: ForestScorer) -> bool:
        return self._chart_posteriors is not None or super().knows_log_prob(scorer)
