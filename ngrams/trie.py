"""Sets of n-grams as sorted arrays, one for each length, and counting in them.

An n-gram's key is the place of its first n − 1 words in the level before, times the size of the
vocabulary, plus its last word. So those that share a history lie together. The first level has
every word, at its own number.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from chartparser.arrays import Ints
from ngrams.corpus import NO_WORD, START

ABSENT = -1


class Counted(NamedTuple):
    keys: Ints
    counts: Ints
    suffixes: Ints  # the place of the last n − 1 words in the level before


def keys_of(histories: Ints, words: Ints, size: int) -> Ints:
    return histories.astype(np.int64) * size + words


def find(levels: Sequence[Ints], grams: Ints) -> Ints:
    """The place of each row in its level, or ABSENT. The row of no words has the place 0."""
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


def count_levels(ids: Ints, size: int, least: int = 1) -> Iterator[Counted]:
    """Without end. No n-gram holds NO_WORD, goes on to a START, or has a part that is rarer than
    `least`."""
    counts = np.bincount(ids[ids > NO_WORD], minlength=size)
    level, places = Counted(np.arange(size), counts, np.zeros(size, np.intc)), ids
    while True:
        yield level
        is_whole = np.append(level.counts >= least, False)[places]
        ends = np.flatnonzero(is_whole[:-1] & is_whole[1:] & (ids[1:] != START)) + 1
        keys, found, counts = distinct(keys_of(places[ends - 1], ids[ends], size))
        level = Counted(keys, counts, np.empty(len(keys), np.intc))
        level.suffixes[found] = places[ends]
        places = np.full(len(ids), ABSENT, np.intc)
        places[ends] = found


def count_up_to(order: int, ids: Ints, size: int) -> list[Counted]:
    """For a model that predicts words: START has no count of its own."""
    levels = list(islice(count_levels(ids, size), order))
    levels[0].counts[START] = 0
    return levels


def distinct(keys: Ints) -> tuple[Ints, Ints, Ints]:
    """The distinct keys, each key's place among them, and their counts."""
    return np.unique(keys, return_inverse=True, return_counts=True)
