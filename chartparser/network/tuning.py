"""Training a guided model: its grammar, its span network, and how much each of them counts.

Both learn from all but the last few trees. Those then show how far the network is to be trusted,
which depends on the treebank's size, and how often a bracket with some posterior is right.
"""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from typing import Any, TypeVar

import numpy as np

from chartparser.counts import count_trees
from chartparser.network.examples import MAX_WORDS, Examples
from chartparser.network.graphs import Network
from chartparser.network.guide import GuideParameters, Tuning, log_odds
from chartparser.options import Options
from chartparser.parser import Parser
from chartparser.results import Parse
from chartparser.treebank_model import Report, TreebankModel, binarised
from treebanks import InputError, evaluate
from treebanks.evaluation.score import default_punctuation
from treebanks.files import Source
from treebanks.formats.sentences import Sentence
from treebanks.transforms.clean import clean_flat
from treebanks.tree import WRAPPERS, AnyTree, FlatTree, flat_trees, without_fallbacks

Trained = TypeVar("Trained", bound=TreebankModel)
Choice = TypeVar("Choice")

MIN_HELD_OUT = 30  # a treebank that cannot spare so many trees keeps the default weights
MAX_WORDS_HELD_OUT = 100
# Another value must gain this much F1, since on a few hundred trees a smaller gain may be chance.
MIN_GAIN = 0.3
# Where tuning starts, if not from the defaults. Several networks serve an ensemble, whose grammars
# are good enough to gain from a wider search, and to need less of the networks' scores.
ENSEMBLE_TUNING = Tuning(power=0.25, weight=0.5, pruning=0.1)
PRETRAINED_TUNING = Tuning(power=0.75, tag_power=1, weight=0.7)
ALTERNATIVES = {
    "power": (0.1, 0.25, 0.5, 0.75),
    "weight": (0, 0.2, 0.4, 0.6),
    "bracket_cost": (0.38, 0.5),
}


def require_pytorch(encoder: Source | None = None) -> None:
    """Raise InputError unless a network can be trained."""
    if encoder and not all(map(find_spec, ("torch", "onnx", "transformers"))):
        raise InputError(
            "a pretrained encoder needs PyTorch and Transformers, from dopkit's extra `encoder`. "
            'In a copy of the repository, run: pip install ".[encoder]"'
        )
    if not (find_spec("torch") and find_spec("onnx")):
        raise InputError(
            "training a span network needs PyTorch, from dopkit's extra `neural`. In a copy of "
            'the repository, run: pip install ".[neural]"'
        )


def split_trees(
    trees: Iterable[AnyTree], keep_functions: bool
) -> tuple[list[FlatTree], list[FlatTree]]:
    """The clean trees to train on, and those to hold out.

    The latter are the last ones, so that they come from other documents than most of the rest.
    """
    parsed = without_fallbacks(flat_trees(trees))
    clean = [tree for tree in (clean_flat(tree, keep_functions) for tree in parsed) if tree.leaves]
    count = min(max(len(clean) // 40, 150), len(clean) // 10, 600)
    end = len(clean) - count * (count >= MIN_HELD_OUT)
    return clean[:end], clean[end:]


def train_guided(
    trees: Iterable[AnyTree],
    train: Callable[[list[FlatTree]], Trained],
    keep_functions: bool,
    seed: int,
    report: Report,
    encoder: Source | None = None,
) -> Trained:
    """For a grammar that trains in seconds, and so can learn from the held-out trees at the end."""
    require_pytorch(encoder)
    kept, held_out = split_trees(trees, keep_functions)
    model = train_with_guide(
        kept, held_out, lambda own, jobs: train(own), keep_functions, seed, report, encoder
    )
    return train(kept + held_out).with_guide(model.pcfg.guide) if held_out else model


def train_with_guide(
    kept: list[FlatTree],
    held_out: list[FlatTree],
    train: Callable[..., Trained],
    keep_functions: bool,
    seed: int,
    report: Report,
    encoder: Source | None = None,
    jobs: int = 1,
    networks: int = 1,
) -> Trained:
    """Train a grammar and a network on the kept trees, and tune the guide.

    The network takes one of the jobs, and `train` gets the trees and the number of the others.
    """
    from chartparser.network.checkpoints import Checkpoint
    from chartparser.network.training import train_network

    checkpoint = Checkpoint() if encoder else None

    def network() -> Network:
        examples = Examples(*count_trees(binarised(kept, False, keep_functions)))
        if not len(examples.usable):
            raise InputError(f"a span network needs trees of at most {MAX_WORDS} words")
        return train_network(examples, networks, seed, report, str(encoder or ""), checkpoint)

    if encoder:  # it takes all the cores, and a wrong name should show at once
        learnt, model = network(), train(kept, jobs=jobs)
    elif jobs > 1:
        with ThreadPoolExecutor(1) as pool:
            grammar = pool.submit(train, kept, jobs=jobs - 1)
            learnt, model = network(), grammar.result()
    else:
        model, learnt = train(kept, jobs=1), network()
    start = Tuning() if networks == 1 else ENSEMBLE_TUNING
    start = PRETRAINED_TUNING if encoder else start
    parser = model.with_guide(GuideParameters(learnt, start)).parser
    model = model.with_guide(GuideParameters(learnt, _tuned(parser, start, held_out, report)))
    if checkpoint:
        checkpoint.remove()
    return model


def _tuned(parser: Parser, start: Tuning, held_out: Sequence[FlatTree], report: Report) -> Tuning:
    def with_tuning(tuning: Tuning) -> Parser:
        assert parser.guide
        guide = parser.guide.with_tuning(tuning)
        return replace(parser, guide=guide, bracket_cost=tuning.bracket_cost)

    tuning, golds = (
        best_choice(start, ALTERNATIVES, with_tuning, held_out, report),
        _short(held_out),
    )
    return calibrated(tuning, _parses(with_tuning(tuning), golds, posteriors=True), golds)


def _short(trees: Sequence[FlatTree]) -> list[FlatTree]:
    return [tree for tree in trees if len(tree.leaves) <= MAX_WORDS_HELD_OUT]


def best_choice(
    start: Choice,
    alternatives: Mapping[str, Sequence[Any]],
    parser_of: Callable[[Choice], Parser],
    golds: Sequence[FlatTree],
    report: Report,
) -> Choice:
    """The dataclass of settings that gives these trees the best F1, found one field at a time."""
    golds = _short(golds)
    with warnings.catch_warnings(action="ignore"):  # its advice is about `dopkit eval`
        punctuation = default_punctuation(golds)

    @cache
    def f1(choice: Any) -> float:
        trees = [parse.flat for parse in _parses(parser_of(choice), golds)]
        return evaluate(golds, trees, punctuation=punctuation, keep_functions=True).f1

    best: Any = start
    if golds:
        for name, values in alternatives.items():
            rival = max((replace(best, **{name: value}) for value in values), key=f1)
            best = rival if f1(rival) > f1(best) + MIN_GAIN else best
        report(f"F1 {f1(best):.2f} on {len(golds):,} held-out trees")
    chosen: Choice = best
    return chosen


def _parses(parser: Parser, golds: Sequence[FlatTree], posteriors: bool = False) -> list[Parse]:
    sentences = [Sentence(gold.words()) for gold in golds]
    return parser.parse_batch(sentences, Options(sums=False, posteriors=posteriors))


def calibrated(tuning: Tuning, parses: Sequence[Parse], golds: Sequence[FlatTree]) -> Tuning:
    """Fit the logistic curve from a bracket's log odds to whether it is right (Platt 1999).

    A weak prior keeps the curve near the identity where there are few brackets.
    """
    from scipy.optimize import minimize

    inputs, signs = [], []
    for parse, gold in zip(parses, golds, strict=True):
        right = set(gold.brackets())
        for bracket in (parse.brackets or ())[gold.labels[0] in WRAPPERS :]:
            inputs.append(log_odds(bracket.posterior))
            signs.append(1 if bracket[:3] in right else -1)
    odds, sign = np.array(inputs), np.array(signs)

    def loss(line: Any) -> float:
        errors = np.logaddexp(0, -sign * (line[0] * odds + line[1])).sum()
        return float(errors + (line[0] - 1) ** 2 + line[1] ** 2)

    slope, intercept = minimize(loss, [1, 0], bounds=[(0.1, 5), (-5, 5)]).x.tolist()
    return replace(tuning, slope=round(slope, 3), intercept=round(intercept, 3))
