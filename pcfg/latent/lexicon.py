"""How a tag's states share its words.

The smoothed lexicon gives P(word | tag). States multiply it by P(state | tag, word) over
P(state | tag), where the first is smoothed from the word to its group (its shape and last two
letters) and on to the tag's rare words. So each state's words still sum to 1.
"""

from collections.abc import Callable

import numpy as np

from chartparser.arrays import Ints, Reals, sum_by
from chartparser.lexicon.smoothing import RARE, SmoothedLexicon
from chartparser.lexicon.spelling import shortened_class
from pcfg.latent.layout import StateLayout

GROUP_SUFFIX = 2
WORD_SMOOTHING = 2.0  # occurrences' worth of the group
GROUP_SMOOTHING = 5.0  # words' worth of the tag
STATE_SMOOTHING = 0.2  # the share of a word's probability that ignores the state
_BATCH = 1024


class StateLexicon:
    """The emission rows. Keys are the lexicon's entries, then groups, then one for any word.

    leaves: distinct rows (tag, word).
    tag_probs: from the lexicon's probabilities to those of these tags.
    """

    def __init__(
        self,
        leaves: Ints,
        counts: Reals,
        lexicon: SmoothedLexicon,
        tag_probs: Callable[[Reals], Reals],
    ) -> None:
        names = [shortened_class(name, GROUP_SUFFIX) for name in lexicon.smoothing.classes]
        groups = np.unique(names, return_inverse=True)[1][lexicon.smoothing.entry_classes]
        any_word = lexicon.entry_count + int(groups.max()) + 1
        self.wider_keys = np.r_[
            lexicon.entry_count + groups, [any_word] * (any_word - lexicon.entry_count), -1
        ].astype(np.int32)
        tags, words = leaves.T.astype(np.int64)
        levels = [tags << 31 | key for key in (words, self.wider_keys[words], any_word)]
        keys = np.unique(np.concatenate(levels))
        self.rows = np.column_stack([keys >> 31, keys & (1 << 31) - 1]).astype(np.int32)
        self._word, self._group, self._tag = (np.searchsorted(keys, level) for level in levels)
        self._counts = counts
        # A common word counts for little in its group: the group speaks for new words.
        self._votes = np.where(sum_by(words, counts, 0)[words] <= RARE, 1, 0.05) / counts
        self._row_probs = self._lexicon_mass(keys, lexicon, tag_probs)

    def _lexicon_mass(
        self, keys: Ints, lexicon: SmoothedLexicon, tag_probs: Callable[[Reals], Reals]
    ) -> Reals:
        """For each row, Σ P(entry | tag) over the entries that use it."""
        masses = np.zeros(len(keys))
        for start in range(0, lexicon.entry_count, _BATCH):
            entries = np.arange(start, min(start + _BATCH, lexicon.entry_count))
            probs = tag_probs(lexicon.probs(entries)).T
            tags, rows = np.arange(len(probs))[:, None] << 31, np.zeros(probs.shape, int)
            for key in (len(self.wider_keys) - 1, self.wider_keys[entries], entries):
                found = np.searchsorted(keys, tags | key)
                rows = np.where(keys[found] == tags | key, found, rows)
            masses += sum_by(rows.ravel(), probs.ravel(), len(keys))
        return masses

    def first_counts(self) -> Reals:
        """With one state to a tag."""
        return sum_by(self._word, self._counts, len(self.rows))

    def emissions(self, layout: StateLayout, counts: Reals) -> Reals:
        """The M step, from the expected counts in the words' rows."""
        sizes = layout.states[self.rows[self._word, 0]]
        leaf = np.arange(len(sizes)).repeat(sizes)
        number = np.arange(len(leaf)) - (sizes.cumsum() - sizes)[leaf]
        word, group, tag = (
            layout.first_cell[rows][leaf] + number for rows in (self._word, self._group, self._tag)
        )
        votes, shares = counts[word] * self._votes[leaf], np.zeros(len(counts))

        def normalised(cells: Ints) -> Reals:
            return shares[cells] / sum_by(layout.cell_row, shares, 0)[layout.cell_row[cells]]

        shares += sum_by(tag, votes, len(counts)) + 1e-6
        shares[tag] = normalised(tag)
        shares[group] = sum_by(group, votes, len(counts))[group] + GROUP_SMOOTHING * shares[tag]
        shares[group] = normalised(group)
        shares[word] = counts[word] + WORD_SMOOTHING * shares[group]
        shares[word] = normalised(word)
        totals = sum_by(layout.cell_state, shares * self._row_probs[layout.cell_row], 0)
        ratios: Reals = shares / totals[layout.cell_state]
        return (1 - STATE_SMOOTHING) * ratios + STATE_SMOOTHING
