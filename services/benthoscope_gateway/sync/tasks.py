"""Pulling from another server, and pushing to it. Either can be interrupted, and goes on."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.accounts import Role
from benthoscope.api.exchange import Connection, Push
from benthoscope.api.jobs import Phase
from benthoscope.api.review import Status
from benthoscope.errors import ForbiddenError, InvalidInputError, RemoteError
from benthoscope.formats.names import match_filenames
from benthoscope.metadata.checks import Remarks, Stated, checked
from benthoscope.storage import ObjectStore
from benthoscope.wording import counted
from benthoscope_gateway.annotations.settling.pulled_copies import began_here
from benthoscope_gateway.annotations.verdicts import verdicts_by_region
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import insert_missing
from benthoscope_gateway.exchange.imports import import_marks
from benthoscope_gateway.exchange.links import (
    images_by_our_names,
    links_of_the_deleted,
    note_on_the_deleted,
)
from benthoscope_gateway.exchange.remote_survey import Listing, RemoteImage, RemoteSurvey, origin_of
from benthoscope_gateway.exchange.source import Source
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.remote.web import RefusedError
from benthoscope_gateway.sync import clients
from benthoscope_gateway.sync.biigle_videos import videos_of
from benthoscope_gateway.sync.connections import SyncParameters, decrypt
from benthoscope_gateway.sync.pulling_videos import pull_videos
from benthoscope_gateway.sync.pusher import MAX_FAILURES_IN_A_ROW, ImagePusher
from benthoscope_gateway.sync.track_pusher import TrackPusher
from benthoscope_gateway.tasks.attempt import Attempt
from benthoscope_gateway.tasks.kinds import Nothing, Queue, TaskKind
from benthoscope_gateway.volumes.adding.deleted_images import DeletedImages
from benthoscope_gateway.volumes.adding.intake import Intake, Row
from benthoscope_gateway.volumes.metadata.positions import place_images
from benthoscope_gateway.volumes.metadata.time_zones import in_time_zone
from benthoscope_gateway.volumes.volumes import VOLUME_SERIES, record_outcome

PULL = TaskKind(
    name="pull",
    title="Pulling from another server",
    queue=Queue.PULL,
    role=Role.ADMIN,
    parameters=SyncParameters,
    checkpoint=Nothing,
    series=VOLUME_SERIES,
)
PUSH = TaskKind(
    name="push",
    title="Pushing to another server",
    queue=Queue.PUSH,
    role=Role.ADMIN,
    parameters=SyncParameters,
    checkpoint=Nothing,
    series=VOLUME_SERIES,
)


@PULL.step(Phase.PULL)
def pull(attempt: Attempt) -> None:
    backends = attempt.backends
    with attempt.transaction() as (_, task):
        connection, volume = decrypt(backends.settings, task, Connection), task.volume
        caller = Caller(volume.project_id, PULL.parameters_of(task).agent_id)
    with clients.connect(connection, backends.settings, attempt.pause) as survey:
        if videos := videos_of(survey):
            listing, share, notes = pull_videos(attempt, volume, videos)
        else:
            listing, share, notes = _pull_images(attempt, volume, survey)
        source = Source(survey.web.site, target=survey.target, listing=listing)
    result = import_marks(attempt, caller, volume, listing.marked, source)
    with attempt.transaction() as (_, task):
        task.notes = [
            f"Has {share} and {counted(result.labels, 'label')}. "
            f"Added {counted(result.added, 'annotation')}; "
            f"{result.known:,} {'was' if result.known == 1 else 'were'} here already",
            *notes,
            *result.notes,
        ]
        attempt.finish_phase(task)


def _pull_images(
    attempt: Attempt, volume: t.Volume, survey: RemoteSurvey
) -> tuple[Listing, str, list[str]]:
    """Fetch the images that the volume lacks, and list the annotations.

    Also return a phrase for how many of the images the volume has, and notes on their metadata.
    """
    backends, listed = attempt.backends, survey.images()
    with backends.db.reading() as session:
        images = images_by_our_names(session, volume.id, survey, listed)
        lacking = _images_to_download(session, backends.store, volume, images)
        skipped = select(t.SkippedFile.filename).filter_by(volume_id=volume.id)
        skipped_before = set(session.scalars(skipped))
    remarks = _download_all(attempt, survey, volume, lacking, skipped_before)
    listing = survey.annotations(images, with_ours=False)
    with backends.db.reading() as session:
        _leave_out_the_deleted(session, survey.target, volume.id, listing)
        ours = session.scalars(select(t.Image.filename).filter_by(volume_id=volume.id)).all()
    present = match_filenames((image.name for image in images), ours)
    return listing, f"{len(present):,} of {counted(len(images), 'image')}", [*remarks.notes()]


def _leave_out_the_deleted(session: Session, target: str, volume_id: int, listing: Listing) -> None:
    """Drop annotations that were deleted here. A push deletes nothing, so they would come back."""
    linked = links_of_the_deleted(session, target, volume_id)
    deleted = {key: region for key, region in linked if key in listing.label_ids}
    history = verdicts_by_region(session, [region.id for region in deleted.values()])
    # A reject outranks an import, but an annotation that was taken back has no such protection.
    taken_back = {
        key
        for key, region in deleted.items()
        if region.status == Status.UNREVIEWED and began_here(history[region.id])
    }
    marked = listing.marked
    marked.marks = [mark for mark in marked.marks if mark.group not in taken_back]
    rejected = sum(region.status == Status.REJECTED for region in deleted.values())
    marked.notes += note_on_the_deleted(len(taken_back) + rejected)


def _images_to_download(
    session: Session, store: ObjectStore, volume: t.Volume, images: Sequence[RemoteImage]
) -> list[RemoteImage]:
    """Return the images to download, including those whose pixels an archive came without."""
    rows = session.execute(select(t.Image.filename, t.Image.key).filter_by(volume_id=volume.id))
    keys = {row.filename: row.key for row in rows}
    deleted = DeletedImages(session, volume.id).stamps
    images = [image for image in images if image.name not in deleted or image.name in keys]
    names = match_filenames((image.name for image in images), keys)

    def is_lost(name: str) -> bool:
        return name in keys and keys[name].startswith(volume.key) and not store.exists(keys[name])

    return [image for image in images if image.name not in names or is_lost(image.name)]


def _download_all(
    attempt: Attempt,
    survey: RemoteSurvey,
    volume: t.Volume,
    images: Sequence[RemoteImage],
    skipped_before: set[str],
) -> Remarks:
    """Download the images, and return what was left out of their metadata."""
    intake, failures = Intake(attempt.backends, volume, attempt.check_in), 0
    for done, image in enumerate(images, start=1):
        rows, reason = [], None
        try:
            rows, failures = [_download(intake, survey, image)], 0
        except (InvalidInputError, ForbiddenError, RefusedError) as error:
            reason = str(error)
        except RemoteError as error:
            # One broken file must not hold up the rest, but a dead link fails them all.
            if image.name not in skipped_before:
                failures += 1
            if failures == MAX_FAILURES_IN_A_ROW:
                raise
            reason = str(error)
        with attempt.transaction() as (session, task):
            insert_missing(session, t.Image, rows)
            added = t.Image.filename.in_([row["filename"] for row in rows])
            place_images(session, attempt.backends.store, volume.id, added)
            record_outcome(session, volume.id, image.name, reason)
            attempt.report(task, done, len(images))
    return intake.remarks


def _download(intake: Intake, survey: RemoteSurvey, image: RemoteImage) -> Row:
    with tempfile.TemporaryDirectory(dir=intake.backends.scratch) as folder:
        path = Path(folder, "image")
        facts = survey.download(image, path)
        row = intake.copy(path, image.name)
    metadata = checked(image.name, facts.stated or Stated(), intake.remarks)
    return (
        row
        | in_time_zone(metadata.model_dump(exclude_none=True), intake.volume.time_zone)
        | {"url": facts.url, "origin": origin_of(survey, image)}
    )


@PUSH.step(Phase.PUSH)
def push(attempt: Attempt) -> None:
    with attempt.transaction() as (_, task):
        request = decrypt(attempt.backends.settings, task, Push)
    with clients.connect(request.connection, attempt.backends.settings, attempt.pause) as survey:
        if videos := videos_of(survey):
            TrackPusher(attempt, videos, request).run()
        else:
            ImagePusher(attempt, survey, request).run()
    with attempt.transaction() as (_, task):
        attempt.finish_phase(task)
