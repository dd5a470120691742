"""`threads.each` on a Dask cluster."""

import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass
from itertools import batched
from typing import Any

from bovid_match import threads
from bovid_match.errors import ClusterError, MissingExtraError

_TASKS_PER_THREAD = 3  # in flight, which bounds the results that wait in memory
_WAIT = 30  # seconds, for the scheduler and for a first worker


@dataclass(frozen=True)
class Cluster:
    address: str
    items_per_task: int = (
        8  # a task costs the scheduler about a millisecond, and an item 30 or more
    )

    def __call__[Item, Outcome](
        self, work: Callable[[Item], Outcome], items: Iterable[Item]
    ) -> Iterator[Outcome]:
        """Results come in order. Dask gives a dead worker's tasks to the others."""
        try:
            from distributed import Client, KilledWorker
            from distributed.client import ClosedClientError
        except ImportError as error:
            raise MissingExtraError("a scheduler", "distributed", "cluster") from error
        try:
            client = Client(self.address, timeout=_WAIT, set_as_default=False)
        except (OSError, ValueError) as error:
            raise ClusterError(
                f"cannot reach a Dask scheduler at {self.address}: {error}"
            ) from error
        # Unpickled inside the task, so that a worker's trouble with a model is an ordinary error.
        sealed = pickle.dumps(work)
        pending: deque[Any] = deque()
        with client:
            try:
                client.wait_for_workers(1, timeout=_WAIT)
                for chunk in batched(items, self.items_per_task, strict=False):
                    pending.append(client.submit(_run, sealed, pickle.dumps(chunk), pure=False))
                    if len(pending) > _TASKS_PER_THREAD * sum(client.nthreads().values()):
                        yield from pending.popleft().result()
                while pending:
                    yield from pending.popleft().result()
            except (TimeoutError, KilledWorker) as error:
                raise ClusterError(
                    f"the cluster at {self.address} has no working worker: {error}"
                ) from error
            except (CancelledError, ClosedClientError, OSError) as error:
                raise ClusterError(
                    f"lost the Dask scheduler at {self.address}, or its work failed: {error}"
                ) from error


def _run(work: bytes, items: bytes) -> list[Any]:
    threads.work_alone()
    return list(map(pickle.loads(work), pickle.loads(items)))
