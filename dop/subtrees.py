"""A treebank made ready for weighing its fragments."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

import cython_ext as kernels
from chartparser.arrays import Ints, Reals
from chartparser.counts import Counts, Nodes, count_trees
from chartparser.treebank_model import binarised, kernel_grammar
from dop.settings import Settings
from treebanks import InputError
from treebanks.transforms.binary import START, labels_of
from treebanks.transforms.clean import category
from treebanks.transforms.heads import HeadRules
from treebanks.tree import AnyTree, FlatTree

NO_HEAD = -1


@dataclass(frozen=True)
class Subtrees:
    """A node's kind, where heads matter, is the side of its head child."""

    counts: Counts
    nodes: Nodes
    settings: Settings

    @classmethod
    def of(
        cls, trees: Iterable[AnyTree], settings: Settings, encoding: str = "utf-8"
    ) -> "Subtrees":
        finder = None
        rules = HeadRules.read(settings.head_rules, encoding)
        if settings.needs_heads:
            finder = _HeadFinder(rules)
        counts, nodes = count_trees(
            binarised(trees, settings.plain, settings.keep_functions),
            finder.sides if finder else None,
        )
        if finder:
            finder.rules.warn_if_unfit(finder.branching)
        subtrees = cls(counts, nodes, settings)
        return subtrees if settings == _unlimited(settings, 0) else subtrees._without_idle_limits()

    def _without_idle_limits(self) -> "Subtrees":
        """A limit that no tree reaches would only cost layers."""
        children, size = self.nodes.children, len(self.nodes.children)
        places = np.where(children < 0, size + 1, np.minimum(children, size))
        heights = self.heights[self.productions[self.production_of, 0]]
        depths, words = (np.r_[np.zeros(size, int), 1, 0] for _ in range(2))  # a leaf, and no child
        for level in self.levels:
            depths[level] = heights[level] + depths[places[level]].max(axis=1)
            words[level] = words[places[level]].sum(axis=1)
        settings = _unlimited(self.settings, int(words.max()) + 1, int(depths.max()) + 1)
        return replace(self, settings=settings)

    @cached_property
    def graph(self) -> kernels.NodeGraph:
        nodes, grammar = self.nodes, kernel_grammar(self.counts)
        return kernels.NodeGraph(
            grammar, nodes.rules, nodes.sizes, self.counts.leaves, nodes.children
        )

    @cached_property
    def productions(self) -> Ints:
        """A row of symbols (parent, left, right) per production."""
        return self.counts.rules[self.nodes.rules]

    @cached_property
    def production_of(self) -> Ints:
        """[node with a rule]"""
        return np.arange(len(self.nodes.sizes)).repeat(self.nodes.sizes)

    @cached_property
    def heights(self) -> Ints:
        """[symbol] its levels in the unbinarised tree: none for an added symbol."""
        return np.array([len(labels_of(symbol)) for symbol in self.counts.symbols])

    @cached_property
    def may_start(self) -> Ints:
        """[symbol] whether a fragment can start there. A plain model's are of whole rules."""
        is_start = np.array(self.counts.symbols) == START
        return np.where(((self.heights > 0) | is_start | (not self.settings.plain)), 1, 0)

    def cut_and_keep(self, stop_probs: Reals | None = None) -> tuple[Reals, Reals]:
        """[production][side] the weight of stopping at a child and of going on: by its symbol's
        stop probability, or without those 1 for whatever is allowed."""
        children = self.productions[:, 1:]
        cut = np.ones(children.shape) if stop_probs is None else stop_probs[children]
        keep = np.ones(children.shape) if stop_probs is None else 1 - cut
        bound = self.may_start[children] == 0
        cut[bound], keep[bound] = 0, 1
        always = (children < 0) | (self.productions[:, :1] == self.counts.symbols.index(START))
        if self.settings.max_depth == 1:  # then an annotated model's rules are its binarised ones
            always |= ~bound
        cut[always], keep[always] = 1, 0
        return cut, keep

    @cached_property
    def levels(self) -> list[Ints]:
        return node_levels(self.nodes.children)


def node_levels(children: Ints) -> list[Ints]:
    """The nodes that have a rule, in groups; each node comes after its children."""
    places = np.where(children < len(children), children, -1)
    done, waiting, levels = np.zeros(len(children) + 1, bool), np.arange(len(children)), []
    done[-1] = True
    while len(waiting):
        if not (ready := done[places[waiting]].all(axis=1)).any():
            raise InputError("the model is damaged: a node lies below itself")
        levels.append(waiting[ready])
        done[levels[-1]], waiting = True, waiting[~ready]
    return levels


def _unlimited(settings: Settings, words: int, depth: int = 0) -> Settings:
    """Without the limits that are at least this high."""
    reach = {"max_depth": depth, "max_words": words, "max_sites": words}
    idle: dict[str, Any] = {n: None for n in reach if (getattr(settings, n) or 0) >= reach[n]}
    return replace(settings, **idle)


class _HeadFinder:
    def __init__(self, rules: HeadRules) -> None:
        self.rules, self.branching = rules, list[str]()
        self._head = lru_cache(maxsize=None)(rules.head)

    def sides(self, tree: FlatTree) -> list[int]:
        """For each node of a binarised tree, the child under which its phrase's head lies."""
        children: list[list[int]] = [[] for _ in tree.labels]
        for node, parent in enumerate(tree.parents[1:], start=1):
            children[parent].append(node)
        sides = [0 if len(below) == 1 else NO_HEAD for below in children]
        for node, below in enumerate(children):
            if len(below) == 2 and (labels := labels_of(tree.labels[node])):
                spine, last = [node], below[1]
                while len(children[last]) == 2 and not labels_of(tree.labels[last]):
                    spine.append(last)
                    last = children[last][1]
                members = [*(children[added][0] for added in spine), last]
                shown = tuple((*labels_of(tree.labels[member]), "")[0] for member in members)
                place = self._head(category(labels[-1]), shown)
                self.branching.append(category(labels[-1]))
                for i, added in enumerate(spine[: place + 1]):
                    sides[added] = int(i < place)
        return sides
