"""Constrained parsing: only the parses that have given brackets, or a given root label."""

from collections.abc import Sequence
from numbers import Integral
from typing import NamedTuple

import numpy as np

import cython_ext as kernels
from chartparser.options import Options
from chartparser.symbols import WORD, SymbolTable
from cython_ext import Forest, Grammar, InputLattice, SpanPosteriors, Verdict
from treebanks import InputError
from treebanks.tree import FlatTree

BRACKET_COST = 0.45  # a bracket is worth having if its posterior is higher


class Constraint(NamedTuple):
    """A phrase that the parse must have, over the words from `start` to `end` − 1."""

    label: str | None
    start: int
    end: int
    on_top: bool = False  # with nothing but a wrapper root above it

    def verdicts(self, symbols: SymbolTable) -> list[Verdict]:
        return [self._verdict(labels, symbols.wrappers) for labels in symbols.labels]

    def _verdict(self, labels: Sequence[str], wrappers: frozenset[str]) -> Verdict:
        if self.on_top and labels and self.label != labels[0]:
            return Verdict.PASSES if wrappers.issuperset(labels) else Verdict.BLOCKS
        meets = self.label in labels if self.label else not wrappers.issuperset(labels)
        return Verdict.MEETS if meets else Verdict.PASSES


def constraints_of(options: Options, length: int) -> list[Constraint]:
    """Those of the options. Raises InputError if they do not fit the sentence, or each other."""
    found: list[Constraint] = []
    for bracket in options.brackets:
        *label, start, end = bracket if len(bracket) in (2, 3) else (None, None)
        if not (isinstance(start, Integral) and isinstance(end, Integral)) or not (
            0 <= int(start) < int(end) <= length
        ):
            raise InputError(
                f"the bracket {bracket!r} is no (start, end) or (label, start, end) "
                f"within {length} words"
            )
        found.append(Constraint(str(label[0]) if label else None, int(start), int(end)))
    for _, a, b, _ in found:
        if crossing := [(c, d) for _, c, d, _ in found if a < c < b < d]:
            raise InputError(f"the brackets {(a, b)} and {crossing[0]} cross")
    return [*found, Constraint(options.root, 0, length, True)] if options.root else found


def constrained_forest(
    grammar: Grammar,
    symbols: SymbolTable,
    words: InputLattice,
    options: Options,
    threshold: float = 0,
) -> Forest:
    """As cython_ext.parse_forest, with only the parses that meet the options' constraints."""
    if not (constraints := constraints_of(options, words.length)):
        return kernels.parse_forest(grammar, words, options.budget, threshold)
    verdicts = [each.verdicts(symbols) for each in constraints]
    # The pruner must not keep what the constraints rule out, in place of what they allow. Its
    # grammar folds each unary chain into one symbol, so that symbol must meet the constraint.
    barred = [
        (start, end, symbol)
        for (label, start, end, _), own in zip(constraints, verdicts, strict=True)
        if threshold and end - start > 1 and label not in symbols.wrappers
        for symbol, verdict in enumerate(own)
        if verdict != Verdict.MEETS
    ]
    spans = [each[1:3] for each in constraints]
    forest = kernels.parse_forest(grammar, words, options.budget, threshold, spans, barred)
    for span, own in zip(spans, verdicts, strict=True):
        forest = kernels.constrain(forest, *span, own)
    return forest


def best_brackets(
    symbols: SymbolTable,
    spans: SpanPosteriors,
    tokens: Sequence[str],
    options: Options,
    cost: float = BRACKET_COST,
) -> FlatTree:
    """The tree of the best brackets, with the constraints among them.

    A constrained span's posterior may be spread over several labels, so that none would be worth
    having. The likeliest of them therefore gets a bonus.
    """
    if constraints := constraints_of(options, len(tokens)):
        rows, posteriors = spans.table()
        spans = SpanPosteriors(spans.grammar, spans.words)
        spans.add(rows, posteriors)
        for each in constraints:
            meets = np.array([own == Verdict.MEETS for own in each.verdicts(symbols)])
            fits = (rows[:, :2] == each[1:3]).all(axis=1) & meets[rows[:, 2]]
            if fits.any() and (each.label or not (fits & (rows[:, 3] == WORD)).any()):
                best = np.bincount(rows[fits, 2], posteriors[fits]).argmax()
                fits &= rows[:, 2] == best
                spans.add(rows[fits], posteriors[fits] / posteriors[fits].sum())
    return symbols.bracketed_tree(spans, tokens, cost)
