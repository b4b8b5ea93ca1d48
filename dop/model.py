"""A tree-substitution grammar as a model: the parser of `pcfg`, scoring with fragments."""

import json
from dataclasses import dataclass
from typing import Annotated, get_args

import cython_ext as kernels
from chartparser.arrays import Ints, Reals, check_indices, sum_by
from chartparser.decoders import Derivation, Scorer
from chartparser.lexicon.plain import Lexicon, PlainLexicon
from chartparser.lexicon.smoothing import SmoothedLexicon
from chartparser.records import Decoder
from chartparser.storage import component
from cython_ext import Forest, RuleScores, Scores
from dop.automaton import Automaton
from pcfg.training import PcfgParameters, TreebankModel

MIN_EDGE_POSTERIOR = 3e-3  # under the PCFG, for an edge to be scored with fragments


@component("fragments")
@dataclass(frozen=True)
class TreeGrammar:
    """The arguments of the same names to cython_ext.NodeGraph and cython_ext.Fragments."""

    rules: Annotated[Ints, "rules"]
    sizes: Annotated[Ints, "sizes"]
    leaves: Annotated[Ints, "leaves"]
    children: Annotated[Ints, "children"]
    root_log_weights: Annotated[Reals, "root_log_weights"]
    cut: Annotated[Reals, "cut"]
    keep: Annotated[Reals, "keep"]
    automaton: Annotated[Automaton, "automaton"]


@component("word weights")
@dataclass(frozen=True)
class WordWeights:
    """The fragments that are only a tag and its word."""

    leaf_probs: Annotated[Reals, "leaf_probs"]  # [leaf of the counts]
    # [tag] for an unknown or open-class word that the tag was not seen with
    unseen_probs: Annotated[Reals, "unseen_probs"]
    open_words: Annotated[Ints, "open_words"]  # [word] flags


@component("dop")
@dataclass(frozen=True)
class DopParameters:
    """All that is in a DOP model's file."""

    pcfg: Annotated[PcfgParameters, "pcfg"]
    grammar: Annotated[TreeGrammar, "grammar"]
    words: Annotated[WordWeights, "words"]
    settings: Annotated[str, "settings"]  # in JSON, for the record

    def __post_init__(self) -> None:
        if not isinstance(json.loads(self.settings), dict):
            raise ValueError("its settings are not a JSON object")
        self.grammar.automaton.check()


class FragmentScorer(Scorer):
    by_rules = False
    decoders = get_args(Decoder)

    def __init__(self, fragments: kernels.Fragments) -> None:
        self.fragments = fragments

    def narrow(self, scores: RuleScores, pruning: float) -> Forest:
        return scores.pruned(MIN_EDGE_POSTERIOR * pruning)

    def score(self, forest: Forest, exact: bool) -> Scores:
        return kernels.SubtreeScores(forest, self.fragments, rough=not exact)

    def best(self, forest: Forest, shortest: bool = False) -> Derivation | None:
        if not (found := kernels.best_derivation(forest, self.fragments, shortest)):
            return None
        return Derivation(found[0], float(found[1][0]), found[1])


class DOP(TreebankModel, kind="dop", parameters=DopParameters):
    """A DOP model. It parses over the forest of the PCFG of its own rules."""

    parameters: DopParameters

    def __init__(self, parameters: DopParameters) -> None:
        super().__init__(parameters.pcfg, _lexicon(parameters.pcfg, parameters.words))
        self.parameters = parameters
        self.default_decoder = "sample" if self.plain else "brackets"
        self.fragments = kernel_fragments(self.grammar, parameters)
        self.scorer = FragmentScorer(self.fragments)


def kernel_fragments(grammar: kernels.Grammar, parameters: DopParameters) -> kernels.Fragments:
    tsg, automaton = parameters.grammar, parameters.grammar.automaton
    nodes = tsg.rules, tsg.sizes, tsg.leaves, tsg.children, parameters.words.open_words
    weights = tsg.root_log_weights, tsg.cut, tsg.keep
    limits = automaton.table_of, automaton.moves, automaton.final
    return kernels.Fragments(kernels.NodeGraph(grammar, *nodes), *weights, *limits, automaton.even)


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
