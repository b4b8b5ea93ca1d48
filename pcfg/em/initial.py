"""The grammar that EM starts from when the user gives only a number of symbols."""

import itertools

from pcfg.em.expectation import Example
from pcfg.text.rules import Child, TextRule, TextRules
from treebanks import InputError

MAX_RANDOM_RULES = 2_000_000


def all_rules(count: int, examples: list[Example]) -> TextRules:
    """Make every rule in Chomsky normal form over `count` symbols and the examples' words.

    Each symbol gives half its probability to words, and half to pairs of symbols.
    """
    if not (words := sorted({word for example in examples for word in example.words})):
        raise InputError("no sentence is left to train on")
    if (size := count * (count * count + len(words))) > MAX_RANDOM_RULES:
        raise InputError(
            f"{count:,} symbols and {len(words):,} words make {size:,} rules, and the limit is "
            f"{MAX_RANDOM_RULES:,}; use fewer symbols, or tags in place of words"
        )
    symbols = [Child(f"X{number}" if number else "S", False) for number in range(count)]
    choices: list[tuple[tuple[Child, ...], float]] = [
        *((pair, 0.5 / count**2) for pair in itertools.product(symbols, repeat=2)),
        *(((Child(word, True),), 0.5 / len(words)) for word in words),
    ]
    rules = [TextRule(parent.name, *choice) for parent in symbols for choice in choices]
    return TextRules("S", rules, "the random grammar")
