"""From the parser's own trees, in which phrases with gaps are split into blocks, to whole ones."""

from dataclasses import replace

from chartparser.results import Alternative, Bracket, Parse
from treebanks.tokens import GAP_MARK
from treebanks.transforms.gaps import merged
from treebanks.tree import FlatTree


def with_gaps(parse: Parse) -> Parse:
    """Of the k best trees that merge into the same one, only the first stays."""
    tree, origins = whole(parse.flat)
    k_best: dict[FlatTree, Alternative] = {}
    for own in parse.k_best or ():
        k_best.setdefault(flat := whole(own.flat)[0], Alternative(flat, own.log_prob))
    numbers = parse.fragment_numbers
    return replace(
        parse,
        flat=tree,
        k_best=tuple(k_best.values()) or None,
        fragment_numbers=tuple(numbers[node] for node in origins) if numbers else (),
        brackets=parse.brackets and tuple(map(_starred, parse.brackets)),
    )


def whole(tree: FlatTree) -> tuple[FlatTree, list[int]]:
    """Even a tree without a gap gets positions, so that all of a model's parses are discbracket."""
    tree, origins = merged(tree)
    return tree.numbered(), origins


def _starred(bracket: Bracket) -> Bracket:
    label, mark, _ = bracket.label.partition(GAP_MARK)
    return bracket._replace(label=label + "*" * bool(mark))
