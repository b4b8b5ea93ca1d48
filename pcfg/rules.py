"""A PCFG as a list of rules with names, whether it was written or trained."""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from chartparser.model import Model
from pcfg.text.empties import ShortRule, derivable, least_solution
from pcfg.text.model import TextGrammar
from pcfg.text.normal_form import NormalForm
from pcfg.text.writing import Child, TextRule, TextRules
from pcfg.training import PCFG
from treebanks import InputError
from treebanks.transforms.binary import START, labels_of, quote

_TOLERANCE = 1e-6


def binarised_rules(model: PCFG | TextGrammar) -> TextRules:
    """Symbols are those of treebanks.binary. A trained tag has its words by relative frequency."""
    if isinstance(model, TextGrammar):
        rules = [
            TextRule(quote(parent), tuple(map(_quoted, children)), prob, 0)
            for (parent, children), prob in model.rule_probs.items()
        ]
        return TextRules(quote(model.written.start), rules, model.written.source)
    counts = model.counts
    names, probs = counts.symbols, counts.rule_counts / counts.totals[counts.rules[:, 0]]
    rules = [
        TextRule(names[parent], tuple(Child(names[c], False) for c in children if c >= 0), prob, 0)
        for (parent, *children), prob in zip(counts.rules.tolist(), probs.tolist(), strict=True)
    ]
    leaves = zip(counts.leaves.tolist(), counts.leaf_frequencies().tolist(), strict=True)
    rules += [TextRule(names[t], (Child(counts.words[w], True),), p, 0) for (t, w), p in leaves]
    return TextRules(START, rules, "the model")


def _quoted(child: Child) -> Child:
    return child if child.is_word else Child(quote(child.name), False)


def textbook_rules(model: Model) -> TextRules:
    """A text grammar's rules, or those of the treebank behind a plain PCFG."""
    if isinstance(model, TextGrammar):
        return model.written
    if not (isinstance(model, PCFG) and model.plain):
        raise InputError("this needs a text grammar, or a model from dopkit train pcfg --plain")
    binary = binarised_rules(model).rules
    added = {rule.parent: rule.children for rule in binary if not labels_of(rule.parent)}

    def unfolded(children: tuple[Child, ...]) -> tuple[Child, ...]:
        done, pending = [], list(reversed(children))
        while pending:
            child = pending.pop()
            if child.is_word or child.name not in added:
                done.append(child if child.is_word else Child(labels_of(child.name)[0], False))
            else:  # a plain model's added symbols have one rule each
                pending += reversed(added[child.name])
        return tuple(done)

    tops = [rule for rule in binary if rule.parent == START]
    rules = [
        rule._replace(parent=labels_of(rule.parent)[0], children=unfolded(rule.children))
        for rule in binary
        if rule.parent not in added
    ]
    start = labels_of(tops[0].children[0].name)[0]
    if len(tops) > 1:
        start, taken = "ROOT", {rule.parent for rule in rules}
        while start in taken:
            start += "_"
        rules += [rule._replace(parent=start, children=unfolded(rule.children)) for rule in tops]
    return TextRules(start, rules, "the model")


def exported_rules(model: Model) -> TextRules:
    """As `textbook_rules`, but a default PCFG gives its annotated rules."""
    if not isinstance(model, PCFG | TextGrammar):
        raise InputError(
            "only a model from dopkit train pcfg, or a text grammar, has rules to export"
        )
    return (
        binarised_rules(model)
        if isinstance(model, PCFG) and model.pruner
        else textbook_rules(model)
    )


class Consistency(NamedTuple):
    """A PCFG is consistent if its finite trees have all the probability (Booth & Thompson 1973)."""

    consistent: bool
    finite_mass: float  # infinite if weights that sum to over 1 make it so
    mean_length: float | None  # in words; infinite on the brink of inconsistency


def consistency(grammar: TextRules) -> Consistency:
    form = NormalForm(grammar)
    to_words = defaultdict[int, float](float)
    for (tag, _), prob in form.leaves.items():
        to_words[tag] += prob
    rules = [*form.short_rules, *(ShortRule(tag, (), prob) for tag, prob in to_words.items())]
    rules = _reachable(form.root, rules)
    try:
        mass = least_solution(rules)[form.root]
    except OverflowError:
        return Consistency(False, math.inf, None)
    if abs(mass - 1) > _TOLERANCE:
        return Consistency(False, mass, None)
    return Consistency(True, 1.0, _mean_length(form.root, rules, to_words))


def _reachable(root: int, rules: list[ShortRule]) -> list[ShortRule]:
    """The rules that are in some finite tree."""
    ending = derivable(rules)
    rules = [rule for rule in rules if ending.issuperset(rule.children)]
    upside_down = [ShortRule(child, (rule.parent,), 1) for rule in rules for child in rule.children]
    reached = derivable(upside_down, [root])
    return [rule for rule in rules if rule.parent in reached]


def _mean_length(root: int, rules: list[ShortRule], to_words: dict[int, float]) -> float:
    """Solves length[A] = P(A → a word) + Σ P(A → B C) · (length[B] + length[C])."""
    from scipy.sparse import coo_array, eye_array, linalg

    size = max(rule.parent for rule in rules) + 1
    parents, children, probs = zip(
        *((p, c, w) for p, below, w in rules for c in below), strict=True
    )
    matrix = eye_array(size) - coo_array((probs, (parents, children)), (size, size))
    words = np.array([to_words.get(symbol, 0.0) for symbol in range(size)])
    try:
        length = float(linalg.splu(matrix.tocsc()).solve(words)[root])
    except RuntimeError:
        return math.inf
    return length if 0 <= length < 1 / _TOLERANCE else math.inf
