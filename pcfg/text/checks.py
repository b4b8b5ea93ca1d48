"""Checks a grammar that has been read, for bad weights and for likely mistakes."""

import warnings
from collections import defaultdict

from pcfg.text.rules import TextRules
from treebanks import InputError, InputWarning
from treebanks.tokens import split_tokens

SUM_TOLERANCE = 0.01  # as in NLTK
_MAX_LISTED = 10


def check_weights(grammar: TextRules) -> None:
    """Raise InputError unless each symbol's weights sum to 1, or no rule has a weight."""
    totals: dict[str, float] = defaultdict(float)
    for rule in grammar.rules:
        if (rule.prob is not None) != grammar.weighted:
            problem = "some rules have a weight and some have none; give one to all or to none"
            raise InputError.at(grammar.source, rule.line, problem)
        totals[rule.parent] += rule.prob or 0
    for rule in grammar.rules if grammar.weighted else ():
        if abs(totals[rule.parent] - 1) > SUM_TOLERANCE + 1e-12:
            problem = f"the weights of {rule.parent} sum to {totals[rule.parent]:g}, not to 1"
            raise InputError.at(grammar.source, rule.line, problem)


def warn_of_likely_mistakes(grammar: TextRules, start_is_named: bool) -> None:
    """Warn of unreachable symbols, of words that no token can match, and of undefined symbols."""
    below: dict[str, list[str]] = defaultdict(list)
    for rule in grammar.rules:
        below[rule.parent] += [child.name for child in rule.children if not child.is_word]
    reached, pending = {grammar.start}, [grammar.start]
    while pending:
        new = set(below.get(pending.pop(), ())) - reached
        reached |= new
        pending += new
    if not start_is_named and (unreached := [name for name in below if name not in reached]):
        warn(
            f"{grammar.source}: the start symbol is {grammar.start}, from the first rule, and it "
            f"cannot reach {listed(unreached)}. To name another, add a line: %start SYMBOL"
        )
    words = [child.name for rule in grammar.rules for child in rule.children if child.is_word]
    if spaced := [repr(word) for word in words if split_tokens(word) != [word]]:
        warn(f"{grammar.source}: no token can match {listed(spaced)}. Quote each word by itself")
    if undefined := sorted(reached - set(below)):
        warn(f"{grammar.source}: there is no rule for {listed(undefined)}. Words need quotes")


def listed(names: list[str]) -> str:
    """Join the first few names for a message."""
    more = len(names) - _MAX_LISTED
    return ", ".join(names[:_MAX_LISTED]) + (f" and {more} more" if more > 0 else "")


def warn(message: str) -> None:
    warnings.warn(message, InputWarning, stacklevel=2)
