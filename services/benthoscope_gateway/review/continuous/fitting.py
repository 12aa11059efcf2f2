"""Chooses the few circles that a continuous review asks her to fit."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from benthoscope.api.review import Origin, Status
from benthoscope.geometry.shapes import Shape
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.jobs import portions
from benthoscope_gateway.jobs.jobs import detector_tasks, settings_of
from benthoscope_gateway.review import sizing

# She is asked for so many before the first detector, and again after each of the next two, when
# the queue has come to fainter animals.
AT_A_TIME, _TIMES = sizing.MIN_EXAMPLES, 3
_CHOSEN_AMONG = 500  # of the latest
_FEWEST_ASKED = 5


def count_fitted(session: Session, job: t.Job) -> int:
    """Count the annotations whose size a person has given, up to as many as are ever asked for."""
    return portions.count(session, _fitted(job).limit(AT_A_TIME * _TIMES))


def count_wanted(session: Session, job: t.Job) -> int:
    if not settings_of(job).continuous:
        return 0
    detectors = detector_tasks(job).with_only_columns(func.count(t.Task.round.distinct()))
    times = min(session.scalars(detectors).one() + 1, _TIMES)
    wanted = times * AT_A_TIME - count_fitted(session, job)
    # The learnt sizes need the first ones in full. Later, one or two are not worth a question.
    if wanted < (1 if times == 1 else _FEWEST_ASKED):
        return 0
    wanted = min(wanted, AT_A_TIME)
    return wanted if portions.count(session, _unfitted(job).limit(wanted)) == wanted else 0


def regions_to_fit(session: Session, job: t.Job) -> list[int]:
    if not (wanted := count_wanted(session, job)):
        return []
    label = select(func.min(t.RegionLabel.label_id)).filter_by(region_id=t.Region.id)
    columns = t.Region.id, label.scalar_subquery(), t.Region.r
    fitted = session.execute(_fitted(job).with_only_columns(*columns).limit(_CHOSEN_AMONG))
    latest = select(func.max(t.Verdict.id)).filter_by(region_id=t.Region.id).scalar_subquery()
    unfitted = _unfitted(job).with_only_columns(*columns).order_by(latest.desc())
    by_label = defaultdict(list)
    rows = session.execute(unfitted.limit(_CHOSEN_AMONG)).all()
    for region_id, label_id, _ in sorted(rows, key=lambda row: (row.r, row.id)):
        by_label[label_id or 0].append(region_id)
    return spread_over(by_label, Counter(label_id or 0 for _, label_id, _ in fitted), wanted)


def spread_over(
    by_label: Mapping[int, Sequence[int]], known: Counter[int], count: int
) -> list[int]:
    """Choose regions of every label and size. Each label's come smallest first.

    A label's share goes by the root of its number, less the examples of it that are `known`.
    """
    shares = Counter[int]()
    for _ in range(min(count, sum(map(len, by_label.values())))):
        with_more = (key for key, regions in by_label.items() if shares[key] < len(regions))
        shares[
            max(with_more, key=lambda k: len(by_label[k]) ** 0.5 / (known[k] + shares[k] + 1))
        ] += 1
    return [
        by_label[label_id][index]
        for label_id, share in shares.items()
        for index in ((np.arange(share) + 0.5) * len(by_label[label_id]) / share).astype(int)
    ]


def _annotations(job: t.Job) -> Select[int]:
    regions = select(t.Region.id).join_from(t.Region, t.Image)
    return regions.where(t.Image.volume_id == job.volume_id, t.Region.status == Status.ACCEPTED)


def _fitted(job: t.Job) -> Select[int]:
    is_drawn = t.Region.patch_key.is_(None) & (t.Region.shape != str(Shape.POINT))
    return _annotations(job).where(
        t.Region.refined | is_drawn | t.Region.outline_source.is_not(None)
    )


def _unfitted(job: t.Job) -> Select[int]:
    reviewed = select(t.Verdict.id).filter_by(region_id=t.Region.id, origin=Origin.REVIEW)
    return _annotations(job).where(t.Region.is_unfitted, reviewed.exists())
