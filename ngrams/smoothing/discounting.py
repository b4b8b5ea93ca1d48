"""From counts to a back-off model's levels: relative frequency, Katz and Kneser-Ney.

What the shortest history leaves over is the probability of a new word, and goes to <unk>.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from chartparser.arrays import Ints, Reals, sum_by
from ngrams.corpus import UNKNOWN
from ngrams.tables import Level, backing_off, level_of
from ngrams.trie import Counted

MAX_DISCOUNTED = 5  # Katz takes higher counts to be reliable
PLAIN_DISCOUNTS = np.array([0, 0.5, 1, 1.5])  # for a text too small to estimate them from
_NOTHING: Reals = np.zeros(0)

# Given an n-gram's length, its count and its history's total count: its own share of the mixture.
Share = Callable[[int, Ints, Reals], Reals]


def history_totals(counted: Sequence[Counted]) -> Iterator[tuple[Ints, Reals]]:
    """For each level: each n-gram's history, and each history's count."""
    count = 1
    for level in counted:
        histories = level.keys // len(counted[0].keys)
        yield histories, sum_by(histories, level.counts, count)
        count = len(level.keys)


def interpolated(counted: Sequence[Counted], share: Share) -> list[Level]:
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


def relative_frequency(counted: Sequence[Counted]) -> list[Level]:
    return interpolated(counted, lambda _, counts, totals: counts / totals)


def kneser_ney(counted: Sequence[Counted]) -> list[Level]:
    """Interpolated, with three discounts for each length (Chen & Goodman 1998).

    Below the top level, an n-gram counts once for each word that it follows. One that starts a
    sentence follows none, and keeps its count.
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
    """For the counts 0, 1, 2, and 3 or more."""
    tally, small = np.bincount(counts.clip(max=5), minlength=6), np.arange(1, 4)
    if not tally[1:5].all():
        return PLAIN_DISCOUNTS
    estimates = small - (small + 1) * tally[1] / (tally[1] + 2 * tally[2]) * tally[2:5] / tally[1:4]
    return np.append(0, estimates) if (estimates > 0).all() else PLAIN_DISCOUNTS


def katz(counted: Sequence[Counted]) -> list[Level]:
    """Back-off with Good-Turing discounts (Katz 1987).

    A history with only reliable counts would leave nothing over, so it counts once more.
    """
    levels, probs = list[Level](), _NOTHING
    for level, (histories, totals) in zip(counted, history_totals(counted), strict=True):
        kept = good_turing(level.counts)
        totals += sum_by(histories, level.counts - kept, len(totals)) == 0
        own: Reals = kept / totals[histories]
        backoffs = _NOTHING
        if levels:
            backoffs, own = backing_off(histories, own, probs[level.suffixes], len(totals))
        else:
            own[UNKNOWN] += 1 - own.sum()
        levels.append(level_of(level.keys, probs := own, backoffs))
    return levels


def good_turing(counts: Ints) -> Reals:
    """Discounted counts. Where a small text gives no usable ratios, fewer counts are discounted."""
    tally = np.bincount(counts.clip(max=MAX_DISCOUNTED + 2), minlength=MAX_DISCOUNTED + 3)
    for most in range(MAX_DISCOUNTED, 1, -1):
        small = np.arange(1, most + 1)
        if tally[1 : most + 2].all() and (reliable := (most + 1) * tally[most + 1] / tally[1]) < 1:
            turing = (small + 1) * tally[small + 1] / (small * tally[small])
            ratios = (turing - reliable) / (1 - reliable)
            if ((ratios > 0) & (ratios <= 1)).all():
                return np.asarray(counts * np.r_[0, ratios, 1][counts.clip(max=most + 1)])
    return np.asarray(counts - PLAIN_DISCOUNTS[counts.clip(max=1)])
