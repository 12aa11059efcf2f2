"""Sends tracks to a volume of videos, so that an interruption at any point doubles nothing."""

from collections.abc import Sequence
from functools import partial

from sqlalchemy.orm import Session

from benthoscope.api.exchange import Plan, Push
from benthoscope.formats.annotations.biigle_video import KeyFrame
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.batches import batched
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.exchange.links import links_on, remember
from benthoscope_gateway.sync.biigle_videos import BiigleVideos
from benthoscope_gateway.sync.key_frames import fingerprint, gaps_of
from benthoscope_gateway.sync.pusher import LINKS_AT_ONCE, Pusher
from benthoscope_gateway.sync.pushing_tracks import TrackChange, plan_track_push
from benthoscope_gateway.tasks.attempt import Attempt

_A_MOMENT_S = 0.001


class TrackPusher(Pusher[TrackChange]):
    def __init__(self, attempt: Attempt, videos: BiigleVideos, request: Push) -> None:
        super().__init__(attempt, videos.survey, request)
        self._videos = videos

    def _plan(self, volume: t.Volume) -> tuple[Plan, list[TrackChange], int]:
        plan, changes = plan_track_push(self._attempt.backends, volume, self._videos, self._request)
        return plan, changes, sum(len(change.missing) for change in changes)

    def _send_all(self, changes: Sequence[TrackChange]) -> None:
        # An annotation gives up what was split off it before that is created anew.
        for change in changes:
            if change.annotation and change.is_reshaped:
                self._reshape(change, change.annotation)
                self._advance()
        for some in batched(changes, LINKS_AT_ONCE):
            with self._attempt.transaction() as (session, _):
                self._record(session, some)
        for change in changes:
            while change.missing:
                is_new = not change.annotation
                key = self._write(partial(self._send, change), partial(self._record_sent, change))
                if is_new and any(gaps_of(change.key_frames)):
                    self._replace(key, change.key_frames)
                self._advance()

    def _reshape(self, change: TrackChange, annotation: str) -> None:
        """Give the annotation the track's key frames, after linking the absorbed ones into it."""
        first, last = _ends(change.key_frames)
        # Each state that the annotations pass through is noted before, so that it is known as ours.
        states = [change.key_frames, [first], [last], [first, last]]
        passing = [
            *change.fingerprints,
            *map(fingerprint, states if change.absorbs else states[:1]),
        ]
        with self._attempt.transaction() as (session, _):
            links = self._links(session, [change])
            for key in change.region_ids:
                if key not in links:
                    links[key] = remember(session, links, self._survey.target, key, annotation, [])
                links[key].sent_key_frames = sorted({*passing, *(links[key].sent_key_frames or ())})
        for other in change.absorbs:
            # BIIGLE links only annotations that do not overlap in time.
            self._replace(annotation, [first])
            self._replace(other, [last])
            self._write(partial(self._videos.link, annotation, other), _nothing)
        self._replace(annotation, change.key_frames)

    def _replace(self, annotation: str, key_frames: Sequence[KeyFrame]) -> None:
        self._write(partial(self._videos.replace, annotation, key_frames), _nothing)

    def _send(self, change: TrackChange) -> str:
        """Send the first missing label, and return the annotation that has it."""
        label = change.missing[0]
        if change.annotation is None:
            return self._videos.create(change.video_id, change.shape, change.key_frames, label)
        self._videos.attach(change.annotation, label)
        return change.annotation

    def _record_sent(self, change: TrackChange, session: Session, annotation: str) -> None:
        change.annotation = annotation
        change.present.append(change.missing.pop(0))
        self._record(session, [change])

    def _links(self, session: Session, changes: Sequence[TrackChange]) -> dict[int, t.RemoteLink]:
        region_ids = (key for change in changes for key in change.region_ids)
        return links_on(session, self._survey.target, among(t.Region.id, region_ids))

    def _record(self, session: Session, changes: Sequence[TrackChange]) -> None:
        """Link the sightings to their annotations, and note which key frames are ours."""
        links, target = self._links(session, changes), self._survey.target
        for change in changes:
            sent = [fingerprint(change.key_frames)] if change.key_frames else None
            for key in change.region_ids if change.annotation else ():
                annotation = change.annotation or ""
                if (link := links.get(key)) and link.annotation != annotation:
                    if link.annotation in change.stays_apart:
                        continue
                    if link.annotation not in change.absorbs:
                        link.remote_label_ids = []
                link = remember(session, links, target, key, annotation, change.present)
                link.sent_key_frames = sent or link.sent_key_frames


def _ends(key_frames: Sequence[KeyFrame]) -> tuple[KeyFrame, KeyFrame]:
    """Return two key frames of different times, in order, even for a track that has only one."""
    first, last = key_frames[0], key_frames[-1]
    if len(key_frames) == 1:
        first = first._replace(seconds=round(first.seconds - _A_MOMENT_S, 3))
    return first, last


def _nothing(_: Session, __: None) -> None:
    """Record nothing. The next plan finds out from the server how far such writes have come."""
