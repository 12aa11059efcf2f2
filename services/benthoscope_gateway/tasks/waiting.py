"""Lets a request wait for a task without holding a thread."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass(frozen=True)
class _Waiter:
    task_id: int
    loop: asyncio.AbstractEventLoop
    woken: asyncio.Event


class Waiters:
    """The requests on this gateway that wait for a task."""

    def __init__(self) -> None:
        self._waiters: set[_Waiter] = set()

    @contextmanager
    def watching(self, task_id: int) -> Iterator[asyncio.Event]:
        """Give an event that is set when this gateway has ended the task."""
        waiter = _Waiter(task_id, asyncio.get_running_loop(), asyncio.Event())
        self._waiters.add(waiter)
        try:
            yield waiter.woken
        finally:
            self._waiters.remove(waiter)

    def wake(self, task_id: int) -> None:
        """Wake those who wait for the task. Any thread may call this."""
        for waiter in self._waiters.copy():
            if waiter.task_id == task_id:
                waiter.loop.call_soon_threadsafe(waiter.woken.set)
