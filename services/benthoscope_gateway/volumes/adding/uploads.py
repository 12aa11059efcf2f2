"""Uploading files to a volume: choosing their names, and taking each in without overwriting."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path, PurePosixPath

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api import catalogue as api
from benthoscope.errors import ConflictError, UnreadableImageError
from benthoscope.images import file_kinds, folders
from benthoscope.storage.base import check_key
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import insert_missing
from benthoscope_gateway.db.locks import lock
from benthoscope_gateway.volumes.adding import deleted_images
from benthoscope_gateway.volumes.adding.deleted_images import DeletedImages
from benthoscope_gateway.volumes.adding.intake import Intake, distinct_name
from benthoscope_gateway.volumes.metadata.positions import place_images
from benthoscope_gateway.volumes.video import video_sources
from benthoscope_gateway.volumes.video.videos import VideoIntake
from benthoscope_gateway.volumes.volumes import record_outcome, record_skipped

_NOT_FINISHED = "the upload has not finished"
_LOOSE_FILES = "upload"
_SIZES_OF_A_COPY = 3
_KNOWN_CONTENT = api.SkipKind.COPY, api.SkipKind.DELETED


def plan_uploads(intake: Intake, new: api.NewUploads) -> api.UploadPlan:
    """Say which files to send, and under which names. List the others, and those not yet sent."""
    by_name = {folders.printable(file.name): file for file in new.files}
    listing = file_kinds.sort_files(by_name)
    folders.require_images(new.folder or "The upload", listing)
    stamps = {name: _stamp(by_name[name]) for name in listing.wanted}
    with intake.backends.db.reading() as session:
        taken, unsent = _stamps_in(session, intake.volume.id)
    lost = video_sources.names_without_file(intake.backends, intake.volume)
    prefix = _prefix(new.folder, stamps, taken, unsent)
    resumed = {} if new.folder else _resumed_names(stamps, unsent)
    has_stills = any(map(file_kinds.looks_like_image, listing.wanted))
    planned, skipped = [], [file.under(prefix) for file in listing.passed_over]
    awaited: dict[str, str] = {}
    for name, stamp in stamps.items():
        filename = resumed.get(name, prefix + name)
        is_known = taken.get(filename) == stamp
        try:
            folders.require_plain(filename)
            folders.require_size(by_name[name].size_bytes)
            if file_kinds.looks_like_video(name) and not is_known:
                folders.require_interval(new.frame_interval_s, has_stills)
        except UnreadableImageError as error:
            skipped.append(api.SkippedFile(filename=filename, reason=str(error)))
            continue
        is_known &= filename not in lost
        planned.append(api.PlannedFile(name=name, filename=filename, is_known=is_known))
        if not is_known:
            awaited[filename] = stamp
    skipped += [
        api.SkippedFile(filename=filename, reason=_NOT_FINISHED, kind=api.SkipKind.UNSENT)
        for filename in awaited
    ]
    with intake.backends.db.writing() as session:
        record_skipped(session, intake.volume.id, skipped, awaited)
    ignored_count = len(by_name) - len(listing.wanted) - len(listing.passed_over)
    return api.UploadPlan(
        files=planned, ignored_count=ignored_count, subfolder=prefix.rstrip("/") or None
    )


def record_failure(session: Session, volume_id: int, failure: api.FailedUpload) -> None:
    """Say why a file that is still awaited has not arrived. Its reply may only have been lost."""
    awaited = select(t.SkippedFile).filter_by(
        volume_id=volume_id, filename=failure.filename, kind=api.SkipKind.UNSENT
    )
    if entry := session.scalar(awaited):
        entry.reason = failure.reason


def _stamp(file: api.OfferedFile) -> str:
    return f"upload {file.size_bytes} {file.modified_ms}"


def _stamps_in(session: Session, volume_id: int) -> tuple[dict[str, str | None], dict[str, str]]:
    """Return the size and time of each file that the volume has, and of each that it awaits."""
    # A deleted image keeps its name, so that another dive's file does not pass for it.
    taken: dict[str, str | None] = {**DeletedImages(session, volume_id).stamps}
    images = select(t.Image.filename, t.Image.origin, t.Image.video_time_s)
    for filename, origin, video_time_s in session.execute(images.filter_by(volume_id=volume_id)):
        if video_time_s is None:
            taken[filename] = origin
        else:
            taken[filename.rpartition("/")[0]] = None
    for video in session.scalars(select(t.Video).filter_by(volume_id=volume_id)):
        if video.stamp is not None:
            taken[video.filename] = video.stamp
        elif video.size_bytes:
            # It has not been read to its end, so a file of its name is most likely the whole of it.
            taken.pop(video.filename, None)
    awaited = select(t.SkippedFile.filename, t.SkippedFile.stamp).filter_by(volume_id=volume_id)
    awaited = awaited.where(t.SkippedFile.kind != api.SkipKind.DELETED)
    return taken, {filename: stamp for filename, stamp in session.execute(awaited) if stamp}


def _prefix(
    folder: str | None,
    stamps: Mapping[str, str],
    taken: Mapping[str, str | None],
    unsent: Mapping[str, str],
) -> str:
    """Return the subfolder for these files: where they went before, or where no name is taken.

    All files of a dive go into one subfolder, even if only some of their names are taken.
    """
    free = []
    for prefix in _subfolders(folder, {name.partition("/")[0] for name in (*taken, *unsent)}):
        same = different = 0
        for name, stamp in stamps.items():
            filename = prefix + name
            if stamp in (taken.get(filename), unsent.get(filename)):
                same += 1
            elif filename in taken:
                different += 1
        if same > different or _are_copies(prefix, stamps, taken):
            return prefix
        if not different:
            free.append(prefix)
    return free[0]


def _are_copies(prefix: str, stamps: Mapping[str, str], taken: Mapping[str, str | None]) -> bool:
    """Return whether the files whose names are taken differ only in their times, as copies do.

    Uncompressed images all have one size, so only several different sizes are evidence.
    """
    sizes = {
        (_without_time(stamp), _without_time(taken[prefix + name] or ""))
        for name, stamp in stamps.items()
        if prefix + name in taken
    }
    return len(sizes) >= _SIZES_OF_A_COPY and all(new == old for new, old in sizes)


def _without_time(stamp: str) -> str:
    return stamp.rpartition(" ")[0]


def _subfolders(folder: str | None, in_use: set[str]) -> Iterator[str]:
    """Yield no subfolder, then the folder's name, then that with a number, until one is unused."""
    yield ""
    stem = folder if folder and folders.is_plain(folder) and "/" not in folder else _LOOSE_FILES
    for number in count(1 if stem == folder else 2):
        name = stem if number == 1 else f"{stem} {number}"
        yield f"{name}/"
        if name not in in_use:
            return


def _resumed_names(stamps: Mapping[str, str], unsent: Mapping[str, str]) -> dict[str, str]:
    """Return the names under which single files are awaited, from a folder that was cut short."""
    awaited = defaultdict(list)
    for filename, stamp in unsent.items():
        awaited[PurePosixPath(filename).name, stamp].append(filename)
    return {name: awaited[name, s][0] for name, s in stamps.items() if len(awaited[name, s]) == 1}


@dataclass(frozen=True)
class Uploader:
    """Takes in one uploaded file."""

    intake: Intake
    interval_s: float | None
    keeps_copies: bool  # whether content that the volume has under another name is added again
    renames: bool  # whether an image whose name is taken gets another, or is refused

    def upload(self, name: str, path: Path) -> api.Upload:
        check_key(name)
        backends, volume_id = self.intake.backends, self.intake.volume.id
        awaited = select(t.SkippedFile.stamp).filter_by(volume_id=volume_id, filename=name)
        awaited = awaited.where(t.SkippedFile.kind != api.SkipKind.DELETED)
        with backends.db.reading() as session:
            stamp = session.scalar(awaited)
        if reason := file_kinds.why_unsupported(name):
            skipped = api.SkippedFile(filename=name, reason=reason, kind=api.SkipKind.UNSUPPORTED)
            result = api.Upload(skipped=skipped)
        elif file_kinds.looks_like_video(name):
            result = self._video(name, path, stamp)
        else:
            result = self._image(name, path, stamp)
        with backends.db.writing() as session:
            if result.skipped and result.skipped.kind not in _KNOWN_CONTENT:
                record_skipped(session, volume_id, [result.skipped])
            else:
                record_outcome(session, volume_id, name, None)
        return result

    def _video(self, name: str, path: Path, stamp: str | None) -> api.Upload:
        writing = self.intake.backends.db.writing
        videos = VideoIntake(self.intake, writing, self.interval_s, keeps_copies=self.keeps_copies)
        outcome = videos.add(path, name, stamp)
        video_sources.keep_copy(self.intake.backends, self.intake.volume, path)
        result = api.Upload(frames=outcome.added, notes=[outcome.note] if outcome.note else [])
        if outcome.problem:
            result.skipped = api.SkippedFile(filename=name, reason=outcome.problem)
        elif outcome.known_as and not outcome.added:
            result.was_known, result.skipped = True, _as_copy(name, outcome.known_as)
        return result

    def _image(self, name: str, path: Path, stamp: str | None) -> api.Upload:
        db, sha256 = self.intake.backends.db, folders.file_hash(path)
        with db.reading() as session:
            known, filename = self._place(session, name, sha256)
            deleted = DeletedImages(session, self.intake.volume.id)
        if known is None and sha256 in deleted.hashes:
            reason, kind = deleted_images.REASON, api.SkipKind.DELETED
            return api.Upload(skipped=api.SkippedFile(filename=name, reason=reason, kind=kind))
        if known is None:
            try:
                row = self.intake.copy(path, filename)
            except UnreadableImageError as error:
                return api.Upload(skipped=api.SkippedFile(filename=name, reason=str(error)))
            with db.writing() as session:
                # Another upload may have brought the name or the content meanwhile.
                lock(session, t.Volume, self.intake.volume.id)
                known, filename = self._place(session, name, sha256)
                if known is None:
                    rows = [row | {"filename": filename, "origin": stamp}]
                    insert_missing(session, t.Image, rows)
                    store, volume_id = self.intake.backends.store, self.intake.volume.id
                    place_images(session, store, volume_id, t.Image.filename == filename)
        if known is None:
            image = api.Image.model_validate(self.intake.find(filename=filename))
            return api.Upload(image=image, notes=list(self.intake.remarks.notes()))
        image = api.Image.model_validate(known)
        return api.Upload(image=image, was_known=True, skipped=_as_copy(name, known.filename))

    def _place(self, session: Session, name: str, sha256: str) -> tuple[t.Image | None, str]:
        """Return the image that the volume has for this file, if any, and the name for the file."""
        images = select(t.Image).filter_by(volume_id=self.intake.volume.id).limit(1)
        namesake = session.scalar(images.filter_by(filename=name))
        if namesake and namesake.sha256 == sha256:
            return namesake, name
        if not self.keeps_copies and (copy := session.scalar(images.filter_by(sha256=sha256))):
            return copy, name
        if namesake is None:
            return None, name
        if not self.renames:
            raise ConflictError(
                f"The volume already has a different image named {name}. Put a folder's name in "
                "front of it, or set `rename`"
            )
        return self._place(session, distinct_name(name, sha256), sha256)


def _as_copy(name: str, known_as: str) -> api.SkippedFile | None:
    """Say under which other name the volume has a file. Repeating an upload needs no remark."""
    if name == known_as:
        return None
    reason = f"the volume has it already, as {known_as}"
    return api.SkippedFile(filename=name, reason=reason, kind=api.SkipKind.COPY)
