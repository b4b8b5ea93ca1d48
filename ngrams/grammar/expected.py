"""Expected counts of n-grams in a PCFG's sentences, by linear systems (Stolcke & Segal 1994).

In *owls hunt*, the bigram arises where an NP that ends in *owls* meets a VP that starts with
*hunt*. Every bigram arises in this way at exactly one node. Let `joins[B, C]` be the expected
number of nodes with the children B and C, and `starts(C, w)` the chance that C starts with w. Then

    count(v w)   = Σ joins[B, C] · ends(B, v) · starts(C, w)
    count(u v w) = Σ joins[B, C] · (ends(B, u v) · starts(C, w) + ends(B, u) · starts(C, v w))

`starts` and `ends` solve linear systems over the left-corner and right-corner relations. Words
enter only through their tags, so nothing grows with the vocabulary. <s> and </s> are two more
tags, after the grammar's own.
"""

from typing import Any

import numpy as np

from chartparser.arrays import Ints, Reals, sum_by
from pcfg.rules import RuleArrays


class ExpectedNgrams:
    """The linear systems of one grammar, factorised once for all queries."""

    def __init__(self, rules: RuleArrays, root: int, empty_prob: float) -> None:
        from scipy.sparse import csr_array

        size = self._size = rules.symbol_count + 4
        start, end, rest, top = range(rules.symbol_count, size)
        self.tags = np.r_[: len(rules.word_masses), start, end]
        marked = [(top, start, rest), (rest, root, end), (rest, end, -1)]
        parents, lefts, rights = np.c_[np.array(rules[:3]), np.array(marked).T]
        probs = np.r_[rules.probs, 1, 1, empty_prob]
        masses = np.r_[rules.masses[:-1], 1, 1, 1, 1, 1]
        probs = probs * _reached(top, parents, lefts, rights, size)[parents]

        def matrix(weights: Reals, rows: Ints, columns: Ints) -> Any:
            return csr_array((weights, (rows, columns)), (size, size))

        unary = rights < 0
        by_left = matrix(probs * masses[rights], parents, lefts)
        to_right = matrix((probs * masses[lefts])[~unary], parents[~unary], rights[~unary])
        chains = matrix(probs[unary], parents[unary], lefts[unary])
        self._left, self._right, self._only = map(_solver, (by_left, to_right + chains, chains))
        self._outside = _solver(by_left + to_right).solve(np.eye(1, size, top)[0], "T")

        self._parents, self._lefts, self._rights = (x[~unary] for x in (parents, lefts, rights))
        self.rule_count, probs = len(probs), probs[~unary]
        self._joins = matrix(self._outside[self._parents] * probs, self._lefts, self._rights).T
        places = np.arange(len(probs))
        self._to_parents, self._to_rights = (
            csr_array((probs, (symbols, places)), (size, len(probs)))
            for symbols in (self._parents, self._rights)
        )

    def next_tags(self, history: list[Reals]) -> Reals:
        """The expected count of each tag after each of a batch of histories.

        `history` has a matrix for each of up to two positions, with a row of P(tag → word) for each
        history. The dot product of a result with a word's row is the count of that n-gram.
        """
        if not history:
            return np.asarray(self._outside[None, self.tags])
        words = [np.zeros((self._size, len(rows))) for rows in history]
        for columns, rows in zip(words, history, strict=True):
            columns[self.tags] = rows.T
        ends = self._right.solve(words[0])
        after = self._joins @ ends
        if len(history) == 2:
            alone = self._only.solve(words[1])
            ends = self._right.solve(self._to_parents @ (ends[self._lefts] * alone[self._rights]))
            opened = self._left.solve(after, "T")[self._parents] * alone[self._lefts]
            after = self._joins @ ends + self._to_rights @ opened
        return np.asarray(self._left.solve(after, "T")[self.tags].T)


def _solver(relation: Any) -> Any:
    """Factorise I − relation. It does not pivot, so an impossible n-gram gets exactly 0."""
    from scipy.sparse import eye_array, linalg

    system = (eye_array(relation.shape[0]) - relation).tocsc()
    return linalg.splu(system, "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})


def _reached(top: int, parents: Ints, lefts: Ints, rights: Ints, size: int) -> Reals:
    """Flag the symbols that the top reaches. Any other symbol might make a system singular."""
    reached: Reals = np.eye(1, size + 1, top)[0]
    while True:
        below = (sum_by(side % (size + 1), reached[parents], size + 1) for side in (lefts, rights))
        if ((wider := np.sign(reached + sum(below))) == reached).all():
            return reached
        reached = wider
