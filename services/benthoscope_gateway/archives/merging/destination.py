"""Where a restore writes, in short transactions, and what it remembers between them."""

from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Protocol

from pydantic import BaseModel
from sqlalchemy.orm import Session

# Settling a region costs several times as much as writing a row.
ROWS_A_BATCH, REGIONS_A_BATCH = 500, 100


class Changes(BaseModel):
    """What a restore has written to one volume so far. Counts are by the name of the table."""

    added: Counter[str] = Counter()
    changed: Counter[str] = Counter()
    removed: Counter[str] = Counter()
    renamed_images: list[str] = []
    forked_job_ids: list[int] = []


class RestoreCheckpoint(BaseModel):
    """It is stored with every batch. Which rows remain is found by matching, and is not stored."""

    # Our ids of the new volumes, by the archive's. They are hidden until the restore is complete.
    hidden_ids: dict[int, int] = {}
    added_model_keys: set[str] = set()
    # Once a volume that was here has been changed, the restore can only go on to its end.
    is_merging: bool = False
    changes: dict[int, Changes] = {}  # by the archive's id of the volume
    restored_images: int = 0
    disputed_by_tree: int = 0
    label_notes: list[str] = []
    loss_note: str | None = None


class Database(Protocol):
    """The server's database as a task reaches it, or a copy of it for a rehearsal."""

    def reading(self) -> AbstractContextManager[Session]: ...

    def writing(self) -> AbstractContextManager[Session]: ...


class Progress(Protocol):
    def advance(self, rows: int) -> None: ...


class Destination:
    def __init__(self, db: Database, checkpoint: RestoreCheckpoint, progress: Progress) -> None:
        self._db, self.checkpoint, self._progress = db, checkpoint, progress
        self._shared: Session | None = None

    @contextmanager
    def reading(self) -> Iterator[Session]:
        with self._shared_or(self._db.reading()) as session:
            yield session

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """Write one batch. Other writers wait for it on SQLite, so it must be short."""
        with self._shared_or(self._db.writing()) as session:
            yield session

    @contextmanager
    def as_one_batch(self) -> Iterator[Session]:
        """Make all reading and writing in the block one transaction."""
        with self._db.writing() as self._shared:
            try:
                yield self._shared
            finally:
                self._shared = None

    def advance(self, rows: int) -> None:
        """Count rows as done. Call it between batches. It raises if the task was cancelled."""
        if self._shared is None:
            self._progress.advance(rows)

    @contextmanager
    def _shared_or(self, own: AbstractContextManager[Session]) -> Iterator[Session]:
        if self._shared:
            yield self._shared
        else:
            with own as session:
                yield session
