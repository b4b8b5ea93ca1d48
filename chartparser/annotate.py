"""What the default models add to a treebank's labels. It knows no language and no tag set.

Every symbol remembers its parent, and a binarised rule the sibling before. A tag is also marked
if it is an only child, and if it is of a closed class it is marked with its word where that is
common: "of" and "because" are both IN, and behave quite differently.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from treebanks.tokens import normalise
from treebanks.transforms.binary import Markovisation, binarise_flat
from treebanks.tree import FlatTree

MARKOVISATION = Markovisation(horizontal=1, vertical=2, fold=True)
COMMON_WORD_COUNT = 100
CLOSED_CLASS_NOVELTY = 0.005  # at most this share of a closed class's tokens are words seen once


def annotate(trees: Sequence[FlatTree]) -> Iterator[FlatTree]:
    """The trees, annotated and binarised."""
    common = _function_words(trees)
    for tree in trees:
        marks, arities = [""] * len(tree.labels), tree.arities()
        for tag in filter(None, tree.tag_nodes()):
            word = common.get((tree.labels[tag], tree.labels[tag + 1]), "")
            marks[tag] = f"{word}(only)" if arities[tree.parents[tag]] == 1 else word
        yield binarise_flat(tree, MARKOVISATION, marks)


def _function_words(trees: Sequence[FlatTree]) -> dict[tuple[str | None, str], str]:
    """For each common (tag, word) of a closed class, the word in lower case."""
    written = Counter(
        pair for tree in trees for pair in zip(tree.tags(), tree.words(), strict=True)
    )
    folded = {(tag, word): normalise(word).lower() for tag, word in written}
    counts: Counter[tuple[str | None, str]] = Counter()
    for (tag, word), count in written.items():
        counts[tag, folded[tag, word]] += count
    totals: Counter[str | None] = Counter()
    for (tag, _), count in counts.items():
        totals[tag] += count
    once = Counter(tag for (tag, _), count in counts.items() if count == 1)
    return {
        (tag, word): lower
        for (tag, word), lower in folded.items()
        if counts[tag, lower] >= COMMON_WORD_COUNT
        and once[tag] <= CLOSED_CLASS_NOVELTY * totals[tag]
    }
