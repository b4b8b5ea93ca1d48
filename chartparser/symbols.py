"""A grammar's symbols by name, and the way from a decoder's numbers back to a tree."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from chartparser.arrays import Flags, Ints, Reals
from chartparser.results import Bracket, UsedFragment
from cython_ext import Forest, Labelling, SpanPosteriors, best_brackets
from treebanks.tokens import escape
from treebanks.transforms.symbols import Role, symbol_of, unannotated
from treebanks.tree import WRAPPERS, FlatTree, TreeBuilder

WORD, BRANCHES = -2, -1  # in place of a child, as in cython_ext/forest/marginals.pxd


def project(symbols: Sequence[str]) -> tuple[list[str], Ints]:
    """The symbols without their annotation, in order of first use, and each symbol's among them."""
    numbers: dict[str, int] = {}
    images = [numbers.setdefault(unannotated(symbol), len(numbers)) for symbol in symbols]
    return list(numbers), np.array(images)


def fragment_text(nodes: Iterable[tuple[Sequence[str], int, str | None]]) -> str:
    """A fragment in brackets, from each node's labels, number of children and word, in preorder.

    >>> fragment_text([(["VP"], 2, None), (["V"], 0, "likes"), (["NP"], 0, None)])
    '(VP (V likes) (NP ))'
    """
    pieces, open_nodes = [], list[list[int]]()  # children still to come, and brackets to close
    for labels, arity, word in nodes:
        pieces += [f" ({label}" for label in labels]
        if arity:
            open_nodes.append([arity, len(labels)])
            continue
        pieces.append(f" {escape(word or '')}{')' * len(labels)}")
        while open_nodes and open_nodes[-1][0] == 1:
            pieces.append(")" * open_nodes.pop()[1])
        if open_nodes:
            open_nodes[-1][0] -= 1
    return "".join(pieces)[1:]


class Omitted(NamedTuple):
    """A child that covers no words, and so is missing from a rule that the kernels see."""

    symbol: int
    comes_first: bool


class SymbolTable:
    """Names are those of treebanks.transforms.binary.

    omitted: by rule, the child to put back.
    empty_children: by symbol, its children when it covers no words.
    wrappers: the labels that count as a wrapper root.
    """

    def __init__(
        self,
        names: Sequence[str],
        omitted: Mapping[int, Omitted] | None = None,
        empty_children: Mapping[int, Sequence[int]] | None = None,
        wrappers: frozenset[str] = WRAPPERS,
    ) -> None:
        self.wrappers = wrappers
        self.names, self.labels = names, [symbol_of(name).labels for name in names]
        self._omitted, self._empty_children = omitted or {}, empty_children or {}
        # In a chain such as NP+NP, the second NP is a bracket with a posterior of its own.
        numbers: dict[tuple[str, int], int] = {}
        shown, offsets = [], [0]
        for chain in self.labels:
            repeats: Counter[str] = Counter()
            for label in chain:
                repeats[label] += 1
                shown.append(numbers.setdefault((label, repeats[label]), len(numbers)))
            offsets.append(len(shown))
        self._label_names = [label for label, _ in numbers]
        self.known_labels = frozenset(self._label_names)
        self._labelling = Labelling(len(numbers), offsets, shown)

    @cached_property
    def is_phrase(self) -> Flags:
        """[symbol] in a folded grammar: false for tags, wrapper roots and what binarising adds."""
        return np.array([symbol_of(name).role is Role.PHRASE for name in self.names])

    @cached_property
    def phrases(self) -> dict[tuple[str, ...], int]:
        """The number of each such phrase, by its chain of labels."""
        return {self.labels[number]: number for number in np.flatnonzero(self.is_phrase).tolist()}

    def derived_tree(self, tree: Forest, tokens: Sequence[str]) -> FlatTree:
        """The tree that a decoder picked from a forest, unbinarised."""
        symbols, edges = tree.item_table[:, 2].tolist(), tree.edge_table.tolist()
        out, pending = TreeBuilder(), [(tree.root, -1, False)]
        while pending:
            item, parent, is_empty = pending.pop()
            if is_empty:  # then `item` is a symbol
                node = out.chain(self.labels[item], parent)
                pending += [(child, node, True) for child in reversed(self._empty_children[item])]
                continue
            node = out.chain(self.labels[symbols[item]], parent)
            rule, left, right = edges[item]
            if left < 0:
                out.word(tokens[rule], node)
            elif right >= 0:
                pending += (right, node, False), (left, node, False)
            else:
                pending.append((left, node, False))
                if omitted := self._omitted.get(rule):
                    pending.insert(
                        len(pending) - 1 + omitted.comes_first, (omitted.symbol, node, True)
                    )
        return out.tree()

    def fragments(
        self, tree: Forest, starts: Reals, tokens: Sequence[str]
    ) -> tuple[UsedFragment, ...]:
        """A derivation's fragments, leftmost first. The choice of a root label is not one."""
        symbols, edges = tree.item_table[:, 2].tolist(), tree.edge_table.tolist()
        log_probs, fragments = starts.tolist(), []
        for root in np.flatnonzero(np.isfinite(starts))[1:].tolist():
            nodes, pending, log_prob = [], [root], log_probs[root]
            while pending:
                item = pending.pop()
                rule, *children = edges[item]
                labels, is_site = self.labels[symbols[item]], not math.isnan(log_probs[item])
                if is_site and not labels:  # the rest of a binarised rule
                    labels = (unannotated(self.names[symbols[item]]),)
                below = [child for child in children if child >= 0]
                if is_site and item != root:
                    log_prob -= log_probs[item]
                    nodes.append((labels, 0, ""))
                else:
                    nodes.append((labels, len(below), "" if below else tokens[rule]))
                    pending += below[::-1]
            fragments.append(UsedFragment(fragment_text(nodes), log_prob))
        return tuple(fragments)

    def fragment_numbers(self, tree: Forest, starts: Reals) -> tuple[int | None, ...]:
        """For each node of the derived tree, the number of the fragment that expands it."""
        symbols, edges = tree.item_table[:, 2].tolist(), tree.edge_table.tolist()
        owners, numbers = (np.isfinite(starts).cumsum() - 2).tolist(), []
        for item, (_, *children) in enumerate(edges):
            numbers += [owners[item]] * (len(self.labels[symbols[item]]) + (children[0] < 0))
            for child in children:
                if child >= 0 and not math.isfinite(starts[child]):
                    owners[child] = owners[item]
        return tuple(numbers)

    def brackets(self, spans: SpanPosteriors, tree: FlatTree) -> tuple[Bracket, ...]:
        """The tree's phrases, each with the posterior that its label stands over its words."""
        phrases = [phrase for phrase in tree.brackets() if phrase[1] < phrase[2]]
        wanted, counts = {phrase[1:] for phrase in phrases}, defaultdict[object, float](float)
        rows, posteriors = spans.table()
        for (start, end, symbol, child), posterior in zip(
            rows.tolist(), posteriors.tolist(), strict=True
        ):
            if child not in (WORD, symbol) and (start, end) in wanted:
                for label in set(self.labels[symbol]):
                    counts[label, start, end] += posterior
        return tuple(Bracket(*phrase, min(counts[phrase], 1)) for phrase in phrases)

    def bracketed_tree(self, spans: SpanPosteriors, tokens: Sequence[str], cost: float) -> FlatTree:
        """The tree of the compatible brackets that maximise Σ (posterior − cost)."""
        rows, tags = best_brackets(spans, self._labelling, cost)
        brackets, names = rows.tolist()[::-1], self._label_names
        # A TreeBuilder is too slow for this, the default decoder.
        labels, parents, leaves, open_nodes = list[str](), [], [], [(-1, len(tokens))]
        for position, tag in enumerate(tags):
            while open_nodes[-1][1] <= position:
                open_nodes.pop()
            while brackets and brackets[-1][0] == position:
                _, end, label = brackets.pop()
                parents.append(open_nodes[-1][0])
                open_nodes.append((len(labels), end))
                labels.append(names[label])
            parents.append(open_nodes[-1][0])
            if tag >= 0:
                parents.append(len(labels))
                labels.append(names[tag])
            leaves.append(len(labels))
            labels.append(tokens[position])
        return FlatTree(tuple(labels), tuple(parents), tuple(leaves))
