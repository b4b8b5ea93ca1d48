"""Estimates a back-off model from counts: by relative frequency, Katz or Kneser-Ney smoothing.

Discounting takes some probability from seen n-grams, and passes it to the shorter history. What
is taken from the unigrams is the probability of a new word, and goes to <unk>.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from chartparser.arrays import Ints, Reals, sum_by
from ngrams.corpus import UNKNOWN
from ngrams.tables import Level, backoff_weights, level_of
from ngrams.trie import NgramCounts

MAX_DISCOUNTED = 5  # Katz takes higher counts to be reliable
DEFAULT_DISCOUNTS = np.array([0, 0.5, 1, 1.5])  # for a text too small to estimate them from
_NOTHING: Reals = np.zeros(0)

# From an n-gram's length, its count and its history's count, to its discounted probability.
Share = Callable[[int, Ints, Reals], Reals]


def history_totals(counted: Sequence[NgramCounts]) -> Iterator[tuple[Ints, Reals]]:
    """For each length, yield the index of each n-gram's history, and the count of each history."""
    count = 1
    for level in counted:
        histories = level.keys // len(counted[0].keys)
        yield histories, sum_by(histories, level.counts, count)
        count = len(level.keys)


def interpolated(counted: Sequence[NgramCounts], share: Share) -> list[Level]:
    """P(w | h) = share(h w) + (1 − all of the shares after h) · P(w | the shorter history)."""
    levels, probs = list[Level](), _NOTHING
    for level, (histories, totals) in zip(counted, history_totals(counted), strict=True):
        own = share(len(levels) + 1, level.counts, totals[histories])
        rest = 1 - sum_by(histories, own, len(totals))
        rest[rest < 1e-11] = 0  # rounding
        lower = probs[level.suffixes] if levels else level.keys == UNKNOWN
        probs = own + rest[histories] * lower
        levels.append(level_of(level.keys, probs, rest if levels else _NOTHING))
    return levels


def relative_frequency(counted: Sequence[NgramCounts]) -> list[Level]:
    return interpolated(counted, lambda _, counts, totals: counts / totals)


def kneser_ney(counted: Sequence[NgramCounts]) -> list[Level]:
    """Interpolated modified Kneser-Ney, with three discounts per length (Chen & Goodman 1998).

    Shorter n-grams get continuation counts: *Francisco* counts once for each different word that it
    follows. An n-gram that starts a sentence follows none, and keeps its own count.
    """
    adjusted = list(counted)
    for length, (level, above) in enumerate(pairwise(counted)):
        followed = np.bincount(above.suffixes, minlength=len(level.keys))
        adjusted[length] = level._replace(counts=np.where(followed, followed, level.counts))
    return interpolated(
        adjusted,
        lambda _, counts, totals: (counts - discounts(counts)[counts.clip(max=3)]) / totals,
    )


def discounts(counts: Ints) -> Reals:
    """Estimate Kneser-Ney's discounts for the counts 0, 1, 2, and 3 or more."""
    types, small = np.bincount(counts.clip(max=5), minlength=6), np.arange(1, 4)
    if not types[1:5].all():
        return DEFAULT_DISCOUNTS
    estimates = small - (small + 1) * types[1] / (types[1] + 2 * types[2]) * types[2:5] / types[1:4]
    return np.append(0, estimates) if (estimates > 0).all() else DEFAULT_DISCOUNTS


def katz(counted: Sequence[NgramCounts]) -> list[Level]:
    """Back-off with Good-Turing discounts (Katz 1987).

    If none of a history's n-grams is discounted, nothing would be left for unseen words. So the
    count of such a history is raised by 1.
    """
    levels, probs = list[Level](), _NOTHING
    for level, (histories, totals) in zip(counted, history_totals(counted), strict=True):
        kept = good_turing(level.counts)
        totals += sum_by(histories, level.counts - kept, len(totals)) == 0
        own: Reals = kept / totals[histories]
        backoffs = _NOTHING
        if levels:
            backoffs, own = backoff_weights(histories, own, probs[level.suffixes], len(totals))
        else:
            own[UNKNOWN] += 1 - own.sum()
        levels.append(level_of(level.keys, probs := own, backoffs))
    return levels


def good_turing(counts: Ints) -> Reals:
    """Discount the low counts. If a small text gives unusable ratios, discount fewer of them."""
    types = np.bincount(counts.clip(max=MAX_DISCOUNTED + 2), minlength=MAX_DISCOUNTED + 3)
    for largest in range(MAX_DISCOUNTED, 1, -1):
        small = np.arange(1, largest + 1)
        if (
            types[1 : largest + 2].all()
            and (reliable := (largest + 1) * types[largest + 1] / types[1]) < 1
        ):
            turing = (small + 1) * types[small + 1] / (small * types[small])
            ratios = (turing - reliable) / (1 - reliable)
            if ((ratios > 0) & (ratios <= 1)).all():
                return np.asarray(counts * np.r_[0, ratios, 1][counts.clip(max=largest + 1)])
    return np.asarray(counts - DEFAULT_DISCOUNTS[counts.clip(max=1)])
