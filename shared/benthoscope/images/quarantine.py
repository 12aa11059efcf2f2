"""Finds the image that crashes a process, so that only that image fails.

Each image has a marker file while it is being processed, whose size counts the starts on it. A
marker that is found after a restart shows that the image was being processed during a crash. Such a
suspect is then processed alone, so that a further crash counts only against the culprit.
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
# The cause may have been fixed by then.
_FORGOTTEN_AFTER_S = 24 * 3600


class Quarantine:
    def __init__(self) -> None:
        self._folder: Path | None = None
        self._in_progress: Counter[str] = Counter()
        self._changed = threading.Condition()
        self._suspects = 0  # How many suspects are waiting or being processed.
        self._alone_until = 0.0

    def keep_in(self, folder: Path) -> None:
        """Keep the markers in a folder that survives a crash. Until then there are none."""
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder

    @contextmanager
    def handling(self, image: str) -> Iterator[None]:
        """Mark an image as being processed. Refuse it if it has crashed the process too often."""
        name = hashlib.sha256(image.encode()).hexdigest()
        with self._changed:
            crashes = self._starts(name) - self._in_progress[name]
            if crashes >= _MAX_CRASHES:
                raise CrashingImageError(f"it crashed the service {crashes} times")
            is_suspect = crashes > 0
            self._suspects += is_suspect
            if is_suspect:
                self._alone_until = time.monotonic() + _ALONE_S
            self._changed.wait_for(
                lambda: not (self._in_progress.total() if is_suspect else self._suspects),
                max(self._alone_until - time.monotonic(), 0),
            )
            self._in_progress[name] += 1
        try:
            self._mark(name, crashes)
            yield
            crashes = 0
        except SidecarCrashedError:
            crashes += 1
            raise
        finally:
            with self._changed:
                self._in_progress -= Counter([name])
                self._suspects -= is_suspect
                self._changed.notify_all()
            self._mark(name, crashes)

    def unmark_all(self) -> None:
        """Remove the current marks, because the process is about to end on purpose."""
        with self._changed:
            for name, count in self._in_progress.items():
                with suppress(OSError):
                    self._write(name, self._starts(name) - count)
            self._folder = None

    def _mark(self, name: str, crashes: int) -> None:
        with self._changed:
            self._write(name, crashes + self._in_progress[name])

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
