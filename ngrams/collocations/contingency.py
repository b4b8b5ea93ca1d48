"""Contingency tables for candidates, and the diversity of each word's partners."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from chartparser.arrays import Ints, Reals, sum_by
from ngrams import trie
from ngrams.collocations.candidates import Tally, row_keys


class Slot(NamedTuple):
    """What can stand in one place of a candidate: a word, or a part of a phrase."""

    counts: Reals
    partners: Ints  # how many different things it stands with
    entropies: Reals  # of their distribution, in bits

    @classmethod
    def of(cls, own: Ints, counts: Ints, size: int, totals: Reals | None = None) -> "Slot":
        """Occurrences that `totals` has and the counts lack are taken to have a partner each."""
        counted = sum_by(own, counts, size)
        totals = counted if totals is None else totals
        repeated = np.flatnonzero(counts > 1)
        weight = sum_by(own[repeated], counts[repeated] * np.log2(counts[repeated]), size)
        partners = np.bincount(own, minlength=size) + (totals - counted).astype(int)
        some = np.maximum(totals, 1)
        return cls(totals, partners, (np.log2(some) - weight / some).clip(0))


class Candidates(NamedTuple):
    rows: Ints  # of words
    counts: Ints
    total: int
    parts: Ints  # [row][slot]
    slots: Sequence[Slot]
    split: int  # the words in the first slot
    joint: Mapping[int, Ints] = {}  # by a set of two or more slots, but not all: their count

    @classmethod
    def by_words(cls, tally: Tally, size: int) -> "Candidates":
        """A table's margins count the same candidates as its first cell, so no cell is negative."""
        (rows, counts), width, joint = tally, tally.rows.shape[1], {}
        for chosen in range(1, (1 << width) - 1):
            if chosen.bit_count() > 1:
                groups = _numbered(rows[:, [i for i in range(width) if chosen >> i & 1]], size)
                joint[chosen] = np.bincount(groups, counts).astype(np.intc)[groups]
        slots = [Slot.of(column, counts, size) for column in rows.T]
        return cls(rows, counts, int(counts.sum()), rows, slots, 1, joint)

    @classmethod
    def by_halves(cls, tally: Tally, size: int) -> list["Candidates"]:
        rows, counts = tally
        splits = []
        for split in range(1, rows.shape[1]):
            parts = np.column_stack([_numbered(half, size) for half in np.hsplit(rows, [split])])
            slots = [Slot.of(column, counts, column.max(initial=0) + 1) for column in parts.T]
            splits.append(cls(rows, counts, int(counts.sum()), parts, slots, split))
        return _weakest(splits)

    @classmethod
    def of_phrases(cls, places: Ints, levels: Sequence[trie.Counted]) -> list["Candidates"]:
        """Halves are counted in the whole text. One is the first or the last word."""
        keys, (words, *_, shorter, level) = [level.keys for level in levels], levels
        rows, size = trie.spelled_out(keys, np.arange(len(level.keys))), len(words.keys)
        given, splits = (rows[places], level.counts[places], int(words.counts.sum())), []
        for split, halves in {
            1: [(rows[:, 0], words), (level.suffixes, shorter)],
            len(levels) - 1: [(level.keys // size, shorter), (rows[:, -1], words)],
        }.items():
            slots = [
                Slot.of(own, level.counts, len(of.keys), 1.0 * of.counts) for own, of in halves
            ]
            parts = np.column_stack([own[places] for own, _ in halves])
            splits.append(cls(*given, parts, slots, split))
        return _weakest(splits)

    def cells(self, places: Ints) -> Reals:
        """As measures.py lays them out, by inclusion and exclusion."""
        width = len(self.slots)
        everything = (1 << width) - 1
        cells = np.empty((everything + 1, len(places)))
        cells[0], cells[everything] = self.counts[places], self.total
        for i, slot in enumerate(self.slots):
            cells[everything ^ 1 << i] = slot.counts[self.parts[places, i]]
        for chosen, counts in self.joint.items():
            cells[everything ^ chosen] = counts[places]
        for i in range(width):
            for cell in range(everything + 1):
                if cell >> i & 1:
                    cells[cell] -= cells[cell ^ 1 << i]
        return cells.clip(0)  # the parts of "ho ho ho" overlap


def _numbered(rows: Ints, size: int) -> Ints:
    """The same small number for equal rows."""
    if rows.shape[1] == 1:
        return rows[:, 0]
    return trie.distinct(row_keys(rows.T, size))[1].astype(np.intc)


def _weakest(splits: list[Candidates]) -> list[Candidates]:
    """Each row stays in the one split whose halves would most often meet by chance.

    Otherwise anything beside "of the" would rank high, for what that pair alone is worth.
    """
    chances = [x.slots[0].counts[x.parts[:, 0]] * x.slots[1].counts[x.parts[:, 1]] for x in splits]
    weakest, found = np.argmax(chances, axis=0), []
    for number, each in enumerate(splits):
        own = weakest == number
        found.append(
            each._replace(rows=each.rows[own], counts=each.counts[own], parts=each.parts[own])
        )
    return found
