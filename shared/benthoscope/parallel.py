"""Working on two images at once: while one is decoded or in Python, the other fills the cores."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_THREADS = 2


def overlapped(
    work: Callable[[Item], Result],
    items: Iterable[Item],
    alone: Callable[[Item], bool] = lambda _: False,
) -> Iterator[Result]:
    """Like `map`. It runs only a little ahead, so that a caller who stops early wastes little.

    An item that is worked on `alone` has the memory and the cores to itself.
    """
    pending: deque[Future[Result]] = deque()
    threads = ThreadPoolExecutor(_THREADS)
    try:
        for item in items:
            while pending and alone(item):
                yield pending.popleft().result()
            pending.append(threads.submit(copy_context().run, work, item))  # for the log
            if len(pending) > _THREADS or alone(item):
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
    finally:
        threads.shutdown(cancel_futures=True)
