"""dopkit's models behind NLTK's interfaces."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import nltk
from nltk.parse.api import ParserI
from nltk.tree import ProbabilisticTree

from dopkit.loading import load
from pcfg import Model, Options, TextGrammar
from pcfg.rules import NEEDS_RULES, context_free
from treebanks import InputError
from treebanks.files import Source
from treebanks.tree import FlatTree


def to_nltk(model: Model) -> nltk.CFG:
    """Give a PCFG's rules as an NLTK grammar.

    Args:
        model: A trained PCFG or a written grammar.

    Returns:
        An nltk.PCFG, or an nltk.CFG if the rules have no weights.

    Examples:
        >>> to_nltk(TextGrammar.from_string("S -> 'owls' [1.0]")).productions()
        [S -> 'owls' [1.0]]
    """
    grammar, productions = context_free(model, NEEDS_RULES).exported_rules(), []
    for parent, children, prob, _ in grammar.rules:
        sides = (
            nltk.Nonterminal(parent),
            [x if word else nltk.Nonterminal(x) for x, word in children],
        )
        weighted = prob is not None
        productions.append(
            nltk.ProbabilisticProduction(*sides, prob=prob) if weighted else nltk.Production(*sides)
        )
    return (nltk.PCFG if grammar.weighted else nltk.CFG)(
        nltk.Nonterminal(grammar.start), productions
    )


class Parser(ParserI):  # type: ignore[misc]
    """Any model behind NLTK's interface for parsers.

    Args:
        grammar: A model, its file, or an NLTK grammar.
        **options: Fields of `Options`, such as `k_best=3`.

    Examples:
        >>> print(*Parser(nltk.CFG.fromstring("S -> 'owls' 'hunt'")).parse(["owls", "hunt"]))
        (S owls hunt)
    """

    def __init__(self, grammar: Model | nltk.CFG | Source, **options: Any) -> None:
        self._grammar = grammar if isinstance(grammar, nltk.CFG) else None
        if isinstance(grammar, nltk.CFG):
            grammar = TextGrammar.from_nltk(grammar)
        self.model = grammar if isinstance(grammar, Model) else load(grammar)
        self._options = replace(Options(sums=False), **options)
        self.model.decoder(self._options)

    def grammar(self) -> nltk.CFG:
        """The rules as an NLTK grammar."""
        return self._grammar or to_nltk(self.model)

    def parse(self, sent: Iterable[str] | str) -> Iterator[nltk.Tree]:
        """Parse a list of tokens, or raw text.

        Returns:
            One tree, or `k_best` of them, or none if there is no parse. A tree that has a
                probability is an nltk.ProbabilisticTree.

        Raises:
            ValueError: As in NLTK, if an NLTK grammar lacks one of the words.
        """
        tokens = self.model.tokenise(sent) if isinstance(sent, str) else list(sent)
        parse = self.model.parse(tokens, None, self._options)
        if parse.status == "ok":
            return (_tree(*found) for found in parse.k_best or [(parse.flat, parse.log_prob)])
        if self._grammar:
            self._grammar.check_coverage(tokens)
        if parse.status == "fallback" and not parse.exact and self.model.parser.pruner is None:
            raise InputError(f"the search was given up, because {parse.reason}")
        return iter(())


class ViterbiParser(Parser):
    """Takes the place of nltk.ViterbiParser.

    Args:
        grammar: A model, its file, or an NLTK grammar.
        trace: Ignored.
        max_time: Ignored: the options `max_length` and `memory_mb` bound the search.
        **options: Fields of `Options`.

    Examples:
        >>> print(*ViterbiParser(nltk.PCFG.fromstring("S -> 'owls' [1.0]")).parse(["owls"]))
        (S owls) (p=1)
    """

    def __init__(
        self,
        grammar: Model | nltk.CFG | Source,
        trace: int = 0,
        max_time: float | None = None,
        **options: Any,
    ) -> None:
        super().__init__(grammar, decode="viterbi", **options)

    def parse(  # type: ignore[override]
        self, tokens: Iterable[str] | str = (), *, sent: Iterable[str] | str | None = None
    ) -> Iterator[nltk.Tree]:
        """NLTK calls the words `tokens` in this parser, and `sent` in its interface."""
        return super().parse(tokens if sent is None else sent)

    def trace(self, trace: int = 2) -> None:
        """Accepted for the sake of programs written for NLTK."""


def _tree(flat: FlatTree, log_prob: float | None) -> nltk.Tree:
    if log_prob is None:
        return flat.to_nltk()
    tree = flat.to_nltk()
    return ProbabilisticTree(tree.label(), list(tree), logprob=log_prob / math.log(2))
