"""From trees and settings to a DOP model."""

import json
from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from chartparser.arrays import Reals, sum_by
from chartparser.treebank_model import PcfgParameters
from dop.automaton import build_automaton
from dop.estimators.good_turing import dop3_grammar
from dop.estimators.held_out import estimate_stop_probs
from dop.estimators.weights import node_totals, root_weights
from dop.fragments.explicit import FragmentGraph
from dop.fragments.mining import Mine
from dop.model import DOP
from dop.parameters import DopParameters, TreeGrammar, WordWeights
from dop.settings import Settings
from dop.subtrees import Subtrees
from treebanks.tree import AnyTree


def train(
    trees: Iterable[AnyTree],
    settings: Settings | None = None,
    *,
    encoding: str = "utf-8",
    **changes: Any,
) -> DOP:
    """Train on trees, without their empty elements and function tags.

    Keyword arguments are those of Settings. With `plain=True` the model is Bod's DOP1.
    `encoding` is that of the head rules.
    """
    return weigh(
        Subtrees.of(trees, replace(settings or Settings(), **changes).resolved(), encoding)
    )


def weigh(subtrees: Subtrees, stop_probs: Reals | None = None) -> DOP:
    """The model of these subtrees. `stop_probs`, per symbol, replaces the estimator's own."""
    counts, settings = subtrees.counts, subtrees.settings
    cut, keep = step_weights(subtrees) if stop_probs is None else subtrees.cut_and_keep(stop_probs)
    if settings.unknown_words == "dop3":
        grammar, words = dop3_grammar(subtrees, Mine(subtrees, cut, keep))
    else:
        grammar, leaf_probs = (_listed if settings.needs_listing else _implicit)(
            subtrees, cut, keep
        )
        # DOP2: an unknown word stands for whatever word a tag might have.
        masses = sum_by(counts.leaves[:, 0], leaf_probs, counts.tag_count)
        unseen = (
            masses * subtrees.may_start[: counts.tag_count] * (settings.unknown_words == "dop2")
        )
        words = WordWeights(leaf_probs, unseen, np.zeros(len(counts.words), np.int8))
    smooth = settings.unknown_words == "spelling"
    training = PcfgParameters.of(
        counts, subtrees.nodes, settings.plain, smooth, settings.keep_functions
    )
    record = asdict(settings) | {
        "head_rules": settings.head_rules and Path(settings.head_rules).name
    }
    return DOP(DopParameters(training, grammar, words, json.dumps(record)))


def step_weights(subtrees: Subtrees) -> tuple[Reals, Reals]:
    """The estimator's weights for stopping at each child, and for going on."""
    if subtrees.settings.estimator == "held-out":
        return subtrees.cut_and_keep(estimate_stop_probs(subtrees))
    halves = np.full(len(subtrees.counts.symbols), 0.5)
    return subtrees.cut_and_keep(halves if subtrees.settings.estimator == "bonnema" else None)


def _implicit(subtrees: Subtrees, cut: Reals, keep: Reals) -> tuple[TreeGrammar, Reals]:
    automaton, nodes, leaves = build_automaton(subtrees), subtrees.nodes, subtrees.counts.leaves
    log_weights, leaf_probs = root_weights(subtrees, node_totals(subtrees, automaton, cut, keep))
    log_weights = np.r_[log_weights, np.zeros(len(leaves))]
    return TreeGrammar(
        nodes.rules, nodes.sizes, leaves, nodes.children, log_weights, cut, keep, automaton
    ), leaf_probs


def _listed(subtrees: Subtrees, cut: Reals, keep: Reals) -> tuple[TreeGrammar, Reals]:
    mine, leaves = Mine(subtrees, cut, keep), subtrees.counts.leaves
    graph = FragmentGraph(subtrees.counts.rules, leaves)
    roots, log_probs = zip(
        *[(graph.add(batch.codes), batch.log_probs) for batch in mine], strict=True
    )
    grammar = graph.weighted(
        np.concatenate(roots), np.concatenate(log_probs), np.zeros(len(leaves))
    )
    return grammar, mine.leaf_probs
