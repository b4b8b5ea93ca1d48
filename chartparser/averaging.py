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


class MemberPosteriors(NamedTuple):
    """What each scorer says of one sentence, in the rows of SpanPosteriors.table."""

    words: InputLattice
    rows: Ints
    posteriors: Reals
    members: Ints  # [row] whose it is: the forest scorers are numbered first, then the others


def member_posteriors(
    search: PrunedSearch,
    pruner: Pruner,
    words: Sequence[str],
    forest_scorers: Sequence[ForestScorer],
    span_scorers: Sequence[SpanScorer],
) -> MemberPosteriors:
    """Ask each scorer once. Tuning then tries many weights on the same answers."""
    tables = [pruner.coarse_table(search.scores(x).span_posteriors()) for x in forest_scorers]
    coarse = search.narrowed(MIN_SPAN_POSTERIOR, annotated=False)
    if span_scorers:
        keys = np.unique(coarse.item_table[:, :2] @ [len(words) + 1, 1])
        spans = np.column_stack(np.divmod(keys, len(words) + 1))
        if search.options.root:  # the label over the whole sentence is settled
            spans = spans[spans[:, 1] - spans[:, 0] < len(words)]
        tables += [_span_table(scorer, pruner, words, spans) for scorer in span_scorers]
    members = np.arange(len(tables)).repeat([len(rows) for rows, _ in tables])
    rows, posteriors = (np.concatenate(column) for column in zip(*tables, strict=True))
    return MemberPosteriors(coarse.words, rows, posteriors, members)


def _span_table(
    scorer: SpanScorer, pruner: Pruner, words: Sequence[str], spans: Ints
) -> tuple[Ints, Reals]:
    probs = scorer.span_probs(words, spans)
    span, label = np.nonzero(probs > MIN_LABEL_PROB)
    symbols = [pruner.symbols.phrases[scorer.labels[own]] for own in label.tolist()]
    rows = np.column_stack([spans[span], np.array(symbols, int), np.full(len(span), BRANCHES)])
    return rows, probs[span, label]


def average(
    votes: MemberPosteriors,
    pruner: Pruner,
    forest_weights: Sequence[float] | Reals,
    span_weights: Sequence[float],
) -> SpanPosteriors:
    """The span scorers get their weights' share of each phrase, and the forest scorers the rest.

    Tags and the wrapper root are left to the forest scorers, whose weights sum to 1.
    """
    weights = np.array([*forest_weights, *span_weights])[votes.members]
    if span_weights:
        is_shared = pruner.symbols.is_phrase[votes.rows[:, 2]] & (
            votes.members < len(forest_weights)
        )
        weights *= 1 - sum(span_weights) * is_shared
    spans = SpanPosteriors(pruner.grammar, votes.words)
    spans.add(votes.rows[weights > 0], (weights * votes.posteriors)[weights > 0])
    return spans
