"""Confidence intervals and paired tests, by resampling sentences (Efron & Tibshirani 1993)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from treebanks.evaluation.score import Score

RESAMPLES = 10_000
MEASURES = ("f1", "exact_match")
_CELLS_AT_ONCE = 4_000_000


class Estimate(NamedTuple):
    """A figure in per cent, with its 95% interval."""

    value: float
    low: float
    high: float


class Comparison(NamedTuple):
    """One system's result on one measure, and how it differs from the first system's."""

    score: Estimate
    difference: Estimate
    p_value: float  # two-sided


def compare(systems: Sequence[Sequence[Score]], seed: int = 0) -> list[dict[str, Comparison]]:
    """Compare systems on F1 and exact match, by the paired bootstrap.

    `systems` has each system's score on each of the same sentences. All systems are scored on the
    same resamples. If the observed difference is d, the p-value is the share of resamples whose
    difference is at least |d| away from d.
    """
    counts = np.array([[_counts(score) for score in scores] for scores in systems], float)
    size, random = counts.shape[1], np.random.default_rng(seed % 2**64)
    totals, step = [], max(_CELLS_AT_ONCE // size, 1)
    for done in range(0, RESAMPLES, step):
        draws = random.integers(size, size=(min(step, RESAMPLES - done), size))
        totals.append(np.array([np.bincount(row, minlength=size) for row in draws], float) @ counts)
    observed = _rates(counts.sum(axis=1))  # [system][measure]
    resampled = _rates(np.concatenate(totals, axis=1))  # [system][resample][measure]
    return [
        {
            name: _comparison(observed[[0, system], m], resampled[[0, system], :, m])
            for m, name in enumerate(MEASURES)
        }
        for system in range(len(systems))
    ]


def _counts(s: Score) -> tuple[int, int, int, int]:
    """The numerators of the two measures, then their denominators."""
    return 2 * s.matched_brackets, s.exact_sentences, s.gold_brackets + s.test_brackets, s.sentences


def _rates(totals: NDArray[np.float64]) -> NDArray[np.float64]:
    return 100 * totals[..., :2] / np.maximum(totals[..., 2:], 1)


def _comparison(observed: NDArray[np.float64], resampled: NDArray[np.float64]) -> Comparison:
    gap, gaps = observed[1] - observed[0], resampled[1] - resampled[0]
    as_far = np.count_nonzero(np.abs(gaps - gap) >= abs(gap) - 1e-9)
    return Comparison(
        Estimate(float(observed[1]), *np.percentile(resampled[1], [2.5, 97.5]).tolist()),
        Estimate(float(gap), *np.percentile(gaps, [2.5, 97.5]).tolist()),
        (int(as_far) + 1) / (len(gaps) + 1),
    )


def interval(estimate: Estimate, sign: str = "") -> str:
    return f"{estimate.value:{sign}.2f} [{estimate.low:{sign}.2f}, {estimate.high:{sign}.2f}]"


def p_text(p_value: float) -> str:
    return f"<{1 / RESAMPLES}" if p_value < 1 / RESAMPLES else f"{p_value:.4f}"
