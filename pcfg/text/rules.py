"""The rules of a grammar as people write them: with names, and with any number of children."""

from typing import NamedTuple


class Child(NamedTuple):
    """A symbol or a word on the right side of a rule."""

    name: str
    is_word: bool


class TextRule(NamedTuple):
    """One rule, such as VP -> 'likes' NP [0.25]."""

    parent: str
    children: tuple[Child, ...]
    prob: float | None  # None in a grammar without weights
    line: int = 0  # in its file, if it has one


class TextRules(NamedTuple):
    """A whole grammar: its start symbol and its rules."""

    start: str
    rules: list[TextRule]
    source: str  # its name in messages

    @property
    def weighted(self) -> bool:
        return self.rules[0].prob is not None
