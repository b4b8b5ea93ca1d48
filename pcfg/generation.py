"""Draws random trees from a PCFG, by ancestral sampling: each symbol draws one of its rules."""

import random
from collections import defaultdict

from chartparser.generation import Categorical, Expansion
from pcfg.text.rules import TextRules
from treebanks.transforms.symbols import labels_of


class RuleSampler:
    """Expands the symbols of a binarised grammar. ("NP",) is a symbol, and a bare string a word."""

    def __init__(self, grammar: TextRules) -> None:
        self.start, choices = (grammar.start,), defaultdict(list)
        for parent, children, prob, _ in grammar.rules:
            choices[parent].append(([name if word else (name,) for name, word in children], prob))
        self._distributions = {
            (parent,): Categorical(*zip(*own, strict=True)) for parent, own in choices.items()
        }

    def expand(self, node: tuple[str], rng: random.Random) -> Expansion | None:
        distribution = self._distributions.get(node)
        return (labels_of(node[0]), distribution.draw(rng)) if distribution else None
