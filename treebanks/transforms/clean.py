"""Removing what parsers are not asked to find: empty elements and function tags."""

import re
import unicodedata
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from cython_ext.scanner import cleaned
from treebanks.tokens import normalise
from treebanks.tree import WRAPPERS, AnyTree, FlatTree, flatten, rebuilt

EMPTY_ELEMENT = "-NONE-"
PENN_PHRASES = frozenset({
    "S", "SBAR", "SBARQ", "SINV", "SQ", "ADJP", "ADVP", "CONJP", "FRAG", "INTJ", "LST", "NAC",
    "NML", "NP", "NX", "PP", "PRN", "PRT", "QP", "RRC", "UCP", "VP", "WHADJP", "WHADVP", "WHNP",
    "WHPP", "X",
})  # fmt: skip
HYPHENATED_CATEGORY = re.compile(r"(?:[RP]-SIMPX|EN-ADD)(?![^-=])")  # those of TüBa-D/Z

_PENN_FUNCTION = (
    "ADV|NOM|DTV|LGS|PRD|PUT|SBJ|TPC|VOC|BNF|DIR|EXT|LOC|MNR|PRP|TMP|CLR|CLF|HLN|TTL|UNF"
)
_PENN_LABEL = re.compile(
    rf"({'|'.join(PENN_PHRASES)})(-({_PENN_FUNCTION})|[-=]\d+)+"
    r"|(CC|DT|IN|JJ[RS]?|NNP?S?|RB[RS]?|VB[DGNPZ]?)[-=]\d+"
)
_CATEGORY = re.compile(r"[^-=]+(?=[-=])")
_INDEX = re.compile(r"(?<=.)[-=]\d+(?=[-=]|$)")
_READ_OUT = "%&#@§‰"
_MAX_REMEMBERED = 1 << 14

Answer = TypeVar("Answer")


def category(label: str) -> str:
    """A phrase label without its function tags and indices.

    >>> category("NP-SBJ=2"), category("-LRB-"), without_indices("NP-OB1-3=2")
    ('NP', '-LRB-', 'NP-OB1')
    """
    match = HYPHENATED_CATEGORY.match(label) or _CATEGORY.match(label)
    return match[0] if match else label


def without_indices(label: str) -> str:
    return _INDEX.sub("", label)


class Remembered(dict[str, Answer]):
    """A function of labels as a mapping, which a kernel can consult without a Python call."""

    def __init__(self, function: Callable[[str], Answer]) -> None:
        self._function = function

    def __missing__(self, label: str) -> Answer:
        if len(self) > _MAX_REMEMBERED:
            self.clear()
        return self.setdefault(label, self._function(label))


def _cleaned_tag(rename: Callable[[str], str], label: str) -> str | None:
    """None for a tag that stays as it is. NP-SBJ over one word is a phrase all the same."""
    return rename(label) if _PENN_LABEL.fullmatch(label) else None


_RENAMINGS = [
    (Remembered(rename), Remembered(partial(_cleaned_tag, rename)))
    for rename in (category, without_indices)
]


def clean_flat(tree: FlatTree, keep_functions: bool = False) -> FlatTree:
    """Drop empty elements, the nodes that they leave empty, and what follows a phrase's category.

    A hyphen in a word or a tag is part of it.
    """
    labels, parents, leaves, positions, attributes = tree
    phrases, tags = _RENAMINGS[keep_functions]
    bare = FlatTree(*cleaned(labels, parents, leaves, phrases, tags, EMPTY_ELEMENT))
    if not (positions or attributes):
        return bare
    if len(bare.labels) < len(labels):
        kept = tree.with_ancestors(x for x in leaves if labels[parents[x]] != EMPTY_ELEMENT)
        tree = rebuilt(tree, [[label] * (node in kept) for node, label in enumerate(labels)])
    return tree._replace(labels=bare.labels)


def spoken(tree: AnyTree) -> FlatTree:
    """A tree as a speech recogniser would write its words: in small letters, with no punctuation.

    Symbols that are read out, such as % and $, stay.
    """
    tree = flatten(tree)
    chains = [[label] for label in tree.labels]
    for leaf in tree.leaves:
        chains[leaf] = [] if is_punctuation(word := tree.labels[leaf]) else [word.lower()]
    return clean_flat(rebuilt(tree, chains), keep_functions=True)


def is_punctuation(word: str) -> bool:
    return all(
        char == "`" or (unicodedata.category(char)[0] == "P" and char not in _READ_OUT)
        for char in normalise(word)
    )


def rewrapped(tree: FlatTree, wrapper: str | None) -> FlatTree:
    """The tree under this wrapper root in place of its own, or under none if it can do without."""
    if not tree.labels:
        return tree
    unwraps = tree.labels[0] in WRAPPERS and tree.leaves[0] != 1
    unwraps = unwraps and (wrapper is not None or tree.parents.count(0) == 1)
    top = ([wrapper] if wrapper else []) + ([] if unwraps else [tree.labels[0]])
    return tree if top == [tree.labels[0]] else rebuilt(tree, [top, *zip(tree.labels[1:])])
