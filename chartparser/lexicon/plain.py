"""What a parser asks of a lexicon, and the lexicon that knows only the words it was given."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from chartparser.arrays import Ints, Reals
from cython_ext import InputLattice


class Lookup(NamedTuple):
    """A sentence as the lexicon sees it."""

    ids: Ints  # [word] its number in the vocabulary; −1 or a higher one if it is not there
    probs: Reals  # [word][tag] P(word | tag), or for an unknown word P(its class | tag)
    tag_factors: Reals | None = None  # [word][tag without annotation] from the tagger
    bare_tags: Ints | None = None  # [tag] its column there
    spans: Ints | None = None  # [word] in a lattice, its start and end
    log_weights: Reals | None = None  # [word] and its own score

    def words(self) -> InputLattice:
        return InputLattice(
            self.probs, self.ids, self.spans, self.tag_factors, self.bare_tags, self.log_weights
        )

    def words_with(self, probs: Reals) -> InputLattice:
        """The same arcs under other tags."""
        return InputLattice(probs, self.ids, self.spans, log_weights=self.log_weights)


class Lexicon(Protocol):
    """Words are given in their normalised form."""

    spells_unknown_words: bool  # whether `spelling_log_prob` shares their probability among them

    @property
    def vocabulary(self) -> Mapping[str, int]:
        """The words of the training data, by number."""

    def look_up(self, words: Sequence[str]) -> Lookup: ...

    def spelling_log_prob(self, words: Sequence[str]) -> float:
        """Σ log P(word | its class) over unknown words. It is the same for every parse."""


class WordTable:
    """A sparse table with a row per word and a column per tag."""

    def __init__(self, word_count: int, leaves: Ints, values: Ints | Reals) -> None:
        order = np.argsort(leaves[:, 1].astype(np.int64) << 31 | leaves[:, 0])
        self._tags, self._values = leaves[order, 0].astype(np.intp), values[order].astype(float)
        # One more row, which is empty, answers to −1.
        self._sizes = np.bincount(leaves[:, 1], minlength=word_count + 1)
        self._ends = np.cumsum(self._sizes)

    def cells(self, ids: Ints) -> tuple[Ints, Ints, Reals]:
        """The filled cells of these words' rows: the place in `ids`, the tag and the value."""
        sizes = self._sizes[ids]
        rows = np.arange(len(ids)).repeat(sizes)
        cells = np.arange(len(rows)) + (self._ends[ids] - sizes.cumsum())[rows]
        return rows, self._tags[cells], self._values[cells]


class PlainLexicon:
    """No smoothing: a word has the tags that it was seen with, and an unknown word has none.

    unseen: if given, each tag's probability for a word that it was not seen with, and a flag per
        word for whether that applies. It applies to every unknown word.
    """

    spells_unknown_words = False

    def __init__(
        self,
        words: Sequence[str],
        tag_count: int,
        leaves: Ints,
        probs: Reals,
        unseen: tuple[Reals, Ints] | None = None,
    ) -> None:
        self.vocabulary = {word: number for number, word in enumerate(words)}
        self._table = WordTable(len(words), leaves, probs)
        self._unseen_probs: Reals = unseen[0] if unseen else np.zeros(tag_count)
        self._is_open = np.append(unseen[1] if unseen else np.zeros(len(words), int), 1)

    def look_up(self, words: Sequence[str]) -> Lookup:
        ids = np.array([self.vocabulary.get(word, -1) for word in words])
        rows, tags, values = self._table.cells(ids)
        probs = np.outer(self._is_open[ids], self._unseen_probs)
        probs[rows, tags] = values
        return Lookup(ids, probs)

    def spelling_log_prob(self, words: Sequence[str]) -> float:
        return 0.0
