"""Counts and finds n-grams in a trie, stored as one sorted array of keys for each length.

If *old owls* is bigram 7, *hunt* is word 5 and there are 100 words, then the key of *old owls
hunt* is 7 · 100 + 5. So n-grams that share a history lie together, and binary search finds them.
The array for one length is a *level*, and an index into it is a *place*. The first level has
every word, at its own id.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from chartparser.arrays import Ints
from ngrams.corpus import NO_WORD, START

ABSENT = -1


class NgramCounts(NamedTuple):
    """The n-grams of one length, with their counts."""

    keys: Ints
    counts: Ints
    suffixes: Ints  # the index, in the level before, of each n-gram's last n − 1 words


def keys_of(histories: Ints, words: Ints, size: int) -> Ints:
    return histories.astype(np.int64) * size + words


def find(levels: Sequence[Ints], grams: Ints) -> Ints:
    """Find the place of each row of words in its level, or ABSENT. The empty row is at 0."""
    places = grams[:, 0] if grams.shape[1] else np.zeros(len(grams), int)
    for keys, words in zip(levels[1:], grams.T[1:], strict=False):
        places = extend(keys, places, words, len(levels[0]))
    return places


def extend(keys: Ints, histories: Ints, words: Ints, size: int) -> Ints:
    """The places of n-grams in a level, given those of their histories."""
    if not len(keys):
        return np.full(len(words), ABSENT)
    wanted = keys_of(histories, words, size)
    places = keys.searchsorted(wanted)
    return np.where((keys.take(places, mode="clip") == wanted) & (words >= 0), places, ABSENT)


def spelled_out(levels: Sequence[Ints], places: Ints) -> Ints:
    """The rows of words at these places of the last level."""
    grams = np.empty((len(places), len(levels)), np.intc)
    for column in reversed(range(len(levels))):
        places, grams[:, column] = np.divmod(levels[column][places], len(levels[0]))
    return grams


def count_levels(ids: Ints, size: int, min_count: int = 1) -> Iterator[NgramCounts]:
    """Count the unigrams, then the bigrams, and so on without end.

    An n-gram is skipped if it contains NO_WORD, runs into the next sentence, or has a part that
    occurs less than `min_count` times.
    """
    counts = np.bincount(ids[ids > NO_WORD], minlength=size)
    level, places = NgramCounts(np.arange(size), counts, np.zeros(size, np.intc)), ids
    while True:
        yield level
        is_whole = np.append(level.counts >= min_count, False)[places]
        ends = np.flatnonzero(is_whole[:-1] & is_whole[1:] & (ids[1:] != START)) + 1
        keys, found, counts = distinct(keys_of(places[ends - 1], ids[ends], size))
        level = NgramCounts(keys, counts, np.empty(len(keys), np.intc))
        level.suffixes[found] = places[ends]
        places = np.full(len(ids), ABSENT, np.intc)
        places[ends] = found


def count_up_to(order: int, ids: Ints, size: int) -> list[NgramCounts]:
    """Count the n-grams of each length. <s> is never predicted, so its unigram count is 0."""
    levels = list(islice(count_levels(ids, size), order))
    levels[0].counts[START] = 0
    return levels


def distinct(keys: Ints) -> tuple[Ints, Ints, Ints]:
    """The distinct keys, each key's place among them, and their counts."""
    return np.unique(keys, return_inverse=True, return_counts=True)
