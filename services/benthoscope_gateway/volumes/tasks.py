"""Reading a folder into a volume, and finding a volume's images again in another folder."""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import repeat
from pathlib import Path
from typing import Self

from pydantic import BaseModel
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from benthoscope.api.accounts import Role
from benthoscope.api.jobs import Phase
from benthoscope.errors import ConflictError, UnavailableError, UnreadableImageError
from benthoscope.images.file_kinds import Listing, looks_like_image, looks_like_video
from benthoscope.images.folders import (
    file_hash,
    printable,
    require_plain,
)
from benthoscope.metadata.checks import Remarks
from benthoscope.storage.base import folder_id
from benthoscope.video.files import video_origin
from benthoscope.wording import counted, some_names
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import insert_missing, update_rows
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.tasks.attempt import Attempt
from benthoscope_gateway.tasks.kinds import Queue, TaskKind
from benthoscope_gateway.volumes.adding.intake import Intake
from benthoscope_gateway.volumes.adding.sources import Source, granted_to, open_source, path_of
from benthoscope_gateway.volumes.adding.stills import Outcome, StillReader
from benthoscope_gateway.volumes.metadata.positions import place_images
from benthoscope_gateway.volumes.video.video_sources import link_file
from benthoscope_gateway.volumes.video.videos import VideoIntake
from benthoscope_gateway.volumes.volumes import (
    VOLUME_SERIES,
    image_count,
    record_outcome,
    record_outcomes,
    record_skipped,
)

# Each step reads the whole listing, so a large folder has larger steps.
_SMALLEST_STEP, _MOST_STEPS = 2000, 50
_FILES_A_TRANSACTION, _GATHERING_S = 500, 0.5
_MAX_NOTES = 20


class ReadingParameters(BaseModel):
    folder: str | None = None  # By default, the volume's own.
    granted: list[str] | None = None  # What the project may read. An operator needs no grant.
    frame_interval_s: float | None = None
    images_before: int | None = None  # It is set when a folder is added to a volume.

    @classmethod
    def of(cls, source: Source, frame_interval_s: float | None = None) -> Self:
        granted = None if source.granted is None else list(source.granted)
        return cls(folder=source.location, granted=granted, frame_interval_s=frame_interval_s)


class IngestCheckpoint(BaseModel):
    prefix: str | None = None  # It is put in front of the names of the folder's files.
    notes: list[str] = []  # about the clocks of the first videos that need one
    note_count: int = 0
    copies: list[str] = []  # the first files whose content the volume has under another name
    copy_count: int = 0
    remarks: Remarks = Remarks()

    def add(self, filename: str, outcome: Outcome) -> None:
        if outcome.note:
            self.notes = [*self.notes, outcome.note][:_MAX_NOTES]
            self.note_count += 1
        if outcome.is_copy:
            self.copies = [*self.copies, filename][:_MAX_NOTES]
            self.copy_count += 1
        if outcome.remarks:
            self.remarks.take_from(outcome.remarks)

    def closing_notes(self) -> list[str]:
        notes = list(self.notes)
        if more := self.note_count - len(notes):
            notes.append(f"Frames of {counted(more, 'more video')} lack a clock time too")
        if self.copy_count:
            notes.append(
                f"Passed over {counted(self.copy_count, 'file')} that the volume has under another "
                f"name: {some_names(self.copies, self.copy_count)}"
            )
        return [*notes, *self.remarks.notes()]


class RelinkCheckpoint(BaseModel):
    has_found_any: bool = False
    is_own_folder: bool = False


def _renew_grants(session: Session, caller: Caller, task: t.Task) -> None:
    """A retry may read what the person who retries may read now."""
    parameters = INGEST.parameters_of(task)
    parameters.granted = granted_to(session, caller)
    INGEST.save_parameters(task, parameters)


INGEST: TaskKind[ReadingParameters, IngestCheckpoint] = TaskKind(
    name="ingest",
    title="Reading images",
    queue=Queue.INGEST,
    role=Role.ADMIN,
    parameters=ReadingParameters,
    checkpoint=IngestCheckpoint,
    series=VOLUME_SERIES,
    on_retry=_renew_grants,
)
RELINK = TaskKind(
    name="relink",
    title="Looking for the images",
    queue=Queue.INGEST,
    role=Role.ADMIN,
    parameters=ReadingParameters,
    checkpoint=RelinkCheckpoint,
    series=VOLUME_SERIES,
    on_retry=_renew_grants,
)


class _FileBatch:
    """The next batch of files in a task's folder. Iterating gives each with its number."""

    def __init__(self, attempt: Attempt) -> None:
        with attempt.transaction() as (_, task):
            self.volume, self._start = task.volume, task.done
            self.parameters = ReadingParameters.model_validate(task.parameters)
            self.follows_a_crash = task.interruptions > 0
            listing_key = f"{task.key}/files.json"
        self._backends = attempt.backends
        location = self.parameters.folder or self.volume.folder or ""
        self.source = open_source(self._backends, location, self.parameters.granted)
        self.intake = Intake(self._backends, self.volume, attempt.check_in)
        # The listing is fixed once, so that a count of files done means the same after a restart.
        if not self._backends.store.exists(listing_key):
            self._backends.store.put(listing_key, json.dumps(self.listing.wanted).encode())
        self.names: list[str] = json.loads(self._backends.store.get(listing_key))
        size = max(_SMALLEST_STEP, len(self.names) // _MOST_STEPS)
        self.stop = min(self._start + size, len(self.names))
        self._attempt = attempt
        self.videos = VideoIntake(
            self.intake,
            self._writing,
            self.parameters.frame_interval_s,
            has_stills=any(map(looks_like_image, self.names)),
            # A new volume has all files of its folder, also those that are copies of each other.
            keeps_copies=self.parameters.images_before is None,
        )

    @cached_property
    def listing(self) -> Listing:
        return self.source.listing()

    def __iter__(self) -> Iterator[tuple[int, str]]:
        return enumerate(self.names[self._start : self.stop], start=self._start + 1)

    @contextmanager
    def _writing(self) -> Iterator[Session]:
        with self._attempt.transaction() as (session, _):
            yield session

    def adopt(self, name: str) -> str:
        return self.source.adopt(self.volume, name)

    def link_video(self, name: str) -> None:
        """Have the volume's video with this file's content played from it, if there is one."""
        with suppress(UnreadableImageError), self.source.video_file(name) as file:
            link_file(self._backends, self.volume, file, lambda: self.adopt(name))


@INGEST.step(Phase.INGEST)
def ingest(attempt: Attempt) -> None:
    batch = _FileBatch(attempt)
    with attempt.transaction() as (_, task):
        prefix = INGEST.checkpoint_of(task).prefix
    if prefix is None:
        prefix = _filename_prefix(attempt, batch)
        passed_over = [file.under(prefix) for file in batch.listing.passed_over]
        with attempt.transaction() as (session, task):
            record_skipped(session, batch.volume.id, passed_over)
            INGEST.save_checkpoint(task, IngestCheckpoint(prefix=prefix))
    names = [name for _, name in batch]
    is_adding = batch.parameters.images_before is not None
    stills = StillReader(batch.intake, batch.source, prefix, names, is_adding)
    # After a crash, each file is stored before the next is begun, so that no progress is lost.
    early = repeat(None) if batch.follows_a_crash else stills.read_ahead(names)
    pending: list[tuple[str, Outcome]] = []
    store_at = time.monotonic() + _GATHERING_S
    for (done, name), outcome in zip(batch, early, strict=False):
        is_due = len(pending) == _FILES_A_TRANSACTION or time.monotonic() > store_at
        if pending and (outcome is None or is_due):
            _store(attempt, batch, pending, done - 1)
            pending, store_at = [], time.monotonic() + _GATHERING_S
        if outcome is None and looks_like_video(name):
            outcome = _add_video(batch, name, prefix + name)
        pending.append((prefix + name, stills.once(outcome or stills.read(name))))
    _store(attempt, batch, pending, batch.stop)


def _store(
    attempt: Attempt, batch: _FileBatch, outcomes: Sequence[tuple[str, Outcome]], done: int
) -> None:
    """Store what has become of some files, which are given by their names in the volume."""
    problems = {
        printable(filename): outcome.problem
        for filename, outcome in outcomes
        if outcome.row or outcome.problem or looks_like_video(filename)
    }
    origins = {key: {"origin": stamp} for _, o in outcomes for key, stamp in o.origins.items()}
    with attempt.transaction() as (session, task):
        insert_missing(session, t.Image, [outcome.row for _, outcome in outcomes if outcome.row])
        is_new = t.Image.filename.in_([o.row["filename"] for _, o in outcomes if o.row])
        place_images(session, attempt.backends.store, batch.volume.id, is_new)
        update_rows(session, t.Image, origins)
        record_outcomes(session, batch.volume.id, problems)
        checkpoint = INGEST.checkpoint_of(task)
        for filename, outcome in outcomes:
            checkpoint.add(filename, outcome)
        checkpoint.remarks.take_from(batch.intake.remarks)
        INGEST.save_checkpoint(task, checkpoint)
        attempt.report(task, done, len(batch.names))
        if done == len(batch.names):
            notes, before = checkpoint.closing_notes(), batch.parameters.images_before
            if before is not None:
                added = image_count(session, batch.volume.id) - before
                notes.insert(0, f"Added {counted(added, 'image')}")
            task.notes = notes
            attempt.finish_phase(task)


def _add_video(batch: _FileBatch, name: str, filename: str) -> Outcome:
    try:
        require_plain(name)
        with suppress(UnreadableImageError):  # Opening the file gives the better reason.
            if batch.videos.is_unchanged(filename, batch.source.stamp(name)):
                batch.link_video(name)
                return Outcome()
        with batch.source.file(name) as path:
            video = batch.videos.add(path, filename, batch.source.stamp(name))
    except UnreadableImageError as error:
        return Outcome(problem=str(error))
    batch.link_video(name)
    is_copy = video.known_as not in (None, filename) and not (video.added or video.problem)
    return Outcome(problem=video.problem, note=video.note, is_copy=is_copy)


def _filename_prefix(attempt: Attempt, batch: _FileBatch) -> str:
    """Return what to put before a folder's file names, as if it lay in the volume's own folder."""
    folder = batch.source.path
    own = path_of(batch.volume.folder) if batch.volume.folder else None
    if own and folder.is_relative_to(own):
        return "".join(f"{part}/" for part in folder.relative_to(own).parts)
    # Many folders are called "images", so it takes as much of its path as tells it from others.
    parts = [*reversed(folder.parts[1:] or ["drive"]), folder_id(folder)]
    images = select(t.Image.key).filter_by(volume_id=batch.volume.id).limit(1)
    prefix = ""
    with attempt.backends.db.reading() as session:
        for part in parts:
            prefix = f"{part}/{prefix}"
            under = images.where(t.Image.filename.startswith(prefix, autoescape=True))
            from_here = under.where(t.Image.key.contains(batch.source.key_part, autoescape=True))
            if session.scalar(from_here) or not session.scalar(under):
                break
    return prefix


@RELINK.step(Phase.RELINK)
def relink(attempt: Attempt) -> None:
    batch, store = _FileBatch(attempt), attempt.backends.store
    volume = batch.volume
    with attempt.backends.db.reading() as session:
        first_id = session.scalar(select(func.min(t.Image.id)).filter_by(volume_id=volume.id))
    for done, name in batch:
        is_video = looks_like_video(name)
        content: dict[str, str] = {}
        with suppress(UnreadableImageError), batch.source.file(name) as path:
            content = {"origin": video_origin(path)} if is_video else {"sha256": file_hash(path)}
        if is_video:
            batch.link_video(name)
        known = batch.intake.find(**content) if content else None
        is_copy = known and known.key.startswith(volume.key) and store.exists(known.key)
        key = batch.adopt(name) if known and not is_copy and not is_video else None
        with attempt.transaction() as (session, task):
            same = select(t.Image).filter_by(volume_id=volume.id, **content)
            for image in session.scalars(same).all() if known else ():
                image.key = key or image.key
                record_outcome(session, volume.id, image.filename, None)
                # The volume's own folder is the one that has its first image, as before.
                had_name = image.filename.rpartition("/")[0] if is_video else image.filename
                checkpoint = RELINK.checkpoint_of(task)
                checkpoint.has_found_any = True
                if image.id == first_id and had_name == name:
                    checkpoint.is_own_folder = True
                RELINK.save_checkpoint(task, checkpoint)
            attempt.report(task, done, len(batch.names))
    if batch.stop == len(batch.names):
        _finish_relinking(attempt, batch)


def _finish_relinking(attempt: Attempt, batch: _FileBatch) -> None:
    def is_readable(key: str) -> bool:
        with suppress(UnavailableError):
            return attempt.backends.store.exists(key)
        return False

    with attempt.backends.db.reading() as session:
        keys = session.scalars(select(t.Image.key).filter_by(volume_id=batch.volume.id)).all()
    readable = sum(map(is_readable, keys))
    with attempt.transaction() as (_, task):
        checkpoint = RELINK.checkpoint_of(task)
        if not checkpoint.has_found_any:
            raise ConflictError(f"None of the volume's images is in {batch.source.location}")
        own = path_of(task.volume.folder) if task.volume.folder else None
        lacks_own_folder = not own or (isinstance(own, Path) and not own.is_dir())
        if checkpoint.is_own_folder or (lacks_own_folder and readable == len(keys)):
            task.volume.folder = batch.source.location
        task.notes = [f"{readable:,} of the volume's {counted(len(keys), 'image')} can now be read"]
        attempt.finish_phase(task)
