"""Builds each candidate's contingency table, and measures how varied a word's partners are.

The table of *barn owl* counts four kinds of pair: *barn owl*, *barn* before another word, another
word before *owl*, and all the rest.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from chartparser.arrays import Ints, Reals, sum_by
from ngrams import trie
from ngrams.collocations.candidates import RowCounts, row_keys


class Margin(NamedTuple):
    """The marginal counts for one position of the candidates, such as "first word".

    Each array has an entry for every word, or part of a phrase, that can stand there.
    """

    counts: Reals
    partners: Ints  # how many different partners each has
    entropies: Reals  # of their distribution, in bits

    @classmethod
    def of(cls, own: Ints, counts: Ints, size: int, totals: Reals | None = None) -> "Margin":
        """Sum the candidates' `counts` by their entry in `own`.

        If `totals` has more occurrences than that, each extra one is taken to have a new partner.
        """
        counted = sum_by(own, counts, size)
        totals = counted if totals is None else totals
        repeated = np.flatnonzero(counts > 1)
        weight = sum_by(own[repeated], counts[repeated] * np.log2(counts[repeated]), size)
        partners = np.bincount(own, minlength=size) + (totals - counted).astype(int)
        some = np.maximum(totals, 1)
        return cls(totals, partners, (np.log2(some) - weight / some).clip(0))


class Candidates(NamedTuple):
    """Candidates of one length that are all divided into parts in the same way."""

    rows: Ints  # of words
    counts: Ints
    total: int
    parts: Ints  # [row][margin] an index into that margin
    margins: Sequence[Margin]
    split: int  # how many words the first part has
    # For full tables: the counts of each proper subset of two or more words, keyed by a bit mask.
    joint: Mapping[int, Ints] = {}

    @classmethod
    def by_words(cls, counted_rows: RowCounts, size: int) -> "Candidates":
        """Make each word a part. Margins are sums over the candidates, so no cell is negative."""
        (rows, counts), width, joint = counted_rows, counted_rows.rows.shape[1], {}
        for chosen in range(1, (1 << width) - 1):
            if chosen.bit_count() > 1:
                groups = _numbered(rows[:, [i for i in range(width) if chosen >> i & 1]], size)
                joint[chosen] = np.bincount(groups, counts).astype(np.intc)[groups]
        margins = [Margin.of(column, counts, size) for column in rows.T]
        return cls(rows, counts, int(counts.sum()), rows, margins, 1, joint)

    @classmethod
    def by_halves(cls, counted_rows: RowCounts, size: int) -> list["Candidates"]:
        """Divide each candidate in two at its weakest point, and group them by that point."""
        rows, counts = counted_rows
        splits = []
        for split in range(1, rows.shape[1]):
            parts = np.column_stack([_numbered(half, size) for half in np.hsplit(rows, [split])])
            margins = [Margin.of(column, counts, column.max(initial=0) + 1) for column in parts.T]
            splits.append(cls(rows, counts, int(counts.sum()), parts, margins, split))
        return _weakest(splits)

    @classmethod
    def of_phrases(cls, places: Ints, levels: Sequence[trie.NgramCounts]) -> list["Candidates"]:
        """Split off each phrase's first or last word. The halves are counted in the whole text."""
        keys, (words, *_, shorter, level) = [level.keys for level in levels], levels
        rows, size = trie.spelled_out(keys, np.arange(len(level.keys))), len(words.keys)
        given, splits = (rows[places], level.counts[places], int(words.counts.sum())), []
        for split, halves in {
            1: [(rows[:, 0], words), (level.suffixes, shorter)],
            len(levels) - 1: [(level.keys // size, shorter), (rows[:, -1], words)],
        }.items():
            margins = [
                Margin.of(own, level.counts, len(of.keys), 1.0 * of.counts) for own, of in halves
            ]
            parts = np.column_stack([own[places] for own, _ in halves])
            splits.append(cls(*given, parts, margins, split))
        return _weakest(splits)

    def cells(self, places: Ints) -> Reals:
        """Compute these candidates' tables by inclusion and exclusion. See measures.py."""
        width = len(self.margins)
        everything = (1 << width) - 1
        cells = np.empty((everything + 1, len(places)))
        cells[0], cells[everything] = self.counts[places], self.total
        for i, margin in enumerate(self.margins):
            cells[everything ^ 1 << i] = margin.counts[self.parts[places, i]]
        for chosen, counts in self.joint.items():
            cells[everything ^ chosen] = counts[places]
        for i in range(width):
            for cell in range(everything + 1):
                if cell >> i & 1:
                    cells[cell] -= cells[cell ^ 1 << i]
        return cells.clip(0)  # the parts of "ho ho ho" overlap


def _numbered(rows: Ints, size: int) -> Ints:
    """Number the rows, so that equal rows get the same small number."""
    if rows.shape[1] == 1:
        return rows[:, 0]
    return trie.distinct(row_keys(rows.T, size))[1].astype(np.intc)


def _weakest(splits: list[Candidates]) -> list[Candidates]:
    """Keep each candidate only in the split whose halves would most often meet by chance.

    Otherwise anything beside *of the* would rank high, only because that pair is strong.
    """
    chances = [
        x.margins[0].counts[x.parts[:, 0]] * x.margins[1].counts[x.parts[:, 1]] for x in splits
    ]
    weakest, found = np.argmax(chances, axis=0), []
    for number, each in enumerate(splits):
        own = weakest == number
        rows, counts, parts = each.rows[own], each.counts[own], each.parts[own]
        found.append(each._replace(rows=rows, counts=counts, parts=parts))
    return found
