"""Sends what another server lacks. It accepts duplicates, so no write is ever simply repeated."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import Generic, TypeVar

from sqlalchemy import update
from sqlalchemy.orm import Session

from benthoscope.api.exchange import Plan, Push
from benthoscope.errors import RemoteError
from benthoscope.wording import counted
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import now
from benthoscope_gateway.db.batches import batched
from benthoscope_gateway.exchange.links import links_on, remember
from benthoscope_gateway.exchange.point_matching import remote_id_of
from benthoscope_gateway.exchange.remote_survey import Outgoing, RemotePointCount, RemoteSurvey
from benthoscope_gateway.remote.web import UncertainError
from benthoscope_gateway.sync import label_choices
from benthoscope_gateway.sync.pushing import Change, plan_push, require_mapped
from benthoscope_gateway.sync.pushing_points import PointChange, PointPlan
from benthoscope_gateway.tasks.attempt import Attempt

C = TypeVar("C")
T = TypeVar("T")

MAX_FAILURES_IN_A_ROW = 5
LINKS_AT_ONCE = 200


class Pusher(ABC, Generic[C]):
    """Plans and sends changes, and plans anew whenever a write has gone unanswered."""

    def __init__(self, attempt: Attempt, survey: RemoteSurvey, request: Push) -> None:
        self._attempt, self._survey, self._request = attempt, survey, request
        self._total: int | None = None
        self._failures = self._planned = self._left = 0
        self._notes: list[str] = []

    @abstractmethod
    def _plan(self, volume: t.Volume) -> tuple[Plan, list[C], int]:
        """Return the plan, its changes, and the number of labels that those lack."""

    @abstractmethod
    def _send_all(self, changes: Sequence[C]) -> None: ...

    def run(self) -> None:
        while not self._send_what_is_missing():
            pass

    def _send_what_is_missing(self) -> bool:
        """Return False if a write went unanswered, so that the server must be asked again."""
        volume = self._volume_after_pending_write()
        plan, changes, labels = self._plan(volume)
        require_mapped(plan)
        self._left = labels + plan.moved
        if self._left != self._planned:  # There has been progress since the last failure.
            self._failures, self._planned = 0, self._left
        with self._attempt.transaction() as (session, task):
            if self._total is None:
                self._total = self._left
                sent = counted(plan.new, "annotation")
                summary = f"{sent} sent, {plan.relabelled:,} given a label"
                if plan.moved:
                    summary += f", {plan.moved:,} moved"
                self._notes = [f"{summary}, {plan.already_there:,} there already", *plan.notes]
                if plan.new_points or plan.labelled_points:
                    sent = counted(plan.new_points, "sample point")
                    self._notes.insert(1, f"{sent} sent, {plan.labelled_points:,} given a label")
            label_choices.keep(session, volume.id, self._survey.target, self._request.labels)
        try:
            self._send_all(changes)
        except UncertainError:
            self._failures += 1
            if self._failures == MAX_FAILURES_IN_A_ROW:
                raise
            return False
        with self._attempt.transaction() as (_, task):
            task.notes = self._notes
        return True

    def _write(self, send: Callable[[], T], record: Callable[[Session, T], None]) -> T:
        """Make a write that must not be repeated, and record what has come of it."""
        with self._attempt.transaction() as (_, task):
            task.volume.unconfirmed_write_at, volume_id = now(), task.volume_id
        # What comes of it goes on record even if the push is cancelled meanwhile.
        try:
            result = send()
        except RemoteError as error:
            with self._attempt.backends.db.writing() as session:
                volume = session.get_one(t.Volume, volume_id)
                volume.unconfirmed_write_at = now() if isinstance(error, UncertainError) else None
            raise
        with self._attempt.backends.db.writing() as session:
            record(session, result)
            session.get_one(t.Volume, volume_id).unconfirmed_write_at = None
        return result

    def _advance(self, count: int = 1) -> None:
        self._left -= count
        with self._attempt.transaction() as (_, task):
            total = max(self._total or 0, self._planned)
            self._attempt.report(task, total - self._left, total)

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


class ImagePusher(Pusher[Change]):
    _points: PointPlan  # of the latest plan

    def _plan(self, volume: t.Volume) -> tuple[Plan, list[Change], int]:
        plan, changes, self._points = plan_push(
            self._attempt.backends, volume, self._survey, self._request, self._attempt.check_in
        )
        labels = sum(len(change.missing) for change in changes)
        return plan, changes, labels + len(self._points.changes)

    def _send_all(self, changes: Sequence[Change]) -> None:
        # Moves come first. Once a link has passed to a region that was drawn anew, nothing
        # shows any more that the shape over there is one of ours.
        for change in changes:
            if change.annotation and change.move_to:
                self._survey.move(change.annotation, change.move_to)
                self._advance()
        for some in batched(changes, LINKS_AT_ONCE):
            self._record_links(some)
        new = [change for change in changes if change.missing and not change.annotation]
        for batch in batched(new, self._survey.batch_size):
            self._send(batch)
        for change in changes:
            while change.missing:
                self._send([change])
        for found in batched(self._points.found.items(), LINKS_AT_ONCE):
            with self._attempt.transaction() as (session, _):
                for point_id, remote_id in found:
                    self._link_point(session, remote_id, point_id)
        for point in self._points.changes:
            self._send_point(point)
            self._advance()

    def _send_point(self, change: PointChange) -> None:
        survey, place = self._survey, change.place
        if change.remote_id and change.label_id:
            send = partial(survey.attach, change.remote_id, Outgoing(place, change.label_id))
            self._write(send, lambda session, _: None)
        elif isinstance(survey, RemotePointCount):
            create = partial(survey.create_sample_point, place, change.label_id)
            self._write(create, partial(self._link_point, point_id=change.point_id))

    def _link_point(self, session: Session, remote_id: str, point_id: int) -> None:
        """A point that was pulled from elsewhere keeps that id, and is found here by its place."""
        unlinked = update(t.SamplePoint).filter_by(id=point_id, remote_id=None)
        session.execute(unlinked.values(remote_id=remote_id_of(self._survey.target, remote_id)))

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

    def _send(self, batch: Sequence[Change]) -> None:
        """Send the first missing label of each change."""

        def send() -> list[str]:
            if batch[0].annotation:
                self._survey.attach(batch[0].annotation, batch[0].missing[0])
                return [batch[0].annotation]
            return self._survey.create([change.missing[0] for change in batch])

        def record(session: Session, ids: list[str]) -> None:
            target, regions = self._survey.target, [change.region_id for change in batch]
            links = links_on(session, target, t.Region.id.in_(regions))
            for change, annotation in zip(batch, ids, strict=True):
                change.annotation, sent = annotation, change.missing.pop(0).label_id
                remember(session, links, target, change.region_id, annotation, [sent])

        self._write(send, record)
        self._advance(len(batch))
