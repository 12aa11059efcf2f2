"""Chooses the few circles that a continuous review asks her to fit."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from benthoscope.api.jobs import ACTIVE_STATES, Phase
from benthoscope.api.review import Origin, Status
from benthoscope.geometry.shapes import Shape
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.jobs import portions
from benthoscope_gateway.jobs.jobs import detector_round, detector_tasks, settings_of
from benthoscope_gateway.review.rounds import load_round
from benthoscope_gateway.tasks.starting import latest_of_job

# She is asked for so many at a time. They correct the sizes of the round that she fits them in.
_AT_A_TIME, _FEWEST_ASKED = 20, 5
# Each time comes with so many detectors and annotations. The first accepts are the large animals,
# so the later times wait until the queue has come to the small ones.
_TIMES = (((0, 0),), ((1, 120), (2, 0)), ((2, 500), (3, 0)))
_CHOSEN_AMONG = 300  # of the latest


def count_wanted(session: Session, job: t.Job) -> int:
    if not settings_of(job).continuous:
        return 0
    most = _AT_A_TIME * len(_TIMES)
    if (fitted := portions.count(session, _fitted(job).limit(most))) > most - _FEWEST_ASKED:
        return 0
    rounds = detector_tasks(job).with_only_columns(func.count(t.Task.round.distinct()))
    detectors = session.scalars(rounds).one()
    found = portions.count(session, _annotations(job).where(~t.Region.is_inherited).limit(1000))
    times = sum(any(detectors >= d and found >= n for d, n in when) for when in _TIMES)
    wanted = min(times * _AT_A_TIME - fitted, _AT_A_TIME)
    # While a later detector trains, its circles are about to replace those that she would correct.
    if wanted < _FEWEST_ASKED or (detectors and _is_training(session, job)):
        return 0
    return wanted if portions.count(session, _unfitted(session, job).limit(wanted)) == wanted else 0


def regions_to_fit(session: Session, job: t.Job) -> list[int]:
    if not (wanted := count_wanted(session, job)):
        return []
    label = select(func.min(t.RegionLabel.label_id)).filter_by(region_id=t.Region.id)
    columns = t.Region.id, label.scalar_subquery(), t.Region.r
    fitted = session.execute(_fitted(job).with_only_columns(*columns).limit(_CHOSEN_AMONG))
    latest = select(func.max(t.Verdict.id)).filter_by(region_id=t.Region.id).scalar_subquery()
    unfitted = _unfitted(session, job).with_only_columns(*columns).order_by(latest.desc())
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


def _unfitted(session: Session, job: t.Job) -> Select[int]:
    """Select the accepts whose circle is from the round under review."""
    round_ = load_round(session, job, detector_round(session, job) or 0)
    reviewed = select(t.Verdict.id).filter_by(region_id=t.Region.id, origin=Origin.REVIEW)
    unfitted = _annotations(job).where(t.Region.is_unfitted, reviewed.exists())
    return unfitted.where(round_.has_cut_the_patch())


def _is_training(session: Session, job: t.Job) -> bool:
    latest = latest_of_job(session, job.id)
    return latest.state in ACTIVE_STATES and Phase.TRAIN in latest.phases
