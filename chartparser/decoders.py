"""The decoders: ways to pick a tree from one sentence's forest, whatever model scores it."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

import cython_ext as kernels
from chartparser.constraints import BRACKET_COST, best_brackets
from chartparser.options import DEFAULT_SIMPLEST_OF, Decoder, Options
from chartparser.results import Alternative, Parse
from chartparser.scorers import Derivation, ForestScorer
from chartparser.search import Search
from chartparser.symbols import SymbolTable
from cython_ext import Forest, Refinement, Scores, SpanPosteriors
from treebanks.tree import FlatTree

_TRIES_PER_TREE = 20  # several derivations can give one tree


def bracket_parse(
    symbols: SymbolTable,
    spans: SpanPosteriors,
    tokens: tuple[str, ...],
    options: Options,
    cost: float = BRACKET_COST,
) -> Parse:
    """The `brackets` decoder, for posteriors from anywhere."""
    tree = best_brackets(symbols, spans, tokens, options, cost)
    return Parse(
        tokens, tree, brackets=symbols.brackets(spans, tree) if options.posteriors else None
    )


class Candidate(NamedTuple):
    flat: FlatTree
    annotations: Forest  # every way to annotate it
    log_prob: float  # of the parse


@dataclass
class Decoding:
    """One sentence's decoding. Its logs leave out the spelling of unknown words.

    Attributes:
        refinement: If the scorer reads annotation, this gives all the ways to annotate a tree.
    """

    search: Search
    scorer: ForestScorer
    tokens: tuple[str, ...]
    symbols: SymbolTable
    refinement: Refinement | None
    bracket_cost: float

    def __post_init__(self) -> None:
        self.options, self.exact = self.search.options, self.search.exact

    def run(self, decoder: Decoder) -> Parse | None:
        """None if there is no parse."""
        parse = self._decode(decoder)
        if parse and self.options.posteriors and self.spans:
            return replace(parse, brackets=self.symbols.brackets(self.spans, parse.flat))
        return parse

    def _decode(self, decoder: Decoder) -> Parse | None:
        if decoder in ("viterbi", "shortest") and not self.options.k_best:
            return self._derived(self.search.best(self.scorer, decoder == "shortest"))
        if decoder == "brackets":
            return self._best_brackets()
        if not self.scores:
            return None
        if decoder == "simplicity":
            return self._simplest()
        if self.options.k_best:
            return self._k_best(self.options.k_best, by_derivation=decoder == "viterbi")
        return (
            self._bounded(self.options.error)
            if self.options.error
            else self._most_frequent_sample()
        )

    @property
    def forest(self) -> Forest:
        return self.search.forest(self.scorer)

    @property
    def scores(self) -> Scores:
        return self.search.scores(self.scorer)

    @cached_property
    def spans(self) -> SpanPosteriors | None:
        return self.search.posteriors(self.scorer)

    def _parse(self, tree: FlatTree, log_prob: float | None) -> Parse:
        total, exact = None, self.exact
        if self.options.sums or self.search.knows_log_prob(self.scorer):
            with suppress(kernels.BudgetError):  # the tree stands without it
                total = self.search.log_prob(self.scorer)
                # A tree is scored without pruning, so it may give the better lower bound.
                total = max(total, -math.inf if log_prob is None else log_prob)
        return Parse(
            self.tokens,
            tree,
            exact=exact,
            log_prob=log_prob,
            sentence_log_prob=total,
            sum_is_exact=exact,
        )

    def _best_brackets(self) -> Parse | None:
        """Minimum Bayes risk: the tree with the most expected right brackets (Goodman 1996)."""
        if not self.spans:
            return None
        tree = best_brackets(self.symbols, self.spans, self.tokens, self.options, self.bracket_cost)
        return self._parse(tree, None)

    def _derived(self, derivation: Derivation | None) -> Parse | None:
        if derivation is None:
            return None
        tree, log_prob, starts = derivation
        parse = self._parse(self.symbols.derived_tree(tree, self.tokens), log_prob)
        if self.options.derivation and starts is not None:
            fragments = self.symbols.fragments(tree, starts, self.tokens)
            numbers = self.symbols.fragment_numbers(tree, starts)
            return replace(parse, derivation=fragments, fragment_numbers=numbers)
        return parse

    def _candidate(self, tree: Forest) -> Candidate:
        flat = self.symbols.derived_tree(tree, self.tokens)
        if self.refinement:
            tree = self.refinement.refine(self.refinement.project(tree), tree.words)
        return Candidate(flat, tree, self.scorer.score(tree, self.exact).log_prob)

    def _posterior(self, log_prob: float) -> float:
        return math.exp(min(log_prob - self.scores.log_prob, 0))

    def _most_frequent_sample(self) -> Parse:
        """Bod's Monte-Carlo parser."""
        samples, seed = self.options.sample_count, self.options.seed % 2**64
        tree, votes = kernels.most_frequent_sample(self.scores, samples, seed, self.refinement)
        winner = self._candidate(tree)
        return replace(
            self._parse(winner.flat, winner.log_prob), samples=samples, share=votes / samples
        )

    def _bounded(self, error: float) -> Parse:
        """A likelier tree than the best found, of posterior p, escapes N samples with a chance
        of less than (1 − p)^N."""
        sampler = kernels.Sampler(self.scores, self.options.seed % 2**64, self.refinement)
        best, needed, miss = None, self.options.sample_count, 1.0
        while tree := sampler.next_new(needed):
            candidate = self._candidate(tree)
            if best is None or candidate.log_prob > best.log_prob:
                best, miss = candidate, 1 - self._posterior(candidate.log_prob)
                if miss < 1:
                    needed = min(needed, math.ceil(math.log(error) / math.log(miss)) if miss else 1)
        assert best is not None
        parse = self._parse(best.flat, best.log_prob)
        return replace(parse, samples=sampler.drawn, error_bound=miss**sampler.drawn)

    def _k_best(self, k: int, by_derivation: bool) -> Parse | None:
        best = None
        if self.scorer.uses_grammar_probs:  # then the ranking is the forest's own
            ranked, certain = list(islice(self._by_rules(k), k)), True
        else:
            best = self.scorer.best(self.forest) if by_derivation else None
            score = self._derivation_log_prob if by_derivation else None
            candidates, certain = self._likeliest(k, score, [best.tree] if best else [])
            ranked = [Alternative(candidate.flat, log_prob) for log_prob, candidate in candidates]
        parse = self._derived(best) or self._parse(*ranked[0])
        if best:  # of equal derivations, the one that is shown comes first
            ranked.sort(key=lambda alternative: alternative.flat != parse.flat)
        return replace(parse, k_best=tuple(ranked), exact=self.exact and certain)

    def _by_rules(self, k: int) -> Iterator[Alternative]:
        seen = set()
        for tree, log_prob in islice(kernels.Ranking(self.forest), _TRIES_PER_TREE * k):
            if (flat := self.symbols.derived_tree(tree, self.tokens)) not in seen:
                seen.add(flat)
                yield Alternative(flat, log_prob)

    def _derivation_log_prob(self, candidate: Candidate) -> float:
        derivation = self.scorer.best(candidate.annotations)
        return derivation.log_prob if derivation else -math.inf

    def _likeliest(
        self, k: int, score: Callable[[Candidate], float] | None = None, also: Sequence[Forest] = ()
    ) -> tuple[list[tuple[float, Candidate]], bool]:
        """The k best of the sampled trees and the PCFG's best, by parse probability or by `score`,
        and whether so little probability is left over that no other tree could be among them."""
        sampler = kernels.Sampler(self.scores, self.options.seed % 2**64, self.refinement)
        sampled = iter(lambda: sampler.next_new(self.options.sample_count), None)
        by_rules = (tree for tree, _ in islice(kernels.Ranking(self.forest), 2 * k))
        found = {
            c.flat: c for trees in (also, sampled, by_rules) for c in map(self._candidate, trees)
        }
        ranked: list[tuple[float, Candidate]] = []
        for candidate in sorted(found.values(), key=lambda candidate: -candidate.log_prob):
            # No derivation is likelier than its parse, so the rest cannot get in.
            if candidate.log_prob <= (ranked[-1][0] if len(ranked) == k else -math.inf):
                break
            ranked.append((score(candidate) if score else candidate.log_prob, candidate))
            ranked = sorted(ranked, key=lambda pair: -pair[0])[:k]
        left = 1 - math.fsum(self._posterior(candidate.log_prob) for candidate in found.values())
        return ranked, left <= 1e-12 + (self._posterior(ranked[-1][0]) if len(ranked) == k else 0)

    def _simplest(self) -> Parse | None:
        """SL-DOP (Bod 2003): of the likeliest parses, the one with the shortest derivation."""
        candidates, certain = self._likeliest(self.options.simplest_of or DEFAULT_SIMPLEST_OF)
        derivations = [self.scorer.best(c.annotations, shortest=True) for _, c in candidates]
        lengths = [
            0
            if d is None or d.fragment_log_probs is None
            else np.isfinite(d.fragment_log_probs).sum()
            for d in derivations
        ]
        place = int(np.argmin(lengths))
        parse = self._derived(derivations[place])
        return parse and replace(parse, log_prob=candidates[place][0], exact=self.exact and certain)
