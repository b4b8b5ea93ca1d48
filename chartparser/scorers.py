"""Scorers: the parts by which models differ.

A *forest scorer* gives probabilities to the trees of a parse forest, as a PCFG does with its rules
and DOP with its fragments. A *span scorer* judges each span by itself and knows no rules, as the
span network does.
"""

from collections.abc import Sequence
from typing import Generic, NamedTuple, Protocol, TypeVar

import cython_ext as kernels
from chartparser.arrays import Ints, Reals
from chartparser.lexicon.plain import Lookup
from chartparser.options import Decoder, Options
from chartparser.results import Parse
from cython_ext import Forest, RuleScores, Scores

Scorer = TypeVar("Scorer")


class Derivation(NamedTuple):
    """One way to build a tree."""

    tree: Forest  # a forest of just that tree
    log_prob: float
    fragment_log_probs: Reals | None = None  # for DOP, as cython_ext.best_derivation gives them


class ForestScorer:
    """The base of forest scorers. A subclass needs `score`; the rest has defaults.

    Attributes:
        decoders: Those that work with it. "viterbi" and "shortest" need `best`.
        reads_annotation: Whether its forests have annotated symbols such as NP^S, or plain ones.
        min_edge_posterior: After pruning, it sees only the edges that the PCFG gives this much.
        is_context_free: Whether its scores are those of the forest's own rules. Then the dense
            chart can stand in for the forest, and the k best derivations are easily listed.
    """

    decoders: tuple[Decoder, ...] = "brackets", "sample"
    reads_annotation = True
    min_edge_posterior = 0.0
    is_context_free = False

    def score(self, forest: Forest, exact: bool) -> Scores:
        """The inside and outside scores of a forest. Unless `exact`, they may be rough."""
        raise NotImplementedError

    def best(self, forest: Forest, shortest: bool = False) -> Derivation | None:
        """The most probable derivation, or that of the fewest fragments. None if there is none."""
        raise NotImplementedError

    def amend(self, parse: Parse, lookup: Lookup, options: Options) -> Parse:
        """A last word on a sentence's result, for figures that only this scorer can give."""
        return parse


class RuleScorer(ForestScorer):
    """A PCFG: a tree's probability is the product of those of its rules."""

    decoders = "brackets", "viterbi", "sample"
    is_context_free = True

    def score(self, forest: Forest, exact: bool) -> Scores:
        return RuleScores(forest)

    def best(self, forest: Forest, shortest: bool = False) -> Derivation | None:
        found = kernels.best_tree(forest)
        return Derivation(*found) if found else None


class SpanScorer(Protocol):
    """Says how likely each span is to be a phrase."""

    @property
    def labels(self) -> Sequence[tuple[str, ...]]:
        """The phrases that it knows. Each is a chain of labels, such as ("NP",) or ("S", "VP")."""

    def span_probs(self, words: Sequence[str], spans: Ints) -> Reals:
        """A row for each span (start, end), with a probability for each of `labels`."""


class Weighted(NamedTuple, Generic[Scorer]):
    """A scorer with its share in an average of posteriors."""

    scorer: Scorer
    weight: float
