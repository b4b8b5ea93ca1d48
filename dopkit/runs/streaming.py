"""Mapping a function over an endless stream, in parallel, in order and in flat memory."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from queue import Empty, Queue
from typing import Any

from chartparser.pools import Given, Pool, Result

MAX_IN_BATCH = 32
_BATCHES_PER_JOB = 4
_GRACE_SECONDS = 0.002  # for more input, before turning to the output


@dataclass(frozen=True)
class _End:
    error: Exception | None = None


def in_batches(
    function: Callable[[list[Given]], list[Result]], items: Iterable[Given], read_ahead: bool
) -> Iterator[Result]:
    """Map a function of batches over the items, in this thread.

    Without `read_ahead` each batch has one item, as when the next may wait for this one's result.
    """
    items, size, error = iter(items), MAX_IN_BATCH if read_ahead else 1, None
    while not error:
        batch: list[Given] = []
        try:
            batch.extend(islice(items, size))
        except Exception as caught:  # the items before it get their results first
            error = caught
        if not (batch or error):
            return
        yield from _unpacked(_map(function, batch) if batch else [])
    raise error


def in_order(
    function: Callable[[list[Given]], list[Result]], items: Iterable[Given], pool: Pool, jobs: int
) -> Iterator[Result]:
    """As `in_batches`, on a pool of workers. An error comes after the results before it.

    A thread reads the items, so that no result waits for input that has not come yet.
    """
    inbox: Queue[Given | _End] = Queue(2 * jobs * MAX_IN_BATCH)
    pending, end, stop = deque[Future[list[Result | _End]]](), None, threading.Event()
    with pool(partial(_map, function)) as submit:
        threading.Thread(target=_read, args=(items, inbox, stop), daemon=True).start()
        try:
            while pending or not end:
                batch: list[Any] = []
                if not end and len(pending) < jobs * _BATCHES_PER_JOB:
                    with suppress(Empty):
                        batch.append(inbox.get(timeout=_GRACE_SECONDS if pending else None))
                    batch += [inbox.get() for _ in range(inbox.qsize() // (2 * jobs))]
                if not batch:
                    yield from _unpacked(pending.popleft().result())
                elif isinstance(batch[-1], _End):
                    end = batch.pop()
                if batch:
                    pending.append(submit(batch))
        finally:
            stop.set()
            with suppress(Empty):
                inbox.get_nowait()  # the reader may be waiting for room
    if end.error:
        raise end.error


def _read(items: Iterable[Given], inbox: Queue[Given | _End], stop: threading.Event) -> None:
    try:
        for item in items:
            inbox.put(item)
            if stop.is_set():
                return
    except Exception as error:
        inbox.put(_End(error))
    else:
        inbox.put(_End())


def _map(
    function: Callable[[list[Given]], list[Result]], batch: list[Given]
) -> list[Result | _End]:
    """After an error, the items are tried one by one, to find the one that caused it."""
    try:
        return [*function(batch)]
    except Exception as error:
        if len(batch) == 1:
            return [_End(error)]
    return [result for item in batch for result in _map(function, [item])]


def _unpacked(results: list[Result | _End]) -> Iterator[Result]:
    for result in results:
        if isinstance(result, _End):
            raise result.error or AssertionError
        yield result
