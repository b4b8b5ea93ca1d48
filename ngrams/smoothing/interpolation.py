"""Deleted interpolation (Jelinek & Mercer 1980), with weights fitted by EM on held-out text.

    P(w | h) = λ(h) · c(h w) / c(h) + (1 − λ(h)) · P(w | the shorter history)

Histories of one length whose counts are within a factor of √2 share a weight. With fixed weights
all of one length do, which is the textbook's λ₃ P₃ + λ₂ P₂ + λ₁ P₁ in other terms. A history that
was never seen has no weight.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from chartparser.arrays import Ints, Reals, sum_by
from ngrams import trie
from ngrams.corpus import START, UNKNOWN, grams_of
from ngrams.smoothing.discounting import history_totals, interpolated
from ngrams.tables import Level

BUCKETS = 80
MAX_ITERATIONS = 200
TOLERANCE = 1e-7  # in log probability a word
_PRIOR_CASES = 2  # pull a weight towards that of its whole length, and that towards a half


class Evidence(NamedTuple):
    """For each held-out word, under histories of one length."""

    buckets: Ints  # 0 if the history was never seen
    frequencies: Reals


def deleted_interpolation(
    ids: Ints, size: int, order: int, held_out: Ints | None, by_count: bool
) -> list[Level]:
    """Without held-out text, every tenth of a hundred stretches serves, and is then put back."""
    counted = fitted_on = trie.count_up_to(order, ids, size)
    if held_out is None:
        sentences = (ids == START).cumsum() - 1
        is_constrained = sentences * 100 // (sentences[-1] + 1) % 10 == 9
        fitted_on, held_out = (
            trie.count_up_to(order, ids[~is_constrained], size),
            ids[is_constrained],
        )
    grams = grams_of(held_out, order)
    evidence = _evidence(fitted_on, grams, by_count)
    weights = fit_weights(evidence, (evidence[0].frequencies == 0) | (grams[:, -1] == UNKNOWN))
    if by_count:  # the one empty history has changed its count
        weights[0] = weights[0, evidence[0].buckets.max(initial=1)]
    return interpolated(
        counted,
        lambda n, counts, totals: weights[n - 1, _buckets(totals, by_count)] * counts / totals,
    )


def _buckets(totals: Reals, by_count: bool) -> Ints:
    return np.where(totals > 0, 1 + 2 * by_count * np.log2(totals.clip(1)), 0).astype(int)


def _evidence(counted: Sequence[trie.Counted], grams: Ints, by_count: bool) -> list[Evidence]:
    keys, evidence = [level.keys for level in counted], []
    for length, (level, (_, totals)) in enumerate(
        zip(counted, history_totals(counted), strict=True), start=1
    ):
        total = np.append(totals, 0)[trie.find(keys, grams[:, -length:-1])]
        count = np.append(level.counts, 0)[trie.find(keys, grams[:, -length:])]
        evidence.append(Evidence(_buckets(total, by_count), count / np.maximum(total, 1)))
    return evidence


def fit_weights(evidence: Sequence[Evidence], is_new: Ints) -> Reals:
    """λ by length and bucket."""
    weights, before = np.full((len(evidence), BUCKETS), 0.5), -np.inf
    for _ in range(MAX_ITERATIONS):
        weights[:, 0] = 0
        lambdas = [own[each.buckets] for own, each in zip(weights, evidence, strict=True)]
        probs = [is_new.astype(float)]
        for own, each in zip(lambdas, evidence, strict=True):
            probs.append(own * each.frequencies + (1 - own) * probs[-1])
        if (log_prob := np.log(probs[-1]).sum()) - before <= TOLERANCE * len(is_new):
            break
        reach, before = 1 / probs[-1], log_prob
        for n, (buckets, frequencies) in reversed(list(enumerate(evidence))):
            taken = sum_by(buckets, reach * lambdas[n] * frequencies, BUCKETS)
            offered = sum_by(buckets, reach * probs[n + 1], BUCKETS)
            pooled = (taken.sum() + _PRIOR_CASES / 2) / (offered[1:].sum() + _PRIOR_CASES)
            weights[n] = (taken + _PRIOR_CASES * pooled) / (offered + _PRIOR_CASES)
            reach *= 1 - lambdas[n]
    return weights
