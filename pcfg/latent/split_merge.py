"""Learning hidden states by EM on the treebank: split, merge, smooth (Petrov et al. 2006).

Each round splits every state in two, runs EM, undoes the half of the splits that help least,
and runs EM again. Trees are dealt into a fixed number of blocks whose counts are summed in
order, so the result does not depend on the number of threads.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Annotated, Any, NamedTuple

import numpy as np

import cython_ext as kernels
from chartparser.arrays import Ints, Reals, sum_by
from chartparser.counts import Counts, Nodes
from chartparser.lexicon.smoothing import SmoothedLexicon
from chartparser.pools import thread_count
from chartparser.pruning import Pruner
from chartparser.storage import component
from chartparser.treebank_model import Report
from pcfg.latent.layout import StateLayout
from pcfg.latent.lexicon import StateLexicon

MAX_ROUNDS = 6
SPLIT_ITERATIONS = 20
MERGE_ITERATIONS = 8
MERGED_SHARE = 0.5
NOISE = 0.9  # breaks the symmetry between the two halves of a split state
# Nine in ten rule probabilities are below this. Storing one value for them all halves a file.
NEGLIGIBLE_PROB = 1e-12
RULE_SMOOTHING = 0.02  # the share of a rule's probability that ignores the parent's state
BLOCKS = 8
_BUDGET = 1 << 40


@component("states")
@dataclass(frozen=True)
class LatentWeights:
    """The parameters of a latent grammar. cython_ext.LatentGrammar describes the arrays.

    `annotated` says whether the states split annotated symbols, or the treebank's own.
    """

    annotated: Annotated[bool, "annotated"]
    rounds: Annotated[int, "rounds"]
    seed: Annotated[int, "seed"]
    states: Annotated[Ints, "states"]
    probs: Annotated[Reals, "probs"]
    rows: Annotated[Ints, "rows"]
    emissions: Annotated[Reals, "emissions"]
    backoff_keys: Annotated[Ints, "wider_keys"]

    def over(self, grammar: kernels.Grammar) -> kernels.LatentGrammar:
        """Build the kernel's latent grammar, given the grammar whose symbols are split."""
        tables = self.states, self.probs, self.rows, self.emissions, self.backoff_keys
        return kernels.LatentGrammar(grammar, *tables)

    def facts(self) -> dict[str, Any]:
        base = "annotated" if self.annotated else "the treebank's"
        return {
            "settings": {"symbols": base, "rounds": self.rounds, "seed": self.seed},
            "size": {"states": int(self.states.sum()), "state_rules": len(self.probs)},
        }


class ExpectedCounts(NamedTuple):
    """The result of the E step: an expected count for each rule probability and each emission."""

    layout: StateLayout
    rules: Reals
    words: Reals

    def state_totals(self) -> Reals:
        size = self.layout.state_count
        by_rules = sum_by(self.layout.parent_state, self.rules, size)
        return by_rules + sum_by(self.layout.cell_state, self.words, size)


class SplitMerge:
    """Trains latent grammars on one treebank. `train` can be called again with another seed."""

    def __init__(
        self,
        counts: Counts,
        nodes: Nodes,
        lexicon: SmoothedLexicon,
        pruner: Pruner,
        annotated: bool,
    ) -> None:
        self._annotated = annotated
        self._grammar = pruner.refinement.fine if annotated else pruner.grammar
        self._rules = counts.rules if annotated else pruner.rules
        coarse_rule_of = np.arange(len(counts.rules)) if annotated else pruner.coarse_rule_of
        tags = counts.leaves[:, 0] if annotated else pruner.coarse_symbol_of[counts.leaves[:, 0]]
        leaves, image = np.unique(np.c_[tags, counts.leaves[:, 1]], axis=0, return_inverse=True)
        self._rule_counts = sum_by(coarse_rule_of, counts.rule_counts, 0)
        self._lexicon = StateLexicon(
            leaves,
            sum_by(image.ravel(), counts.leaf_counts, 0),
            lexicon,
            (lambda probs: probs) if annotated else pruner.coarse_probs,
        )
        steps = np.r_[coarse_rule_of[nodes.rules].repeat(nodes.sizes), [-1] * len(tags)]
        forests = []
        for tree in nodes.trees():
            ids = counts.leaves[tree[steps[tree] < 0] - len(nodes.counts), 1]
            words = kernels.InputLattice(np.zeros((len(ids), 0)), ids)
            forests.append(kernels.given_tree(self._grammar, words, steps[tree], _BUDGET))
        self._blocks = [forests[first::BLOCKS] for first in range(BLOCKS)]

    def train(
        self, rounds: int, seed: int, jobs: int | None, report: Report = lambda _: None
    ) -> LatentWeights:
        random = np.random.default_rng(seed % 2**64)
        layout = self._layout(np.ones(self._grammar.symbol_count, int))
        expected = ExpectedCounts(layout, self._rule_counts, self._lexicon.initial_counts())
        with ThreadPoolExecutor(thread_count(jobs)) as pool:
            for number in range(1, rounds + 1):
                expected = self._split(expected, random)
                for _ in range(SPLIT_ITERATIONS):
                    expected, _, _ = self._step(pool, expected)
                expected, _, losses = self._step(pool, expected, _pair_shares(expected))
                expected = self._merge(expected, losses)
                for _ in range(MERGE_ITERATIONS):
                    expected, log_prob, _ = self._step(pool, expected)
                states = expected.layout.state_count
                report(
                    f"round {number} of {rounds}: {states:,} states, log likelihood {log_prob:,.0f}"
                )
        found = self._maximise(expected)
        floor = np.float32(NEGLIGIBLE_PROB / 10)
        probs = np.where(found.probs < NEGLIGIBLE_PROB, floor, found.probs)
        return replace(found, rounds=rounds, seed=seed, probs=probs)

    def _layout(self, states: Ints) -> StateLayout:
        return StateLayout(self._rules, self._lexicon.rows[:, 0], states)

    def _maximise(self, expected: ExpectedCounts) -> LatentWeights:
        """The M step. Each rule is smoothed towards its mean over the states of its parent."""
        layout = expected.layout
        # A tiny count keeps the probabilities defined for a state that no tree uses any longer.
        counts = expected.rules + 1e-12
        probs = counts / sum_by(layout.parent_state, counts, 0)[layout.parent_state]
        shares = RULE_SMOOTHING / layout.states[layout.symbol_of]
        means = sum_by(layout.column, probs * shares[layout.parent_state], 0)
        probs *= 1 - RULE_SMOOTHING
        probs += means[layout.column]
        emissions = self._lexicon.emissions(layout, expected.words)
        rows, backoff_keys = self._lexicon.rows, self._lexicon.backoff_keys
        tables = probs.astype(np.float32), rows, emissions.astype(np.float32), backoff_keys
        return LatentWeights(self._annotated, 0, 0, layout.states, *tables)

    def _step(
        self, pool: ThreadPoolExecutor, expected: ExpectedCounts, pair_shares: Reals | None = None
    ) -> tuple[ExpectedCounts, float, Reals]:
        """One iteration of EM: the new counts and the log likelihood.

        With `pair_shares`, it also estimates the likelihood that each split would lose if merged.
        """
        latent = self._maximise(expected).over(self._grammar)
        parts = pool.map(
            lambda block: kernels.latent_counts(latent, block, pair_shares), self._blocks
        )
        log_prob, rules, words, losses = next(parts)
        for part in parts:
            log_prob += part[0]
            rules += part[1]
            words += part[2]
            losses += part[3]
        return ExpectedCounts(expected.layout, rules, words), log_prob, losses

    def _split(self, expected: ExpectedCounts, random: np.random.Generator) -> ExpectedCounts:
        """Split each state but the root's in two, and share its counts between them at random."""
        states = 2 * expected.layout.states
        states[self._grammar.root] = 1
        layout = self._layout(states)
        halves, unsplit = [], layout.onto(expected.layout, layout.number // 2)
        for places, counts in zip(unsplit, expected[1:], strict=True):
            parts = random.uniform(1 - NOISE, 1 + NOISE, len(places))
            halves.append(counts[places] * parts / sum_by(places, parts, 0)[places])
        return ExpectedCounts(layout, *halves)

    def _merge(self, expected: ExpectedCounts, losses: Reals) -> ExpectedCounts:
        """Undo the splits whose loss in likelihood is least."""
        old = expected.layout
        seconds = np.flatnonzero(old.number % 2)
        least = np.argsort(losses[seconds - 1], kind="stable")[: int(MERGED_SHARE * len(seconds))]
        stays = np.ones(old.state_count, int)
        stays[seconds[least]] = 0
        layout = self._layout(np.add.reduceat(stays, old.first))
        rules, words = old.onto(layout, stays.cumsum() - 1 - layout.first[old.symbol_of])
        merged = sum_by(rules, expected.rules, 0), sum_by(words, expected.words, 0)
        return ExpectedCounts(layout, *merged)


def _pair_shares(expected: ExpectedCounts) -> Reals:
    """Each state's share of the expected count of the two halves of its split."""
    totals, layout = expected.state_totals() + 1e-12, expected.layout
    pair = np.arange(layout.state_count) - layout.number % 2
    return np.asarray(totals / sum_by(pair, totals, 0)[pair])
