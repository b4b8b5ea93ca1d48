"""A tree-substitution grammar as a model: the one parser, scoring with fragments."""

import json
from typing import get_args

import cython_ext as kernels
from chartparser.arrays import check_indices, sum_by
from chartparser.lexicon.plain import Lexicon, PlainLexicon
from chartparser.lexicon.smoothing import SmoothedLexicon
from chartparser.model import Facts
from chartparser.options import Decoder
from chartparser.scorers import Derivation, ForestScorer
from chartparser.treebank_model import PcfgParameters, TreebankModel, treebank_parser
from cython_ext import Forest, Scores
from dop.generation import FragmentSampler
from dop.parameters import DopParameters, WordWeights


class FragmentScorer(ForestScorer):
    """Sums over all the ways to build each tree of a forest from fragments."""

    decoders = get_args(Decoder)
    min_edge_posterior = 3e-3

    def __init__(self, grammar: kernels.Grammar, parameters: DopParameters) -> None:
        tsg, automaton = parameters.grammar, parameters.grammar.automaton
        nodes = tsg.rules, tsg.sizes, tsg.leaves, tsg.children, parameters.words.open_words
        weights = tsg.root_log_weights, tsg.stop_weights, tsg.continue_weights
        limits = automaton.table_of, automaton.moves, automaton.final
        graph = kernels.NodeGraph(grammar, *nodes)
        self.fragments = kernels.Fragments(graph, *weights, *limits, automaton.even)

    def score(self, forest: Forest, exact: bool) -> Scores:
        return kernels.SubtreeScores(forest, self.fragments, rough=not exact)

    def best(self, forest: Forest, shortest: bool = False) -> Derivation | None:
        if not (found := kernels.best_derivation(forest, self.fragments, shortest)):
            return None
        return Derivation(found[0], float(found[1][0]), found[1])


class DOP(TreebankModel, kind="dop", parameters=DopParameters):
    """A Data-Oriented Parsing model. `dop.train` makes one.

    The PCFG of its own rules builds the forest, and its fragments score the trees in it.

    Args:
        parameters: All that is in its file.

    Example:
        >>> import dop, treebanks
        >>> dop.train(treebanks.sample())
        <dop model of 360 trees>
    """

    parameters: DopParameters

    def __init__(self, parameters: DopParameters) -> None:
        pcfg = parameters.pcfg
        parser = treebank_parser(pcfg, _lexicon(pcfg, parameters.words))
        scorer = FragmentScorer(parser.grammar, parameters)
        decoder = "sample" if pcfg.plain else "brackets"
        super().__init__(parameters, pcfg, parser, scorer=scorer, default_decoder=decoder)

    def sampler(self) -> FragmentSampler:
        return FragmentSampler(self.parameters, self.symbols, self.grammar.root)

    def facts(self) -> Facts:
        if json.loads(self.parameters.settings):
            return super().facts()
        size = {"rules": len(self.counts.rules), "words": len(self.counts.words)}
        return {"kind": "list of fragments", "size": size | self._own_facts()["size"]}

    def _own_facts(self) -> Facts:
        return self.parameters.facts()


def _lexicon(training: PcfgParameters, words: WordWeights) -> Lexicon:
    counts = training.counts
    check_indices("flags", words.open_words, 0, 2)
    shapes = words.leaf_probs.shape, words.unseen_probs.shape, words.open_words.shape
    if shapes != ((len(counts.leaves),), (counts.tag_count,), (len(counts.words),)) or not all(
        ((probs >= 0) & (probs <= 1 + 1e-9)).all()
        for probs in (words.leaf_probs, words.unseen_probs)
    ):
        raise ValueError("the weights of words do not fit the counts")
    if training.smoothing is None:
        unseen = words.unseen_probs, words.open_words
        return PlainLexicon(counts.words, counts.tag_count, counts.leaves, words.leaf_probs, unseen)
    masses = sum_by(counts.leaves[:, 0], words.leaf_probs, counts.tag_count)
    return SmoothedLexicon(counts, training.smoothing, masses.clip(max=1))
