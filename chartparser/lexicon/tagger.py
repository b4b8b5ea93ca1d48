"""A tagger that sees a word's neighbours and its spelling, where the lexicon sees neither.

Whatever puts a word under a tag is multiplied by a factor: a power of P(tag | sentence). The power
is below 1, since the grammar has seen much of the same evidence. Such scores rank trees better,
but they are not probabilities of sentences. Nothing here knows a language.
"""

import itertools
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

import cython_ext as kernels
from chartparser.arrays import Ints, Reals
from chartparser.counts import Counts, Nodes
from chartparser.lexicon.spelling import char_kind
from chartparser.storage import component
from chartparser.symbols import project

Hashes = NDArray[np.uint32]

EPOCHS = 2
RATE = 0.25
MAX_WEIGHTS = 1 << 21

WORD, LOWER, SHAPE, END1, END2, END3, END4, START1, START2, START3, ANY = range(11)
# Each feature joins properties of the words at these distances.
FEATURES = [
    *([(0, part)] for part in range(ANY + 1)),
    *([(side, part)] for side in (-1, 1) for part in (LOWER, SHAPE, END1, END3)),
    *([(side, part)] for side in (-2, 2) for part in (LOWER, END2)),
    *([(0, part), (side, LOWER)] for side in (-1, 1) for part in (LOWER, END2)),
    [(-2, LOWER), (-1, LOWER)],
    [(-1, LOWER), (1, LOWER)],
    [(1, LOWER), (2, LOWER)],
]
_REACH = 2
_DISTANCES, _PARTS = np.array([(parts * 2)[:2] for parts in FEATURES]).T
_SALTS = np.array([zlib.crc32(bytes([number])) for number in range(len(FEATURES))], np.uint32)
_MIXERS = np.uint32(0x9E3779B1), np.uint32(0x85EBCA77)
_BATCH = 1 << 14


@component("tagger")
@dataclass(frozen=True)
class TaggerParameters:
    """What the tagger learns. Its labels are the treebank's own tags."""

    weights: Annotated[Ints, "weights"]
    power: Annotated[float, "power"] = 0.5


@lru_cache(maxsize=1 << 14)
def _packed_features(word: str) -> bytes:
    lower = word.lower()
    shape = "".join(str(kind) for kind, _ in itertools.groupby(map(char_kind, word)))
    ends = lower[-1:], lower[-2:], lower[-3:], lower[-4:]
    texts = word, lower, shape[:5], *ends, word[:1], lower[:2], lower[:3], " "
    return np.array(
        [zlib.crc32(text.encode(errors="replace")) for text in texts], np.uint32
    ).tobytes()


def word_features(words: Iterable[str]) -> Hashes:
    """A row per word."""
    return np.frombuffer(b"".join(map(_packed_features, words)), np.uint32).reshape(-1, ANY + 1)


def _features(by_word: Hashes, rows: Ints, places: Ints) -> Hashes:
    """For the words at these places of `rows`, which has a row of zeros around each sentence."""
    first, second = (
        by_word[rows[places[:, None] + _DISTANCES[side]], _PARTS[side]] for side in (0, 1)
    )
    mixed: Hashes = ((first ^ _SALTS) * _MIXERS[0] + second) * _MIXERS[1]
    return mixed >> np.uint32(8)


def learn_tagging(counts: Counts, nodes: Nodes) -> TaggerParameters:
    names, bare_tag = project(counts.symbols[: counts.tag_count])
    is_leaf = nodes.preorders >= len(nodes.counts)
    tags, words = counts.leaves[nodes.preorders[is_leaf] - len(nodes.counts)].T
    places = np.arange(len(words)) + _REACH * nodes.tree_ends.searchsorted(
        np.flatnonzero(is_leaf), "right"
    )
    rows = np.full(places[-1] + _REACH + 1, -1)
    rows[places] = words
    by_word = np.zeros((len(counts.words) + 1, ANY + 1), np.uint32)
    by_word[:-1] = word_features(counts.words)
    features = np.empty((len(words), len(FEATURES)), np.uint32)
    for start in range(0, len(words), _BATCH):
        features[start : start + _BATCH] = _features(by_word, rows, places[start : start + _BATCH])
    random = np.random.default_rng(0)
    order = np.concatenate([random.permutation(len(words)) for _ in range(EPOCHS)])
    size = min(32 << len(words).bit_length(), MAX_WEIGHTS)
    weights = kernels.fit_classifier(features, bare_tag[tags], len(names), order, size, RATE)
    return TaggerParameters(weights)


class Tagger:
    """A log-linear model of P(tag | sentence), over the treebank's own tags.

    Attributes:
        bare_tags: For each of the grammar's annotated tags, its column in `tag_factors`.
    """

    def __init__(self, counts: Counts, tagging: TaggerParameters) -> None:
        if not 0 <= tagging.power <= 1:
            raise ValueError("the tagger's power is out of range")
        names, self.bare_tags = project(counts.symbols[: counts.tag_count])
        self._classifier = kernels.Classifier(tagging.weights, len(names))
        self._power = tagging.power

    def tag_probs(self, sentences: Sequence[Sequence[str]]) -> Reals:
        """P(tag | sentence), with a row for each word of each sentence in turn."""
        lengths = [*map(len, sentences)]
        places = np.arange(sum(lengths)) + _REACH * np.arange(len(lengths)).repeat(lengths)
        by_word = np.zeros((sum(lengths) + _REACH * len(lengths), ANY + 1), np.uint32)
        by_word[places] = word_features(itertools.chain.from_iterable(sentences))
        return self._classifier.probs(_features(by_word, np.arange(len(by_word)), places))

    def factors(self, sentences: Sequence[Sequence[str]]) -> Reals:
        """The factors for the lexicon's probabilities, in the same rows."""
        return self.tag_probs(sentences) ** self._power
