"""Approximates a grammar's n-grams by a back-off model, with a cutoff on expected counts.

The commonest n-grams keep their exact probabilities, and the rest back off.
"""

import warnings
from typing import Any, NamedTuple, Protocol

import numpy as np

from chartparser.arrays import Ints, Reals
from ngrams import trie
from ngrams.corpus import END, START
from ngrams.grammar.expected import ExpectedNgrams
from ngrams.tables import Tables, backoff_weights, level_of
from treebanks import InputError, InputWarning
from treebanks.errors import counted

DEFAULT_MAX_NGRAMS = 1_000_000
_MAX_WORK = 10**9  # histories of two words, times the grammar's rules and words
_BATCH = 128


class CountSource(Protocol):
    """What pruning asks of a grammar's n-gram model."""

    words: list[str]
    order: int
    expectations: ExpectedNgrams

    @property
    def emissions(self) -> Reals: ...

    def next_counts(self, histories: Ints) -> tuple[Reals, Any, Reals]: ...


class Pruned(NamedTuple):
    tables: Tables
    lost: dict[int, float]  # by length: the share of the expected n-grams that are not listed

    def warn_of_loss(self) -> Tables:
        """Warn of the probability mass that was pruned, and return the tables."""
        for length, share in self.lost.items():
            if share > 1e-9:
                kept = len(self.tables.levels[length - 1].keys)
                message = (
                    f"pruned to {counted(kept, f'{length}-gram')}. The mass lost is "
                    f"{100 * share:.3g}%: that share of those expected now backs off"
                )
                warnings.warn(message, InputWarning, stacklevel=3)
        return self.tables


def pruned(model: CountSource, limit: int) -> Pruned:
    """Keep every word, and the `limit` commonest n-grams of each greater length."""
    if limit < 1:
        raise InputError("at least one n-gram of each length must be kept")
    size = len(model.words)
    tags, text, (total,) = model.next_counts(np.zeros((1, 0), int))
    counts = model.emissions @ tags[0] + text.toarray()[0]
    tables = Tables(model.words, [level_of(np.arange(size), counts / total, np.zeros(0))])
    counts[START], threshold, lost = counts[END], 0.0, {}
    for length in range(2, model.order + 1):
        count = len(counts)
        places = np.argsort(-counts, kind="stable")
        places = places[tables.levels[-1].keys[places] % size != END]
        if length > 2:
            places = places[: max(_MAX_WORK // (model.expectations.rule_count + size), _BATCH)]
        # No n-gram is commoner than its parts. The threshold never falls, so those are listed too.
        keys, own, threshold = _commonest(model, tables, places, counts, limit, threshold)
        histories, grams = keys // size, trie.spelled_out([*tables.keys, keys], np.r_[: len(keys)])
        lower = np.exp(tables.log_probs(grams[:, 1:]))
        backoffs, probs = backoff_weights(histories, own / counts[histories], lower, count)
        tables.levels.append(level_of(keys, probs.clip(max=1), backoffs))
        if length == 3:  # no trigram ends in a sentence's first word
            total -= model.next_counts(np.array([[START]]))[2][0]
        counts, lost[length] = own, max(1 - own.sum() / total, 0)
    return Pruned(tables, lost)


def _commonest(
    model: CountSource, tables: Tables, places: Ints, counts: Reals, limit: int, threshold: float
) -> tuple[Ints, Reals, float]:
    """Find the commonest n-grams that extend the histories at `places`, which come commonest first.

    Returns their keys, their counts, and the threshold that the counts had to pass.
    """
    found: list[tuple[Ints, Reals]] = [(np.zeros(0, np.int64), np.zeros(0))]
    pending = 0
    for start in range(0, len(places), _BATCH):
        batch = places[start : start + _BATCH]
        if counts[batch[0]] <= threshold:
            break
        tags, text, _ = model.next_counts(trie.spelled_out(tables.keys, batch))
        bounds = model.emissions @ tags.max(axis=0) + text.sum(axis=0)
        words = np.flatnonzero(bounds > threshold)
        block = tags @ model.emissions[words].T + text[:, words].toarray()
        rows, columns = np.nonzero(block > threshold)
        keys = trie.keys_of(batch[rows], words[columns], len(model.words))
        found.append((keys, block[rows, columns]))
        if (pending := pending + len(keys)) > 2 * limit:
            keys, own, threshold = _top(found, limit, threshold)
            found, pending = [(keys, own)], len(keys)
    keys, own, threshold = _top(found, limit, threshold)
    order = keys.argsort()
    return keys[order], own[order], threshold


def _top(
    found: list[tuple[Ints, Reals]], limit: int, threshold: float
) -> tuple[Ints, Reals, float]:
    """Keep at most `limit` n-grams, raising the threshold if need be."""
    keys, counts = (np.concatenate(column) for column in zip(*found, strict=True))
    if len(keys) > limit:
        threshold = float(np.partition(counts, -limit - 1)[-limit - 1])
    return keys[counts > threshold], counts[counts > threshold], threshold
