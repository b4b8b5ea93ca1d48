"""Similarity-based smoothing of bigrams (Dagan, Pereira & Lee 1994).

If *owls sleep* was never seen, it borrows from *bats sleep*, provided that *owls* and *bats* are
followed by similar words. A seen bigram keeps Katz's probability. The mass that is left after a
word `a` is shared among unseen words w in proportion to

    γ · P(w) + (1 − γ) · Σ_b weight(a, b) · P(w | b),    weight(a, b) ∝ 10^(−β · D(a ‖ b))

where b ranges over a's nearest neighbours, P is Katz's model, and D is KL divergence in base 10.
Each of Katz's rows is a multiple of the unigrams plus a few exceptions, so sparse products give D
exactly. Neighbours are found at each query, in time linear in the vocabulary.
"""

import math
from dataclasses import asdict, dataclass
from typing import Annotated, Any

import numpy as np

from chartparser.arrays import Ints, Reals, sum_by
from chartparser.storage import component
from ngrams import trie
from ngrams.model import WordModel
from ngrams.tables import Tables
from treebanks import InputError

NO_ARPA = "a similarity model has no ARPA form; write it under another name"
_CELLS = 1 << 22  # distances at a time


@component("similarity settings")
@dataclass(frozen=True)
class Similarity:
    """The paper's parameters: up to k neighbours within the distance t, and β and γ."""

    neighbours: Annotated[int, "neighbours"] = 60  # k
    max_distance: Annotated[float, "max_distance"] = 2.5  # t
    beta: Annotated[float, "beta"] = 4.0
    gamma: Annotated[float, "gamma"] = 0.15

    def __post_init__(self) -> None:
        if not (self.neighbours >= 1 and self.max_distance >= 0 and 0 <= self.beta < math.inf):
            raise InputError("neighbours must be 1 or more, and max_distance and beta 0 or more")
        if not 0 <= self.gamma <= 1:
            raise InputError("gamma must be from 0 to 1")
        for name in ("max_distance", "beta", "gamma"):  # a model file is strict about types
            object.__setattr__(self, name, float(getattr(self, name)))


@component("similarity model")
@dataclass(frozen=True)
class SimilarityParameters:
    """The contents of a similarity model's file."""

    katz: Annotated[Tables, "katz"]
    settings: Annotated[Similarity, "settings"]


class SimilarityModel(WordModel, kind="similarity", parameters=SimilarityParameters):
    parameters: SimilarityParameters

    def __init__(self, parameters: SimilarityParameters) -> None:
        from scipy.sparse import csr_array

        parameters.katz.check()
        super().__init__(parameters.katz.words, 2)
        self.parameters, size = parameters, len(self.words)
        unigrams, bigrams = parameters.katz.levels
        self._unigrams, probs = np.exp(unigrams.log_probs), np.exp(bigrams.log_probs)
        # A history that was seen before every word never backs off, so any weight will do for it.
        self._backoffs = np.exp(np.nan_to_num(bigrams.log_backoffs, neginf=0))
        cells = first, second = np.divmod(bigrams.keys, size)
        usual = self._backoffs[first] * self._unigrams[second]
        excess, gains = probs - usual, np.log10(probs / usual)
        self._excess = csr_array((excess, cells), (size, size))
        self._seen = csr_array((probs > 0, cells), (size, size))
        self._gains = csr_array((gains, cells[::-1]), (size, size))
        self._mean_gains = sum_by(first, self._unigrams[second] * gains, size)
        self._left_over = 1 - sum_by(first, probs, size)
        self._is_history = np.bincount(first, minlength=size) > 0

    def log_probs(self, grams: Ints) -> Reals:
        katz = self.parameters.katz
        log_probs = katz.log_probs(grams)
        if grams.shape[1] < 2:
            return log_probs
        new = np.flatnonzero((trie.find(katz.keys, grams) < 0) & (grams[:, 0] >= 0))
        histories, rows = np.unique(grams[new, 0], return_inverse=True)
        step = max(_CELLS // len(self.words), 1)
        for start in range(0, len(histories), step):
            here = (rows >= start) & (rows < start + step)
            probs = self._unseen_probs(histories[start : start + step])
            with np.errstate(divide="ignore"):
                log_probs[new[here]] = np.log(probs[rows[here] - start, grams[new[here], 1]])
        return log_probs

    def distances(self, histories: Ints) -> Reals:
        """D(history ‖ word), a row for each history."""
        fits = (self._excess[histories] @ self._gains).toarray()
        fits += np.outer(self._backoffs[histories], self._mean_gains)
        fits += np.log10(self._backoffs)
        return np.asarray(fits[np.arange(len(histories)), histories, None] - fits)

    def _weights(self, histories: Ints) -> Any:
        """The weights of each history's neighbours. A row sums to 1, unless no word is near."""
        from scipy.sparse import csr_array

        settings, rows = self.parameters.settings, np.arange(len(histories))
        distances = self.distances(histories)
        distances[:, ~self._is_history] = distances[rows, histories] = np.inf
        count = min(settings.neighbours, len(self.words))
        nearest = distances.argpartition(count - 1)[:, :count]
        near = distances[rows[:, None], nearest]
        is_near = (near <= settings.max_distance) & (near < np.inf)
        rows, least = is_near.nonzero()[0], near.min(axis=1)
        weights = 10 ** (settings.beta * (least[rows] - near[is_near]))
        weights /= sum_by(rows, weights, len(histories))[rows]
        return csr_array((weights, (rows, nearest[is_near])), distances.shape)

    def _unseen_probs(self, histories: Ints) -> Reals:
        weights = self._weights(histories) * (1 - self.parameters.settings.gamma)
        plain = 1 - weights.sum(axis=1) + weights @ self._backoffs
        probs = (weights @ self._excess).toarray() + np.outer(plain, self._unigrams)
        probs[self._seen[histories].nonzero()] = 0
        scales = self._left_over[histories].clip(0) / np.maximum(probs.sum(axis=1), 1e-300)
        return np.asarray(probs * scales[:, None])

    def facts(self) -> dict[str, Any]:
        settings = {"order": 2, "smoothing": self.kind} | asdict(self.parameters.settings)
        return {"kind": "ngram", "settings": settings, "size": self.parameters.katz.sizes()}

    def backoff_tables(self) -> Tables:
        raise InputError(NO_ARPA)
