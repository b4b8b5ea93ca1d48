"""Runs the E step in parallel, over blocks of sentences, on threads or on a cluster."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass

import numpy as np

from chartparser.arrays import Reals
from pcfg.em.expectation import Example, Expectation, Reestimator

_MIN_BLOCK = 32  # sentences
_MAX_BLOCKS = 256

Job = tuple[Reals, list[int], bool]  # rule probabilities, indices of examples, and `counting`


@dataclass(frozen=True)
class Worker:
    """Holds the grammar and all the examples, so that a job need only name some of them."""

    em: Reestimator
    examples: list[Example]

    def __call__(self, job: Job) -> Expectation:
        probs, numbers, counting = job
        return self.em.expect(probs, [self.examples[number] for number in numbers], counting)


def expect_in_blocks(
    submit: Callable[[Job], Future[Expectation]], probs: Reals, numbers: list[int], counting: bool
) -> Expectation:
    """Run `Reestimator.expect` on the examples with these indices.

    The blocks depend only on the data and are summed in order, so any number of workers gives
    the same result.
    """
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
