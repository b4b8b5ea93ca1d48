"""A PCFG with hidden states, as a model. It rescores what the annotated PCFG leaves."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

import cython_ext as kernels
from chartparser.constraints import constrained_forest
from chartparser.counts import Counts, count_trees
from chartparser.decoders import Decoding, Scorer, bracket_parse
from chartparser.lexicon.plain import Lookup
from chartparser.lexicon.smoothing import SmoothedLexicon
from chartparser.pruning import WIDE_BEAM, Pruner
from chartparser.records import Options, Parse
from chartparser.storage import component
from cython_ext import Forest, RuleScores, Scores, SpanPosteriors
from pcfg.latent.split_merge import MAX_ROUNDS, Report, SplitMerge, States
from pcfg.training import PcfgParameters, TreebankModel, binarised, kernel_grammar
from treebanks import InputError
from treebanks.tree import AnyTree

MIN_EDGE_POSTERIOR = 1e-4  # under the annotated PCFG, for an edge to be scored with states
PCFG_WEIGHT = 0.25  # of its posteriors under `brackets`: they are there already, and err elsewhere


@component("latent")
@dataclass(frozen=True)
class LatentParameters:
    """All that is in a latent model's file."""

    pcfg: Annotated[PcfgParameters, "pcfg"]
    latent: Annotated[States, "latent"]


class StateScorer(Scorer):
    """The best derivation would fix the hidden states, which says little about the best tree."""

    by_rules = False
    decoders = ("brackets", "sample")

    def __init__(self, latent: kernels.LatentGrammar) -> None:
        self._latent = latent

    def score(self, forest: Forest, exact: bool) -> Scores:
        return kernels.LatentScores(forest, self._latent)


def smoothed_lexicon(training: PcfgParameters) -> SmoothedLexicon:
    if training.plain or training.smoothing is None:
        raise ValueError("hidden states need an annotated grammar with a smoothed lexicon")
    return SmoothedLexicon(training.counts, training.smoothing)


class Latent(TreebankModel, kind="latent", parameters=LatentParameters):
    """Its forests have the treebank's own symbols, whose states stand in for annotation."""

    default_decoder = "brackets"
    beam = WIDE_BEAM
    parameters: LatentParameters
    pruner: Pruner

    def __init__(self, parameters: LatentParameters) -> None:
        super().__init__(parameters.pcfg, smoothed_lexicon(parameters.pcfg))
        self.parameters, self.scorer = (
            parameters,
            StateScorer(parameters.latent.over(self.pruner.grammar)),
        )

    def _rescore(
        self, scores: RuleScores, lookup: Lookup, tokens: tuple[str, ...], options: Options
    ) -> Parse | None:
        fine = scores.pruned(MIN_EDGE_POSTERIOR * options.pruning)
        forest = self.pruner.refinement.project(fine, self.pruner.coarse_words(lookup))
        if self.decoder(options) != "brackets":
            return self._decode(forest, tokens, options, exact=False)
        if not (latent := self.scorer.score(forest, exact=False)):
            return None
        spans = SpanPosteriors(forest.grammar, forest.words)
        for member, weight in ((latent, 1 - PCFG_WEIGHT), (scores, PCFG_WEIGHT)):
            rows, posteriors = self.pruner.coarse_table(member.span_posteriors())
            spans.add(rows, weight * posteriors)
        parse = bracket_parse(self.pruner.symbols, spans, tokens, options)
        return replace(parse, sentence_log_prob=latent.log_prob)

    def _search_exactly(
        self, lookup: Lookup, tokens: tuple[str, ...], options: Options
    ) -> Parse | None:
        words = self.pruner.coarse_words(lookup)
        forest = constrained_forest(self.pruner.grammar, self.pruner.symbols, words, options)
        return self._decode(forest, tokens, options, exact=True)

    def _decode(
        self, source: Forest | Scores, tokens: tuple[str, ...], options: Options, exact: bool
    ) -> Parse | None:
        decoding = Decoding(source, tokens, options, exact, self.scorer, self.pruner.symbols, None)
        return decoding.run(self.decoder(options))

    def _given_forest(self, lookup: Lookup, rules: list[int], budget: int) -> Forest:
        return kernels.given_tree(
            self.pruner.grammar, self.pruner.coarse_words(lookup), rules, budget
        )


def default_rounds(counts: Counts) -> int:
    """A larger treebank supports more states: a round for each fourfold growth."""
    return int(np.clip(round(np.log(counts.leaf_counts.sum() / 500) / np.log(4)), 1, 4))


def train_latent(
    trees: Iterable[AnyTree],
    *,
    rounds: int | None = None,
    keep_functions: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    report: Report = lambda _: None,
) -> Latent:
    """Train on trees. The model depends on the seed, and not on `jobs`, which is all cores."""
    if rounds is not None and not 1 <= rounds <= MAX_ROUNDS:
        raise InputError(f"rounds must be from 1 to {MAX_ROUNDS}")
    counts, nodes = count_trees(binarised(trees, False, keep_functions))
    training = PcfgParameters.of(
        counts, nodes, plain=False, smooth=True, keep_functions=keep_functions
    )
    pruner = Pruner(counts, kernel_grammar(counts))
    trainer = SplitMerge(counts, nodes, smoothed_lexicon(training), pruner, annotated=False)
    rounds = rounds or default_rounds(counts)
    return Latent(LatentParameters(training, trainer.train(rounds, seed, jobs, report)))
