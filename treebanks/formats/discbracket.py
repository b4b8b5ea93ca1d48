"""Reading discbracket, in which each word has its position: (VP (VBD 1=woke) (RP 3=up))."""

import re
from collections.abc import Sequence

from treebanks.errors import InputError
from treebanks.tokens import unescape
from treebanks.transforms.crossing import reattached
from treebanks.tree import NO_ATTRIBUTES, ROOT, WRAPPERS, Attributes, FlatTree, rebuilt

_POSITIONED_WORD = re.compile(r"([0-9]{1,9})=(.+)", re.DOTALL)
_TAG_AND_EDGE_LABEL = re.compile(r".+-([^-]+)")


def positioned_words(tree: FlatTree) -> list[re.Match[str]]:
    """The words that have a position, if most have. A single word such as 1=2 is no evidence."""
    found = [match for word in tree.words() if (match := _POSITIONED_WORD.fullmatch(word))]
    is_discbracket = 2 * len(found) > len(tree.leaves) and (len(found) > 1 or found[0][1] == "0")
    return found if is_discbracket else []


def with_positions(tree: FlatTree) -> FlatTree | None:
    """The tree under a wrapper root, with its positions read; or None if it is not discbracket.

    Each word must have a tag and a position of its own, counting from 0 or 1. A tag may end in its
    word's edge label, as in PPER-SB.
    """
    if not (matches := positioned_words(tree)):
        return None
    positions, tags = [int(match[1]) for match in matches], tree.tag_nodes()
    if fault := _fault(tree, positions):
        raise InputError(f"this tree is in discbracket, but {fault}")
    chains, attributes = [[label] for label in tree.labels], [NO_ATTRIBUTES] * len(tree.labels)
    for leaf, match in zip(tree.leaves, matches, strict=True):
        chains[leaf] = [match[2]]
    for tag in filter(None, tags):
        if found := _TAG_AND_EDGE_LABEL.fullmatch(tree.labels[tag]):
            attributes[tag] = Attributes(function=unescape(found[1]))
    chains[0] = [ROOT] + chains[0] * (tree.labels[0] not in WRAPPERS or tree.leaves[0] == 1)
    placed = rebuilt(tree._replace(positions=positions, attributes=attributes), chains)
    return reattached(placed, placed.parents)[0]


def _fault(tree: FlatTree, positions: Sequence[int]) -> str:
    for word, tag in zip(tree.words(), tree.tags(), strict=True):
        if not (tag and _POSITIONED_WORD.fullmatch(word)):
            return f"{word!r} has no {'position' if tag else 'tag'}"
    for expected, position in enumerate(sorted(positions), start=min(1, *positions)):
        if position < expected:
            return f"two words have the position {position}"
        if position > expected:
            return f"no word has the position {expected}"
    return ""
