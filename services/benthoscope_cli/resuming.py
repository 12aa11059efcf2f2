"""Keeps the work of a command that was interrupted, so that the same command can go on from there.

Each run has a folder under `unfinished/` in the data folder. The folder's name starts with a
fingerprint of everything that the result depends on, so a run finds earlier work only if its
images, input files and options are unchanged. The output is not part of the fingerprint, so a
result that could not be written can be written elsewhere.
"""

import hashlib
import io
import os
import shutil
import tempfile
import time
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

import filelock
from pydantic import BaseModel, ValidationError

from benthoscope.errors import InvalidInputError
from benthoscope.formats.files import bytes_of
from benthoscope.images.folders import printable
from benthoscope_cli.progress import say

MAX_KEPT_RUNS = 5
MAX_KEPT_DAYS = 30

# A path stands for an annotation file, and bytes for a model's archive.
Input = BaseModel | Path | bytes | str | float | None


@dataclass(frozen=True)
class Run:
    """A command that can be resumed, with the files and options that its result depends on."""

    command: str
    out: Path
    inputs: Sequence[Input]


class RunState(BaseModel):
    """What a run must remember. Its gateway knows everything else."""

    command: str = ""
    out: str = ""
    volume_id: int | None = None
    # A server that was set up afresh may have another volume under the same id.
    volume_created_at: datetime | None = None
    is_uploaded: bool = False


class RunFolder:
    """One run's folder, which is locked while a command works in it."""

    def __init__(self, path: Path) -> None:
        self.path, self.data_dir = path, path / "data"
        self._state_file = path / "run.json"
        self._lock = filelock.FileLock(path / "run.lock")
        try:
            self.state = RunState.model_validate_json(self._state_file.read_bytes())
            self.saved_at = self._state_file.stat().st_mtime
        except (OSError, ValidationError):
            self.state, self.saved_at = RunState(), 0.0

    def try_lock(self) -> bool:
        try:
            self._lock.acquire(timeout=0)
        except filelock.Timeout:
            return False
        return True

    def unlock(self) -> None:
        self._lock.release()

    def save(self) -> None:
        partial = self._state_file.with_suffix(".partial")
        partial.write_text(self.state.model_dump_json(), encoding="utf-8")
        partial.replace(self._state_file)

    def keep(self) -> None:
        """Leave the folder for a later run. Its age counts from now."""
        with suppress(OSError):
            os.utime(self._state_file)
        self.unlock()

    def remove(self) -> None:
        # The state goes first, so that a folder that is only half removed is never resumed.
        self._state_file.unlink(missing_ok=True)
        self.unlock()
        shutil.rmtree(self.path, ignore_errors=True)


def fingerprint(folder: Path, image_names: Sequence[str], inputs: Sequence[Input]) -> str:
    """Return a hash of the release, the inputs, and each image's name, size and time of change."""
    digest = hashlib.sha256(ascii((version("benthoscope"), str(folder))).encode())
    for name in image_names:
        digest.update(ascii((name, _file_facts(folder / name))).encode())
    for each in inputs:
        digest.update(ascii(_described(each)).encode())
    return digest.hexdigest()[:32]


@contextmanager
def temporary_run() -> Iterator[RunFolder]:
    """Give a folder for a run that is not kept, whatever happens."""
    with tempfile.TemporaryDirectory(prefix="benthoscope-") as path:
        yield RunFolder(Path(path))


@contextmanager
def resumable_run(run: Run, key: str, data_dir: Path) -> Iterator[RunFolder]:
    """Give the folder of an earlier run with this fingerprint, or else a new one.

    It is removed when the block succeeds, and kept if the block is interrupted or fails.
    """
    root = data_dir / "unfinished"
    try:
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        root.mkdir(mode=0o700, exist_ok=True)
        folder = _open(root, run, key)
    except OSError as error:
        say(f"This run cannot be resumed, because {root} cannot be written: {error.strerror}")
        folder = None
    if folder is None:
        with temporary_run() as temporary:
            yield temporary
        return
    try:
        yield folder
    except BaseException as error:
        # The same input would only be refused again.
        if isinstance(error, InvalidInputError) or folder.state.volume_id is None:
            with _root_lock(root):
                folder.remove()
        else:
            folder.keep()
            say("The work so far is kept. Run the command again to go on from there")
        raise
    with _root_lock(root):
        folder.remove()
        # Earlier tries at this output with other inputs are of no use any more.
        for other in _idle_folders(root):
            if (other.state.command, other.state.out) == (folder.state.command, folder.state.out):
                other.remove()
            other.unlock()


def _open(root: Path, run: Run, key: str) -> RunFolder:
    """Lock the folder to work in, and remove the runs that are too old or too many."""
    out = printable(str(run.out.resolve()))
    with _root_lock(root):
        idle = _idle_folders(root)
        matches = [f for f in idle if f.path.name.startswith(key) and f.state.volume_id]
        if matches:
            folder = matches[0]
            idle.remove(folder)
        else:
            folder = RunFolder(Path(tempfile.mkdtemp(prefix=f"{key}-", dir=root)))
            folder.try_lock()
            if any((f.state.command, f.state.out) == (run.command, out) for f in idle):
                say("The images, files or options differ from the unfinished run's. Starting anew")
        _prune(idle)
        folder.state.command, folder.state.out = run.command, out
        folder.save()
    return folder


def _prune(idle: Sequence[RunFolder]) -> None:
    """Remove all but the newest runs, leaving room for the one that starts now."""
    oldest_kept = time.time() - MAX_KEPT_DAYS * 24 * 3600
    kept = 0
    for folder in idle:
        if folder.state.volume_id is None:
            folder.remove()
        elif folder.saved_at < oldest_kept or kept == MAX_KEPT_RUNS - 1:
            say(f"Removed the old unfinished work of `{folder.state.command}`: {folder.state.out}")
            folder.remove()
        else:
            kept += 1
            folder.unlock()


def _idle_folders(root: Path) -> list[RunFolder]:
    """Lock and return the folders in which no command is working, newest first."""
    folders = [RunFolder(path) for path in root.iterdir() if path.is_dir()]
    folders.sort(key=lambda folder: folder.saved_at, reverse=True)
    return [folder for folder in folders if folder.try_lock()]


def _root_lock(root: Path) -> filelock.BaseFileLock:
    """Return the lock under which folders are made, chosen and removed."""
    return filelock.FileLock(root / "runs.lock")


def _file_facts(path: Path) -> tuple[int, int, bool] | None:
    try:
        stat = path.stat()
    except OSError:
        return None
    return stat.st_size, stat.st_mtime_ns, os.access(path, os.R_OK)


def _described(value: Input) -> object:
    if isinstance(value, BaseModel):
        return value.model_dump_json()
    if isinstance(value, Path):
        # The file's name is recorded as the author of its annotations.
        return value.resolve().name, _content_hashes(bytes_of(value))
    if isinstance(value, bytes):
        return _content_hashes(value)
    return value


def _content_hashes(content: bytes) -> list[tuple[str, int, int]] | str:
    """A zip records when it was packed, so it is described by its members' checksums."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return sorted((m.filename, m.file_size, m.CRC) for m in archive.infolist())
    except zipfile.BadZipFile:
        return hashlib.sha256(content).hexdigest()
