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
from benthoscope_gateway.annotations.pulled_copies import began_here
from benthoscope_gateway.annotations.verdicts import verdicts_by_region
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import now
from benthoscope_gateway.db.database import insert_missing
from benthoscope_gateway.exchange.annotation_writer import Source
from benthoscope_gateway.exchange.imports import import_marks
from benthoscope_gateway.exchange.links import (
    images_by_our_names,
    links_of_the_deleted,
    links_on,
    remember,
)
from benthoscope_gateway.exchange.remote_survey import Listing, RemoteImage, RemoteSurvey, origin_of
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.remote.web import RefusedError, UncertainError
from benthoscope_gateway.sync import clients, label_choices
from benthoscope_gateway.sync.connections import SyncParameters, decrypt
from benthoscope_gateway.sync.pushing import Change, plan_push, require_mapped
from benthoscope_gateway.tasks.attempt import Attempt
from benthoscope_gateway.tasks.kinds import Nothing, Queue, TaskKind
from benthoscope_gateway.volumes.deleted_images import DeletedImages
from benthoscope_gateway.volumes.intake import Intake, Row
from benthoscope_gateway.volumes.time_zones import in_time_zone
from benthoscope_gateway.volumes.volumes import VOLUME_SERIES, record_outcome

_MAX_FAILURES_IN_A_ROW = 5
_LINKS_AT_ONCE = 200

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
        listed = survey.images()
        with backends.db.reading() as session:
            images = images_by_our_names(session, volume.id, survey, listed)
            lacking = _images_to_download(session, backends.store, volume, images)
            skipped = select(t.SkippedFile.filename).filter_by(volume_id=volume.id)
            skipped_before = set(session.scalars(skipped))
        remarks = _download_all(attempt, survey, volume, lacking, skipped_before)
        listing = survey.annotations(images, with_ours=False)
        with backends.db.reading() as session:
            _leave_out_the_deleted(session, survey.target, volume.id, listing)
        source = Source(survey.web.site, target=survey.target, listing=listing)
    result = import_marks(attempt, caller, volume, listing.marked, source)
    with attempt.transaction() as (_, task):
        task.notes = [
            f"Has {result.images:,} of {counted(len(images), 'image')} and "
            f"{counted(result.labels, 'label')}. Added {counted(result.added, 'annotation')}; "
            f"{result.known:,} {'was' if result.known == 1 else 'were'} here already",
            *remarks.notes(),
            *result.notes,
        ]
        attempt.finish_phase(task)


def _leave_out_the_deleted(session: Session, target: str, volume_id: int, listing: Listing) -> None:
    """Drop annotations that were deleted here. A push deletes nothing, so they would come back."""
    deleted = links_of_the_deleted(session, target, volume_id)
    deleted = {key: region for key, region in deleted.items() if key in listing.label_ids}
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
    count = len(taken_back) + rejected
    if count:
        marked.notes.append(
            f"The server still has {counted(count, 'annotation')} that you have deleted here. "
            "A pull does not bring those back"
        )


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
            if failures == _MAX_FAILURES_IN_A_ROW:
                raise
            reason = str(error)
        with attempt.transaction() as (session, task):
            insert_missing(session, t.Image, rows)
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
        pusher = _Pusher(attempt, survey, request)
        while not pusher.send_what_is_missing():
            pass
    with attempt.transaction() as (_, task):
        attempt.finish_phase(task)


class _Pusher:
    """Sends changes. The other server accepts duplicates, so only what it lacks is sent again."""

    def __init__(self, attempt: Attempt, survey: RemoteSurvey, request: Push) -> None:
        self._attempt, self._survey, self._request = attempt, survey, request
        self._total: int | None = None
        self._failures, self._left = 0, 0
        self._notes: list[str] = []

    def send_what_is_missing(self) -> bool:
        """Return False if a write went unanswered, so that the server must be asked again."""
        volume = self._volume_after_pending_write()
        plan, changes = plan_push(
            self._attempt.backends, volume, self._survey, self._request, self._attempt.check_in
        )
        require_mapped(plan)
        due = [change for change in changes if change.missing]
        left = sum(len(change.missing) for change in due) + plan.moved
        if left != self._left:  # There has been progress since the last failure.
            self._failures, self._left = 0, left
        with self._attempt.transaction() as (session, task):
            if self._total is None:
                self._total = left
                sent = counted(plan.new, "annotation")
                summary = f"{sent} sent, {plan.relabelled:,} given a label"
                if plan.moved:
                    summary += f", {plan.moved:,} moved"
                self._notes = [f"{summary}, {plan.already_there:,} there already", *plan.notes]
            label_choices.keep(session, volume.id, self._survey.target, self._request.labels)
        try:
            # Moves come first. Once a link has passed to a region that was drawn anew, nothing
            # shows any more that the shape over there is one of ours.
            for change in changes:
                if change.annotation and change.move_to:
                    self._survey.move(change.annotation, change.move_to)
                    left -= 1
                    self._report(left)
            for start in range(0, len(changes), _LINKS_AT_ONCE):
                self._record_links(changes[start : start + _LINKS_AT_ONCE])
            new = [change for change in due if not change.annotation]
            size = self._survey.batch_size
            for start in range(0, len(new), size):
                self._send(new[start : start + size], left)
                left -= len(new[start : start + size])
            for change in due:
                while change.missing:
                    self._send([change], left)
                    left -= 1
        except UncertainError:
            self._failures += 1
            if self._failures == _MAX_FAILURES_IN_A_ROW:
                raise
            return False
        with self._attempt.transaction() as (_, task):
            task.notes = self._notes
        return True

    def _record_links(self, changes: Sequence[Change]) -> None:
        """Record which of the other server's annotations these regions have turned out to be."""
        target = self._survey.target
        region_ids = [change.region_id for change in changes]
        region_ids += [change.replaces for change in changes if change.replaces]
        with self._attempt.transaction() as (session, _):
            links = links_on(session, target, t.Region.id.in_(region_ids))
            for change in changes:
                if change.replaces in links:
                    session.delete(links.pop(change.replaces))
                if change.annotation:
                    remember(
                        session, links, target, change.region_id, change.annotation, change.present
                    )

    def _send(self, batch: Sequence[Change], left: int) -> None:
        """Send the first missing label of each change."""
        with self._attempt.transaction() as (_, task):
            task.volume.unconfirmed_write_at, volume_id = now(), task.volume_id
        # What comes of it goes on record even if the push is cancelled meanwhile.
        try:
            if batch[0].annotation:
                self._survey.attach(batch[0].annotation, batch[0].missing[0])
                ids = [batch[0].annotation]
            else:
                ids = self._survey.create([change.missing[0] for change in batch])
        except RemoteError as error:
            with self._attempt.backends.db.writing() as session:
                volume = session.get_one(t.Volume, volume_id)
                volume.unconfirmed_write_at = now() if isinstance(error, UncertainError) else None
            raise
        with self._attempt.backends.db.writing() as session:
            target, regions = self._survey.target, [change.region_id for change in batch]
            links = links_on(session, target, t.Region.id.in_(regions))
            for change, annotation in zip(batch, ids, strict=True):
                change.annotation, sent = annotation, change.missing.pop(0).label_id
                remember(session, links, target, change.region_id, annotation, [sent])
            session.get_one(t.Volume, volume_id).unconfirmed_write_at = None
        self._report(left - len(batch))

    def _report(self, left: int) -> None:
        with self._attempt.transaction() as (_, task):
            total = max(self._total or 0, self._left)
            self._attempt.report(task, total - left, total)

    def _volume_after_pending_write(self) -> t.Volume:
        """Return the volume, after giving an unanswered write time to finish over there."""
        with self._attempt.transaction() as (_, task):
            volume = task.volume
        if volume.unconfirmed_write_at:
            passed = (now() - volume.unconfirmed_write_at).total_seconds()
            self._attempt.pause(
                max(self._attempt.backends.settings.remote_timeout_s / 2 - passed, 0)
            )
        return volume
