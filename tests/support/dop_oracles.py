"""Slow and obvious references for DOP, which list every fragment."""

import itertools
import math
from collections import Counter
from typing import NamedTuple

from nltk import Tree
from pytest import approx

import cython_ext as kernels
from tests.support.oracles import (
    BUDGET,
    as_tuple,
    assert_close_tables,
    fragments_at,
    log,
    nodes_of,
    posterior_table,
)

BOD = [
    Tree.fromstring("(S (NP John) (VP (V likes) (NP Mary)))"),
    Tree.fromstring("(S (NP Peter) (VP (V hates) (NP Susan)))"),
]


def parse_probs(derivations):
    probs = Counter()
    for prob, tree, _ in derivations:
        probs[tree] += prob
    return probs


def forest_of(model, words):
    lookup = model.lexicon.look_up(words)
    return kernels.parse_forest(
        model.grammar, kernels.InputLattice(lookup.probs, lookup.ids), BUDGET
    )


def labelled_spans(tree, start=0):
    """Each node as (start, end, label), and where the tree ends."""
    if isinstance(tree, str):
        return [], start + 1
    spans, end = [], start
    for child in tree[1:]:
        below, end = labelled_spans(child, end)
        spans += below
    return [*spans, (start, end, tree[0])], end


def label_posteriors(model, scores):
    posteriors = Counter()
    for (start, end, symbol, _), posterior in posterior_table(scores.span_posteriors()).items():
        for label in model.symbols.labels[symbol]:
            posteriors[start, end, label] += posterior
    return posteriors


def assert_scores_match(model, scores, derivations, tolerance):
    by_tree, expected = parse_probs(derivations), Counter()
    for tree, prob in by_tree.items():
        expected.update(dict.fromkeys(labelled_spans(tree)[0], prob / by_tree.total()))
    assert scores.log_prob == approx(log(by_tree.total()), abs=tolerance)
    assert_close_tables(label_posteriors(model, scores), expected, tolerance)


HEADS = "S left B\nA right\nB leftmost S A\n"


def head_place(node):
    labels = ["" if isinstance(child, str) else child[0] for child in node[1:]]
    wanted = {"S": {"B"}, "A": set(), "B": {"S", "A"}}[node[0]]
    default = len(labels) - 1 if node[0] == "A" else 0
    return next((place for place, label in enumerate(labels) if label in wanted), default)


class Measures(NamedTuple):
    depth: int
    words: int
    sites: int
    has_head: bool


def measure(fragment):
    if isinstance(fragment, str):
        return Measures(0, 1, 0, True)
    if len(fragment) == 1:
        return Measures(0, 0, 1, False)
    below = [measure(child) for child in fragment[1:]]
    return Measures(
        1 + max(m.depth for m in below),
        sum(m.words for m in below),
        sum(m.sites for m in below),
        below[head_place(fragment)].has_head,
    )


def within(fragment, limits):
    m = measure(fragment)
    return (
        m.depth <= limits.get("max_depth", math.inf)
        and m.words <= limits.get("max_words", math.inf)
        and m.sites <= limits.get("max_sites", math.inf)
        and m.words - m.has_head <= limits.get("max_nonhead_words", math.inf)
        and m.has_head >= limits.get("head_word", False)
    )


def rule_of(node):
    return (node[0], *(child if isinstance(child, str) else child[:1] for child in node[1:]))


def common(a, b):
    if isinstance(a, str) or rule_of(a) != rule_of(b):
        return a if isinstance(a, str) else a[:1]
    return (a[0], *map(common, a[1:], b[1:]))


def recurring(treebank):
    """The largest fragments that two trees share, found by comparing all pairs of nodes."""
    placed = []
    for number, root in enumerate(map(as_tuple, treebank)):
        placed.append((root, number))
        for node in nodes_of(root):
            placed += [
                (c, (rule_of(node), i)) for i, c in enumerate(node[1:]) if isinstance(c, tuple)
            ]
    return {
        common(a, b)
        for (a, above_a), (b, above_b) in itertools.combinations(placed, 2)
        if rule_of(a) == rule_of(b) and above_a != above_b
    }


def walk_prob(fragment, limits, tags):
    """Bonnema's walk, left to right: ½ for each choice, and no choice at a limit."""
    taken = Counter()

    def walk(node, depth, on_path):
        prob = 1
        for place, child in enumerate(node[1:]):
            is_head = on_path and place == head_place(node)
            if isinstance(child, str):
                taken.update(words=1, nonhead=not is_head)
                continue
            spent = taken["words"] >= limits.get("max_words", math.inf) or (
                not is_head and taken["nonhead"] >= limits.get("max_nonhead_words", math.inf)
            )
            if depth == limits.get("max_depth") or (child[0] in tags and spent):
                prob *= len(child) == 1
            else:
                prob *= 0.5 * (1 if len(child) == 1 else walk(child, depth + 1, is_head))
        return prob

    return walk(fragment, 1, True)


def explicit_grammar(treebank, estimator, limits):
    """Each kept fragment's count and probability."""
    nodes = [node for tree in treebank for node in nodes_of(as_tuple(tree))]
    counts = Counter(fragment for node in nodes for fragment, _ in fragments_at(node))
    maximal = recurring(treebank) if limits.get("recurring") else counts
    tags = {node[0] for node in nodes if len(node) == 2 and isinstance(node[1], str)}
    weights = Counter()
    for node in nodes:
        kept = {
            f: walk_prob(f, limits, tags) if estimator == "bonnema" else 1
            for f, _ in fragments_at(node)
            if f == rule_of(node)
            or (within(f, limits) and f in maximal and counts[f] >= limits.get("min_frequency", 1))
        }
        total = 1 if estimator == "dop1" else sum(kept.values())
        weights.update({f: weight / total for f, weight in kept.items() if weight})
    totals = Counter()
    for fragment, weight in weights.items():
        totals[fragment[0]] += weight
    return {f: counts[f] for f in weights}, {f: w / totals[f[0]] for f, w in weights.items()}


def text_of(fragment):
    if isinstance(fragment, str):
        return fragment
    return f"({fragment[0]} {' '.join(map(text_of, fragment[1:]))})"
