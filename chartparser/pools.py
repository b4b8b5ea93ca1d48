"""Sharing work among workers."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Protocol, TypeVar

from treebanks import InputError

Given = TypeVar("Given")
Result = TypeVar("Result")


def thread_count(jobs: int | None) -> int:
    """By default, one for each core that this process may use."""
    if jobs is None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return cores or 1
    if jobs < 1:
        raise InputError("jobs must be 1 or more")
    return jobs


class Pool(Protocol):
    """Workers, wherever they are. Each gets the task once, and then any number of arguments."""

    def __call__(
        self, task: Callable[[Given], Result]
    ) -> AbstractContextManager[Callable[[Given], Future[Result]]]: ...


@dataclass(frozen=True)
class Threads:
    jobs: int

    @contextmanager
    def __call__(
        self, task: Callable[[Given], Result]
    ) -> Iterator[Callable[[Given], Future[Result]]]:
        executor = ThreadPoolExecutor(self.jobs)
        try:
            yield lambda given: executor.submit(task, given)
        finally:
            executor.shutdown(cancel_futures=True)
