"""Stop probabilities by deleted estimation: EM on the last tenth of the trees, given the rest.

On its own training trees, the likeliest model would never stop. Held-out trees show how far a
fragment can be trusted. They are taken from the end, not at random, because sentences from one
document resemble each other more than new text does.

The likeliest probabilities also serve to predict words, which a parser is given. Brackets come
out better if fragments stop sooner than that, so the odds of stopping are then multiplied by
constants, which were chosen for F1 on held-out articles.
"""

import numpy as np

import cython_ext as kernels
from chartparser.arrays import Ints, Reals, sum_by
from dop.automaton import Automaton
from dop.subtrees import Subtrees

HELD_OUT_SHARE = 0.1
MAX_TREES = 600  # of the held-out ones that are scored
MAX_WORDS = 100
ITERATIONS = 6
FIRST_GUESS = 0.5
SMOOTHING = 30.0  # children's worth of the figure for all tags, all phrases or all added symbols
CAUTION = np.array([2, 2, 8])  # for added symbols, phrases and tags
BOUNDS = 0.01, 0.99
_BUDGET = 1 << 31


def estimate_stop_probs(subtrees: Subtrees) -> Reals:
    """For each symbol, the probability that a fragment stops at it."""
    probs = likeliest_stop_probs(subtrees)
    odds: Reals = probs / (1 - probs) * CAUTION[_groups(subtrees)]
    return np.clip(odds / (1 + odds), *BOUNDS)


def _groups(subtrees: Subtrees) -> Ints:
    is_tag = np.arange(len(subtrees.heights)) < subtrees.counts.tag_count
    return np.where(is_tag, 2, subtrees.heights > 0)


def likeliest_stop_probs(subtrees: Subtrees) -> Reals:
    counts, nodes = subtrees.counts, subtrees.nodes
    held_out = nodes.trees()[len(nodes.tree_ends) - int(HELD_OUT_SHARE * len(nodes.tree_ends)) :]
    probs = np.full(len(counts.symbols), FIRST_GUESS)
    if not held_out:
        return probs
    left = np.r_[nodes.counts, counts.leaf_counts]
    left -= np.bincount(np.concatenate(held_out), minlength=len(left))
    graph, log_weights, leaf_probs = _without_held_out(subtrees, left)
    short = [tree for tree in held_out if len(tree) <= 3 * MAX_WORDS]
    forests = [
        _forest(subtrees, tree, leaf_probs) for tree in short[:: len(short) // MAX_TREES + 1]
    ]

    automaton = Automaton.without_limits(len(nodes.sizes) + len(counts.leaves))
    tables = automaton.table_of, automaton.moves, automaton.final
    groups = _groups(subtrees)
    for _ in range(ITERATIONS):
        fragments = kernels.Fragments(graph, log_weights, *subtrees.cut_and_keep(probs), *tables)
        stops, visits = _expected_stops(counts.rules, forests, fragments) * subtrees.may_start
        by_group = sum_by(groups, stops, 3) + SMOOTHING * FIRST_GUESS
        by_group /= sum_by(groups, visits, 3) + SMOOTHING
        probs = np.clip((stops + SMOOTHING * by_group[groups]) / (visits + SMOOTHING), *BOUNDS)
    return probs


def _without_held_out(subtrees: Subtrees, left: Ints) -> tuple[kernels.NodeGraph, Reals, Reals]:
    """The graph of the nodes that still occur, their log weights, and the leaves' probabilities."""
    nodes, leaves = subtrees.nodes, subtrees.counts.leaves
    labels = np.r_[subtrees.productions[subtrees.production_of, 0], leaves[:, 0]]
    probs = left / np.maximum(sum_by(labels, left, 0)[labels], 1)
    kept = np.flatnonzero(left[: len(nodes.counts)])
    place = np.full(len(left) + 1, -1)
    place[kept], place[len(nodes.counts) : -1] = (
        range(len(kept)),
        len(kept) + np.arange(len(leaves)),
    )
    sizes = np.bincount(subtrees.production_of[kept], minlength=len(nodes.sizes))
    graph = kernels.NodeGraph(
        subtrees.graph.grammar, nodes.rules, sizes, leaves, place[nodes.children[kept]]
    )
    # No fragment has a new word, so its probability cannot sway the choice to stop.
    leaf_probs = np.where(left, probs, 1)[len(nodes.counts) :]
    return graph, np.r_[np.log(probs[kept]), np.zeros(len(leaves))], leaf_probs


def _forest(subtrees: Subtrees, tree: Ints, leaf_probs: Reals) -> kernels.Forest:
    inner_count = len(subtrees.nodes.counts)
    is_leaf = tree >= inner_count
    tags, ids = subtrees.counts.leaves[tree[is_leaf] - inner_count].T
    probs = np.zeros((len(tags), tags.max() + 1))
    probs[range(len(tags)), tags] = leaf_probs[tree[is_leaf] - inner_count]
    rules = np.where(is_leaf, -1, subtrees.nodes.rules[subtrees.production_of[tree * ~is_leaf]])
    return kernels.given_tree(
        subtrees.graph.grammar, kernels.InputLattice(probs, ids), rules, _BUDGET
    )


def _expected_stops(
    rules: Ints, forests: list[kernels.Forest], fragments: kernels.Fragments
) -> Reals:
    """Per symbol, the expected stops and the visits. A tree with a new rule counts for nothing."""
    table = np.zeros((2, fragments.graph.grammar.symbol_count + 1))
    for forest in forests:
        if scores := kernels.SubtreeScores(forest, fragments, rough=True):
            edges = forest.edge_table
            chosen = np.flatnonzero(edges[:, 1] >= 0)[1:]  # the start symbol has no choice
            children = rules[edges[chosen, 0], 1:]
            np.add.at(table[0], children, scores.stop_posteriors()[chosen])
            np.add.at(table[1], children, 1)
    return table[:, :-1]
