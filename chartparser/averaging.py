"""The weighted average of several scorers' span posteriors.

Scorers that make different errors vote on the brackets. The average is over the treebank's own
labels, since the scorers need not annotate them alike.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from chartparser.arrays import Ints, Reals
from chartparser.pruning import Pruner
from chartparser.scorers import ForestScorer, SpanScorer
from chartparser.search import PrunedSearch
from chartparser.symbols import BRANCHES
from cython_ext import InputLattice, SpanPosteriors

MIN_SPAN_POSTERIOR = 1e-4  # under the PCFG, for a span scorer to be asked about a span
MIN_LABEL_PROB = 0.003  # for a span scorer's vote to count
ROUNDING = 1e-4  # by how much a probability or a sum of weights may miss 1


class Votes(NamedTuple):
    """What each scorer says of one sentence, in the rows of SpanPosteriors.table."""

    words: InputLattice
    rows: Ints
    posteriors: Reals
    voters: Ints  # [row] whose it is: the forest scorers are numbered first, then the others

    def share_with_a_parse(self, forest_weights: Sequence[float] | Reals) -> float:
        """The total weight of the forest scorers that have a parse. The others abstain."""
        has_parse = np.bincount(self.voters, minlength=len(forest_weights)) > 0
        return float(np.dot(forest_weights, has_parse[: len(forest_weights)]))


def collect_votes(
    search: PrunedSearch,
    pruner: Pruner,
    words: Sequence[str],
    forest_scorers: Sequence[ForestScorer],
    span_scorers: Sequence[SpanScorer],
) -> Votes:
    """Ask each scorer once. Tuning then tries many weights on the same answers."""
    tables = [pruner.coarse_table(search.scores(x).span_posteriors()) for x in forest_scorers]
    coarse = search.pruned_forest(MIN_SPAN_POSTERIOR, annotated=False)
    if span_scorers:
        keys = np.unique(coarse.item_table[:, :2] @ [len(words) + 1, 1])
        spans = np.column_stack(np.divmod(keys, len(words) + 1))
        if search.options.root:  # the label over the whole sentence is settled
            spans = spans[spans[:, 1] - spans[:, 0] < len(words)]
        tables += [_span_table(scorer, pruner, words, spans) for scorer in span_scorers]
    voters = np.arange(len(tables)).repeat([len(rows) for rows, _ in tables])
    rows, posteriors = (np.concatenate(column) for column in zip(*tables, strict=True))
    return Votes(coarse.words, rows, posteriors, voters)


def _span_table(
    scorer: SpanScorer, pruner: Pruner, words: Sequence[str], spans: Ints
) -> tuple[Ints, Reals]:
    probs, shape = np.asarray(scorer.span_probs(words, spans)), (len(spans), len(scorer.labels))
    must = f"{type(scorer).__name__}.span_probs must return"
    if probs.shape != shape:
        raise ValueError(f"{must} the shape {shape}, for spans and labels, not {probs.shape}")
    if not (probs.min(initial=0) >= 0 and probs.max(initial=0) <= 1 + ROUNDING):
        raise ValueError(f"{must} probabilities, from 0 to 1")
    span, label = np.nonzero(probs > MIN_LABEL_PROB)
    symbols = [pruner.symbols.phrases[scorer.labels[own]] for own in label.tolist()]
    rows = np.column_stack([spans[span], np.array(symbols, int), np.full(len(span), BRANCHES)])
    return rows, probs[span, label]


def average(
    votes: Votes,
    pruner: Pruner,
    forest_weights: Sequence[float] | Reals,
    span_weights: Sequence[float],
) -> SpanPosteriors:
    """The span scorers get their weights' share of each phrase, and the forest scorers the rest.

    Tags and the wrapper root are left to the forest scorers, whose weights sum to 1.
    """
    if 0 < (share := votes.share_with_a_parse(forest_weights)) < 1 - ROUNDING:
        forest_weights = np.divide(forest_weights, share)
    weights = np.array([*forest_weights, *span_weights])[votes.voters]
    if span_weights:
        is_shared = pruner.symbols.is_phrase[votes.rows[:, 2]] & (
            votes.voters < len(forest_weights)
        )
        weights *= 1 - sum(span_weights) * is_shared
    spans = SpanPosteriors(pruner.grammar, votes.words)
    spans.add(votes.rows[weights > 0], (weights * votes.posteriors)[weights > 0])
    return spans
