"""Sentences as the export and XML formats list them: words and phrases, each with its parent.

The edge label of a phrase becomes the function tag in its label, as in VP-OC. The edge label of
a word becomes the `function` attribute of its tag. The edge label HD also sets `head`.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple
from unicodedata import normalize

from cython_ext.trees.scanner import MAX_DEPTH
from treebanks.errors import InputError
from treebanks.tokens import escape, split_tokens, unescape
from treebanks.transforms.clean import HYPHENATED_CATEGORY, PENN_PHRASES, category
from treebanks.tree import ROOT, WRAPPERS, Attributes, FlatTree, TreeBuilder

NO_FUNCTION = "--"
_INNER_HYPHEN = re.compile(r"(?<=\w)-(?=\w)(?![LR]RB-)")
_KEPT_HYPHEN = "\u2011"  # replaces "-" in a category, where cleaning would see a function tag


@dataclass(eq=False)
class Node:
    """A phrase, or a tag with its word."""

    label: str
    function: str = NO_FUNCTION
    word: str | None = None
    parent: "Node | None" = None  # None for a child of the root


class Graph(NamedTuple):
    """The nodes of one sentence."""

    words: list[Node]  # in the order of the sentence
    phrases: list[Node]
    has_functions: bool = True  # if functions have their own field, a hyphen is part of a category


def as_tree(graph: Graph) -> FlatTree:
    """The tree under a new ROOT, with positions if its branches cross.

    Children are ordered by their first words. Phrases without any words are left out.
    """
    _check_depth(graph.phrases)
    root, positions = Node(ROOT), {word: n for n, word in enumerate(graph.words)}
    children: dict[Node, list[Node]] = {root: []}
    for node in graph.words:
        while (above := node.parent or root) not in children:
            children[above], node = [node], above
        children[above].append(node)
    out, pending = TreeBuilder(), [(root, -1)] if graph.words else []
    while pending:
        node, parent = pending.pop()
        is_tag = node.word is not None
        label, attributes = _read_label(node.label, node.function, is_tag, graph.has_functions)
        out.attributes[number := out.node(label, parent)] = attributes
        if node.word is None:
            pending += [(child, number) for child in reversed(children[node])]
        else:
            out.word(unescape(_token(node.word, "word")), number)
            out.positions.append(positions[node])
    return out.tree()


def _check_depth(phrases: list[Node]) -> None:
    """Go down level by level. A phrase that is never reached is in a cycle, or too deep."""
    below: dict[Node | None, list[Node]] = {}
    for phrase in phrases:
        below.setdefault(phrase.parent, []).append(phrase)
    level, depth = below.pop(None, []), 1
    while level and depth < MAX_DEPTH:
        level, depth = [child for node in level for child in below.pop(node, [])], depth + 1
    if level or below:
        raise InputError(f"a phrase lies within itself, or over {MAX_DEPTH:,} levels deep")


@lru_cache(maxsize=1 << 12)
def _read_label(name: str, edge: str, is_tag: bool, has_functions: bool) -> tuple[str, Attributes]:
    """A node's label and attributes in the tree, from its category and edge label in the file."""
    label, head = escape(normalize("NFC", _token(name, "label"))), edge.upper() == "HD"
    function = None if edge.strip() in ("", NO_FUNCTION) else _token(edge, "function")
    if is_tag:
        return label, Attributes(head, function)
    is_known = HYPHENATED_CATEGORY.fullmatch(label) or category(label) in PENN_PHRASES
    if has_functions and not is_known:
        label = _INNER_HYPHEN.sub(_KEPT_HYPHEN, label)
    return f"{label}-{escape(function)}" if function else label, Attributes(head)


def _token(text: str, role: str) -> str:
    if not (parts := split_tokens(text)):
        raise InputError(f"a {role} is missing")
    return "_".join(parts)


def as_graph(tree: FlatTree) -> Graph:
    """The nodes for a writer. Phrases come after their children; a wrapper root is left out."""
    if None in (tags := tree.tag_nodes()):
        word = tree.words()[tags.index(None)]
        raise InputError(f"this format needs a tag on every word, and {word!r} has none")
    words, phrases, leaves = dict[int, Node](), dict[int, Node](), set(tree.leaves)
    for node, (label, parent) in enumerate(zip(tree.labels, tree.parents, strict=True)):
        edge, above = tree.attributes_of(node).function, phrases.get(parent)
        if node + 1 in leaves:
            word = tree.labels[node + 1]
            words[node + 1] = Node(_as_written(label), edge or NO_FUNCTION, word, above)
        elif node not in leaves and (node or label not in WRAPPERS):
            name, function = _category_and_function(_as_written(label))
            phrases[node] = Node(name.replace(_KEPT_HYPHEN, "-"), edge or function, None, above)
    return Graph([words[leaf] for leaf in tree.word_nodes()], [*reversed(phrases.values())])


def _as_written(label: str) -> str:
    """Undo escapes that these formats do not need: $-LRB- becomes "$(". Penn's tag -LRB- stays."""
    return label if label.startswith("-") else unescape(label)


def _category_and_function(label: str) -> tuple[str, str]:
    known = HYPHENATED_CATEGORY.match(label)
    hyphen = label.find("-", known.end() if known else 0)
    if hyphen <= 0 or label[hyphen + 1 :] in ("", NO_FUNCTION):
        return label, NO_FUNCTION
    return label[:hyphen], label[hyphen + 1 :]
