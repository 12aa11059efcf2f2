"""The logs that a volume's results rest on, and the times that their clock offsets correct."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.navigation import LogOptions
from benthoscope.errors import NotFoundError
from benthoscope.navigation.joining import Joiner, Outcome, is_within
from benthoscope.storage import ObjectStore
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.ecology.counts import CountedFrame, VolumeCounts
from benthoscope_gateway.volumes.metadata.navigation_logs import joiner_of
from benthoscope_gateway.volumes.metadata.positions import images_to_place, shot_of


class AppliedLog(NamedTuple):
    name: str
    options: LogOptions
    joiner: Joiner | None  # None if its file is lost

    @property
    def corrects_times(self) -> bool:
        """An offset against a clock without a zone may only be the difference of two zones."""
        fixes = self.joiner and self.joiner.fixes
        return bool(fixes and fixes.is_utc and not fixes.log.names)


def applied_logs(session: Session, store: ObjectStore, volume: t.Volume) -> list[AppliedLog]:
    """Return them with the latest last."""
    applied = select(t.NavigationLog).filter_by(volume_id=volume.id, is_applied=True)
    logs = []
    for log in session.scalars(applied.order_by(t.NavigationLog.created_at)).all():
        options, joiner = LogOptions(**log.options), None
        with suppress(NotFoundError):
            joiner = joiner_of(store, volume, log, options)
        logs.append(AppliedLog(log.name, options, joiner))
    return logs


def on_true_time(
    session: Session, volume: t.Volume, logs: Sequence[AppliedLog], counts: VolumeCounts
) -> VolumeCounts:
    """Return the counts with the logs' clock offsets added to the frames' times."""
    joiners = [log.joiner for log in logs if log.joiner and log.corrects_times]
    if not any(joiner.options.offset_s for joiner in joiners):
        return counts
    offsets = _offsets_s(session, volume, joiners)

    def corrected(frame: CountedFrame) -> CountedFrame:
        if not (frame.taken_at and (offset_s := offsets.get(frame.id))):
            return frame
        return replace(frame, taken_at=frame.taken_at + timedelta(seconds=offset_s))

    return replace(counts, frames=[*map(corrected, counts.frames)])


def _offsets_s(session: Session, volume: t.Volume, joiners: Sequence[Joiner]) -> dict[int, float]:
    """Give each image the offset of the log that is nearest in time, and of equals the latest.

    The camera's clock is just as wrong in a log's gaps and beyond its ends.
    """
    images = session.execute(images_to_place(volume.id)).all()
    nearest: dict[int, tuple[float, float]] = {}
    for joiner in joiners:
        own = [image for image in images if is_within(image.filename, joiner.options.within)]
        joined, times = joiner.join([*map(shot_of, own)]), joiner.fixes.leading.seconds
        if not (joined.outcomes == Outcome.COVERED).any():
            continue
        aways = abs(joined.seconds - np.clip(joined.seconds, times[0], times[-1]))
        for image, away in zip(own, aways.tolist(), strict=True):
            if away <= nearest.get(image.id, (np.inf, 0))[0]:
                nearest[image.id] = away, joiner.options.offset_s
    return {key: offset_s for key, (_, offset_s) in nearest.items()}
