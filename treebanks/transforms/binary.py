"""Reversible binarisation, with horizontal and vertical markovisation (Klein & Manning 2003).

The nodes of a binarised tree are labelled with symbols, which symbols.py describes.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from treebanks.errors import InputError
from treebanks.transforms.symbols import (
    START,
    Role,
    Symbol,
    labels_of,
    quote,
    symbol_of,
    unannotated,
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

__all__ = [
    "START", "Markovisation", "Role", "Symbol", "binarise", "binarise_flat", "labels_of", "quote",
    "symbol_of", "unannotated", "unbinarise", "unbinarise_flat",
]  # fmt: skip

MAX_CHILDREN = 2000  # where added symbols name all later children, their size is quadratic


@dataclass(frozen=True)
class Markovisation:
    """What a symbol remembers. The defaults keep each rule's probability as it is.

    horizontal: how many siblings to the left an added node remembers. With None, it names
        all the children that are still to come instead.
    vertical: 1 for a node's own label alone, 2 for its parent's too, and so on.
    fold: make one symbol of each unary chain of phrases, and keep tags apart from phrases.
        The grammar then has no unary cycle.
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
    """A tree with at most two children a node. The arguments are those of Markovisation.

    >>> from nltk import Tree
    >>> tree = Tree.fromstring("(NP (DT an) (JJ old) (NN owl))")
    >>> print(binarise(tree, horizontal=1, vertical=2))
    (NP (DT^NP an) (@NP|DT (JJ^NP old) (NN^NP owl)))
    >>> unbinarise(binarise(tree)) == tree
    True
    """
    return binarise_flat(flatten(tree), Markovisation(horizontal, vertical, fold)).to_nltk()


def unbinarise(tree: AnyTree) -> "nltk.Tree":
    """Undo `binarise`."""
    return unbinarise_flat(flatten(tree)).to_nltk()


def binarise_flat(tree: FlatTree, how: Markovisation, marks: Sequence[str] = ()) -> FlatTree:
    """A tree in which each node is over one word, or one node, or two. `marks` is per node."""
    labels, parents, arities = tree.labels, tree.parents, tree.arities()
    leaves, names = set(tree.leaves), list(map(quote, labels))
    contexts = _contexts(names, parents, how.vertical)
    symbols = [name + context for name, context in zip(names, contexts, strict=True)]
    if how.fold:
        _fold(tree, arities, names, contexts, symbols)
    children: dict[int, list[str]] = {node: [] for node, arity in enumerate(arities) if arity > 2}
    if how.horizontal is None and max(arities, default=0) > MAX_CHILDREN:
        raise InputError(
            f"a node has {max(arities):,} children, and the limit is {MAX_CHILDREN:,} unless "
            "rules are markovised, as by the default models or by convert --horizontal"
        )
    for node, parent in enumerate(parents):
        if parent in children:
            children[parent].append(f"={names[node]}" if node in leaves else names[node])

    out, seen = TreeBuilder(), [0] * len(labels)
    hook = [-1] * (len(labels) + 1)  # where each node's next child goes
    for node, parent in enumerate(parents):
        if parent in children:
            if 0 < seen[parent] < arities[parent] - 1:
                own = "" if how.horizontal is None else names[parent] + contexts[parent]
                memory = _memory(children[parent], seen[parent], how.horizontal)
                hook[parent] = out.node(f"@{own}|{memory}", hook[parent])
            seen[parent] += 1
        above = hook[parent]
        if node in leaves:
            if arities[parent] > 1:
                above = out.node("@=" + names[node if how.horizontal is None else parent], above)
            out.word(labels[node], above)
        elif symbols[node]:
            mark = "~" + quote(marks[node]) if marks and marks[node] else ""
            hook[node] = out.node(symbols[node] + mark, above)
        else:
            hook[node] = above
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
    """Rewrite `symbols`. Of a unary chain, only the lowest node keeps one."""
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


def _memory(children: list[str], seen: int, horizontal: int | None) -> str:
    if horizontal is None:
        return ";".join(children[seen:])
    before = children[max(seen - horizontal, 0) : seen]
    return ";".join("=" if child[0] == "=" else child for child in before)


def unbinarise_flat(tree: FlatTree) -> FlatTree:
    """Undo `binarise_flat`."""
    leaves = set(tree.leaves)
    return rebuilt(tree, [(x,) if n in leaves else labels_of(x) for n, x in enumerate(tree.labels)])
