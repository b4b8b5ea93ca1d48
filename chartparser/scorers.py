"""Scorers: the parts by which models differ.

A *forest scorer* gives probabilities to the trees of a parse forest, as a PCFG does with its rules
and DOP with its fragments. A *span scorer* judges each span by itself and knows no rules, as the
span network does.
"""

from collections.abc import Sequence
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np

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

    `score` needs a kernel. To write a scorer in Python alone, subclass `EdgeScorer`.

    Attributes:
        decoders: Those that work with it. "viterbi" and "shortest" need `best`.
        reads_annotation: Whether its forests have annotated symbols such as NP^S, or plain ones.
        min_edge_posterior: After pruning, it sees only the edges that the PCFG gives this much.
        uses_grammar_probs: Whether its scores are just those of the parser's PCFG. Then the dense
            chart can stand in for the forest, and the k best derivations are easily listed.
    """

    decoders: tuple[Decoder, ...] = "brackets", "sample"
    reads_annotation = True
    min_edge_posterior = 0.0
    uses_grammar_probs = False

    def score(self, forest: Forest, exact: bool) -> Scores:
        """The inside and outside scores of a forest. Unless `exact`, single precision will do."""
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
    uses_grammar_probs = True

    def __init_subclass__(cls) -> None:
        if "score" in vars(cls):  # searches use the PCFG's scores without asking for them
            raise TypeError("to change a PCFG's scores, subclass EdgeScorer, not RuleScorer")

    def score(self, forest: Forest, exact: bool) -> Scores:
        return RuleScores(forest)

    def best(self, forest: Forest, shortest: bool = False) -> Derivation | None:
        found = kernels.best_tree(forest)
        return Derivation(*found) if found else None


class Edges(NamedTuple):
    """A forest's edges, as arrays with one entry for each. An edge is a rule over a span.

    Symbols are numbers: `model.symbols.labels[number]` is a symbol's chain of labels, such as
    ("NP",). It is empty for a symbol that binarisation has added.

    Attributes:
        start: The position of its first word.
        end: The position after its last word.
        parent: The symbol that it builds.
        left: Its first child's symbol, or −1 if the edge puts a word under a tag.
        right: Its second child's symbol, or −1 if it has none.
    """

    start: Ints
    end: Ints
    parent: Ints
    left: Ints
    right: Ints

    @classmethod
    def of(cls, forest: Forest) -> "Edges":
        """Those of a forest, in its own order."""
        starts, ends, symbols, first_edges, end_edges = forest.item_table.T
        items = np.arange(len(symbols)).repeat(end_edges - first_edges)
        left, right = np.append(symbols, -1)[forest.edge_table[:, 1:].T]
        return cls(starts[items], ends[items], symbols[items], left, right)


class EdgeScorer(ForestScorer):
    """The PCFG, with each edge's probability multiplied by a factor. A subclass needs `factors`.

    The products are not normalised, so a parse's `log_prob` is then only a score.
    """

    decoders = RuleScorer.decoders

    def factors(self, edges: Edges) -> Reals:
        """A number for each edge: 1 leaves it as it is, 0 forbids it, and more favours it."""
        raise NotImplementedError

    def score(self, forest: Forest, exact: bool) -> Scores:
        return RuleScores(forest, self.factors(Edges.of(forest)))

    def best(self, forest: Forest, shortest: bool = False) -> Derivation | None:
        found = kernels.best_tree(forest, self.factors(Edges.of(forest)))
        return Derivation(*found) if found else None


class SpanScorer(Protocol):
    """Says how likely each span is to be a phrase."""

    @property
    def labels(self) -> Sequence[tuple[str, ...]]:
        """The phrases that it knows. Each is a chain of labels, such as ("NP",) or ("S", "VP")."""

    def span_probs(self, words: Sequence[str], spans: Ints) -> Reals:
        """A row for each span (start, end), with a probability for each of `labels`.

        A span covers `words[start:end]`, which may be a single word.
        """


class Weighted(NamedTuple, Generic[Scorer]):
    """A scorer with its share in an average of posteriors."""

    scorer: Scorer
    weight: float
