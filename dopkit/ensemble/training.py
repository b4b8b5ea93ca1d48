"""Training an ensemble's members on most of the trees, and weighing them on the rest."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

import dop
from chartparser.averaging import average
from chartparser.network.training import train_network
from chartparser.options import Options
from chartparser.parser import Request
from chartparser.pools import thread_count
from chartparser.treebank_model import Report
from cython_ext import BudgetError
from dop.subtrees import TreebankGraph
from dop.training import estimate
from dopkit.ensemble.model import Ensemble, EnsembleParameters, Mixture
from pcfg.latent.model import default_rounds
from pcfg.latent.split_merge import LatentWeights, SplitMerge
from treebanks import InputError, evaluate
from treebanks.transforms.clean import clean_flat
from treebanks.tree import AnyTree, FlatTree, flat_trees, without_fallbacks

DEFAULT_MEMBERS = 2
MAX_MEMBERS = 32
MIN_HELD_OUT = 30  # a treebank that cannot spare so many trees gets no tuning and no network
MAX_WORDS_HELD_OUT = 100


class Choice(NamedTuple):
    network_weight: float = 0.5
    bracket_cost: float = 0.4
    dop_weight: float = 0.25  # among the grammars
    annotated_share: float = 0.5  # among the latent grammars


ALTERNATIVES = {
    "network_weight": (0, 0.2, 0.35, 0.6),
    "bracket_cost": (0.35, 0.45, 0.5),
    "dop_weight": (0.1, 0.4, 0.6),
    "annotated_share": (0.3, 0.7),
}


def train_ensemble(
    trees: Iterable[AnyTree],
    *,
    members: int = DEFAULT_MEMBERS,
    network: bool = True,
    keep_functions: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    report: Report = lambda _: None,
) -> Ensemble:
    """Train DOP, some latent grammars and a span network, and weigh them on held-out trees.

    Args:
        trees: Any iterable of trees, or an NLTK corpus reader.
        members: How many latent grammars.
        network: Whether a span network is a member too.
        keep_functions: Learn function tags too, as in NP-SBJ.
        seed: The same seed gives the same model.
        jobs: How many threads to use; by default, one for each core. It changes no result.
        report: Is called with a line of text as each step ends.

    Returns:
        The model.

    Examples:
        >>> import treebanks
        >>> model = train_ensemble(treebanks.sample(), members=1, network=False)
        >>> print(model.parse("Book it."))
        (ROOT (S (VP (VB Book) (NP (PRP it))) (. .)))
    """
    if not 1 <= members <= MAX_MEMBERS:
        raise InputError(f"members must be from 1 to {MAX_MEMBERS}")
    parsed = without_fallbacks(flat_trees(trees))
    clean = [tree for tree in (clean_flat(tree, keep_functions) for tree in parsed) if tree.leaves]
    end, jobs = len(clean) - _held_out_count(len(clean)), thread_count(jobs)
    subtrees = TreebankGraph.of(clean[:end], dop.Settings(keep_functions=keep_functions).resolved())
    base = estimate(subtrees)
    assert base.parser.pruner is not None
    with ThreadPoolExecutor(min(jobs, 2)) as pool:  # the network can use only one thread
        spans = None
        if network and end < len(clean):
            given = clean[:end], base.parser.pruner.symbols, base.counts.words, seed, report
            spans = pool.submit(train_network, *given)
        others = max(jobs - bool(spans), 1)
        latents = pool.submit(_latents, subtrees, base, members, seed, others, report).result()
    mixture = _mixture(latents, Choice())
    ensemble = Ensemble(
        EnsembleParameters(base.parameters, latents, spans.result() if spans else None, mixture)
    )
    return tuned(ensemble, clean[end:], report)


def _held_out_count(tree_count: int) -> int:
    """From the end, so that they come from other documents than most of the rest."""
    count = min(max(tree_count // 25, 150), tree_count // 10, 800)
    return count if count >= MIN_HELD_OUT else 0


def _latents(
    subtrees: TreebankGraph, base: dop.DOP, members: int, seed: int, jobs: int, report: Report
) -> list[LatentWeights]:
    """Every other one, from the first on, splits the annotated symbols."""
    assert base.parser.pruner is not None
    lexicon, latents = base.pcfg.smoothed_lexicon(), list[LatentWeights]()
    for annotated, first in ((True, 0), (False, 1))[:members]:
        trainer = SplitMerge(
            subtrees.counts, subtrees.nodes, lexicon, base.parser.pruner, annotated
        )
        rounds = max(default_rounds(subtrees.counts) - annotated, 1)  # annotation is worth one
        for number in range(first, members, 2):
            name = f"latent grammar {len(latents) + 1} of {members}"
            latents.append(
                trainer.train(rounds, seed * MAX_MEMBERS + number, jobs, _as(name, report))
            )
    return latents


def _as(name: str, report: Report) -> Report:
    return lambda message: report(f"{name}, {message}")


def _mixture(latents: Sequence[LatentWeights], choice: Choice, held_out: int = 0) -> Mixture:
    annotated = np.array([states.annotated for states in latents], int)
    shares = np.where(annotated, choice.annotated_share, 1 - choice.annotated_share)
    shares /= np.bincount(annotated)[annotated]
    weights = np.append(choice.dop_weight, (1 - choice.dop_weight) * shares / shares.sum())
    return Mixture(weights, float(choice.network_weight), choice.bracket_cost, held_out)


def tuned(ensemble: Ensemble, golds: Sequence[FlatTree], report: Report) -> Ensemble:
    """With the mixture that gives these trees the best F1, found one setting at a time."""
    parameters, parser, cases = ensemble.parameters, ensemble.parser, []
    pruner = parser.pruner
    assert pruner
    short = [gold for gold in golds if len(gold.leaves) <= MAX_WORDS_HELD_OUT]
    requests = [Request(tuple(gold.words()), None, Options()) for gold in short]
    for gold, lookup in zip(short, parser.look_up(requests), strict=True):
        with suppress(BudgetError):
            if votes := parser.collect_votes(parser.search(lookup, Options()), gold.words()):
                cases.append((gold, votes))

    @cache
    def f1(choice: Choice) -> float:
        mixture, decode = _mixture(parameters.latents, choice), pruner.symbols.bracketed_tree
        weights = mixture.grammar_weights, [mixture.network_weight] * len(parser.span_voters)
        trees = (
            decode(average(votes, pruner, *weights), gold.words(), mixture.bracket_cost)
            for gold, votes in cases
        )
        return evaluate((gold for gold, _ in cases), trees, keep_functions=True).f1

    best = Choice() if parameters.network else Choice(network_weight=0, bracket_cost=0.45)
    if cases:
        for name, values in [*ALTERNATIVES.items()] * 2:
            best = max([best, *(best._replace(**{name: value}) for value in values)], key=f1)
        report(f"F1 {f1(best):.2f} on {len(cases):,} held-out trees")
    return Ensemble(replace(parameters, mixture=_mixture(parameters.latents, best, len(golds))))
