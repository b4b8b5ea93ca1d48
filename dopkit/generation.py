"""Random sentences and trees from a model of any kind that has a distribution over them."""

import random
from collections.abc import Iterator
from typing import TYPE_CHECKING

from chartparser.records import MAX_WORDS
from dop.generation import FragmentSampler
from dop.model import DOP
from pcfg import PCFG, Latent, Model, TextGrammar
from pcfg.generation import RuleSampler, StateSampler, TreeSampler, sample_tree
from pcfg.rules import binarised_rules
from treebanks import InputError
from treebanks.tree import FlatTree

if TYPE_CHECKING:
    import nltk

DEFAULT_MAX_WORDS = 200
MAX_TRIES = 1000  # for one tree
_MAX_WORDS_TRIED = 400_000  # so that a high bound does not make a refusal slow


class Generator:
    """A tree that outgrows `max_words` is dropped, counted in `dropped`, and drawn again."""

    def __init__(self, model: Model, seed: int = 0, max_words: int = DEFAULT_MAX_WORDS) -> None:
        if not 1 <= max_words <= MAX_WORDS:
            raise InputError(f"max_words must be from 1 to {MAX_WORDS}")
        self._sampler, self._max_words, self.dropped = _sampler(model), max_words, 0
        self._rng = random.Random(str(seed))

    def draw(self) -> FlatTree:
        tries = min(MAX_TRIES, _MAX_WORDS_TRIED // self._max_words)
        for _ in range(tries):
            if tree := sample_tree(self._sampler, self._rng, self._max_words):
                return tree
            self.dropped += 1
        raise InputError(
            f"none of {tries:,} derivations in a row ended within {self._max_words:,} words. "
            "Raise --max-words, or ask dopkit info whether the grammar is consistent"
        )


def _sampler(model: Model) -> TreeSampler:
    if isinstance(model, PCFG | TextGrammar):
        return RuleSampler(binarised_rules(model))
    if isinstance(model, DOP):
        return FragmentSampler(model)
    if isinstance(model, Latent):
        return StateSampler(model)
    raise InputError("an ensemble has no distribution over sentences; use a PCFG or DOP model")


def generate(
    model: Model, count: int, *, seed: int = 0, max_words: int = DEFAULT_MAX_WORDS
) -> Iterator["nltk.Tree"]:
    """Random trees, each as likely as the model makes it among those of up to `max_words`."""
    generator = Generator(model, seed, max_words)
    return (generator.draw().to_nltk() for _ in range(count))
