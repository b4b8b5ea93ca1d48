"""Finds and counts candidate collocations: adjacent words, pairs in a window, and phrases."""

from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from chartparser.arrays import Flags, Ints
from ngrams import trie
from ngrams.corpus import END, NO_WORD, START, Corpus

RIGID_SHARE = 0.75
MAX_PHRASE_LENGTH = 12


class RowCounts(NamedTuple):
    """Distinct rows of word ids, sorted, each with its count."""

    rows: Ints
    counts: Ints


def row_keys(columns: Iterable[Ints], size: int) -> Ints:
    """Pack each row of word ids into one integer, which sorts as the row does."""
    keys, *others = columns
    room = size
    for column in others:
        if room * size >> 62:
            keys, room = trie.distinct(keys)[1], len(keys)
        keys, room = trie.keys_of(keys, column, size), room * size
    return keys


def count_rows(columns: Sequence[Ints], size: int) -> RowCounts:
    """Count the distinct rows. `size` is that of the vocabulary."""
    keys = row_keys(columns, size)
    if size ** len(columns) >> 62:
        _, firsts, counts = np.unique(keys, return_index=True, return_counts=True)
        return RowCounts(np.column_stack([column[firsts] for column in columns]), counts)
    return _unpacked(keys, len(columns), size)


def _unpacked(keys: Ints, width: int, size: int) -> RowCounts:
    """Count packed rows. The keys are sorted in place, because they may fill most of memory."""
    keys.sort()
    firsts = np.flatnonzero(np.r_[len(keys) > 0, keys[1:] != keys[:-1]])
    counts, keys = np.diff(firsts, append=len(keys)).astype(np.intc), keys[firsts]
    rows = np.empty((len(keys), width), np.intc)
    for column in reversed(range(width)):
        np.divmod(keys, size, out=(keys, rows[:, column]), casting="unsafe")
    return RowCounts(rows, counts)


def _within_sentences(ids: Ints, longest: int) -> Iterator[Ints]:
    """For each length from 2 to `longest`, where a run of so many words starts in a sentence."""
    is_word = (ids != START) & (ids != END)
    fits = is_word
    for distance in range(1, longest):
        fits = fits[:-1] & is_word[distance:]
        yield np.flatnonzero(fits)


def adjacent(corpus: Corpus, length: int) -> RowCounts:
    """Count the n-grams of one length."""
    *_, starts = _within_sentences(corpus.ids, length)
    return count_rows([corpus.ids[starts + i] for i in range(length)], len(corpus.words))


def in_window(corpus: Corpus, window: int) -> RowCounts:
    """Count the ordered pairs that lie within `window` words of one sentence."""
    ids, size = corpus.ids, len(corpus.words)
    keys, end = np.empty(sum(map(len, _within_sentences(ids, window))), np.int64), 0
    for distance, starts in enumerate(_within_sentences(ids, window), start=1):
        keys[end : end + len(starts)] = trie.keys_of(ids[starts], ids[starts + distance], size)
        end += len(starts)
    return _unpacked(keys, 2, size)


@cache
def matches(label: str, pattern: str) -> bool:
    """Whether a label matches a pattern, which may have alternatives and wildcards.

    >>> matches("NNS", "JJ|NN*"), matches("NNS", "NN")
    (True, False)
    """
    return any(fnmatchcase(label, own) for own in pattern.split("|"))


def by_pattern(corpus: Corpus, tags: Corpus, patterns: Sequence[Sequence[str]]) -> RowCounts:
    """Count the n-grams whose tags match one of the patterns."""
    length = len(patterns[0])
    *_, starts = _within_sentences(corpus.ids, length)
    wanted = np.zeros(len(starts), bool)
    for pattern in patterns:
        allowed = (np.array([matches(tag, own) for tag in tags.words]) for own in pattern)
        wanted |= np.all([own[tags.ids[starts + i]] for i, own in enumerate(allowed)], axis=0)
    return count_rows([corpus.ids[starts[wanted] + i] for i in range(length)], len(corpus.words))


def rigid_phrases(
    corpus: Corpus, min_count: int, is_barrier: Flags
) -> Iterator[tuple[Ints, list[trie.NgramCounts]]]:
    """Find rigid phrases, as in the second stage of Smadja's (1993) Xtract.

    If *Dow Jones* is commoner than chance, and *average* follows it three times in four, it grows
    into *Dow Jones average*, and so on. No phrase grows across a word flagged in `is_barrier`.

    Yields:
        For each length, the indices of the phrases that grow no further, and the n-gram counts up
        to that length.
    """
    size = len(corpus.words)
    is_boundary = (corpus.ids == START) | (corpus.ids == END) | is_barrier[corpus.ids]
    ids = np.where(is_boundary, NO_WORD, corpus.ids)
    counting = trie.count_levels(ids, size, min_count)
    words, pairs = levels = list(islice(counting, 2))
    by_chance = words.counts[pairs.keys // size] * (words.counts[pairs.suffixes] / len(ids))
    reached = (pairs.counts >= min_count) & (pairs.counts > by_chance)
    while reached.any():
        level, shorter, grows = next(counting), levels[-1], np.zeros(len(reached), bool)
        longer = np.zeros(len(level.keys), bool)
        for parts in (level.keys // size, level.suffixes) * (len(levels) < MAX_PHRASE_LENGTH):
            is_rigid = level.counts >= np.maximum(RIGID_SHARE * shorter.counts[parts], min_count)
            longer |= is_rigid & reached[parts]
            grows[parts[is_rigid]] = True
        if len(levels) > 2:
            yield np.flatnonzero(reached & ~grows), levels
        levels, reached = [*levels, level], longer
