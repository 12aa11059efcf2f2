"""A replica works for one call at a time, since one fills its cores. Long calls give way."""

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

import grpc
from prometheus_client import Gauge

from benthoscope.errors import GaveWayError

_CALLS = Gauge("benthoscope_calls_in_line", "Calls that run, or wait for their turn", ["service"])


class Turns:
    """The queue of calls at one replica."""

    def __init__(self, service: str, turn_s: float) -> None:
        self._turn_s = turn_s
        self._line: deque[object] = deque()
        self._moved = threading.Condition()
        self._is_closed = False
        self._ends_at: float | None = None
        _CALLS.labels(service).set_function(lambda: self.calls)

    @property
    def calls(self) -> int:
        return len(self._line)

    @contextmanager
    def take(self, context: grpc.ServicerContext) -> Iterator[None]:
        """Wait for this call's turn, in order of arrival, and hold it for the block."""
        ticket = object()
        try:
            with self._moved:
                self._line.append(ticket)
                while self._line[0] is not ticket and context.is_active() and not self._is_closed:
                    self._moved.wait(1)
                if self._line[0] is not ticket or self._is_closed:
                    raise GaveWayError
                self._ends_at = None
            yield
        finally:
            with self._moved:
                self._line.remove(ticket)
                self._moved.notify_all()

    def is_over(self) -> bool:
        """Return whether the running call should give way to one that waits.

        The clock starts when this is first asked, so that getting started does not use a turn up.
        """
        self._ends_at = self._ends_at or time.monotonic() + self._turn_s
        return self._is_closed or (self.calls > 1 and time.monotonic() >= self._ends_at)

    def give_way_if_due(self) -> None:
        """Give way if the turn is over. Call it where the work can go on later, on any replica."""
        if self.is_over():
            raise GaveWayError

    def close(self) -> None:
        with self._moved:
            self._is_closed = True
            self._moved.notify_all()
