"""Converts a written grammar to the unary and binary rules that a CKY chart needs.

S → A 'b' C becomes S → A X, X → B C and B → 'b', and then ε-rules are removed (see empties.py).
Unlike in Chomsky normal form, unary rules stay. Each parse under the written grammar corresponds
to one parse under the result, with the same probability.
"""

from collections import Counter, defaultdict
from typing import NamedTuple

from chartparser.symbols import Omitted
from cython_ext import BudgetError
from pcfg.partition import BinarisedRule, derivable
from pcfg.text.empties import empty_derivations
from pcfg.text.rules import Child, TextRules
from treebanks import InputError
from treebanks.transforms.symbols import START, labels_of, quote


class ChartRule(NamedTuple):
    """A unary or binary rule of the normal form."""

    parent: int
    left: int
    right: int  # −1 in a unary rule
    prob: float
    best_prob: float  # with only the best derivation of the omitted child
    parses: int | None  # how many parses it stands for; None for infinitely many
    omitted: Omitted | None  # a child that derives the empty string
    source: int  # the index of the binarised rule that it comes from

    def as_binarised(self) -> BinarisedRule:
        children = (self.left,) if self.right < 0 else (self.left, self.right)
        return BinarisedRule(self.parent, children, self.prob)


class NormalForm:
    """A grammar in normal form, with each rule's link to the written rule that it comes from.

    `binarised` may still have ε-rules, and `rules` has none. In a grammar without weights, all the
    rules of a symbol are equally likely.
    """

    def __init__(self, grammar: TextRules) -> None:
        self.symbols: dict[str, int] = {}  # tags first
        self.words: dict[str, int] = {}
        self.leaves: dict[tuple[int, int], float] = {}  # P(word | tag), by (tag, word)
        self.binarised: list[BinarisedRule] = []
        # An origin is the index in `written_probs` of the rule that gave the probability, or −1.
        self.binarised_origins: list[int] = []
        self.leaf_origins: dict[tuple[int, int], int] = {}
        self.source = grammar.source
        self._pairs: dict[tuple[int, int], int] = {}

        probs = self.written_probs = _distinct_rules(grammar)
        for origin, ((parent, children), prob) in enumerate(probs.items()):
            for child in children:
                if child.is_word:
                    alone = len(children) == 1
                    tag = self._number(quote(parent)) if alone else self._child(child)
                    word = self.words.setdefault(child.name, len(self.words))
                    self.leaves[tag, word] = prob if alone else 1.0
                    self.leaf_origins[tag, word] = origin if alone else -1
        self.tag_count = len(self.symbols)
        self.root = self._number(START)
        self._add(self.root, [self._number(quote(grammar.start))], 1.0, -1)
        for origin, ((parent, children), prob) in enumerate(probs.items()):
            if not (len(children) == 1 and children[0].is_word):
                self._add(self._number(quote(parent)), [*map(self._child, children)], prob, origin)
        try:
            self.empties = empty_derivations(self.binarised, counted=not grammar.weighted)
        except BudgetError as error:
            raise InputError(f"{grammar.source}: {error}, which is the limit") from None
        except OverflowError:
            raise InputError(
                f"{grammar.source}: the weights of empty derivations grow without limit; "
                "make each symbol's weights sum to 1"
            ) from None
        self.rules = self._chart_rules()
        if not any(rule.parent == self.root for rule in self.rules):
            raise InputError(
                f"{grammar.source}: the start symbol {grammar.start} derives no sentence. "
                "Every derivation needs rules that end in words, as N -> 'dog' does"
            )

    def endless_cycle(self, symbol: int) -> InputError:
        name = (*labels_of(list(self.symbols)[symbol]), "a symbol")[0]
        return InputError(
            f"{self.source}: {name} derives itself with probability 1, or within a millionth of it"
        )

    def _number(self, symbol: str) -> int:
        return self.symbols.setdefault(symbol, len(self.symbols))

    def _child(self, child: Child) -> int:
        return self._number("@=" * child.is_word + quote(child.name))

    def _add(self, parent: int, children: list[int], prob: float, origin: int) -> None:
        """Binarise a rule and add it. Rules that end in the same children share added symbols."""
        while len(children) > 2:
            right, left = children.pop(), children.pop()
            if (left, right) not in self._pairs:
                self._pairs[left, right] = self._number(f"@|{len(self._pairs)}")
                self.binarised.append(BinarisedRule(self._pairs[left, right], (left, right), 1.0))
                self.binarised_origins.append(-1)
            children.append(self._pairs[left, right])
        self.binarised.append(BinarisedRule(parent, tuple(children), prob))
        self.binarised_origins.append(origin)

    def _chart_rules(self) -> list[ChartRule]:
        """Remove ε-rules, and then the rules with a child that derives no words."""
        rules = []
        for source, (parent, children, prob) in enumerate(self.binarised):
            if children:
                left, right = (*children, -1)[:2]
                rules.append(ChartRule(parent, left, right, prob, prob, 1, None, source))
            for side in (0, 1) if len(children) == 2 else ():
                if empty := self.empties.get(children[side]):
                    weights = prob * empty.prob, prob * empty.best_prob, empty.derivations
                    omitted = Omitted(children[side], comes_first=side == 0)
                    other = children[1 - side]
                    rules.append(ChartRule(parent, other, -1, *weights, omitted, source))
        needs = [rule.as_binarised() for rule in rules]
        useful = derivable(needs, range(self.tag_count))
        return [r for r, need in zip(rules, needs, strict=True) if useful.issuperset(need.children)]


def _distinct_rules(grammar: TextRules) -> dict[tuple[str, tuple[Child, ...]], float]:
    """A rule that is written twice counts once, with the sum of its weights."""
    probs: dict[tuple[str, tuple[Child, ...]], float] = defaultdict(float)
    for rule in grammar.rules:
        probs[rule.parent, rule.children] += rule.prob or 0
    if grammar.weighted:
        return {rule: min(prob, 1) for rule, prob in probs.items() if prob}
    choices = Counter(parent for parent, _ in probs)
    return {rule: 1 / choices[rule[0]] for rule in probs}
