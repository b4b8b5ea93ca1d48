"""EVALB's parameter files, such as COLLINS.prm."""

import re
import warnings
from dataclasses import dataclass, field
from functools import cached_property

from treebanks.errors import InputError, InputWarning, place_of
from treebanks.evaluation.score import PUNCTUATION
from treebanks.files import Source, name_of, read_lines
from treebanks.tokens import split_tokens
from treebanks.tree import WRAPPERS

_KEY = re.compile("[A-Za-z][A-Za-z0-9_]*")
_NUMBERS = {"DEBUG": 0, "MAX_ERROR": 10, "CUTOFF_LEN": 40, "LABELED": 1}
_SETS = dict.fromkeys(["DELETE_LABEL", "DELETE_LABEL_FOR_LENGTH", "QUOTE_LABEL"], 1)
_SETS |= {"EQ_LABEL": 2, "EQ_WORD": 2}  # each setting with the number of values on its line


@dataclass
class Parameters:
    """The settings of a parameter file, under the names that the file uses."""

    numbers: dict[str, int] = field(default_factory=_NUMBERS.copy)
    sets: dict[str, set[tuple[str, ...]]] = field(default_factory=lambda: {k: set() for k in _SETS})

    @classmethod
    def collins(cls) -> "Parameters":
        """The settings of COLLINS.prm, but deleting every wrapper root as it deletes TOP, and with
        no limit on errors.
        """
        parameters = cls(_NUMBERS | {"MAX_ERROR": 1 << 62})
        parameters.sets["DELETE_LABEL"] = {(x,) for x in {"-NONE-", *PUNCTUATION, *WRAPPERS}}
        parameters.sets["DELETE_LABEL_FOR_LENGTH"] = {("-NONE-",)}
        parameters.sets["EQ_LABEL"] = {("ADVP", "PRT")}
        return parameters

    @classmethod
    def read(cls, source: Source, encoding: str = "utf-8") -> "Parameters":
        parameters = cls()
        for number, line in read_lines(source, encoding):
            key, *values = split_tokens(line) or ["#"]
            if key in _NUMBERS and values and values[0].isdecimal():
                parameters.numbers[key] = int(values[0])
            elif len(values) == _SETS.get(key):
                parameters.sets[key].add(tuple(values))
            elif key in _NUMBERS or key in _SETS:
                problem = f"{key} takes {_SETS.get(key, 1)} value(s), and no comment"
                raise InputError.at(name_of(source), number, problem, line)
            elif _KEY.fullmatch(key):  # other scorers add settings of their own
                message = (
                    f"{place_of(name_of(source), number)}: EVALB has no {key}, so it is ignored"
                )
                warnings.warn(message, InputWarning, stacklevel=2)
            elif not key.startswith("#"):
                raise InputError.at(name_of(source), number, "this is no setting of EVALB", line)
        return parameters

    @cached_property
    def deleted_tags(self) -> set[str]:
        return {label for (label,) in self.sets["DELETE_LABEL"]}

    @cached_property
    def deleted_labels(self) -> set[str]:
        """For a bracket, a label that EQ_LABEL equates with a deleted one counts too."""
        pairs = (pair for pair in self.sets["EQ_LABEL"] if self.deleted_tags.intersection(pair))
        return self.deleted_tags.union(*pairs)

    def lists(self, key: str, label: str) -> bool:
        """Whether a setting such as DELETE_LABEL names this label."""
        return (label,) in self.sets[key]

    def same(self, key: str, a: str, b: str) -> bool:
        """Whether two strings are equal, or are made equivalent by EQ_LABEL or EQ_WORD."""
        return a == b or (a, b) in self.sets[key] or (b, a) in self.sets[key]
