"""Imports code when it is first needed, since imports are most of the time that a start takes."""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pkgutil import resolve_name
from typing import Any

# Two threads that import one package at once may each see it half done.
_ONE_AT_A_TIME = threading.RLock()


@contextmanager
def loading() -> Iterator[None]:
    """Run a block that makes objects which last as long as the process, as imports do.

    The garbage collector would walk through them again and again, and find nothing. So it pauses
    during the block, and leaves them alone afterwards.
    """
    with _ONE_AT_A_TIME:
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            yield
        finally:
            gc.freeze()
            if was_collecting:
                gc.enable()


@contextmanager
def uncollected() -> Iterator[None]:
    """Pause the garbage collector for a short block that makes and drops very many objects."""
    gc.disable()
    try:
        yield
    finally:
        # An import that began during the pause would otherwise keep the collector off for good.
        with _ONE_AT_A_TIME:
            gc.enable()


def load(path: str) -> Any:
    """Return what "package.module:name" names."""
    with loading():
        return resolve_name(path)
