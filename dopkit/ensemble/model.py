"""DOP, latent grammars and a span network, all scoring what one pruning pass leaves.

Their errors differ: DOP remembers whole subtrees, latent grammars differ in seed and in the symbols
that they split, and the network knows no rules but reads the whole sentence.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

import cython_ext as kernels
import dop.model
from chartparser.arrays import Ints, Reals
from chartparser.decoders import Scorer, bracket_parse
from chartparser.lexicon.plain import Lookup
from chartparser.network.spans import Network, SpanNetwork, phrase_symbols
from chartparser.pruning import WIDE_BEAM, Pruner
from chartparser.records import Options, Parse
from chartparser.storage import component
from cython_ext import InputLattice, RuleScores, SpanPosteriors
from pcfg.latent.model import MIN_EDGE_POSTERIOR, smoothed_lexicon
from pcfg.latent.split_merge import States
from pcfg.training import TreebankModel
from treebanks import InputError
from treebanks.tree import FlatTree


@component("mixture")
@dataclass(frozen=True)
class Mixture:
    """What is tuned on held-out trees."""

    # of DOP, then of each latent grammar; they sum to 1
    grammar_weights: Annotated[Reals, "grammar_weights"]
    # the network's share of a phrase's posterior
    network_weight: Annotated[float, "network_weight"]
    bracket_cost: Annotated[float, "bracket_cost"]
    held_out: Annotated[int, "held_out"] = 0  # the number of those trees


@component("ensemble")
@dataclass(frozen=True)
class EnsembleParameters:
    """All that is in an ensemble's file."""

    dop: Annotated[dop.model.DopParameters, "dop"]
    latents: Annotated[list[States], "latents"]
    network: Annotated[Network | None, "network"]
    mixture: Annotated[Mixture, "mixture"]


class Opinions(NamedTuple):
    """Each member's posteriors for one sentence, as SpanPosteriors.table gives them."""

    words: InputLattice
    rows: Ints  # over the symbols without annotation
    posteriors: Reals
    members: Ints  # [row] its place among the grammars, or −1 for the network


class _Average(Scorer):
    by_rules = False
    decoders = ("brackets",)


class Ensemble(TreebankModel, kind="ensemble", parameters=EnsembleParameters):
    """An average of posteriors defines no probability for a sentence or a tree."""

    default_decoder = "brackets"
    beam = WIDE_BEAM
    scorer = _Average()
    parameters: EnsembleParameters
    pruner: Pruner

    def __init__(self, parameters: EnsembleParameters) -> None:
        super().__init__(parameters.dop.pcfg, smoothed_lexicon(parameters.dop.pcfg))
        weights, share = parameters.mixture.grammar_weights, parameters.mixture.network_weight
        if weights.shape != (len(parameters.latents) + 1,) or not (
            weights.min() >= 0 and abs(weights.sum() - 1) < 1e-6 and 0 <= share < 1
        ):
            raise ValueError("the members' weights must sum to 1")
        self.parameters, symbols = parameters, self.pruner.symbols
        self._dop = dop.model.FragmentScorer(
            dop.model.kernel_fragments(self.grammar, parameters.dop)
        )
        self._latents = [
            states.over(self.grammar if states.annotated else self.pruner.grammar)
            for states in parameters.latents
        ]
        self._network = None
        if parameters.network:
            self._network = SpanNetwork(parameters.network, self.counts.words, len(symbols.names))
        self._is_phrase = np.isin(range(len(symbols.names)), [*phrase_symbols(symbols).values()])

    def opinions(self, tokens: Sequence[str]) -> Opinions | None:
        """None if the annotated grammar has no parse."""
        lookup = self._boosted(tokens, self.look_up(tokens, None))
        scores = self.pruner.search(lookup, Options())
        is_fine = scores.forest.grammar is self.grammar
        return self._opinions(scores, lookup, tokens, Options()) if is_fine else None

    def _opinions(
        self, scores: RuleScores, lookup: Lookup, tokens: Sequence[str], options: Options
    ) -> Opinions:
        fine = scores.pruned(MIN_EDGE_POSTERIOR * options.pruning)
        coarse = self.pruner.refinement.project(fine, self.pruner.coarse_words(lookup))
        members = [self._dop.score(self._dop.narrow(scores, options.pruning), exact=False)]
        for latent in self._latents:
            forest = fine if latent.grammar is self.grammar else coarse
            members.append(kernels.LatentScores(forest, latent))
        tables = [self.pruner.coarse_table(member.span_posteriors()) for member in members]
        if self._network:
            spans = coarse.item_table[:, :2]
            spans = spans[(spans[:, 1] - spans[:, 0] < len(tokens)) | (not options.root)]
            tables.append(self._network.uses(tokens, spans))
        numbers = np.r_[: len(members), -1][: len(tables)].repeat([len(t[0]) for t in tables])
        rows, posteriors = (np.concatenate(column) for column in zip(*tables, strict=True))
        return Opinions(coarse.words, rows, posteriors, numbers)

    def average(self, opinions: Opinions, mixture: Mixture) -> SpanPosteriors:
        """The network has a say in phrases only, not in tags or the root."""
        words, rows, posteriors, members = opinions
        share = mixture.network_weight * self._is_phrase[rows[:, 2]] * bool(self._network)
        weights = np.where(members < 0, share, (1 - share) * mixture.grammar_weights[members])
        spans = SpanPosteriors(self.pruner.grammar, words)
        spans.add(rows[weights > 0], (weights * posteriors)[weights > 0])
        return spans

    def _rescore(
        self, scores: RuleScores, lookup: Lookup, tokens: tuple[str, ...], options: Options
    ) -> Parse:
        mixture, symbols = self.parameters.mixture, self.pruner.symbols
        spans = self.average(self._opinions(scores, lookup, tokens, options), mixture)
        return bracket_parse(symbols, spans, tokens, options, mixture.bracket_cost)

    def _search_exactly(self, lookup: Lookup, tokens: tuple[str, ...], options: Options) -> Parse:
        raise InputError("an ensemble always prunes; leave out --exact")

    def _given_log_prob(self, tree: FlatTree) -> float:
        raise InputError("an ensemble gives a tree no probability")
