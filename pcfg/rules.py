"""What trained and written PCFGs have in common: rules that can be listed."""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

from chartparser.arrays import Ints, Reals
from chartparser.model import Facts, Model
from pcfg.consistency import consistency
from pcfg.generation import RuleSampler
from pcfg.text.writing import TextRules
from treebanks import InputError

NEEDS_PLAIN = "this needs a text grammar, or a model from dopkit train pcfg --plain"
NEEDS_WEIGHTS = "this needs a PCFG: a weighted grammar, or one of dopkit train pcfg"
NEEDS_RULES = "only a model from dopkit train pcfg, or a text grammar, has rules to export"


class RuleArrays(NamedTuple):
    """A grammar's unary and binary rules, with the total probability of each symbol's trees."""

    parents: Ints
    lefts: Ints
    rights: Ints  # −1 in a unary rule
    probs: Reals
    masses: Reals  # [symbol] of its trees that have words and end; the one for −1 is 1
    word_masses: Reals  # [tag] of its rules that give one word

    @property
    def symbol_count(self) -> int:
        return len(self.masses) - 1


class ContextFreeModel(Model, ABC):
    """A model that is no more than its rules."""

    @abstractmethod
    def binarised_rules(self) -> TextRules:
        """Over the symbols of binarised trees. A trained tag's words go by relative frequency."""

    @abstractmethod
    def textbook_rules(self) -> TextRules:
        """As they were written, or as they stand in the treebank of a plain PCFG."""

    @abstractmethod
    def rule_arrays(self) -> RuleArrays:
        """Those that the chart uses, among which there are no empty rules."""

    def exported_rules(self) -> TextRules:
        """As `textbook_rules`, but a default PCFG gives its annotated rules."""
        return self.binarised_rules() if self.parser.pruner else self.textbook_rules()

    def sampler(self) -> RuleSampler:
        return RuleSampler(self.binarised_rules())


def context_free(model: Model, problem: str) -> ContextFreeModel:
    """The same model. If it has more than rules, as DOP has, this raises InputError(problem)."""
    if not isinstance(model, ContextFreeModel):
        raise InputError(problem)
    return model


def probability_facts(rules: TextRules) -> Facts:
    consistent, *numbers = consistency(rules)
    mass, length = ("infinite" if x == math.inf else x and float(f"{x:.7g}") for x in numbers)
    facts = {"consistent": consistent, "mass_of_finite_trees": mass, "mean_length": length}
    return {"probability": facts}
