"""Trees as flat tuples, so that no step recurses on their depth or needs NLTK."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from os import PathLike
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, Union

from treebanks.errors import InputError, InputWarning, counted
from treebanks.tokens import check_token, unescape

if TYPE_CHECKING:
    import nltk

ROOT = "ROOT"  # the label given to a root that has none
# Roots that only wrap a sentence. BLLIP writes S1, and the German treebanks VROOT.
WRAPPERS = frozenset({ROOT, "TOP", "S1", "VROOT", "Root", "root", "Top", "top", ""})
NO_PARSE = "NOPARSE"  # the label of a fallback tree


class FlatTree(NamedTuple):
    """A tree's nodes in preorder. Words are nodes too. A failed parse has no nodes at all."""

    labels: Sequence[str] = ()
    parents: Sequence[int] = ()  # −1 for the root
    leaves: Sequence[int] = ()  # the nodes that are words

    def words(self) -> list[str]:
        return [self.labels[leaf] for leaf in self.leaves]

    def arities(self) -> list[int]:
        """Each node's number of children."""
        arities = [0] * len(self.labels)
        for parent in self.parents[1:]:
            arities[parent] += 1
        return arities

    def tag_nodes(self) -> list[int | None]:
        """The node of each word's tag, or None for a word that has siblings."""
        parents = (*self.parents, -1)
        return [
            leaf - 1 if parents[leaf] == leaf - 1 != parents[leaf + 1] else None
            for leaf in self.leaves
        ]

    def tags(self) -> list[str | None]:
        return [None if node is None else self.labels[node] for node in self.tag_nodes()]

    def spans(self) -> list[tuple[int, int]]:
        """The words that each node covers, as (start, end)."""
        starts, sizes, leaves = [], [0] * len(self.labels), set(self.leaves)
        position = 0
        for node in range(len(self.labels)):
            starts.append(position)
            if node in leaves:
                position += 1
                sizes[node] = 1
        for node in range(len(self.labels) - 1, 0, -1):
            sizes[self.parents[node]] += sizes[node]
        return [(start, start + size) for start, size in zip(starts, sizes, strict=True)]

    def brackets(self) -> list[tuple[str, int, int]]:
        """Each phrase as (label, start, end), in preorder."""
        lexical = {*self.leaves, *self.tag_nodes()}
        spans = enumerate(zip(self.labels, self.spans(), strict=True))
        return [(label, *span) for node, (label, span) in spans if node not in lexical]

    def is_fallback(self) -> bool:
        """Whether it is the flat tree of a sentence without a parse."""
        return bool(self.leaves) and NO_PARSE in self.labels[: min(self.leaves[0], 2)]

    def to_nltk(self) -> "nltk.Tree":
        from nltk import Tree

        leaves = set(self.leaves)
        nodes = [x if node in leaves else Tree(x, []) for node, x in enumerate(self.labels)]
        for node, parent in zip(nodes[1:], self.parents[1:], strict=True):
            list.append(nodes[parent], node)  # type: ignore[arg-type]
        return nodes[0] if nodes else Tree("", [])


AnyTree: TypeAlias = Union[FlatTree, "nltk.Tree"]


class TreeBuilder:
    """Collects a FlatTree's nodes, which must come in preorder."""

    def __init__(self) -> None:
        self.labels: list[str] = []
        self.parents: list[int] = []
        self.leaves: list[int] = []

    def node(self, label: str, parent: int) -> int:
        self.labels.append(label)
        self.parents.append(parent)
        return len(self.labels) - 1

    def chain(self, labels: Iterable[str], parent: int) -> int:
        """Add nodes one below the other. Returns the lowest, or `parent` if there are none."""
        for label in labels:
            parent = self.node(label, parent)
        return parent

    def word(self, word: str, parent: int) -> None:
        self.leaves.append(len(self.labels))
        self.labels.append(word)
        self.parents.append(parent)

    def tree(self) -> FlatTree:
        return FlatTree(tuple(self.labels), tuple(self.parents), tuple(self.leaves))


def flat_trees(trees: Iterable[AnyTree]) -> Iterator[FlatTree]:
    """From any trees, or from an NLTK corpus reader."""
    if isinstance(trees, str | PathLike) or hasattr(trees, "label"):
        raise InputError(
            f"expected a list of trees, not a {type(trees).__name__}; see treebanks.read"
        )
    return map(flatten, trees.parsed_sents() if hasattr(trees, "parsed_sents") else trees)


def without_fallbacks(trees: Iterable[FlatTree]) -> Iterator[FlatTree]:
    """For learning from a parser's output, where a sentence without a parse teaches nothing."""
    count = 0
    for tree in trees:
        if tree.is_fallback():
            count += 1
        else:
            yield tree
    if count:
        message = f"left out {counted(count, 'tree')} marked {NO_PARSE}"
        warnings.warn(message, InputWarning, stacklevel=2)


def flatten(tree: AnyTree) -> FlatTree:
    """An nltk.Tree as a FlatTree, just as if it had been written to a file and read again."""
    if isinstance(tree, FlatTree):
        return tree
    if not hasattr(tree, "label"):
        raise InputError(f"expected a tree, not {type(tree).__name__}; see treebanks.read")
    builder, pending = TreeBuilder(), [(tree, -1)]
    while pending:
        node, parent = pending.pop()
        if hasattr(node, "label"):
            label = node.label()
            if not label and not any(node):
                continue
            place = builder.node(check_token(label or ROOT, "label"), parent)
            pending += [(child, place) for child in reversed(node)]
        else:
            builder.word(unescape(check_token(node, "word")), parent)
    return builder.tree()
