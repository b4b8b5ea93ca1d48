"""What every n-gram model can do."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any
from unicodedata import normalize

import numpy as np

from chartparser.arrays import Ints, Reals
from chartparser.lexicon.spelling import Spelling
from chartparser.storage import SavedModel
from ngrams import arpa
from ngrams.corpus import MARKS, NO_WORD, START, UNKNOWN, UNKNOWN_MARKS, Corpus
from ngrams.tables import Tables
from treebanks.errors import counted
from treebanks.files import Source, suffix_of
from treebanks.text import Tokeniser


class WordModel(SavedModel):
    """P(word | the words before it), over `words` except <s>. A word outside them is <unk>."""

    def __init__(self, words: list[str], order: int) -> None:
        if words[: len(MARKS)] != MARKS:
            raise ValueError("the vocabulary lacks its marks")
        self.words, self.order = words, order

    def log_probs(self, grams: Ints) -> Reals:
        """Of the last word of each row, which has up to `order` words, or NO_WORD before them."""
        raise NotImplementedError

    def facts(self) -> dict[str, Any]:
        """As dopkit.describe."""
        raise NotImplementedError

    def backoff_tables(self) -> Tables:
        """What goes into an ARPA file."""
        raise NotImplementedError

    def save(self, path: Source) -> None:
        """A name that ends in .arpa or .arpa.gz gets that format, and any other a model file."""
        if is_arpa_name(path):
            arpa.write(self.backoff_tables(), path)
        else:
            super().save(path)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        exact = dict(zip(self.words, range(len(self.words)), strict=True))
        return {normalize("NFC", w): n for w, n in exact.items() if not w.isascii()} | exact

    def ids_of(self, words: Sequence[str]) -> Ints:
        return np.array([self._numbers.get(word, UNKNOWN) for word in words], np.intc)

    def tokenise(self, text: str) -> list[str]:
        """Split one sentence of raw text as the model's words are split."""
        return self.tokeniser.split(text)

    @cached_property
    def tokeniser(self) -> Tokeniser:
        probs = np.exp(self.log_probs(np.arange(len(self.words))[:, None]))
        counts = (probs / probs[probs > 0].min(initial=1)).round().tolist()
        return Tokeniser(dict(zip(self.words[len(MARKS) :], counts[len(MARKS) :], strict=True)))

    def spelling_log_prob(self, word: str) -> float:
        """log P(word | <unk>) of an unseen word, by the letters of the model's own words."""
        return 0.0 if word in UNKNOWN_MARKS else self._spelling.log_prob(normalize("NFC", word))

    @cached_property
    def _spelling(self) -> Spelling:
        return Spelling.learn(self.words[len(MARKS) :])

    def numbered(self, corpus: Corpus) -> Ints:
        return self.ids_of(corpus.words)[corpus.ids]

    def prob(self, word: str, history: Sequence[str] = ()) -> float:
        """A history at the start of a sentence begins with "<s>"."""
        return math.exp(self._after(history, self.ids_of([normalize("NFC", word)]))[0])

    def distribution(self, history: Sequence[str] = ()) -> dict[str, float]:
        """The probability of each word that can come next, "</s>" and "<unk>" among them."""
        probs = np.exp(self._after(history, np.arange(len(self.words)))).tolist()
        return {word: prob for word, prob in zip(self.words, probs, strict=True) if prob}

    def _after(self, history: Sequence[str], ids: Ints) -> Reals:
        words = history.split() if isinstance(history, str) else history
        before = [NO_WORD] * self.order + [*self.ids_of([normalize("NFC", w) for w in words])]
        grams = np.tile(np.array([*before, 0][-self.order :], np.intc), (len(ids), 1))
        grams[:, -1] = ids
        return np.where(ids == START, -np.inf, self.log_probs(grams))

    def __repr__(self) -> str:
        return f"<{self.order}-gram model of {counted(len(self.words) - len(MARKS), 'word')}>"


def is_arpa_name(path: Source) -> bool:
    return suffix_of(path) == ".arpa"
