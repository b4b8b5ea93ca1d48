"""Running a task on a Dask cluster. This needs the `dask` extra, on the workers too."""

import logging
import pickle
import secrets
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from typing import Any

from distributed import Client, KilledWorker, SchedulerPlugin, WorkerPlugin, get_worker

from treebanks import InputWarning

_CONNECT_SECONDS = 10


class _Holder(WorkerPlugin):  # type: ignore[misc]
    """The scheduler would unpickle a model only to pass it on, so it gets bytes."""

    def __init__(self, task: Callable[[Any], Any]) -> None:
        self._pickled = pickle.dumps(task)

    def setup(self, worker: object) -> None:
        self.task, self._pickled = pickle.loads(self._pickled), b""


class _Sweeper(SchedulerPlugin):  # type: ignore[misc]
    """Takes the task off the cluster when its client leaves, however that comes about."""

    def __init__(self, name: str, client: str) -> None:
        self.name, self._client = name, client

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self._client:
            scheduler.remove_plugin(self.name)
            scheduler.loop.add_callback(scheduler.unregister_worker_plugin, None, self.name)


def _run(name: str, given: bytes) -> object:
    return get_worker().plugins[name].task(pickle.loads(given))


@contextmanager
def connected(address: str, task: Callable[[Any], Any]) -> Iterator[Callable[[Any], Future[Any]]]:
    """Dask does the work of a lost worker again on another."""
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # it would log tracebacks
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise OSError(0, f"cannot reach a Dask scheduler ({error})", address) from None
    name = f"dopkit-{secrets.token_hex(8)}"
    with client:
        if not client.nthreads():
            warnings.warn(f"waiting for a worker to join {address}", InputWarning, stacklevel=2)
        try:
            client.register_plugin(_Sweeper(name, client.id), name)
            client.register_plugin(_Holder(task), name)
            yield lambda given: client.submit(_run, name, pickle.dumps(given), pure=False)
        except CancelledError:
            raise OSError(0, "the scheduler was lost", address) from None
        except (KilledWorker, ImportError) as error:
            raise OSError(0, f"the work failed ({error})", address) from None
