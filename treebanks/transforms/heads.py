"""Finding the head child of a phrase with a table of rules."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from treebanks.errors import InputError, InputWarning
from treebanks.evaluation.score import PUNCTUATION
from treebanks.files import Source, name_of, read_lines
from treebanks.tokens import split_tokens
from treebanks.transforms.clean import category

ANY_LABEL = "*"
_DIRECTIONS = ("left", "right", "leftmost", "rightmost")
_PUNCTUATION_TAGS = PUNCTUATION | {"-LRB-", "-RRB-"}


class HeadRule(NamedTuple):
    from_right: bool
    wanted: list[set[str]]  # sets of child labels, in order of priority


class HeadRules:
    """A table that says, for each phrase label, where to look for the head.

    >>> HeadRules.read().head("VP", ["ADVP", "VBZ", "NP"])
    1
    """

    def __init__(self, rules: dict[str, list[HeadRule]], name: str) -> None:
        self._rules, self._name = rules, name

    @classmethod
    def read(cls, source: Source | None = None, encoding: str = "utf-8") -> "HeadRules":
        """Read a file of lines LABELS DIRECTION CHILD... The default is the English table."""
        name = "the English head rules" if source is None else name_of(source)
        if source is None:
            source, encoding = Path(__file__).with_name("english.heads"), "utf-8"
        rules = defaultdict(list)
        for number, line in read_lines(source, encoding):
            labels, *rest = split_tokens(line) or ["#"]
            if labels.startswith("#"):
                continue
            if not rest or rest[0] not in _DIRECTIONS:
                problem = f"expected a label, then one of {', '.join(_DIRECTIONS)}, then children"
                raise InputError.at(name, number, problem, line)
            wanted = [set(rest[1:])] if rest[0].endswith("most") else [{x} for x in rest[1:]]
            for label in labels.split(","):
                rules[label].append(HeadRule(rest[0].startswith("right"), wanted))
        if not rules:
            raise InputError(f"there are no head rules in {name}")
        return cls(dict(rules), name)

    def head(self, label: str, children: Sequence[str]) -> int:
        """The index of the head among the children.

        If no rule matches, the head is the first child that is not punctuation, searching in the
        direction of the label's last rule.
        """
        indices = list(range(len(children)))
        order = indices
        for rule in self._rules.get(label, self._rules.get(ANY_LABEL, [])):
            order = indices[::-1] if rule.from_right else indices
            for wanted in rule.wanted:
                for index in order:
                    if wanted & {children[index], category(children[index])}:
                        return index
        return next(
            (index for index in order if children[index] not in _PUNCTUATION_TAGS), order[0]
        )

    def warn_if_unfit(self, labels: Iterable[str]) -> None:
        """Given the label of each branching node, warn if most have no rule of their own."""
        has_rule = [label in self._rules for label in labels]
        if 2 * sum(has_rule) < len(has_rule) and set(self._rules) != {ANY_LABEL}:
            message = f"most phrases have no rule in {self._name}; give a table with --head-rules"
            warnings.warn(message, InputWarning, stacklevel=2)
