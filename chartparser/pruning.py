"""Coarse-to-fine pruning (Charniak and Johnson 2005).

The grammar's symbols are annotated, as in NP^S. A much smaller grammar without the annotation fills
the whole chart, and the annotated grammar then sees only the edges that the small one finds likely.
"""

from copy import copy
from typing import NamedTuple

import numpy as np

from chartparser.arrays import Ints, Reals, sum_by
from chartparser.constraints import constrained_forest
from chartparser.counts import Counts
from chartparser.lexicon.plain import Lookup
from chartparser.options import Options
from chartparser.symbols import SymbolTable, project
from cython_ext import Grammar, InputLattice, Refinement, RuleScores, SpanPosteriors


class Beam(NamedTuple):
    min_tag_share: float  # of the word's likeliest tag
    min_edge_posterior: float


# The fast beam takes a quarter less time. It costs a PCFG or DOP under 0.1 F1, and a latent grammar
# more, so that one uses the wide beam.
FAST_BEAM, WIDE_BEAM = Beam(1e-3, 6e-5), Beam(1e-4, 3e-5)
LAST_BEAM = Beam(0, 1e-7)  # if the annotated grammar finds no parse among the survivors
MAX_TAG_SHARE = 0.05


class Pruner:
    """The grammar without its annotation (an X-bar grammar), and the way back from it."""

    def __init__(self, counts: Counts, fine: Grammar, beam: Beam = WIDE_BEAM) -> None:
        self.beam = beam
        names, coarse_of = project(counts.symbols)
        rules, coarse_rule_of = np.unique(
            np.append(coarse_of, -1)[counts.rules], axis=0, return_inverse=True
        )
        totals = sum_by(coarse_of, counts.totals, len(names))
        probs = sum_by(coarse_rule_of.ravel(), counts.rule_counts, len(rules)) / totals[rules[:, 0]]
        prior = totals / totals.sum()
        coarse_tag_of = coarse_of[: counts.tag_count]
        self._tag_prior = totals[: coarse_tag_of.max() + 1] / counts.leaf_counts.sum()
        prior[: len(self._tag_prior)] = self._tag_prior
        self.grammar = Grammar(len(names), coarse_of[fine.root], rules, probs, prior=prior)
        self.symbols, self.rules = SymbolTable(names), rules
        self.refinement = Refinement(fine, self.grammar, coarse_of, coarse_rule_of.ravel())
        self.coarse_symbol_of, self.coarse_rule_of = coarse_of, coarse_rule_of.ravel()
        self._tag_shares = counts.totals[: counts.tag_count] / totals[coarse_tag_of]
        self._coarse_tag_of = coarse_tag_of

    def with_beam(self, beam: Beam) -> "Pruner":
        other = copy(self)
        other.beam = beam
        return other

    def coarse_probs(self, probs: Reals) -> Reals:
        """P(word | tag) without the tags' annotation."""
        return self._merged(InputLattice(probs))

    def _merged(self, words: InputLattice) -> Reals:
        return words.merged(self._coarse_tag_of, self._tag_shares, len(self._tag_prior))

    def coarse_words(self, lookup: Lookup) -> InputLattice:
        return lookup.words_with(self._merged(lookup.words()))

    def coarse_table(self, spans: SpanPosteriors) -> tuple[Ints, Reals]:
        """SpanPosteriors.table for either grammar, without the annotation."""
        rows, posteriors = spans.table()
        if spans.grammar is not self.grammar:  # a child may be −2 or −1
            rows[:, 2:] = np.r_[self.coarse_symbol_of, -2, -1][rows[:, 2:]]
        return rows, posteriors

    def likely_tags(self, words: InputLattice, beam: Beam, pruning: float) -> Reals:
        probs = self._merged(words)
        joint, min_share = probs * self._tag_prior, beam.min_tag_share * pruning
        probs *= joint >= min(min_share, MAX_TAG_SHARE) * joint.max(axis=1, keepdims=True)
        return probs

    def prune(self, lookup: Lookup, options: Options) -> RuleScores:
        """The annotated PCFG's scores for the forest that survives.

        If the annotated grammar has no parse in it, even with a wider beam, these are the coarse
        grammar's scores instead. The result is falsy if that has none either.
        """
        words = lookup.words()
        for beam in (self.beam, LAST_BEAM):
            tags = lookup.words_with(self.likely_tags(words, beam, options.pruning))
            threshold = beam.min_edge_posterior * options.pruning
            coarse = constrained_forest(self.grammar, self.symbols, tags, options, threshold)
            if scores := RuleScores(self.refinement.refine(coarse, words)):
                return scores
        return RuleScores(coarse)
