"""Slow and obvious versions of what the kernels compute."""

import itertools
import math
import random
from collections import Counter
from fractions import Fraction
from functools import cache
from typing import NamedTuple

import numpy as np
from nltk import Tree

import cython_ext as kernels
from treebanks.formats.penn import parse_brackets

BUDGET = 1 << 30


def trees(text):
    return [tree for _, tree in parse_brackets(enumerate(text.split("\n"), 1), "text")]


class Case(NamedTuple):
    """A random grammar and input. The last symbol is the root."""

    size: int
    rules: list  # (parent, left, right)
    probs: list
    arcs: list  # (start, end)
    tag_probs: np.ndarray

    @property
    def length(self):
        return max(end for _, end in self.arcs)

    def kernel_input(self):
        grammar = kernels.Grammar(self.size, self.size - 1, self.rules, self.probs)
        return grammar, kernels.InputLattice(self.tag_probs, spans=self.arcs), BUDGET


def random_case(seed, cycles, length=None):
    """Some have tied weights, some have no parse, and some have words that cover two positions."""
    rng = random.Random(seed)
    size, tags = rng.randint(2, 4), 2
    weight = (lambda: 1) if seed % 4 == 0 else (lambda: rng.uniform(0.05, 1))
    rules, probs = [], []
    for parent in range(size):
        own = [(parent, b, c) for b in range(size) for c in range(size) if rng.random() < 0.25]
        own += [(parent, b, -1) for b in range(size if cycles else parent) if rng.random() < 0.4]
        weights = [weight() for _ in own]
        rules += own
        probs += [0.8 * w / sum(weights) for w in weights]
    if not rules:
        return random_case(seed + 1000, cycles, length)
    length = length or rng.randint(1, 4)
    arcs = [(i, i + 1) for i in range(length)]
    arcs += [(i, i + 2) for i in range(length - 1) if seed % 3 == 0 and rng.random() < 0.4]
    table = [[0.1 * weight() * (rng.random() < 0.8) for _ in range(tags)] for _ in arcs]
    return Case(size, rules, probs, sorted(arcs), np.array(table))


def all_parses(case):
    """Every parse of a case without cycles, as (probability, uses in preorder)."""

    @cache
    def parses(symbol, start, end):
        found = [
            (case.tag_probs[arc, symbol], ((start, end, symbol, -2),))
            for arc, span in enumerate(case.arcs)
            if span == (start, end) and symbol < 2 and case.tag_probs[arc, symbol]
        ]
        for (parent, left, right), prob in zip(case.rules, case.probs, strict=True):
            if parent == symbol and right < 0:
                use = (start, end, symbol, left)
                found += [(prob * p, (use, *below)) for p, below in parses(left, start, end)]
            for k in range(start + 1, end) if parent == symbol and right >= 0 else ():
                pairs = itertools.product(parses(left, start, k), parses(right, k, end))
                use = (start, end, symbol, -1)
                found += [(prob * p * q, (use, *a, *b)) for (p, a), (q, b) in pairs]
        return found

    return parses(case.size - 1, 0, case.length)


def textbook_cky(case, best=False):
    """The sum or the best of all parses, unary cycles included."""
    unary = np.zeros((case.size, case.size))
    for (parent, left, right), prob in zip(case.rules, case.probs, strict=True):
        unary[parent, left] += prob * (right < 0)
    add, chart = np.maximum if best else np.add, {}
    for length in range(1, case.length + 1):
        for start in range(case.length - length + 1):
            end, cell = start + length, np.zeros(case.size)
            for arc, span in enumerate(case.arcs):
                if span == (start, end):
                    cell[:2] = add(cell[:2], case.tag_probs[arc])
            for (parent, left, right), prob in zip(case.rules, case.probs, strict=True):
                for k in range(start + 1, end) if right >= 0 else ():
                    term = prob * chart[start, k][left] * chart[k, end][right]
                    cell[parent] = add(cell[parent], term)
            if best:
                for _ in range(case.size):
                    cell = np.maximum(cell, (unary * cell).max(axis=1))
            else:
                cell = _closure(unary.tobytes(), case.size) @ cell
            chart[start, end] = cell
    return chart[0, case.length][-1]


@cache
def _closure(unary, size):
    """Σ Uⁿ by repeated squaring, which unlike an inverse keeps zeros exact."""
    power, total = np.frombuffer(unary).reshape(size, size), np.eye(size)
    for _ in range(12):
        total, power = total + total @ power, power @ power
    return total


def log(prob):
    return math.log(prob) if prob else -math.inf


def uses_of(tree):
    """A kernel's tree in the form that all_parses gives."""
    items, edges = tree.item_table.tolist(), tree.edge_table.tolist()
    return tuple(
        (*item[:3], -2 if left < 0 else -1 if right >= 0 else items[left][2])
        for item, (_, left, right) in zip(items, edges, strict=True)
    )


def posterior_table(spans):
    table = Counter()
    rows, posteriors = spans.table()
    for row, posterior in zip(rows.tolist(), posteriors, strict=True):
        table[tuple(row)] += posterior
    return table


def assert_close_tables(a, b, tolerance):
    assert max((abs(a.get(key, 0) - b.get(key, 0)) for key in {*a, *b}), default=0) < tolerance


# Explicit DOP. A tree or fragment is (label, child, ...), a word is a string, a site is (label,).


def as_tuple(tree):
    return (tree.label(), *map(as_tuple, tree)) if isinstance(tree, Tree) else tree


def fragments_at(node):
    """Each fragment rooted at a node, with its number of inner nodes and sites below the root."""
    choices = [
        [(child, 0)]
        if isinstance(child, str)
        else [((child[0],), 1), *((below, n + 1) for below, n in fragments_at(child))]
        for child in node[1:]
    ]
    return [
        ((node[0], *(child for child, _ in choice)), sum(n for _, n in choice))
        for choice in itertools.product(*choices)
    ]


def nodes_of(tree):
    return [] if isinstance(tree, str) else [tree, *(n for c in tree[1:] for n in nodes_of(c))]


def fragment_counts(treebank):
    nodes = [node for tree in treebank for node in nodes_of(as_tuple(tree))]
    return Counter(fragment for node in nodes for fragment, _ in fragments_at(node))


def dop1_probs(treebank):
    counts, totals = fragment_counts(treebank), Counter()
    for fragment, count in counts.items():
        totals[fragment[0]] += count
    return {fragment: Fraction(count, totals[fragment[0]]) for fragment, count in counts.items()}


def frontier(fragment):
    if isinstance(fragment, str) or len(fragment) == 1:
        return [fragment]
    return [leaf for child in fragment[1:] for leaf in frontier(child)]


def substitute(fragment, fillers):
    if isinstance(fragment, str):
        return fragment
    if len(fragment) == 1:
        return next(fillers)
    return (fragment[0], *(substitute(child, fillers) for child in fragment[1:]))


def all_derivations(probs, root, words):
    """Every derivation as (probability, tree, fragments). There must be no unary cycle."""
    frontiers = {fragment: tuple(frontier(fragment)) for fragment in probs}

    @cache
    def derive(label, start, end):
        return [
            (prob * p, substitute(fragment, iter(fillers)), (fragment, *used))
            for fragment, prob in probs.items()
            if fragment[0] == label
            for p, fillers, used in fill(frontiers[fragment], start, end)
        ]

    @cache
    def fill(leaves, start, end):
        if not leaves or end - start < len(leaves):
            return [(1, (), ())] if not leaves and start == end else []
        if isinstance(leaves[0], str):
            return fill(leaves[1:], start + 1, end) if words[start] == leaves[0] else []
        return [
            (p * q, (tree, *fillers), first + used)
            for k in range(start + 1, end - len(leaves) + 2)
            for q, fillers, used in fill(leaves[1:], k, end)
            for p, tree, first in derive(leaves[0][0], start, k)
        ]

    return derive(root, 0, len(words))


def dop_by_frontiers(probs, root, words, combine):
    """The sum or the best of all derivations, cycles included, by iterating to a fixed point."""
    rules = [(fragment[0], frontier(fragment), float(prob)) for fragment, prob in probs.items()]
    chart = Counter()

    def fill(leaves, start, end):
        if not leaves or end - start < len(leaves):
            return float(not leaves and start == end)
        if isinstance(leaves[0], str):
            return fill(leaves[1:], start + 1, end) if words[start] == leaves[0] else 0
        ends = range(start + 1, end + 1)
        return combine([chart[leaves[0][0], start, k] * fill(leaves[1:], k, end) for k in ends])

    for length in range(1, len(words) + 1):
        for start in range(len(words) - length + 1):
            end, before = start + length, None
            while before != chart:
                before = chart.copy()
                for label in {rule[0] for rule in rules}:
                    terms = [p * fill(leaves, start, end) for a, leaves, p in rules if a == label]
                    chart[label, start, end] = combine(terms)
    return chart[root, 0, len(words)]


def random_treebank(seed, cycles=False, size=4, longest=3):
    """Small trees over few labels, so that fragments recur. Some words have no tag."""
    rng = random.Random(seed)

    def grow(label, words):
        if words == 1 and rng.random() < 0.7:
            return Tree(label, [rng.choice("xy")])
        if words == 1 or rng.random() < 0.15:
            lower = "SAB" if cycles else "SAB"["SAB".index(label) + 1 :]
            if lower:
                return Tree(label, [grow(rng.choice(lower), words)])
            return grow(label, words)
        cuts = sorted(rng.sample(range(1, words), min(rng.choice([1, 1, 2, 3]), words - 1)))
        sizes = [b - a for a, b in itertools.pairwise([0, *cuts, words])]
        return Tree(
            label,
            ["x" if n == 1 and rng.random() < 0.1 else grow(rng.choice("SAB"), n) for n in sizes],
        )

    return [grow("S", rng.randint(1, longest)) for _ in range(size)]
