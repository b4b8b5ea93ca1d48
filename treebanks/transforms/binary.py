"""Reversible binarisation, with horizontal and vertical markovisation (Klein & Manning 2003).

The nodes of a binarised tree are labelled with symbols, which symbols.py describes.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from treebanks.errors import InputError
from treebanks.transforms.symbols import (
    labels_of,
    quote,
)
from treebanks.tree import (
    NO_ATTRIBUTES,
    WRAPPERS,
    AnyTree,
    Attributes,
    FlatTree,
    TreeBuilder,
    flatten,
    rebuilt,
)

if TYPE_CHECKING:
    import nltk

MAX_CHILDREN = 2000  # without markovisation, the size of a rule's symbols is quadratic in this


@dataclass(frozen=True)
class Markovisation:
    """How much context the symbols of a binarised tree record.

    With the defaults, binarising changes no rule's probability.

    Attributes:
        horizontal: How many siblings to its left an intermediate node records. With None, it
            records all the children that it covers instead.
        vertical: 1 for a node's own label alone, 2 to add its parent's, and so on.
        fold: Whether to collapse each unary chain of phrases into one symbol, such as `S+VP`,
            and to mark tags. The grammar then has no unary cycle.
    """

    horizontal: int | None = None
    vertical: int = 1
    fold: bool = False

    def __post_init__(self) -> None:
        if self.vertical < 1 or (self.horizontal or 0) < 0:
            raise ValueError("vertical must be 1 or more, and horizontal 0 or more")


def binarise(
    tree: AnyTree, horizontal: int | None = None, vertical: int = 1, fold: bool = False
) -> "nltk.Tree":
    """Give every node at most two children, by adding intermediate nodes marked with @.

    Args:
        tree: An nltk.Tree or a FlatTree.
        horizontal: How many siblings to its left an intermediate node records. With None, it
            records all the children that it covers instead.
        vertical: 1 for a node's own label alone, 2 to add its parent's, and so on.
        fold: Whether to collapse each unary chain of phrases into one node, such as `S+VP`.

    Returns:
        A new tree, from which `unbinarise` restores the original.

    Examples:
        >>> from nltk import Tree
        >>> tree = Tree.fromstring("(NP (DT an) (JJ old) (NN owl))")
        >>> print(binarise(tree, horizontal=1, vertical=2))
        (NP (DT^NP an) (@NP|DT (JJ^NP old) (NN^NP owl)))
        >>> unbinarise(binarise(tree)) == tree
        True
    """
    return binarise_flat(flatten(tree), Markovisation(horizontal, vertical, fold)).to_nltk()


def unbinarise(tree: AnyTree) -> "nltk.Tree":
    """Undo `binarise`: remove intermediate nodes and annotations, and unfold unary chains.

    Args:
        tree: A binarised nltk.Tree or FlatTree.

    Returns:
        A new tree with the treebank's own labels.

    Examples:
        >>> from nltk import Tree
        >>> print(unbinarise(Tree.fromstring("(NP (DT^NP an) (@NP|DT (JJ^NP old) (NN^NP owl)))")))
        (NP (DT an) (JJ old) (NN owl))
    """
    return unbinarise_flat(flatten(tree)).to_nltk()


def binarise_flat(tree: FlatTree, how: Markovisation, marks: Sequence[str] = ()) -> FlatTree:
    """Binarise a tree, so that each node is over one word, one node or two nodes.

    `marks` may give each node an extra annotation: the mark x turns NP into NP~x.
    """
    labels, parents, arities = tree.labels, tree.parents, tree.arities()
    leaves, names = set(tree.leaves), list(map(quote, labels))
    contexts = _contexts(names, parents, how.vertical)
    symbols = [name + context for name, context in zip(names, contexts, strict=True)]
    if how.fold:
        _fold(tree, arities, names, contexts, symbols)
    if how.horizontal is None and max(arities, default=0) > MAX_CHILDREN:
        raise InputError(
            f"a node has {max(arities):,} children, and the limit is {MAX_CHILDREN:,} unless "
            "rules are markovised, as by the default models or by convert --horizontal"
        )
    children: dict[int, list[str]] = {node: [] for node, arity in enumerate(arities) if arity > 2}
    for node, parent in enumerate(parents):
        if parent in children:
            children[parent].append(f"={names[node]}" if node in leaves else names[node])

    out, seen = TreeBuilder(), [0] * len(labels)
    attach_to = [-1] * (len(labels) + 1)  # the new node under which each node's next child goes
    for node, parent in enumerate(parents):
        if parent in children:
            if 0 < seen[parent] < arities[parent] - 1:
                own = "" if how.horizontal is None else names[parent] + contexts[parent]
                siblings = _sibling_context(children[parent], seen[parent], how.horizontal)
                attach_to[parent] = out.node(f"@{own}|{siblings}", attach_to[parent])
            seen[parent] += 1
        above = attach_to[parent]
        if node in leaves:
            if arities[parent] > 1:
                above = out.node("@=" + names[node if how.horizontal is None else parent], above)
            out.word(labels[node], above)
        elif symbols[node]:
            mark = "~" + quote(marks[node]) if marks and marks[node] else ""
            attach_to[node] = out.node(symbols[node] + mark, above)
        else:
            attach_to[node] = above
    out.positions += tree.positions
    if tree.attributes:
        words = set(out.leaves)
        copies = [n for n, name in enumerate(out.labels) if n in words or labels_of(name)]
        out.attributes.update(zip(copies, _folded_attributes(tree, symbols), strict=True))
    return out.tree()


def _folded_attributes(tree: FlatTree, symbols: list[str]) -> Iterator[Attributes]:
    """The attributes of each node that keeps a symbol, with those of the chain folded into it."""
    chain: list[Attributes] = []
    for own, symbol in zip(tree.attributes, symbols, strict=True):
        if symbol:
            yield own._replace(folded=tuple(chain)) if set(chain) - {NO_ATTRIBUTES} else own
        chain = [] if symbol else [*chain, own]


def _fold(
    tree: FlatTree, arities: list[int], names: list[str], contexts: list[str], symbols: list[str]
) -> None:
    """Mark tags and the wrapper in `symbols`, and name each unary chain at its lowest node. The
    chain's other nodes get an empty symbol.
    """
    tags, words, chain = set(tree.tag_nodes()), set(tree.leaves), list[str]()
    for node, arity in enumerate(arities):
        if node in tags:
            symbols[node] = "'" + symbols[node]
        elif node == 0 and tree.labels[0] in WRAPPERS:
            symbols[node] = "!" + symbols[node]
        elif arity == 1 and node + 1 not in tags:
            chain.append(names[node])
            symbols[node] = ""
        elif chain and node not in words:
            symbols[node] = "+".join([*chain, names[node]]) + contexts[node - len(chain)]
            chain = []


def _contexts(names: list[str], parents: Sequence[int], vertical: int) -> list[str]:
    """Each node's nearest ancestors, as ^PARENT^GRANDPARENT."""
    contexts = [""] * len(names)
    for _ in range(vertical - 1):
        contexts = [f"^{names[up]}{contexts[up]}" if up >= 0 else "" for up in parents]
    return contexts


def _sibling_context(children: list[str], seen: int, horizontal: int | None) -> str:
    """The siblings that an intermediate node records, when `seen` children lie to its left."""
    if horizontal is None:
        return ";".join(children[seen:])
    before = children[max(seen - horizontal, 0) : seen]
    return ";".join("=" if child[0] == "=" else child for child in before)


def unbinarise_flat(tree: FlatTree) -> FlatTree:
    """Undo `binarise_flat`."""
    leaves = set(tree.leaves)
    return rebuilt(tree, [(x,) if n in leaves else labels_of(x) for n, x in enumerate(tree.labels)])
