"""Pulling a volume of videos: their files first, and then their annotations as tracks."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.review import Status
from benthoscope.errors import ForbiddenError, InvalidInputError, RemoteError
from benthoscope.formats.annotations.biigle_video import VideoAnnotation, add_annotations
from benthoscope.video.frame_names import NEAR_ENOUGH_S
from benthoscope_gateway.annotations.settling.pulled_copies import began_here
from benthoscope_gateway.annotations.verdicts import verdicts_by_region
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.exchange.links import (
    links_of_the_deleted,
    note_on_the_deleted,
    videos_by_remote_id,
)
from benthoscope_gateway.exchange.remote_survey import Listing, RemoteImage, origin_of
from benthoscope_gateway.exchange.video_frames import video_intake
from benthoscope_gateway.remote.web import RefusedError
from benthoscope_gateway.sync.biigle_videos import BiigleVideos
from benthoscope_gateway.sync.pusher import MAX_FAILURES_IN_A_ROW
from benthoscope_gateway.tasks.attempt import Attempt
from benthoscope_gateway.volumes.video.video_sources import keep_copy, source_of
from benthoscope_gateway.volumes.volumes import record_outcome

_NOT_PROCESSED = 428


def pull_videos(
    attempt: Attempt, volume: t.Volume, videos: BiigleVideos
) -> tuple[Listing, str, list[str]]:
    """Fetch the videos that the volume lacks, and list the annotations of those that it has.

    Also return a phrase for how many videos those are, and notes on their clocks.
    """
    backends, survey = attempt.backends, videos.survey
    files = survey.images()
    with backends.db.reading() as session:
        ours = videos_by_remote_id(session, volume.id, survey, files)
    lacking = [
        file
        for file in files
        if not (video := ours.get(file.id))
        or video.stamp is None
        or not source_of(backends, volume, video)
    ]
    notes = _download_all(attempt, volume, videos, lacking, ours)
    with backends.db.reading() as session:
        ours = videos_by_remote_id(session, volume.id, survey, files)
    is_complete = not videos.may_hide_annotations()
    found = videos.annotations({key: video.filename for key, video in ours.items()})
    marked = found.marked
    with backends.db.reading() as session:
        kept, deleted = _without_the_deleted(session, survey.target, volume.id, found.annotations)
        linked = select(t.Image.filename).filter_by(volume_id=volume.id).join(t.Region)
        linked = linked.join(t.RemoteLink).filter_by(target=survey.target).distinct()
        # A key frame may have left any of these.
        for name in session.scalars(linked):
            marked.image(name)
    add_annotations(marked, kept)
    marked.notes += note_on_the_deleted(deleted)
    share = f"{len(ours):,} of {len(files):,} video{'' if len(files) == 1 else 's'}"
    return Listing(marked, found.label_ids, is_complete), share, notes


def _download_all(
    attempt: Attempt,
    volume: t.Volume,
    videos: BiigleVideos,
    files: Sequence[RemoteImage],
    ours: Mapping[int, t.Video],
) -> list[str]:
    backends, notes, failures = attempt.backends, [], 0
    reader = video_intake(attempt, volume)
    for done, file in enumerate(files, start=1):
        name = ours[file.id].given_name if file.id in ours else file.name
        try:
            with tempfile.TemporaryDirectory(dir=backends.scratch) as folder:
                videos.download(file, path := Path(folder, "video"))
                outcome, failures = reader.add(path, name, origin_of(videos.survey, file)), 0
                keep_copy(backends, volume, path)
            reason = outcome.problem
            notes += [outcome.note] if outcome.note else []
        except RefusedError as error:
            is_early = error.status == _NOT_PROCESSED
            reason = "BIIGLE has not processed it yet" if is_early else str(error)
        except (InvalidInputError, ForbiddenError) as error:
            reason = str(error)
        except RemoteError as error:
            # One broken file must not hold up the rest, but a dead link fails them all.
            if (failures := failures + 1) == MAX_FAILURES_IN_A_ROW:
                raise
            reason = str(error)
        with attempt.transaction() as (session, task):
            record_outcome(session, volume.id, name, reason)
            attempt.report(task, done, len(files))
    return notes


def _without_the_deleted(
    session: Session, target: str, volume_id: int, annotations: Sequence[VideoAnnotation]
) -> tuple[list[VideoAnnotation], int]:
    """Drop what was deleted here, and count the annotations of which nothing is left.

    A push deletes no annotation, so it would come back with any key frame that it gains there.
    """
    deleted = links_of_the_deleted(session, target, volume_id)
    history = verdicts_by_region(session, [region.id for _, region in deleted])
    times: dict[str, list[float]] = {}
    for key, region in deleted:
        if region.status == Status.REJECTED or began_here(history[region.id]):
            times.setdefault(key, []).append(region.image.video_time_s or 0)
    alive = select(t.RemoteLink.annotation).filter_by(target=target).join(t.Region).join(t.Image)
    alive = alive.where(t.Image.volume_id == volume_id, t.Region.status == Status.ACCEPTED)
    gone = times.keys() - set(session.scalars(alive))
    kept = []
    for each in annotations:
        each.key_frames = [
            key_frame
            for key_frame in each.key_frames
            if all(abs(key_frame.seconds - s) > NEAR_ENOUGH_S for s in times.get(each.id, ()))
        ]
        if each.key_frames and each.id not in gone:
            kept.append(each)
    return kept, len(annotations) - len(kept)
