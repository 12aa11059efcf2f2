"""An image that crashes a process fails alone.

A file notes each start on an image until the work ends. What is still noted after a restart was in
hand at a crash. Such an image is then worked on alone, so that only the culprit is noted again.
"""

import hashlib
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from benthoscope.errors import CrashingImageError, SidecarCrashedError

_MAX_CRASHES = 3
# A suspect may be a video of hours, which must not hold up everything else.
_ALONE_S = 60
# The cause may have been mended by then.
_FORGOTTEN_AFTER_S = 24 * 3600


class Quarantine:
    def __init__(self) -> None:
        self._folder: Path | None = None
        self._in_hand: Counter[str] = Counter()
        self._changed = threading.Condition()
        self._suspects = 0  # that wait, or are in hand
        self._alone_until = 0.0

    def keep_in(self, folder: Path) -> None:
        """The folder must outlast a crash. Until it is named, nothing is noted."""
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder

    @contextmanager
    def handling(self, image: str) -> Iterator[None]:
        name = hashlib.sha256(image.encode()).hexdigest()
        with self._changed:
            crashes = self._starts(name) - self._in_hand[name]
            if crashes >= _MAX_CRASHES:
                raise CrashingImageError(f"it crashed the service {crashes} times")
            is_suspect = crashes > 0
            self._suspects += is_suspect
            if is_suspect:
                self._alone_until = time.monotonic() + _ALONE_S
            self._changed.wait_for(
                lambda: not (self._in_hand.total() if is_suspect else self._suspects),
                max(self._alone_until - time.monotonic(), 0),
            )
            self._in_hand[name] += 1
        try:
            self._note(name, crashes)
            yield
            crashes = 0
        except SidecarCrashedError:
            crashes += 1
            raise
        finally:
            with self._changed:
                self._in_hand -= Counter([name])
                self._suspects -= is_suspect
                self._changed.notify_all()
            self._note(name, crashes)

    def let_go(self) -> None:
        """The process is about to end on purpose, and no image is to blame."""
        with self._changed:
            for name, count in self._in_hand.items():
                with suppress(OSError):
                    self._write(name, self._starts(name) - count)
            self._folder = None

    def _note(self, name: str, crashes: int) -> None:
        with self._changed:
            self._write(name, crashes + self._in_hand[name])

    def _starts(self, name: str) -> int:
        with suppress(FileNotFoundError):
            stat = (self._folder / name).stat() if self._folder else None
            if stat and time.time() < stat.st_mtime + _FORGOTTEN_AFTER_S:
                return stat.st_size
        return 0

    def _write(self, name: str, starts: int) -> None:
        if self._folder and starts > 0:
            (self._folder / name).write_bytes(bytes(starts))
        elif self._folder:
            (self._folder / name).unlink(missing_ok=True)


# A crash takes the whole process, so all of its services share one.
quarantine = Quarantine()
