"""Random trees, drawn from the top down, from any model that has a sampler."""

import itertools
import random
from bisect import bisect_right
from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

from chartparser.gaps import whole
from chartparser.options import MAX_WORDS
from treebanks import InputError
from treebanks.tree import FlatTree, TreeBuilder

if TYPE_CHECKING:
    from chartparser.model import Model

DEFAULT_MAX_WORDS = 200
MAX_TRIES = 1000  # for one tree
_MAX_WORDS_TRIED = 400_000  # so that a high bound does not make a refusal slow
NODES_PER_WORD = 20  # bounds the work on trees that grow without words

Option = TypeVar("Option")
Expansion = tuple[Sequence[str], Sequence[Hashable]]  # labels, outermost first, and children


class Categorical(Generic[Option]):
    """A categorical distribution: options with weights, which need not sum to 1."""

    def __init__(self, options: Sequence[Option], weights: Iterable[float]) -> None:
        self._options, self._sums = options, [0.0, *itertools.accumulate(weights)]

    def __bool__(self) -> bool:
        return self._sums[-1] > 0

    def draw(self, rng: random.Random) -> Option:
        return self._options[bisect_right(self._sums, rng.random() * self._sums[-1]) - 1]


class TreeSampler(Protocol):
    """A model as a branching process. A child is a word if it is a `str`, and otherwise a node."""

    @property
    def start(self) -> Hashable: ...

    def expand(self, node: Any, rng: random.Random) -> Expansion | None:
        """None at a dead end."""


def sample_tree(sampler: TreeSampler, rng: random.Random, max_words: int) -> FlatTree | None:
    """A random tree, or None if it meets a dead end or outgrows the bound."""
    out, pending = TreeBuilder(), [(sampler.start, -1)]
    for _ in range(NODES_PER_WORD * (max_words + 50)):
        node, parent = pending.pop()
        if isinstance(node, str):
            out.word(node, parent)
        elif expansion := sampler.expand(node, rng):
            parent = out.chain(expansion[0], parent)
            pending += [(child, parent) for child in reversed(expansion[1])]
        else:
            return None
        if len(out.leaves) > max_words:
            return None
        if not pending:
            return out.tree()
    return None


class Generator:
    """A tree that outgrows `max_words` is dropped, counted in `dropped`, and drawn again."""

    def __init__(self, model: "Model", seed: int = 0, max_words: int = DEFAULT_MAX_WORDS) -> None:
        if not 1 <= max_words <= MAX_WORDS:
            raise InputError(f"max_words must be from 1 to {MAX_WORDS}")
        self._sampler, self._max_words, self.dropped = model.sampler(), max_words, 0
        self._has_gaps = model.symbols.has_gaps
        self._rng = random.Random(str(seed))

    def draw(self) -> FlatTree:
        tries = min(MAX_TRIES, _MAX_WORDS_TRIED // self._max_words)
        for _ in range(tries):
            if tree := sample_tree(self._sampler, self._rng, self._max_words):
                return whole(tree)[0] if self._has_gaps else tree
            self.dropped += 1
        raise InputError(
            f"none of {tries:,} derivations in a row ended within {self._max_words:,} words. "
            "Raise --max-words, or ask dopkit info whether the grammar is consistent"
        )
