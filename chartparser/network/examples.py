"""The span network's training data: each binarised tree's words, tags and labelled spans."""

from typing import NamedTuple

import numpy as np

from chartparser.arrays import Ints, Reals, sum_by
from chartparser.counts import Counts, Nodes
from chartparser.network.features import (
    BOUNDARIES,
    UNKNOWN_ROWS,
    feature_keys,
    feature_rows,
    padded,
)
from chartparser.network.guide import is_label
from chartparser.symbols import project
from cython_ext import NO_LABEL, RARE_LABEL

MAX_WORDS = 150  # a longer sentence would cost too much, and is left out
MIN_LABEL_COUNT = 5
MIN_FEATURE_COUNT = 2
NO_TAG = -100  # for padding; PyTorch's losses leave it out
# A feature's value that is seen this often is treated as unknown half of the time.
DROPOUT_COUNTS = np.array([2, 1, 1, 1, 1, 1, 1])
WORD_DROPOUT = 0.05


class Minibatch(NamedTuple):
    features: Ints  # [word][feature]
    words: Ints  # [time][sentence] a row of `features`
    lengths: Ints
    tags: Ints  # [sentence][word]
    spans: Ints  # rows (sentence, start, end): the tree's nodes and its words
    labels: Ints  # [span]


class Examples:
    """The trees of `nodes`, with their symbols as the coarse grammar has them.

    Attributes:
        feature_keys: As `graphs.Network` has them, and likewise `tags` and `labels`.
        lengths: Each tree's number of words.
        usable: The trees that are short enough.
    """

    def __init__(self, counts: Counts, nodes: Nodes) -> None:
        names, coarse_of = project(counts.symbols)
        inner_count, tag_count = len(nodes.counts), coarse_of[: counts.tag_count].max() + 1
        symbols, is_leaf = coarse_of[nodes.symbols(counts)], nodes.preorders >= inner_count
        self.tags, self._tags = names[:tag_count], symbols[is_leaf] + 1
        self._words = counts.leaves[nodes.preorders[is_leaf] - inner_count, 1] + len(BOUNDARIES)
        self._first_words: Ints = np.r_[0, is_leaf.cumsum()[nodes.tree_ends - 1]]
        self.lengths = np.diff(self._first_words)
        self.usable = np.flatnonzero(self.lengths <= MAX_WORDS)

        has_label = np.array([n >= tag_count and is_label(x) for n, x in enumerate(names)])
        is_common = has_label & (np.bincount(symbols, minlength=len(names)) >= MIN_LABEL_COUNT)
        self.labels = [names[symbol] for symbol in np.flatnonzero(is_common)]
        columns = np.where(has_label, RARE_LABEL, NO_LABEL) + is_common * is_common.cumsum()
        self._list_spans(nodes, columns[symbols])

        words = self._vocabulary = [*BOUNDARIES, *counts.words]
        totals = np.r_[[max(len(self.lengths), MIN_FEATURE_COUNT)] * 2, counts.word_totals()]
        keys, places = np.unique(feature_keys(words), return_inverse=True)
        seen = sum_by(places.ravel(), totals.repeat(len(UNKNOWN_ROWS)), len(keys))
        self.feature_keys = keys[seen >= MIN_FEATURE_COUNT]
        self._rows = feature_rows(words, self.feature_keys)
        self._dropout: Reals = DROPOUT_COUNTS / (
            DROPOUT_COUNTS + seen[places].reshape(len(words), -1)
        )
        self._dropout[:, 0] += WORD_DROPOUT

    def _list_spans(self, nodes: Nodes, labels: Ints) -> None:
        """One row for each span of each tree. Of the nodes over a span, at most one has a label."""
        size = self._first_words[-1] + 1
        spans, places = np.unique(nodes.spans() @ [size, 1], return_inverse=True)
        self._spans = np.column_stack(np.divmod(spans, size))
        self._labels = np.zeros(len(spans), np.int64)
        np.maximum.at(self._labels, places, labels)
        self._first_spans: Ints = np.searchsorted(self._spans[:, 0], self._first_words)

    def epoch(self, words_in_batch: int, sizes: Ints, random: "np.random.Generator") -> list[Ints]:
        """The usable trees in batches, each of trees that are of about the same size.

        `sizes` has each usable tree's number of words, or of an encoder's pieces.
        """
        lengths = self.lengths[self.usable]
        order = np.argsort(sizes * random.uniform(0.9, 1.1, len(sizes)))
        numbers = (lengths[order] + len(BOUNDARIES)).cumsum() // words_in_batch
        batches = np.split(self.usable[order], np.flatnonzero(np.diff(numbers)) + 1)
        return [batches[number] for number in random.permutation(len(batches))]

    def sentences(self, trees: Ints) -> list[list[str]]:
        own = (self._words[self._first_words[n] : self._first_words[n + 1]] for n in trees.tolist())
        return [[self._vocabulary[word] for word in words.tolist()] for words in own]

    def identity(self) -> bytes:
        """Other trees give other bytes."""
        names = repr([self._vocabulary, self.tags, self.labels]).encode()
        arrays = self._words, self._tags, self._spans, self._labels
        return names + b"".join(own.tobytes() for own in arrays)

    def minibatch(self, trees: Ints, random: "np.random.Generator") -> Minibatch:
        """Some trees, with rare features left out at random, as they are for new words."""
        lengths, span_counts = self.lengths[trees], np.diff(self._first_spans)[trees]
        words, spans = _ranges(self._first_words, trees), _ranges(self._first_spans, trees)
        table = padded(self._words[words], lengths)
        is_dropped = random.random((table.size, len(UNKNOWN_ROWS))) < self._dropout[table.ravel()]
        tags = np.full((len(trees), lengths.max()), NO_TAG, np.int64)
        tags[np.arange(lengths.max()) < lengths[:, None]] = self._tags[words]
        sentences = np.arange(len(trees)).repeat(span_counts)
        places = self._spans[spans] - self._first_words[trees][sentences, None]
        return Minibatch(
            np.where(is_dropped, UNKNOWN_ROWS, self._rows[table.ravel()]),
            np.arange(table.size).reshape(table.shape),
            lengths,
            tags,
            np.column_stack([sentences, places]),
            self._labels[spans],
        )


def _ranges(firsts: Ints, chosen: Ints) -> Ints:
    """The numbers from firsts[n] up to firsts[n + 1], for each chosen n in turn."""
    return np.concatenate([np.arange(firsts[n], firsts[n + 1]) for n in chosen.tolist()])
