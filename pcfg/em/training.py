"""Inside-outside training from sentences (Baker 1979; Pereira & Schabes 1992): runs of EM.

A run's course depends only on the probabilities in hand, so a checkpoint after each iteration
lets an interrupted training end exactly as an unbroken one would.
"""

import hashlib
import itertools
import math
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np

from chartparser.arrays import Reals
from chartparser.model import Model
from chartparser.options import MAX_WORDS, Options
from chartparser.pools import Pool, Threads, thread_count
from chartparser.storage import component, read_component, write_component
from pcfg.em.expectation import Example, Expectation, Reestimator
from pcfg.rules import NEEDS_PLAIN, context_free
from pcfg.text.model import TextGrammar
from pcfg.text.writing import Child, TextRule, TextRules
from treebanks import InputError
from treebanks.files import Source
from treebanks.tokens import check_token, normalise, split_tokens

MAX_RANDOM_RULES = 2_000_000
CHECKPOINT_KIND = "em checkpoint"
_MIN_BLOCK = 32  # sentences
_MAX_BLOCKS = 256
_PATIENCE = 10  # iterations without a better held-out likelihood

Sentences = Iterable[Example | Sequence[str] | str]


@dataclass(frozen=True)
class Plan:
    """How to run EM. docs/em.md explains each of these."""

    symbols: int | None = None
    iterations: int = 100
    tolerance: float = 1e-7
    restarts: int = 1
    seed: int = 0
    max_length: int = Options.max_length

    def __post_init__(self) -> None:
        if min(self.symbols if self.symbols is not None else 1, self.iterations, self.restarts) < 1:
            raise InputError("symbols, iterations and restarts must be 1 or more")
        if not (0 <= self.tolerance < 1 and 1 <= self.max_length <= MAX_WORDS):
            raise InputError(f"tolerance must be from 0 to 1, and max_length 1 to {MAX_WORDS}")


class Step(NamedTuple):
    """A grammar's log likelihoods. Iteration 0 is the one that the run starts from."""

    run: int
    iteration: int
    log_likelihood: float
    held_out: float | None

    @property
    def score(self) -> float:
        return self.log_likelihood if self.held_out is None else self.held_out


class LeftOut(NamedTuple):
    name: str
    reason: str


@dataclass(frozen=True)
class Reestimated:
    grammar: TextGrammar
    best: Step  # the one whose grammar that is
    steps: list[Step]
    left_out: list[LeftOut]


@component("em checkpoint")
@dataclass(frozen=True)
class _Checkpoint:
    key: Annotated[str, "key"]  # a hash of all that decides the result
    steps: Annotated[Reals, "steps"]  # rows (run, iteration, log likelihood, score)
    probs: Annotated[Reals, "probs"]  # after the last step
    best_probs: Annotated[Reals, "best_probs"]


@dataclass(frozen=True)
class _Counter:
    """What each worker holds. It is asked for the counts of some of the examples."""

    em: Reestimator
    examples: list[Example]

    def __call__(self, job: tuple[Reals, list[int], bool]) -> Expectation:
        probs, numbers, counting = job
        return self.em.expect(probs, [self.examples[number] for number in numbers], counting)


Submit = Callable[[tuple[Reals, list[int], bool]], Future[Expectation]]


def _expect(submit: Submit, probs: Reals, numbers: list[int], counting: bool) -> Expectation:
    """Blocks depend only on the data and are summed in order, so the workers do not matter."""
    size = max(_MIN_BLOCK, -(-len(numbers) // _MAX_BLOCKS))
    blocks = (numbers[first : first + size] for first in range(0, len(numbers), size))
    futures = deque(submit((probs, block, counting)) for block in blocks)
    log_probs: list[Reals] = [np.zeros(0)]
    counts = np.zeros(len(probs))
    while futures:
        part = futures.popleft().result()
        log_probs.append(part.log_probs)
        counts += part.counts
    return Expectation(np.concatenate(log_probs), counts)


class Trainer:
    """Sentences and a grammar, checked and ready. `left_out` is known before EM starts."""

    def __init__(
        self,
        sentences: Sentences,
        grammar: Model | None,
        plan: Plan,
        held_out: Sentences | None = None,
        pool: Pool | None = None,
    ) -> None:
        if (grammar is None) == (plan.symbols is None):
            raise InputError("give either a grammar to start from, or a number of symbols")
        self.plan, self.left_out = plan, list[LeftOut]()
        self._pool = pool or Threads(thread_count(None))
        examples = self._read(sentences, "sentence")
        given = context_free(grammar, NEEDS_PLAIN) if grammar else None
        start = given.textbook_rules() if given else _all_rules(plan.symbols or 0, examples)
        self._em = Reestimator(start)
        self.examples, self.held_out = self._derivable(examples, "to train on"), []
        if held_out is not None:
            seen = {word for example in self.examples for word in example.words}
            others = self._keep(
                self._read(held_out, "held-out sentence"),
                lambda example: _missing(example.words, seen, "no training sentence has"),
            )
            self.held_out = self._derivable(others, "to hold out")
        facts = start.start, [rule[:3] for rule in start.rules], plan
        texts = [[example[:2] for example in part] for part in (self.examples, self.held_out)]
        self._key = hashlib.sha256(repr((facts, texts)).encode()).hexdigest()

    def _read(self, sentences: Sentences, noun: str) -> list[Example]:
        if isinstance(sentences, str):
            raise InputError("expected a list of sentences, not one string")
        examples = []
        for number, given in enumerate(sentences, start=1):
            if not isinstance(given, Example):
                given = Example(split_tokens(given) if isinstance(given, str) else given)
            if words := [normalise(check_token(word, "token")) for word in given.words]:
                examples.append(Example(words, [*given.brackets], given.name or f"{noun} {number}"))
        limit = self.plan.max_length
        return self._keep(examples, lambda x: f"it has over {limit} words" * (len(x.words) > limit))

    def _keep(self, examples: list[Example], objection: Callable[[Example], str]) -> list[Example]:
        reasons = [(example, objection(example)) for example in examples]
        self.left_out += [LeftOut(example.name, reason) for example, reason in reasons if reason]
        return [example for example, reason in reasons if not reason]

    def _derivable(self, examples: list[Example], purpose: str) -> list[Example]:
        self._em.check(examples)
        with self._pool(_Counter(self._em, examples)) as submit:
            numbers = list(range(len(examples)))
            log_probs = iter(_expect(submit, self._em.first_probs, numbers, False).log_probs)

        def objection(example: Example) -> str:
            if math.isfinite(log_prob := next(log_probs)):
                return ""
            if math.isnan(log_prob):
                return "its chart is too large"
            fitting = " that fits its brackets" * bool(example.brackets)
            unknown = _missing(example.words, self._em.vocabulary, "the grammar lacks")
            return unknown or f"the grammar has no parse{fitting}"

        if kept := self._keep(examples, objection):
            return kept
        raise _nothing(purpose, self.left_out)

    def _first_probs(self, run: int) -> Reals:
        if run == 1 and self.plan.symbols is None:
            return self._em.first_probs
        random = np.random.default_rng([self.plan.seed % 2**64, run])
        noise = random.exponential(size=len(self._em.first_probs)) ** 2
        return self._em.normalised(self._em.first_probs * noise)

    def _ends_run(self, steps: list[Step]) -> bool:
        last = steps[-1]
        run = steps[-1 - last.iteration :]
        if last.iteration == self.plan.iterations or last.iteration == 0:
            return last.iteration > 0
        if self.held_out and last.iteration - _best(run).iteration >= _PATIENCE:
            return True
        gain = last.log_likelihood - run[-2].log_likelihood
        return gain <= self.plan.tolerance * abs(last.log_likelihood)

    def run(
        self, checkpoint: Source | None = None, report: Callable[[Step], None] = lambda _: None
    ) -> Reestimated:
        """Go on from the checkpoint if there is one, and renew it after each iteration."""
        steps, probs, best_probs = self._resume(checkpoint)
        every, count = self.examples + self.held_out, len(self.examples)
        own, others = list(range(count)), list(range(count, len(every)))
        with self._pool(_Counter(self._em, every)) as submit:
            while True:
                if steps and not self._ends_run(steps):
                    run, iteration = steps[-1].run, steps[-1].iteration + 1
                elif (run := steps[-1].run + 1 if steps else 1) <= self.plan.restarts:
                    probs, iteration = self._first_probs(run), 0
                else:
                    break
                log_probs, counts = _expect(submit, probs, own, True)
                held = math.fsum(_expect(submit, probs, others, False).log_probs)
                if not math.isfinite(held + (total := math.fsum(log_probs))):
                    raise InputError("a sentence's chart has grown too large; lower --max-length")
                steps.append(Step(run, iteration, total, held if self.held_out else None))
                if _best(steps) is steps[-1]:
                    best_probs = probs
                probs = self._em.maximise(probs, counts)
                if checkpoint:
                    table = np.array([(*step[:3], step.score) for step in steps])
                    state = _Checkpoint(self._key, table, probs, best_probs)
                    write_component(checkpoint, CHECKPOINT_KIND, state)
                report(steps[-1])
        grammar = TextGrammar(self._em.written(best_probs))
        return Reestimated(grammar, _best(steps), steps, self.left_out)

    def _resume(self, checkpoint: Source | None) -> tuple[list[Step], Reals, Reals]:
        if not (checkpoint and Path(checkpoint).exists()):
            return [], self._em.first_probs, self._em.first_probs
        try:
            state = read_component(checkpoint, _Checkpoint)
        except ValueError:
            raise InputError(f"{checkpoint} is no whole checkpoint; move it away") from None
        if state.key != self._key:
            raise InputError(
                f"{checkpoint} is from an unfinished run with other sentences, rules or options. "
                "Repeat that run's command to finish it, or delete the file to start afresh"
            )
        steps = [
            Step(int(run), int(iteration), total, score if self.held_out else None)
            for run, iteration, total, score in state.steps.tolist()
        ]
        return steps, state.probs, state.best_probs


def _best(steps: list[Step]) -> Step:
    return max(steps, key=lambda step: step.score)


def _missing(words: Sequence[str], known: set[str] | dict[str, int], lacking: str) -> str:
    return next((f"{lacking} the word {word!r}" for word in words if word not in known), "")


def _nothing(purpose: str, left_out: list[LeftOut]) -> InputError:
    cause = "".join(f"; for {name}, {reason}" for name, reason in left_out[-1:])
    return InputError(f"no sentence is left {purpose}{cause}")


def _all_rules(count: int, examples: list[Example]) -> TextRules:
    """Every rule in Chomsky normal form. Each symbol gives half its weight to words."""
    if not (words := sorted({word for example in examples for word in example.words})):
        raise _nothing("to train on", [])
    if (size := count * (count * count + len(words))) > MAX_RANDOM_RULES:
        raise InputError(
            f"{count:,} symbols and {len(words):,} words make {size:,} rules, and the limit is "
            f"{MAX_RANDOM_RULES:,}; use fewer symbols, or tags in place of words"
        )
    symbols = [Child(f"X{number}" if number else "S", False) for number in range(count)]
    choices: list[tuple[tuple[Child, ...], float]] = [
        *((pair, 0.5 / count**2) for pair in itertools.product(symbols, repeat=2)),
        *(((Child(word, True),), 0.5 / len(words)) for word in words),
    ]
    rules = [TextRule(parent.name, *choice, 0) for parent in symbols for choice in choices]
    return TextRules("S", rules, "the random grammar")


def reestimate(
    sentences: Sentences,
    grammar: Model | None = None,
    *,
    held_out: Sentences | None = None,
    jobs: int | None = None,
    checkpoint: Source | None = None,
    **plan: Any,
) -> Reestimated:
    """Train a PCFG on lists of tokens or on Examples. Other keyword arguments are those of Plan.

    >>> start = TextGrammar.from_string("S -> 'a' S | 'a'")
    >>> print(reestimate(["a a a a", "a a a a"], start).grammar)
    %start S
    S -> 'a' S [0.75]
    S -> 'a' [0.25]
    """
    return Trainer(sentences, grammar, Plan(**plan), held_out, Threads(thread_count(jobs))).run(
        checkpoint
    )
