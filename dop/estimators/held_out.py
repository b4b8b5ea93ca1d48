"""Estimates stop probabilities by deleted estimation: EM on the last tenth of the trees.

A stop probability is the chance that a fragment ends at a symbol and leaves a substitution site.
On its own training trees, the likeliest model would memorise whole trees and never stop. So the
fragments come from nine tenths of the trees, and EM maximises the likelihood of the rest. Those
are taken from the end, not at random, because sentences from one document resemble each other
more than new text does.

Likelihood rewards predicting the words too, but a parser is given the words. Its brackets are
better if fragments stop sooner. So the odds of stopping are then multiplied by STOP_ODDS_FACTORS,
which were chosen for F1 on held-out articles.
"""

import numpy as np

import cython_ext as kernels
from chartparser.arrays import Ints, Reals, sum_by
from dop.automaton import Automaton
from dop.subtrees import TreebankGraph

HELD_OUT_SHARE = 0.1
MAX_TREES = 600  # how many held-out trees are scored
MAX_WORDS = 100
ITERATIONS = 6
INITIAL_STOP_PROB = 0.5
# Symbols fall in three groups: those that binarising adds, phrases, and tags.
SMOOTHING = 30.0  # pseudo-counts that pull a symbol's stop probability towards its group's
STOP_ODDS_FACTORS = np.array([2, 2, 8])  # by group
BOUNDS = 0.01, 0.99
_BUDGET = 1 << 31


def estimate_stop_probs(subtrees: TreebankGraph) -> Reals:
    """For each symbol, the probability that a fragment stops at it."""
    probs = likeliest_stop_probs(subtrees)
    odds: Reals = probs / (1 - probs) * STOP_ODDS_FACTORS[_groups(subtrees)]
    return np.clip(odds / (1 + odds), *BOUNDS)


def _groups(subtrees: TreebankGraph) -> Ints:
    """Each symbol's group: 0 if binarising added it, 1 for a phrase, 2 for a tag."""
    is_tag = np.arange(len(subtrees.heights)) < subtrees.counts.tag_count
    return np.where(is_tag, 2, subtrees.heights > 0)


def likeliest_stop_probs(subtrees: TreebankGraph) -> Reals:
    """Find by EM the stop probabilities under which the held-out trees are likeliest."""
    counts, nodes = subtrees.counts, subtrees.nodes
    held_out = nodes.trees()[len(nodes.tree_ends) - int(HELD_OUT_SHARE * len(nodes.tree_ends)) :]
    probs = np.full(len(counts.symbols), INITIAL_STOP_PROB)
    if not held_out:
        return probs
    remaining = np.r_[nodes.counts, counts.leaf_counts]
    remaining -= np.bincount(np.concatenate(held_out), minlength=len(remaining))
    graph, log_weights, leaf_probs = _without_held_out(subtrees, remaining)
    short = [tree for tree in held_out if len(tree) <= 3 * MAX_WORDS]
    step = len(short) // MAX_TREES + 1
    forests = [_forest(subtrees, tree, leaf_probs) for tree in short[::step]]

    automaton = Automaton.without_limits(len(nodes.sizes) + len(counts.leaves))
    tables = automaton.table_of, automaton.transitions, automaton.final
    groups = _groups(subtrees)
    for _ in range(ITERATIONS):
        fragments = kernels.Fragments(graph, log_weights, *subtrees.step_weights(probs), *tables)
        stops, visits = _expected_stops(counts.rules, forests, fragments) * subtrees.may_start
        by_group = sum_by(groups, stops, 3) + SMOOTHING * INITIAL_STOP_PROB
        by_group /= sum_by(groups, visits, 3) + SMOOTHING
        probs = np.clip((stops + SMOOTHING * by_group[groups]) / (visits + SMOOTHING), *BOUNDS)
    return probs


def _without_held_out(
    subtrees: TreebankGraph, remaining: Ints
) -> tuple[kernels.NodeGraph, Reals, Reals]:
    """The graph of the other trees, its log root weights, and the probabilities of its leaves."""
    nodes, leaves = subtrees.nodes, subtrees.counts.leaves
    labels = np.r_[subtrees.productions[subtrees.production_of, 0], leaves[:, 0]]
    probs = remaining / np.maximum(sum_by(labels, remaining, 0)[labels], 1)
    kept = np.flatnonzero(remaining[: len(nodes.counts)])
    place = np.full(len(remaining) + 1, -1)
    place[kept] = range(len(kept))
    place[len(nodes.counts) : -1] = len(kept) + np.arange(len(leaves))
    sizes = np.bincount(subtrees.production_of[kept], minlength=len(nodes.sizes))
    children = place[nodes.children[kept]]
    graph = kernels.NodeGraph(subtrees.graph.grammar, nodes.rules, sizes, leaves, children)
    # No fragment has a new word, so its probability cannot sway the choice to stop.
    leaf_probs = np.where(remaining, probs, 1)[len(nodes.counts) :]
    return graph, np.r_[np.log(probs[kept]), np.zeros(len(leaves))], leaf_probs


def _forest(subtrees: TreebankGraph, tree: Ints, leaf_probs: Reals) -> kernels.Forest:
    """A forest that holds just this one tree."""
    inner_count = len(subtrees.nodes.counts)
    is_leaf = tree >= inner_count
    tags, ids = subtrees.counts.leaves[tree[is_leaf] - inner_count].T
    probs = np.zeros((len(tags), tags.max() + 1))
    probs[range(len(tags)), tags] = leaf_probs[tree[is_leaf] - inner_count]
    rules = np.where(is_leaf, -1, subtrees.nodes.rules[subtrees.production_of[tree * ~is_leaf]])
    lattice = kernels.InputLattice(probs, ids)
    return kernels.given_tree(subtrees.graph.grammar, lattice, rules, _BUDGET)


def _expected_stops(
    rules: Ints, forests: list[kernels.Forest], fragments: kernels.Fragments
) -> Reals:
    """The E step: how often fragments are expected to stop at each symbol, and how often it occurs.

    A tree is skipped if it has a rule that only held-out trees have.
    """
    table = np.zeros((2, fragments.graph.grammar.symbol_count + 1))
    for forest in forests:
        if scores := kernels.DopScores(forest, fragments, single_precision=True):
            edges = forest.edge_table
            chosen = np.flatnonzero(edges[:, 1] >= 0)[1:]  # the start symbol has no choice
            children = rules[edges[chosen, 0], 1:]
            np.add.at(table[0], children, scores.stop_posteriors()[chosen])
            np.add.at(table[1], children, 1)
    return table[:, :-1]
