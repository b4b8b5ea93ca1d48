"""Measures of association, such as G² and mutual information, for many tables at once.

The contingency table of a pair has four cells: both words, the second alone, the first alone, and
neither. In general k words have 2^k cells, and word i is absent from cell c if bit i of c is set.
Expected counts assume that all the words are independent.
"""

from collections.abc import Callable
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from chartparser.arrays import Reals
from treebanks import InputError

Measure = Literal[
    "log-likelihood",
    "mutual-information",
    "chi-square",
    "z-score",
    "t-score",
    "fisher",
    "frequency",
]


def expected_counts(cells: Reals) -> Reals:
    """The counts expected under independence. Both arrays are indexed by [cell][table]."""
    total, numbers = cells.sum(axis=0), np.arange(len(cells))
    expected = np.tile(total, (len(cells), 1))
    for word in range(len(cells).bit_length() - 1):
        is_absent = numbers >> word & 1 == 1
        for side in (is_absent, ~is_absent):
            expected[side] *= cells[side].sum(axis=0) / total
    return expected


def log_likelihood(cells: Reals, expected: Reals) -> Reals:
    """Dunning's (1993) G²."""
    ratios = np.divide(cells, expected, out=np.ones_like(cells), where=cells > 0)
    return np.asarray(2 * (cells * np.log(ratios)).sum(axis=0).clip(0))


def chi_square(cells: Reals, expected: Reals) -> Reals:
    terms = np.divide((cells - expected) ** 2, expected, np.zeros_like(cells), where=expected > 0)
    return np.asarray(terms.sum(axis=0))


def fisher(cells: Reals, expected: Reals) -> Reals:
    """Fisher's exact test: −log₁₀ of the chance of so many pairs or more.

    SciPy's p-value underflows for the strongest pairs, and its log p-value is far too slow.
    """
    is_more = cells[0] > expected[0]
    # Terms shrink away from the mean. Below it, sum the lower tail by swapping the columns.
    a, b, c, d = np.where(is_more, cells, cells[[1, 0, 3, 2]] + np.array([[1], [-1], [-1], [1]]))
    is_all = np.minimum(b, c) < 0
    tail = _log_tail(a, b.clip(0), c.clip(0), d)
    with np.errstate(divide="ignore", invalid="ignore"):
        log_p = np.where(is_more, tail, np.where(is_all, 0, np.log1p(-np.exp(tail))))
    return np.asarray(0 - log_p / np.log(10))


def _log_tail(a: Reals, b: Reals, c: Reals, d: Reals) -> Reals:
    """The log of the hypergeometric tail: the chance that the first cell is `a` or more."""
    from scipy.special import gammaln

    above = sum(gammaln(margin + 1) for margin in (a + b, c + d, a + c, b + d))
    first = above - sum(gammaln(cell + 1) for cell in (a, b, c, d, a + b + c + d))
    sums, terms, live, step = np.ones(len(a)), np.ones(len(a)), np.arange(len(a)), 0
    while len(live):
        terms *= (b[live] - step) * (c[live] - step) / ((a[live] + step + 1) * (d[live] + step + 1))
        sums[live] += terms
        terms, live, step = terms[terms > 1e-17], live[terms > 1e-17], step + 1
    return np.asarray(first + np.log(sums))


MEASURES: dict[Measure, Callable[[Reals, Reals], Reals]] = {
    "log-likelihood": log_likelihood,
    "mutual-information": lambda cells, expected: np.log2(cells[0] / expected[0]),
    "chi-square": chi_square,
    "z-score": lambda cells, expected: (cells[0] - expected[0]) / np.sqrt(expected[0]),
    "t-score": lambda cells, expected: (cells[0] - expected[0]) / np.sqrt(cells[0]),
    "fisher": fisher,
    "frequency": lambda cells, _: cells[0],
}
TWO_SIDED: tuple[Measure, ...] = "log-likelihood", "chi-square"  # also high if words repel


def association(table: ArrayLike, measure: Measure = "log-likelihood") -> float:
    """Score the association of two words, from their 2 × 2 contingency table.

    Args:
        table: Four counts: both words, the first alone, the second alone, and neither.
        measure: "log-likelihood", "mutual-information", "chi-square", "z-score", "t-score",
            "fisher" or "frequency".

    Returns:
        The score.

    Examples:
        >>> round(association([10, 0, 3, 31764]), 2)
        167.23
    """
    cells = np.asarray(table, float).reshape(-1, 1)
    if measure not in MEASURES or len(cells) != 4 or not (cells.min() >= 0 and cells[0, 0] > 0):
        raise InputError(
            f"this needs four counts, the first above 0, and one of {', '.join(MEASURES)}"
        )
    return float(MEASURES[measure](cells, expected_counts(cells))[0])
