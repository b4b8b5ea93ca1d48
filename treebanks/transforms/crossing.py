"""From a sentence whose branches may cross to an ordinary tree.

1. A word that hangs from the root, as punctuation does, moves to the lowest phrase that has the
   words on both sides of it.
2. From the bottom up, a phrase with a gap keeps the unbroken run of children that has its head,
   or without a head the run with the most words. Its other children move up to its parent.
"""

import re
from dataclasses import dataclass, field
from typing import NamedTuple
from unicodedata import normalize

from cython_ext.scanner import MAX_DEPTH
from treebanks.errors import InputError
from treebanks.tokens import escape, split_tokens, unescape
from treebanks.transforms.clean import HYPHENATED_CATEGORY, PENN_PHRASES, category
from treebanks.tree import ROOT, WRAPPERS, FlatTree, TreeBuilder

NO_FUNCTION = "--"
_INNER_HYPHEN = re.compile(r"(?<=\w)-(?=\w)(?![LR]RB-)")
_KEPT_HYPHEN = "\u2011"  # in a category, where cleaning would take "-" for the start of a function


@dataclass(eq=False)
class Node:
    """A phrase, or a tag with its word."""

    label: str
    function: str = NO_FUNCTION
    word: str | None = None
    parent: "Node | None" = None  # None for the root
    children: list["Node"] = field(default_factory=list)
    start: int = 0
    end: int = 0


class Graph(NamedTuple):
    """A sentence as its file has it: nodes with their parents."""

    words: list[Node]  # in order
    phrases: list[Node]
    has_functions: bool = True  # apart from the labels, so that a hyphen is part of a category


class TagWithFunction(str):
    """A tag that remembers its word's edge label, for the formats that can write one."""

    function: str


def continuous(graph: Graph) -> tuple[FlatTree, bool]:
    """The tree, and whether any branch had to be raised."""
    root = Node(ROOT)
    for node in (*graph.words, *graph.phrases):
        node.parent = node.parent or root
    for position, word in enumerate(graph.words):
        word.start, word.end = position, position + 1
    phrases = _top_down(root, graph)
    _lower_loose_words(graph.words, root)
    raised = False
    for phrase in reversed(phrases):
        if phrase.children:
            raised |= _keep_one_run(phrase)
        elif phrase.parent:
            phrase.parent.children.remove(phrase)
    return _flattened(root, graph.has_functions) if root.children else FlatTree(), raised


def _top_down(root: Node, graph: Graph) -> list[Node]:
    for node in (*graph.words, *graph.phrases):
        assert node.parent
        node.parent.children.append(node)
    phrases, level = [], [root]
    for _ in range(MAX_DEPTH):
        phrases += level
        if not (level := [c for node in level for c in node.children if c.word is None]):
            break
    if len(phrases) <= len(graph.phrases):
        raise InputError(f"a phrase lies within itself, or over {MAX_DEPTH:,} levels deep")
    return phrases


def _lower_loose_words(words: list[Node], root: Node) -> None:
    loose, before = list[Node](), None
    for word in words:
        if word.parent is root:
            loose.append(word)
            continue
        if loose and before:
            above = set(_ancestors(before))
            host = next(node for node in _ancestors(word) if node in above)
            for moved in loose:
                moved.parent = host
                host.children.append(moved)
        loose, before = [], word
    root.children = [child for child in dict.fromkeys(root.children) if child.parent is root]


def _ancestors(node: Node) -> list[Node]:
    found = []
    while node.parent:
        node = node.parent
        found.append(node)
    return found


def _keep_one_run(phrase: Node) -> bool:
    runs: list[list[Node]] = []
    for child in sorted(phrase.children, key=lambda child: child.start):
        if not runs or runs[-1][-1].end != child.start:
            runs.append([])
        runs[-1].append(child)

    def claim(run: list[Node]) -> tuple[bool, int]:
        has_head = any(c.function.upper() == "HD" and c.parent is phrase for c in run)
        return has_head, run[-1].end - run[0].start

    kept = phrase.children = max(runs, key=claim)
    phrase.start, phrase.end = kept[0].start, kept[-1].end
    if phrase.parent:
        phrase.parent.children += [child for run in runs if run is not kept for child in run]
    return len(runs) > 1


def _flattened(root: Node, has_functions: bool) -> FlatTree:
    out, pending = TreeBuilder(), [(root, -1)]
    while pending:
        node, parent = pending.pop()
        label = escape(normalize("NFC", _token(node.label, "label")))
        has_function = node.function.strip() not in ("", NO_FUNCTION)
        if node.word is not None:
            if has_function:
                label = TagWithFunction(label)
                label.function = _token(node.function, "function")
            out.word(unescape(_token(node.word, "word")), out.node(label, parent))
            continue
        is_known = HYPHENATED_CATEGORY.fullmatch(label) or category(label) in PENN_PHRASES
        if has_functions and not is_known:
            label = _INNER_HYPHEN.sub(_KEPT_HYPHEN, label)
        if has_function:
            label += "-" + escape(_token(node.function, "function"))
        place = out.node(label, parent)
        pending += [(child, place) for child in reversed(node.children)]
    return out.tree()


def _token(text: str, role: str) -> str:
    if not (parts := split_tokens(text)):
        raise InputError(f"a {role} is missing")
    return "_".join(parts)


def as_graph(tree: FlatTree) -> Graph:
    """For the writers. Phrases come after their children, and a wrapper root is left out."""
    if None in (tags := tree.tag_nodes()):
        word = tree.words()[tags.index(None)]
        raise InputError(f"this format needs a tag on every word, and {word!r} has none")
    graph, nodes, leaves = Graph([], []), dict[int, Node](), set(tree.leaves)
    for node, (label, parent) in enumerate(zip(tree.labels, tree.parents, strict=True)):
        if node + 1 in leaves:
            function = label.function if isinstance(label, TagWithFunction) else NO_FUNCTION
            tag = Node(_as_written(label), function, tree.labels[node + 1], nodes.get(parent))
            graph.words.append(tag)
        elif node not in leaves and (node or label not in WRAPPERS):
            name, function = _category_and_function(_as_written(label))
            nodes[node] = Node(name.replace(_KEPT_HYPHEN, "-"), function, None, nodes.get(parent))
    graph.phrases.extend(reversed(nodes.values()))
    return graph


def _as_written(label: str) -> str:
    """These formats need no escape for the bracket of "$(". Penn's tag -LRB- stays a name."""
    return label if label.startswith("-") else unescape(label)


def _category_and_function(label: str) -> tuple[str, str]:
    known = HYPHENATED_CATEGORY.match(label)
    hyphen = label.find("-", known.end() if known else 0)
    if hyphen <= 0 or label[hyphen + 1 :] in ("", NO_FUNCTION):
        return label, NO_FUNCTION
    return label[:hyphen], label[hyphen + 1 :]
