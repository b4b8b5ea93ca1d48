"""Trees as flat tuples. Code that uses them needs neither recursion nor NLTK."""

import warnings
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from os import PathLike
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, TypeVar, Union

from cython_ext.trees.shapes import Shape
from treebanks.errors import InputError, InputWarning, counted
from treebanks.tokens import check_token, unescape

if TYPE_CHECKING:
    import nltk

ROOT = "ROOT"  # the label given to a root that has none
# Roots that only wrap a sentence. BLLIP writes S1, and the German treebanks VROOT.
WRAPPERS = frozenset({ROOT, "TOP", "S1", "VROOT", "Root", "root", "Top", "top", ""})
NO_PARSE = "NOPARSE"  # the label of the flat tree for a sentence without a parse
_NEEDS_POSITIONS = "in a tree whose branches cross, each word needs a position of its own"


class Attributes(NamedTuple):
    """What a node may carry besides its label. A word's edge label belongs to the word's tag.

    Attributes:
        head: Whether the node is the head of its phrase.
        function: Its grammatical function, such as the edge label `SB` of a German subject.
        meaning: Its meaning, such as `d1(d2)`, in the notation of the treebank.
        features: Pairs of a name and a value, such as `(("lemma", "owl"), ("morph", "Pl"))`.
        folded: Binarising can fold a unary chain into one node, such as `S+VP`. That node has
            the attributes of the VP, and this field keeps those above it, outermost first.
        equations: Its LFG equations, such as `(↑ SUBJ)=↓`.
        secondary: Its secondary edges, each as an edge label and the `number` of a further parent.
            The root's number is 0.
        number: Above 0, if a secondary edge leads to it.
    """

    head: bool = False
    function: str | None = None
    meaning: str | None = None
    features: tuple[tuple[str, str], ...] = ()
    folded: tuple["Attributes", ...] = ()
    equations: str | None = None
    secondary: tuple[tuple[str, int], ...] = ()
    number: int = 0


NO_ATTRIBUTES = Attributes()


class FlatTree(NamedTuple):
    """A tree as parallel sequences, which are faster to read and to train on than an nltk.Tree.

    Nodes are numbered in preorder, which is the order in which brackets are written. Words are
    nodes too. A failed parse has no nodes at all.

    Args:
        labels: Each node's label, or the word itself.
        parents: Each node's parent, with −1 for the root.
        leaves: The nodes that are words, in preorder.
        positions: Each leaf's position in the sentence, from 0, for a tree whose branches cross.
            It is empty if the leaves are in the order of the sentence, except in the parses of
            a model with gaps.
        attributes: Each node's `Attributes`. It is empty if no node has any.

    Examples:
        In *woke him up*, the verb and its particle form a phrase with a gap:

        >>> labels = ("VP", "V", "woke", "up", "him")
        >>> tree = FlatTree(labels, (-1, 0, 1, 1, 0), leaves=(2, 3, 4), positions=(0, 2, 1))
        >>> tree.words()
        ['woke', 'him', 'up']
    """

    labels: Sequence[str] = ()
    parents: Sequence[int] = ()
    leaves: Sequence[int] = ()
    positions: Sequence[int] = ()
    attributes: Sequence[Attributes] = ()

    def attributes_of(self, node: int) -> Attributes:
        """A node's attributes, which are all unset in a tree that has none."""
        return self.attributes[node] if self.attributes else NO_ATTRIBUTES

    def has_crossing(self) -> bool:
        """Whether some branches cross, so that the leaves are not in the order of the sentence."""
        return bool(self.positions) and sorted(self.positions) != [*self.positions]

    def numbered(self) -> "FlatTree":
        """The tree with positions even if no branches cross, as discbracket needs them."""
        return self._replace(positions=self.positions or tuple(range(len(self.leaves))))

    def word_nodes(self) -> Sequence[int]:
        """The leaves in the order of the sentence."""
        if not self.positions:
            return self.leaves
        return [leaf for _, leaf in sorted(zip(self.positions, self.leaves, strict=True))]

    def words(self) -> list[str]:
        """The words in the order of the sentence."""
        return [self.labels[leaf] for leaf in self.word_nodes()]

    def shape(self) -> Shape:
        """Its structure, as the kernels take it. The leaves count in preorder."""
        return Shape(self.parents, self.leaves)

    def arities(self) -> list[int]:
        """Each node's number of children."""
        return self.shape().arities

    def children(self) -> list[list[int]]:
        """Each node's children. One more list at the end, at index −1, has the root."""
        children: list[list[int]] = [[] for _ in range(len(self.labels) + 1)]
        for node, parent in enumerate(self.parents):
            children[parent].append(node)
        return children

    def depths(self) -> list[int]:
        """Each node's number of ancestors."""
        depths: list[int] = []
        for parent in self.parents:
            depths.append(depths[parent] + 1 if parent >= 0 else 0)
        return depths

    def tag_nodes(self) -> list[int | None]:
        """Each word's tag node, in sentence order. A word with siblings has no tag: None."""
        return self.shape().tag_nodes(self.word_nodes())

    def tags(self) -> list[str | None]:
        """The tag of each word of the sentence, or None for a word without one."""
        return [None if node is None else self.labels[node] for node in self.tag_nodes()]

    def spans(self) -> list[tuple[int, int]]:
        """The words that each node covers, as (start, end). A span includes any gap in it."""
        spans = self.shape().spans()
        if not self.positions:
            return spans
        covered = (self.positions[start:end] for start, end in spans)
        return [(min(own, default=0), max(own, default=-1) + 1) for own in covered]

    def with_ancestors(self, nodes: Iterable[int]) -> set[int]:
        """These nodes and all that dominate them."""
        found = set()
        for node in nodes:
            while node >= 0 and node not in found:
                found.add(node)
                node = self.parents[node]
        return found

    def subtree_end(self, node: int) -> int:
        """The node's descendants are those after it and before this number."""
        parents, end = self.parents, node + 1
        while end < len(parents) and parents[end] >= node:
            end += 1
        return end

    def subtree(self, node: int) -> "FlatTree":
        """The node with its descendants, as a tree of its own. Any gaps in it are closed."""
        end = self.subtree_end(node)
        first, last = bisect_left(self.leaves, node), bisect_left(self.leaves, end)
        places = [*self.positions[first:last]]
        ranks = {place: rank for rank, place in enumerate(sorted(places))}
        return FlatTree(
            self.labels[node:end],
            (-1, *(parent - node for parent in self.parents[node + 1 : end])),
            tuple(leaf - node for leaf in self.leaves[first:last]),
            () if places == [*ranks] else tuple(ranks[place] for place in places),
            self.attributes[node:end],
        )

    def brackets(self) -> list[tuple[str, int, int]]:
        """Each phrase as (label, start, end), in preorder."""
        spans = self.spans()
        return [(self.labels[node], *spans[node]) for node in self.shape().phrases()]

    def is_fallback(self) -> bool:
        """Whether this is the NOPARSE tree that stands in for a sentence without a parse."""
        return bool(self.leaves) and NO_PARSE in self.labels[: min(self.leaves[0], 2)]

    def to_nltk(self) -> "nltk.Tree":
        """The tree as an nltk.Tree. `flatten` turns it back, with its positions and attributes."""
        from nltk import Tree

        leaves, labels = set(self.leaves), self.labels
        if self.positions or self.attributes:
            positions = dict(zip(self.leaves, self.positions, strict=False))
            labels = [
                _NltkLabel.of(label, self.attributes_of(node), positions.get(node))
                for node, label in enumerate(labels)
            ]
        nodes = [x if node in leaves else Tree(x, []) for node, x in enumerate(labels)]
        for node, parent in zip(nodes[1:], self.parents[1:], strict=True):
            list.append(nodes[parent], node)  # type: ignore[arg-type]
        return nodes[0] if nodes else Tree("", [])


AnyTree: TypeAlias = Union[FlatTree, "nltk.Tree"]
Element = TypeVar("Element")


class _NltkLabel(str):
    """Carries a node's attributes and position through an nltk.Tree. FlatTrees never hold one.

    NLTK's copies and conversions keep only labels and words, so there is nowhere else to put them.
    """

    attributes: Attributes
    position: int | None

    @classmethod
    def of(cls, text: str, attributes: Attributes, position: int | None) -> str:
        if position is None and attributes == NO_ATTRIBUTES:
            return text
        label = cls(text)
        label.attributes, label.position = attributes, position
        return label


class TreeBuilder:
    """Collects a FlatTree's nodes, which must come in preorder.

    Attributes:
        positions: If branches may cross, append each word's position. Numbers may be skipped.
        attributes: By node, for those that have any.
    """

    def __init__(self) -> None:
        self.labels: list[str] = []
        self.parents: list[int] = []
        self.leaves: list[int] = []
        self.positions: list[int] = []
        self.attributes: dict[int, Attributes] = {}

    def node(self, label: str, parent: int) -> int:
        """Add a phrase or a tag, and return its number."""
        self.labels.append(label)
        self.parents.append(parent)
        return len(self.labels) - 1

    def chain(self, labels: Iterable[str], parent: int) -> int:
        """Add nodes one below the other. Returns the lowest, or `parent` if there are none."""
        for label in labels:
            parent = self.node(label, parent)
        return parent

    def word(self, word: str, parent: int) -> int:
        """Add a word, and return its number."""
        self.leaves.append(node := len(self.labels))
        self.labels.append(word)
        self.parents.append(parent)
        return node

    def tree(self) -> FlatTree:
        """The finished tree. Positions that are in order, and unset attributes, are left out."""
        tree = FlatTree(tuple(self.labels), tuple(self.parents), tuple(self.leaves))
        if self.positions and self.positions != (in_order := sorted(self.positions)):
            if len(rank := {old: new for new, old in enumerate(in_order)}) != len(self.leaves):
                raise InputError(_NEEDS_POSITIONS)
            tree = tree._replace(positions=tuple(rank[old] for old in self.positions))
        if self.attributes and any(own != NO_ATTRIBUTES for own in self.attributes.values()):
            filled = [self.attributes.get(node, NO_ATTRIBUTES) for node in range(len(self.labels))]
            tree = tree._replace(attributes=tuple(filled))
        return tree


def rebuilt(tree: FlatTree, chains: Sequence[Sequence[str]]) -> FlatTree:
    """Replace each node by a unary chain of labels, outermost first.

    One label renames the node. An empty chain removes it, and its children move up. The last
    label of a chain takes the node's attributes, and is a word if the node was one.

    >>> tree = FlatTree(("S", "X", "owls"), (-1, 0, 1), (2,))
    >>> print(rebuilt(tree, [["ROOT", "S"], [], ["NNS", "bats"]]).to_nltk())
    (ROOT (S (NNS bats)))
    """
    out, attributes = TreeBuilder(), tree.attributes
    labels, parents = out.labels, out.parents  # calling the builder for each node is slower
    copies = [-1] * (len(tree.labels) + 1)  # the new node under which each node's children go
    for node, (chain, parent) in enumerate(zip(chains, tree.parents, strict=True)):
        copy = copies[parent]
        for label in chain:
            parents.append(copy)
            copy = len(labels)
            labels.append(label)
        copies[node] = copy
        if attributes and chain:
            own = out.attributes[copy] = attributes[node]
            if len(chain) == len(own.folded) + 1 > 1:
                unfolded = *own.folded, own._replace(folded=())
                out.attributes.update(enumerate(unfolded, start=copy - len(own.folded)))
    out.leaves = [copies[leaf] for leaf in tree.leaves if chains[leaf]]
    out.positions = [
        x for x, leaf in zip(tree.positions, tree.leaves, strict=False) if chains[leaf]
    ]
    return out.tree()


def flat_trees(trees: Iterable[AnyTree]) -> Iterator[FlatTree]:
    """Flatten continuous trees of either kind, or those of an NLTK corpus reader."""
    return map(_without_crossing, map(flatten, check_several(trees)))


def check_several(trees: Iterable[Element]) -> Iterable[Element]:
    """Refuse a lone tree or a path. An NLTK corpus reader gives its trees."""
    if isinstance(trees, str | PathLike | FlatTree) or hasattr(trees, "label"):
        raise InputError(
            f"expected a list of trees, not a {type(trees).__name__}; see treebanks.read"
        )
    return trees.parsed_sents() if hasattr(trees, "parsed_sents") else trees


def _without_crossing(tree: FlatTree) -> FlatTree:
    if tree.has_crossing():
        raise InputError(
            "a tree has crossing branches; make it continuous, or train with discontinuous=True"
        )
    return tree._replace(positions=()) if tree.positions else tree


def without_fallbacks(trees: Iterable[FlatTree]) -> Iterator[FlatTree]:
    """Leave out NOPARSE trees, with a warning. A parser's output may have them, and a model should
    not learn from them.
    """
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
    """Convert an nltk.Tree to a FlatTree, checking its labels and words as a reader would."""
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
            number = builder.node(check_token(label or ROOT, "label"), parent)
            pending += [(child, number) for child in reversed(node)]
        else:
            label, number = node, builder.word(unescape(check_token(node, "word")), parent)
        if type(label) is _NltkLabel:
            builder.labels[number] = str(builder.labels[number])
            builder.attributes[number] = label.attributes
            if label.position is not None:
                builder.positions.append(label.position)
    if 0 < len(builder.positions) < len(builder.leaves):
        raise InputError(_NEEDS_POSITIONS)
    return builder.tree()
