"""The files of temporary tasks: what was uploaded, what they made, and when both are deleted.

They lie in the object store, so that any gateway can take a task over or serve its result.
"""

import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from sqlalchemy import delete, select

from benthoscope.api.jobs import TaskState
from benthoscope.errors import InvalidInputError, LossError, TooLargeError
from benthoscope.storage import ObjectStore
from benthoscope.storage.base import CHUNK_BYTES
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import now, unique_name
from benthoscope_gateway.tasks.states import Download, outcome_of

PREFIX = "tasks"
_RESULTS_KEPT = timedelta(days=1)
_UNFINISHED_KEPT = timedelta(days=7)
_REFUSALS = InvalidInputError.code, LossError.code, TooLargeError.code


def folder_of(task_name: str) -> str:
    return f"{PREFIX}/{task_name}"


def key_of(task: t.Task, name: str) -> str:
    """Return the key for an object that is needed only until the task has done its work."""
    return f"{_working_folder(task.name)}/{name}"


def result_key_of(task: t.Task, name: str) -> str:
    """Return the key for an object that is kept for as long as the task is."""
    return f"{folder_of(task.name)}/result/{name}"


def keep_input(store: ObjectStore, task_name: str, upload: bytes | Path) -> None:
    if isinstance(upload, bytes):
        store.put(_input_key(task_name), upload)
    else:
        with upload.open("rb") as file:
            store.put_file(_input_key(task_name), file)


def read_input(backends: Backends, task: t.Task) -> bytes:
    return backends.store.get(_input_key(task.name))


@contextmanager
def local_input(backends: Backends, task: t.Task) -> Iterator[Path]:
    """Give the upload as a file on this machine, which must not be changed."""
    with TemporaryDirectory(dir=backends.scratch) as folder:
        path = Path(folder, "input")
        backends.store.copy_to(_input_key(task.name), path)
        yield path


def keep_output(
    backends: Backends,
    task: t.Task,
    content: IO[bytes] | Iterator[bytes],
    filename: str,
    headers: Mapping[str, str] | None = None,
) -> Download:
    """Store a whole file, or a stream of chunks. Pass the result to `Attempt.finish_phase`."""
    if hasattr(content, "seek") and hasattr(content, "read"):
        content.seek(0)
        content = iter(partial(content.read, CHUNK_BYTES), b"")
    # An attempt that has been taken over may still be writing, so each uses a key of its own.
    key = result_key_of(task, unique_name())
    stream = _ChunkStream(content)
    backends.store.put_file(key, io.BufferedReader(stream))
    return Download(key=key, filename=filename, size=stream.size, headers=dict(headers or {}))


def was_refused(task: t.Task) -> bool:
    """Return whether the task failed because of what it was asked, so that a retry is no use."""
    problem = outcome_of(task).problem
    return problem is not None and problem.code in _REFUSALS


def _is_final(task: t.Task) -> bool:
    return task.state == TaskState.SUCCEEDED or was_refused(task)


def release_input(store: ObjectStore, task: t.Task) -> None:
    """Delete the upload and the working files of a task that will not run again."""
    if _is_final(task):
        store.delete_under(_working_folder(task.name))


def discard(backends: Backends, task: t.Task) -> None:
    """Delete a task that has ended, with its files."""
    # The files go first, so that the row is still there to find them by if the store is down.
    backends.store.delete_under(folder_of(task.name))
    with backends.db.writing() as session:
        session.execute(delete(t.Task).filter_by(id=task.id, attempt=task.attempt))


def discard_expired(backends: Backends, temporary_kinds: Sequence[str]) -> None:
    """Keep a result for a day, and a task that can still be retried for a week."""
    ended = select(t.Task).where(
        t.Task.kind.in_(temporary_kinds), t.Task.ended_at < now() - _RESULTS_KEPT
    )
    with backends.db.reading() as session:
        tasks = session.scalars(ended).all()
    for task in tasks:
        if _is_final(task) or (task.ended_at and task.ended_at < now() - _UNFINISHED_KEPT):
            discard(backends, task)


def _working_folder(task_name: str) -> str:
    return f"{folder_of(task_name)}/work"


def _input_key(task_name: str) -> str:
    return f"{_working_folder(task_name)}/input"


class _ChunkStream(io.RawIOBase):
    """Lets the object store read a stream of chunks as a file, and counts its bytes."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = filter(None, chunks)
        self._rest = memoryview(b"")
        self.size = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        self._rest = self._rest or memoryview(next(self._chunks, b""))
        count = min(len(buffer), len(self._rest))
        buffer[:count] = self._rest[:count]
        self._rest = self._rest[count:]
        self.size += count
        return count
