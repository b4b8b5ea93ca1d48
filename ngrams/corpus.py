"""Stores a text as one array of word ids, and cuts that into n-grams."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import count
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from chartparser.arrays import Ints
from treebanks import InputError
from treebanks.tokens import check_token

MARKS = ["<unk>", "<s>", "</s>"]  # the first words of every vocabulary
UNKNOWN, START, END = range(3)
UNKNOWN_MARKS = "<unk>", "<UNK>"  # KenLM takes either
NO_WORD = -1
MISPLACED_MARK = "<s> and </s> can stand only at the ends of a sentence"

Sentences = Iterable[Sequence[str]]


class Corpus(NamedTuple):
    words: list[str]
    ids: Ints  # each sentence in turn, from START to END

    @classmethod
    def of(cls, sentences: Sentences, lower: bool = False) -> "Corpus":
        """Number the words. Empty sentences are left out, and words are normalised to NFC."""
        numbers = defaultdict(count(len(MARKS)).__next__, zip(MARKS, count()))
        ids, number_of, total = array("i"), numbers.__getitem__, 0
        for sentence in sentences:
            if len(sentence := unmarked(sentence)):
                ids.fromlist([START, *map(number_of, sentence), END])
                total += 1
        corpus = cls([check_token(word, "word") for word in numbers], np.frombuffer(ids, np.intc))
        corpus = corpus.merged(lambda word: normalize("NFC", word.lower() if lower else word))
        if np.count_nonzero((corpus.ids == START) | (corpus.ids == END)) != 2 * total:
            raise InputError(MISPLACED_MARK)
        return corpus

    def merged(self, spell: Callable[[str], str]) -> "Corpus":
        """Respell each word, and give one id to words that then look the same."""
        numbers: dict[str, int] = {}
        images = [numbers.setdefault(spell(word), len(numbers)) for word in self.words]
        return Corpus(list(numbers), np.array(images, np.intc)[self.ids])


def unmarked(sentence: Sequence[str]) -> Sequence[str]:
    """Remove <s> and </s>, which text that was made for other toolkits may have already."""
    if isinstance(sentence, str):
        raise InputError(f"a sentence must be a list of tokens, not the string {sentence[:40]!r}")
    if len(sentence) and (sentence[0] == MARKS[START] or sentence[-1] == MARKS[END]):
        return sentence[sentence[0] == MARKS[START] : len(sentence) - (sentence[-1] == MARKS[END])]
    return sentence


def grams_of(ids: Ints, order: int) -> Ints:
    """Make a row for each word and each END: its history, padded with NO_WORD, and then itself.

    >>> grams_of(np.array([START, 7, END]), 3).tolist()
    [[-1, 1, 7], [1, 7, 2]]
    """
    places = np.flatnonzero(ids != START)
    grams, within = np.empty((len(places), order), np.intc), np.ones(len(places), bool)
    for back in range(order):
        column = ids.take(places - back, mode="clip")
        grams[:, -1 - back] = np.where(within, column, NO_WORD)
        within &= column != START
    return grams
