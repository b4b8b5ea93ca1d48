"""The fragments of a treebank in the open: listed, or counted without listing."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from chartparser.symbols import fragment_text
from dop.automaton import build_automaton
from dop.estimators.weights import INTEGERS, node_totals
from dop.fragments.mining import SITE, Mine
from dop.settings import Settings
from dop.subtrees import Subtrees
from dop.training import step_weights
from treebanks.transforms.binary import START, labels_of
from treebanks.tree import AnyTree


class Fragment(NamedTuple):
    label: str
    text: str  # in brackets, with a substitution site written as (NP )
    frequency: int
    prob: float  # among the fragments with its root label


class Listing:
    """The fragments of the plain model with these settings, by root label.

    With `min_frequency` or `recurring`, the model has every single rule as well. Those are listed
    only with `all_rules`, or if the estimator is double-dop.
    """

    def __init__(
        self,
        trees: Iterable[AnyTree],
        settings: Settings | None = None,
        *,
        all_rules: bool = False,
        encoding: str = "utf-8",
        **changes: Any,
    ) -> None:
        settings = replace(settings or Settings(), **changes)
        self._all_rules = all_rules or settings.estimator == "double-dop"
        self._subtrees = Subtrees.of(trees, replace(settings, plain=True).resolved(), encoding)
        self._labels = [labels_of(symbol) for symbol in self._subtrees.counts.symbols]

    def roots(self) -> dict[str, int]:
        """How many trees have each root label."""
        counts = self._subtrees.counts
        rules = np.flatnonzero(counts.rules[:, 0] == counts.symbols.index(START))
        return {self._labels[counts.rules[r, 1]][0]: int(counts.rule_counts[r]) for r in rules}

    def totals(self) -> dict[str, int]:
        """For each root label, the occurrences of its fragments. No list is made unless a
        fragment's frequency matters."""
        subtrees, totals = self._subtrees, Counter[str]()
        if subtrees.settings.needs_listing:
            for fragment in self:
                totals[fragment.label] += fragment.frequency
            return dict(sorted(totals.items()))
        weights = subtrees.cut_and_keep()
        at_node = node_totals(subtrees, build_automaton(subtrees), *weights, INTEGERS)
        sizes = subtrees.nodes.sizes
        by_production = np.add.reduceat(at_node * subtrees.nodes.counts, sizes.cumsum() - sizes)
        symbols = [*subtrees.productions[:, 0], *subtrees.counts.leaves[:, 0]]
        for symbol, total in zip(
            symbols, [*by_production, *subtrees.counts.leaf_counts], strict=True
        ):
            totals.update(dict.fromkeys(self._labels[symbol], int(total)))
        return dict(sorted(totals.items()))

    def __iter__(self) -> Iterator[Fragment]:
        """Raises InputError at once, before any fragment, if there are too many."""
        mine = Mine(self._subtrees, *step_weights(self._subtrees))
        return (fragment for part in (self._phrases(mine), self._words(mine)) for fragment in part)

    def _phrases(self, mine: Mine) -> Iterator[Fragment]:
        counts = self._subtrees.counts
        rules = [
            (parent, [c for c in below if c >= 0][::-1]) for parent, *below in counts.rules.tolist()
        ]
        leaves = [
            (self._labels[tag], 0, counts.words[word]) for tag, word in counts.leaves.tolist()
        ]
        for batch in mine:
            codes = batch.codes.tolist()
            columns = (column.tolist() for column in (batch.starts, *batch[1:]))
            for start, end, frequency, log_prob, found in zip(*columns, strict=True):
                pending = [rules[codes[start]][0]]
                if not (labels := self._labels[pending[0]]) or not (found or self._all_rules):
                    continue
                nodes: list[tuple[tuple[str, ...], int, str | None]] = []
                for code in codes[start:end]:
                    shown = self._labels[pending.pop()]
                    if code >= len(rules):
                        nodes.append(leaves[code - len(rules)])
                    else:
                        below = [] if code == SITE else rules[code][1]
                        nodes.append((shown, len(below), None))
                        pending += below
                yield Fragment(labels[0], fragment_text(nodes), int(frequency), math.exp(log_prob))

    def _words(self, mine: Mine) -> Iterator[Fragment]:
        counts, settings = self._subtrees.counts, self._subtrees.settings
        listed = counts.leaf_counts >= settings.min_frequency
        if settings.recurring:
            listed &= (counts.leaf_counts > 1) & (mine.contexts[-len(counts.leaves) :] < 0)
        for leaf in np.flatnonzero(listed | self._all_rules).tolist():
            tag, word = counts.leaves[leaf]
            if labels := self._labels[tag]:
                text = fragment_text([(labels, 0, counts.words[word])])
                yield Fragment(
                    labels[0], text, int(counts.leaf_counts[leaf]), float(mine.leaf_probs[leaf])
                )
