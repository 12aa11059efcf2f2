"""A request that works for long holds a thread, so one user may have only a few at once."""

from collections import defaultdict
from collections.abc import AsyncIterator

import anyio
from fastapi import Depends, Request

from benthoscope.errors import TooManyRequestsError

_AT_ONCE = 4
_MAX_WAITING = 1000
_by_user: dict[int, anyio.Semaphore] = defaultdict(lambda: anyio.Semaphore(_AT_ONCE))


async def _limit_per_user(request: Request) -> AsyncIterator[None]:
    own = _by_user[request.state.identity.user_id]
    if own.statistics().tasks_waiting >= _MAX_WAITING:
        raise TooManyRequestsError(f"{_MAX_WAITING:,} of your requests are waiting already")
    async with own:
        yield


LONG = [Depends(_limit_per_user)]
