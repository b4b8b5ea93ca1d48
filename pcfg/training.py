"""PCFGs read off a treebank by relative frequency."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np

from chartparser.annotate import MARKOVISATION, annotate
from chartparser.counts import Counts, Nodes, count_trees
from chartparser.lexicon.plain import Lexicon, Lookup, PlainLexicon
from chartparser.lexicon.smoothing import LexiconParameters, SmoothedLexicon, learn_smoothing
from chartparser.lexicon.tagger import Tagger, TaggerParameters, learn_tagging
from chartparser.model import Model
from chartparser.pruning import FAST_BEAM, Pruner
from chartparser.records import Decoder, Options
from chartparser.storage import SavedModel, component
from chartparser.symbols import SymbolTable
from cython_ext import Forest, Grammar, InputLattice, given_tree
from treebanks import InputError
from treebanks.errors import counted
from treebanks.transforms.binary import START, Markovisation, binarise_flat, unannotated
from treebanks.transforms.clean import clean_flat, rewrapped
from treebanks.tree import WRAPPERS, AnyTree, FlatTree, flat_trees, without_fallbacks


@component("pcfg")
@dataclass(frozen=True)
class PcfgParameters:
    """All that a PCFG learns from a treebank."""

    counts: Annotated[Counts, "counts"]
    plain: Annotated[bool, "plain"]
    keep_functions: Annotated[bool, "keep_functions"]
    smoothing: Annotated[LexiconParameters | None, "smoothing"]
    tagging: Annotated[TaggerParameters | None, "tagging"]

    @classmethod
    def of(
        cls,
        counts: Counts,
        nodes: Nodes | None,
        plain: bool,
        smooth: bool,
        keep_functions: bool = False,
    ) -> "PcfgParameters":
        """The tagger learns from the trees of `nodes`. A plain model has none."""
        smoothing = learn_smoothing(counts) if smooth else None
        tagging = learn_tagging(counts, nodes) if nodes and smooth and not plain else None
        return cls(counts, plain, keep_functions, smoothing, tagging)


def binarised(
    trees: Iterable[AnyTree], plain: bool, keep_functions: bool = False
) -> Iterator[FlatTree]:
    """The trees as a model sees them."""
    clean = (clean_flat(tree, keep_functions) for tree in without_fallbacks(flat_trees(trees)))
    return (binarise_flat(tree, Markovisation()) for tree in clean) if plain else annotate([*clean])


def kernel_grammar(counts: Counts) -> Grammar:
    probs = counts.rule_counts / counts.totals[counts.rules[:, 0]]
    prior = np.maximum(counts.tag_totals, 1) / counts.leaf_counts.sum()
    return Grammar(
        len(counts.symbols), counts.symbols.index(START), counts.rules, probs, prior=prior
    )


class TreebankModel(Model, SavedModel):
    """A model that was trained on trees, and can be saved."""

    beam = FAST_BEAM

    def __init__(self, training: PcfgParameters, lexicon: Lexicon) -> None:
        counts = self.counts = training.counts
        self.training, self.plain = training, training.plain
        grammar, symbols = kernel_grammar(counts), SymbolTable(counts.symbols)
        top = counts.rules[np.argmax(counts.rule_counts * (counts.rules[:, 0] == grammar.root)), 1]
        super().__init__(
            grammar,
            symbols,
            lexicon,
            pruner=None if self.plain else Pruner(counts, grammar, self.beam),
            wrapper=next((label for label in symbols.labels[top][:1] if label in WRAPPERS), None),
            tag_weights=counts.totals[: counts.tag_count],
        )
        self.tagger = Tagger(counts, training.tagging) if training.tagging else None
        self.tree_count = int(counts.totals[grammar.root])

    def word_counts(self) -> dict[str, float]:
        return dict(zip(self.counts.words, self.counts.word_totals().tolist(), strict=True))

    def decoder(self, options: Options) -> Decoder:
        decoder = super().decoder(options)
        if options.root and options.root not in self._top_labels:
            raise InputError(f"no training tree has {options.root} as its top phrase")
        return decoder

    @cached_property
    def _top_labels(self) -> set[str]:
        rules, labels = self.counts.rules, self.symbols.labels
        tops = rules[rules[:, 0] == self.grammar.root, 1].tolist()
        wrappers = [top for top in tops if WRAPPERS.issuperset(labels[top])]
        tops += rules[np.isin(rules[:, 0], wrappers) & (rules[:, 2] < 0), 1].tolist()
        return {label for top in tops for label in labels[top][:1]}

    def _as_trained(self, tree: FlatTree) -> FlatTree:
        tree, rules = clean_flat(tree, self.training.keep_functions), self.counts.rules
        tops = rules[rules[:, 0] == self.grammar.root, 1]
        if tree.labels and any(self.symbols.labels[top][:1] == tree.labels[:1] for top in tops):
            return tree
        return rewrapped(tree, self.wrapper)

    def _given_log_prob(self, tree: FlatTree) -> float:
        """The tree's rules make a forest, which an annotated model refines in every way."""
        binary = binarise_flat(tree, MARKOVISATION if self.pruner else Markovisation())
        names = [unannotated(label) for label in binary.labels] if self.pruner else binary.labels
        below: list[list[str]] = [[] for _ in range(len(names) + 1)]
        for name, parent in zip(names, binary.parents, strict=True):
            below[parent].append(name)
        leaves = set(binary.leaves)
        steps = [self._rule_numbers.get((START, names[0]))] + [
            -1 if node + 1 in leaves else self._rule_numbers.get((name, *below[node]))
            for node, name in enumerate(names)
            if node not in leaves
        ]
        rules = [step for step in steps if step is not None]
        if len(rules) < len(steps):
            return -np.inf
        forest = self._given_forest(self.look_up(tree.words(), None), rules, Options().budget)
        return self.scorer.tree_log_prob(forest, exact=True)

    def _given_forest(self, lookup: Lookup, rules: list[int], budget: int) -> Forest:
        if not self.pruner:
            return given_tree(self.grammar, lookup.words(), rules, budget)
        coarse = given_tree(self.pruner.grammar, InputLattice(lookup.probs[:, :0]), rules, budget)
        return self.pruner.refinement.refine(coarse, lookup.words())

    @cached_property
    def _rule_numbers(self) -> dict[tuple[str, ...], int]:
        """Of the rules without annotation, by their symbols."""
        names = (self.pruner.symbols if self.pruner else self.symbols).names
        rules = (self.pruner.rules if self.pruner else self.counts.rules).tolist()
        return {tuple(names[s] for s in rule if s >= 0): n for n, rule in enumerate(rules)}

    def __repr__(self) -> str:
        return f"<{'plain ' * self.plain}{self.kind} model of {counted(self.tree_count, 'tree')}>"


class PCFG(TreebankModel, kind="pcfg", parameters=PcfgParameters):
    """A PCFG trained on a treebank."""

    parameters: PcfgParameters

    def __init__(self, learned: PcfgParameters) -> None:
        counts = learned.counts
        lexicon: Lexicon
        if learned.smoothing is None:
            probs = counts.leaf_frequencies()
            lexicon = PlainLexicon(counts.words, counts.tag_count, counts.leaves, probs)
        else:
            lexicon = SmoothedLexicon(counts, learned.smoothing)
        super().__init__(learned, lexicon)
        self.parameters = learned
        self.default_decoder = "viterbi" if self.plain else "brackets"
        self.has_exact_sums = not self.plain


def train(trees: Iterable[AnyTree], *, plain: bool = False, keep_functions: bool = False) -> PCFG:
    """Train on trees, without their empty elements and function tags.

    With `plain` the model is the textbook's: no annotation, smoothing or pruning.

    >>> from nltk import Tree
    >>> model = train([Tree.fromstring("(S (NP (NNS owls)) (VP (VBP hunt)))")])
    >>> print(model.parse(["bats", "hunt"]))
    (S (NP (NNS bats)) (VP (VBP hunt)))
    """
    counts, nodes = count_trees(binarised(trees, plain, keep_functions))
    return PCFG(PcfgParameters.of(counts, nodes, plain, not plain, keep_functions))
