"""Written grammars, and the writer of NLTK's text format. text_reading.py has the reader.

The writer keeps to what NLTK takes, and writes any other
character by its code point, as in PRP_x24_.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

_ESCAPE = re.compile(r"_x(?!D[89A-F].._)([0-9A-F]{2,5})_")
_UNFIT_IN_SYMBOL = re.compile(r"^[-^]|[^\w/^-]|_(?=x[0-9A-F]{2})")
_UNFIT_IN_WORD = re.compile(r"_(?=x[0-9A-F]{2})")


class Child(NamedTuple):
    name: str
    is_word: bool


class TextRule(NamedTuple):
    parent: str
    children: tuple[Child, ...]
    prob: float | None
    line: int


class TextRules(NamedTuple):
    start: str
    rules: list[TextRule]
    source: str

    @property
    def weighted(self) -> bool:
        return self.rules[0].prob is not None


def rule_lines(grammar: TextRules) -> Iterator[str]:
    """The start symbol's rules first, and each symbol's likeliest first."""
    yield f"%start {_escaped(grammar.start, _UNFIT_IN_SYMBOL)}"
    by_parent = defaultdict(list, {grammar.start: list[TextRule]()})
    for rule in grammar.rules:
        by_parent[rule.parent].append(rule)
    for parent, rules in by_parent.items():
        for _, children, prob, _ in sorted(rules, key=lambda rule: -(rule.prob or 0)):
            weight = [] if prob is None else [f"[{np.format_float_positional(prob, trim='0')}]"]
            yield " ".join(
                [_escaped(parent, _UNFIT_IN_SYMBOL), "->", *map(_spelled, children), *weight]
            )


def _spelled(child: Child) -> str:
    if not child.is_word:
        return _escaped(child.name, _UNFIT_IN_SYMBOL)
    word = _escaped(child.name, _UNFIT_IN_WORD)
    return '"{}"'.format(word.replace('"', "_x22_")) if "'" in word else f"'{word}'"


def _escaped(name: str, unfit: re.Pattern[str]) -> str:
    return unfit.sub(lambda char: f"_x{ord(char[0]):02X}_", name)


def unescaped(name: str) -> str:
    return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), name)
