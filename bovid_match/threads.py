"""One pool of threads for the whole library. The kernels, OpenCV and Pillow all release the GIL.

Numba's own `parallel=True` is avoided: its portable threading layer aborts the process when two
Python threads call into it at once.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache
from itertools import pairwise, starmap
from typing import Protocol, cast

import cv2

from bovid_match.errors import OptionError

_this_thread = threading.local()


class Each(Protocol):
    def __call__[Item, Outcome](
        self, work: Callable[[Item], Outcome], items: Iterable[Item], /
    ) -> Iterator[Outcome]:
        """`map`, on this machine's cores or on a cluster's."""


def limit() -> int | None:
    """BOVID_THREADS, if it is set."""
    if not (setting := os.environ.get("BOVID_THREADS")):
        return None
    if not setting.isdecimal() or int(setting) < 1:
        raise OptionError(f"BOVID_THREADS must be a whole number above 0, not {setting!r}")
    _limit_opencv(int(setting))
    return int(setting)


def count() -> int:
    """How many threads to use: the limit, or every core that this process may run on."""
    allowed = limit() or cv2.getNumberOfCPUs()
    return 1 if getattr(_this_thread, "is_worker", False) else allowed


@lru_cache(maxsize=1)
def _limit_opencv(most: int) -> None:
    cv2.setNumThreads(most)


@cache
def _pool(workers: int, process: int) -> ThreadPoolExecutor:
    """`process` keys the cache because threads do not survive a fork."""
    return ThreadPoolExecutor(workers, "bovid", work_alone)


def work_alone() -> None:
    """Keep this thread's work in this thread, since it is one of a pool that fills the cores."""
    _this_thread.is_worker = True


def each[Item, Outcome](
    work: Callable[[Item], Outcome], items: Iterable[Item], ahead: int = 4
) -> Iterator[Outcome]:
    """Like `map`, on all cores, with only `ahead` items for each core waiting at a time.

    Those start at once. Work that calls `each` again runs that part in its own thread, so nesting
    cannot deadlock.
    """
    workers = count()
    if workers == 1:
        return map(work, items)
    return _pool(workers, os.getpid()).map(work, items, buffersize=ahead * workers)


def ahead[Item](items: Iterator[Item], most: int) -> Iterator[Item]:
    """The same items, of which a thread of their own makes up to `most` before they are asked for."""
    if count() == 1:
        yield from items
        return
    end = object()
    maker = ThreadPoolExecutor(1, "bovid-ahead")
    try:
        pending = deque(maker.submit(next, items, end) for _ in range(most))
        while (item := pending.popleft().result()) is not end:
            pending.append(maker.submit(next, items, end))
            yield cast(Item, item)
    finally:
        maker.shutdown(cancel_futures=True)


def split(work: Callable[[slice], object], length: int, smallest: int = 1) -> None:
    """Cover `range(length)` with one slice for each thread, none shorter than `smallest`."""
    parts = min(count(), length // smallest)
    if parts <= 1:
        work(slice(0, length))
        return
    edges = [length * part // parts for part in range(parts + 1)]
    list(each(work, starmap(slice, pairwise(edges))))
