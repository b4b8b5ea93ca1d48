"""Applies head rules to binarised trees, for the limits that mention a fragment's head word."""

from functools import lru_cache

from treebanks.transforms.clean import category
from treebanks.transforms.heads import HeadRules
from treebanks.transforms.symbols import labels_of
from treebanks.tree import FlatTree

NO_HEAD = -1


class HeadFinder:
    """Finds heads, and records in `branching` the label of each phrase that needed a rule."""

    def __init__(self, rules: HeadRules) -> None:
        self.rules, self.branching = rules, list[str]()
        self._head = lru_cache(maxsize=None)(rules.head)

    def sides(self, tree: FlatTree) -> list[int]:
        """For each node of a binarised tree, the child that leads to its head: 0, 1 or NO_HEAD."""
        children = tree.children()[:-1]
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
