"""Grammatically related pairs of words, read off trees."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ngrams.collocations.candidates import fits
from treebanks import InputError
from treebanks.transforms.clean import category, clean_flat
from treebanks.transforms.heads import HeadRules
from treebanks.tree import FlatTree


class Relation(NamedTuple):
    """Two children of a phrase, in this order, of which one is its head. Each is a pattern."""

    parent: str
    first: str
    second: str
    first_words_barred: frozenset[str] = frozenset()
    second_functions_barred: frozenset[str] = frozenset()

    @classmethod
    def named(cls, name: str) -> "Relation":
        if name in RELATIONS:
            return RELATIONS[name]
        if len(parts := name.split()) != 3:
            raise InputError(
                f"a relation is {' or '.join(RELATIONS)}, or the labels of a phrase and two of its "
                f"children, such as 'PP IN NP'; not {name!r}"
            )
        return cls(parts[0], parts[1], parts[2])

    def pairs(self, tree: FlatTree, rules: HeadRules) -> Iterator[tuple[str, str]]:
        """The head words of the two children."""
        tree = clean_flat(tree, keep_functions=True)
        children, heads = defaultdict(list), {leaf: tree.labels[leaf] for leaf in tree.leaves}
        for node, parent in enumerate(tree.parents):
            children[parent].append(node)
        for node in sorted(children.keys() - {-1}, reverse=True):
            below, label = children[node], category(tree.labels[node])
            names = [category(tree.labels[child]) for child in below]
            head = rules.head(label, names) if len(below) > 1 else 0
            heads[node] = heads[below[head]]
            for other in range(len(below) if fits(label, self.parent) else 0):
                first, second = sorted((head, other))
                if (
                    other != head
                    and fits(names[first], self.first)
                    and fits(names[second], self.second)
                    and heads[below[first]].lower() not in self.first_words_barred
                    and self.second_functions_barred.isdisjoint(
                        tree.labels[below[second]].split("-")
                    )
                ):
                    yield heads[below[first]], heads[below[second]]


_BE = "be", "am", "is", "are", "was", "were", "been", "being", "'s", "'re", "'m", "’s", "’re", "’m"
_NO_OBJECTS = "PRD", "TMP", "ADV", "EXT", "LOC", "DIR", "MNR", "VOC"
RELATIONS = {
    "verb-object": Relation("VP", "VB*", "NP", frozenset(_BE), frozenset(_NO_OBJECTS)),
    "adjective-noun": Relation("NP|NML|NX", "JJ*|ADJP", "NN*|NML|NX"),
}
