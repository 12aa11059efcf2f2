"""Working on several images at once: while one is decoded or in Python, others fill the cores."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from functools import cache
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each holds an image and a tile's features in memory. TensorFlow spreads over any further cores.
_MOST_THREADS = 6


@cache
def _thread_count() -> int:
    # It counts a container's share of the cores, but is slow to import.
    import joblib

    # One more than there are cores keeps them busy while a thread waits for the model server.
    return min(int(joblib.cpu_count()) + 1, _MOST_THREADS)


def overlapped(
    work: Callable[[Item], Result],
    items: Iterable[Item],
    alone: Callable[[Item], bool] = lambda _: False,
) -> Iterator[Result]:
    """Like `map`. It runs only a little ahead, so that a caller who stops early wastes little.

    An item that is worked on `alone` has the memory and the cores to itself.
    """
    pending: deque[Future[Result]] = deque()
    threads = ThreadPoolExecutor(_thread_count())
    try:
        for item in items:
            while pending and alone(item):
                yield pending.popleft().result()
            pending.append(threads.submit(copy_context().run, work, item))  # for the log
            if len(pending) > _thread_count() or alone(item):
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
    finally:
        threads.shutdown(cancel_futures=True)
