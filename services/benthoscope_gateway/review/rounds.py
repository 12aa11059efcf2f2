"""A round of a job as its queues see it: when it began, and how many regions it offers."""

import hashlib
import math
import threading
from dataclasses import dataclass
from datetime import datetime

from cachetools import LRUCache, cached
from sqlalchemy import ColumnElement, Select, false, func, or_, select
from sqlalchemy.orm import Session, aliased

from benthoscope.api.jobs import ACTIVE_STATES, Phase
from benthoscope_gateway.annotations.changes import last_track_change_id
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.jobs.jobs import detector_tasks, settings_of
from benthoscope_gateway.review.scores import scores_of
from benthoscope_gateway.volumes.zones import in_a_zone, zones_of

# Otherwise the first page would show all that stands out in the first image, however little.
_ENOUGH_TO_CHOOSE_FROM = 1000


@dataclass(frozen=True)
class Round:
    job: t.Job
    number: int
    is_continuous: bool
    # The round that was under review before it.
    previous: int
    is_growing: bool  # One of its tasks is still finding regions.
    # When its first task was created, and its latest, which may have added images.
    started_at: datetime
    extended_at: datetime
    task_keys: list[str]
    has_zones: bool
    has_triage: bool
    # Changes with whatever bears on all answers at once, such as a new zone or a new search.
    rules_version: str
    # Changes with those rules, and also as a running search adds regions, and with tracks.
    regions_version: str

    def has_cut_the_patch(self) -> ColumnElement[bool]:
        """Return the condition that a region's patch and embedding are from this round."""
        later = select(t.Score.id).where(
            t.Score.region_id == t.Region.id, t.Score.round > self.number
        )
        cut_here = (t.Region.patch_key.startswith(key) for key in self.task_keys)
        return or_(false(), *cut_here) & ~later.correlate(t.Region).exists()

    def queued(self) -> Select[t.Score]:
        """Return a query of the scores of the regions that the round's queues offer."""
        if self.has_zones:
            return queued_scores(self.job, self.number)
        # An index then has the answer, and no region is read.
        return select(t.Score).filter_by(job_id=self.job.id, round=self.number)

    @property
    def offers_proposals_too(self) -> bool:
        return self.is_continuous and self.number > 0

    def passed_over(self) -> Select[t.Score]:
        """Return a query of the scores of the proposals that its detector has not found."""
        candidate = aliased(t.Score)
        is_found = select(candidate.id).filter_by(
            region_id=t.Score.region_id, job_id=self.job.id, round=self.number
        )
        proposals = queued_scores(self.job, 0)
        return proposals.where(~is_found.exists() if self.offers_proposals_too else false())


def queued_scores(job: t.Job, round_number: int) -> Select[t.Score]:
    """Return a query of the round's scores, joined with their regions, outside all zones."""
    return scores_of(job.id, round_number).where(~in_a_zone())


def load_round(session: Session, job: t.Job, number: int) -> Round:
    """Read the round. Its versions come out the same on every gateway."""
    own_tasks = select(t.Task).filter_by(job_id=job.id, round=number)
    tasks = session.scalars(own_tasks.order_by(t.Task.id)).all()
    starts = [task.created_at for task in tasks] or [job.created_at]
    zones = [(z.left, z.top, z.right, z.bottom) for z in zones_of(session, job.volume_id)]
    triages = select(t.Triage.id).filter_by(volume_id=job.volume_id)
    has_triage = session.scalar(triages.limit(1)) is not None
    # Merging an archive into the volume can add scores, and ends by storing a snapshot.
    snapshot_id = session.scalar(select(func.max(t.Snapshot.id)).filter_by(volume_id=job.volume_id))
    ended = [(task.id, task.done) for task in tasks if task.state not in ACTIVE_STATES]
    # A running task counts only when it has done a tenth more, or every page would load anew.
    running = [
        (task.id, str(task.phase), int(math.log(task.done + 1, 1.1)))
        for task in tasks
        if task.state in ACTIVE_STATES and task.phase != Phase.LINK
    ]
    # Deleting an image takes its regions out of the round.
    planned = select(func.count(t.TaskImage.id)).join(t.Task)
    image_count = session.scalar(planned.filter_by(job_id=job.id, round=number))
    identity = job.volume.collection, job.id, number, [task.id for task in tasks]
    rules_version = _digest(identity, ended, zones, has_triage, snapshot_id, image_count)
    earlier = detector_tasks(job).where(t.Task.round < number)
    return Round(
        job=job,
        number=number,
        is_continuous=settings_of(job).continuous,
        previous=session.scalar(earlier.with_only_columns(func.max(t.Task.round))) or 0,
        is_growing=bool(running),
        started_at=min(starts),
        extended_at=max(starts),
        task_keys=[task.key for task in tasks],
        has_zones=bool(zones),
        has_triage=has_triage,
        rules_version=rules_version,
        regions_version=_digest(
            rules_version, running, last_track_change_id(session, job.volume_id)
        ),
    )


@cached(LRUCache(256), key=lambda _, round_: round_.regions_version, lock=threading.Lock())
def queue_length(session: Session, round_: Round) -> int:
    """Return how many regions the round offers, answered or not."""
    return session.scalars(round_.queued().with_only_columns(func.count(t.Score.region_id))).one()


def is_too_early(session: Session, round_: Round) -> bool:
    """Return whether a continuous review has too few proposals yet to choose a good page from."""
    is_beginning = round_.is_continuous and round_.number == 0 and round_.is_growing
    return is_beginning and queue_length(session, round_) < _ENOUGH_TO_CHOOSE_FROM


def _digest(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:32]
