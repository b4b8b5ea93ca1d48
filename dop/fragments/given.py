"""Builds a DOP model from fragments and weights that a user gives, without any treebank."""

import warnings
from collections import Counter
from collections.abc import Iterator

import numpy as np

from chartparser.arrays import Ints, Reals, sum_by
from chartparser.counts import Counts
from chartparser.treebank_model import PcfgParameters
from dop.estimators.weights import LOGS
from dop.fragments.explicit import FragmentGraph
from dop.fragments.mining import SITE
from dop.model import DOP
from dop.parameters import DopParameters, WordWeights
from treebanks import InputError, InputWarning
from treebanks.tokens import normalise
from treebanks.transforms.binary import Markovisation, binarise_flat
from treebanks.transforms.symbols import labels_of
from treebanks.tree import FlatTree

Production = tuple[str, ...]  # (parent, left[, right]), ("", tag, word), or () for a site


def productions_of(fragment: FlatTree) -> Iterator[Production]:
    """Binarise a fragment, and give its rules, leaves and sites in preorder."""
    tree = binarise_flat(fragment, Markovisation())
    below = [[tree.labels[child] for child in own] for own in tree.children()]
    words = set(tree.leaves)
    for node, label in enumerate(tree.labels):
        if node + 1 in words:
            yield "", label, normalise(tree.labels[node + 1])
        elif node not in words:
            yield (label, *below[node]) if below[node] else ()


def model_of(productions: list[Production], codes: Ints, weights: Reals, source: str) -> DOP:
    """Build the model, with the weights normalised for each root label.

    `codes` holds the fragments one after another, in preorder, as indices into `productions`.
    """
    counts, recoded = _counts(productions, source)
    graph = FragmentGraph(counts.rules, counts.leaves)
    roots = graph.add(recoded[codes])
    labels = graph.symbols(roots)
    if dead := [counts.symbols[symbol] for symbol in np.setdiff1d(graph.site_symbols(), labels)]:
        shown = ", ".join(labels_of(symbol)[0] for symbol in dead[:10])
        problem = f"no fragment has {shown} at its root, so sites with that label stay empty"
        warnings.warn(f"{source}: {problem}", InputWarning, stacklevel=1)
    if weights.max() > 0:
        weights = weights / weights.max()
    totals = sum_by(labels, weights, 0)[labels]
    probs = np.divide(weights, totals, out=np.zeros(len(weights)), where=totals > 0)
    # A word may occur only inside larger fragments. So the lexicon admits every word with weight 1,
    # and the root weights of the leaves hold the probabilities of fragments such as (N owls).
    grammar = graph.weighted(roots, LOGS.of(probs), np.full(len(counts.leaves), -np.inf))
    no_flags = np.zeros(len(counts.words), np.int8)
    words = WordWeights(np.ones(len(counts.leaves)), np.zeros(counts.tag_count), no_flags)
    pcfg = PcfgParameters.of(counts, None, plain=True, smooth=False)
    return DOP(DopParameters(pcfg, grammar, words, "{}"))


def _counts(productions: list[Production], source: str) -> tuple[Counts, Ints]:
    """Count each rule and leaf once, and give each production its code for `FragmentGraph.add`."""
    rules = [p for p in productions if p and p[0]]
    leaves = [p for p in productions if p and not p[0]]
    if not leaves:
        raise InputError(f"{source}: no fragment has a word")
    names = Counter([*(tag for _, tag, _ in leaves), *(name for rule in rules for name in rule)])
    symbols = {name: number for number, name in enumerate(names)}
    words = {word: number for number, word in enumerate(Counter(word for *_, word in leaves))}
    leaves.sort(key=lambda leaf: (symbols[leaf[1]], words[leaf[2]]))
    code = {production: number for number, production in enumerate([*rules, *leaves])} | {(): SITE}
    counts = Counts(
        list(symbols),
        list(words),
        np.array([[*(symbols[name] for name in rule), -1][:3] for rule in rules]),
        np.ones(len(rules), int),
        np.array([(symbols[tag], words[word]) for _, tag, word in leaves]),
        np.ones(len(leaves), int),
    )
    return counts, np.array([code[production] for production in productions])
