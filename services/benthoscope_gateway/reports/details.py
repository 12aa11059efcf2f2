"""The title, authors and licence of a report, which are kept for each choice of volumes."""

import hashlib
from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.reports import ReportDetails, StatedDetails
from benthoscope.labels.taxonomy import listed
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import now
from benthoscope_gateway.db.locks import lock

_MOST_IN_A_TITLE = 5


def details_of(session: Session, volumes: Sequence[t.Volume]) -> ReportDetails:
    row = _stored(session, volumes)
    return ReportDetails.model_validate(row.details) if row else ReportDetails()


def title_of(details: ReportDetails, volumes: Sequence[t.Volume]) -> str:
    return details.title or listed([volume.name for volume in volumes], _MOST_IN_A_TITLE)


def show_details(session: Session, volumes: Sequence[t.Volume]) -> StatedDetails:
    """Another report's details are only suggested, since a licence is given to certain data."""
    details = details_of(session, volumes)
    if _without_title(details):
        return StatedDetails(details=details, suggested=None)
    of_project = (
        select(t.ReportDetails.details)
        .join(t.Volume)
        .filter_by(project_id=volumes[0].project_id, deleted_at=None)
        .order_by(t.ReportDetails.stated_at.desc())
    )
    others = map(ReportDetails.model_validate, session.scalars(of_project).all())
    suggested = next(filter(None, map(_without_title, others)), None)
    return StatedDetails(details=details, suggested=suggested)


def _without_title(details: ReportDetails) -> ReportDetails | None:
    rest = details.model_copy(update={"title": None})
    return rest if rest.model_dump(exclude_defaults=True) else None


def state_details(session: Session, volumes: Sequence[t.Volume], details: ReportDetails) -> None:
    volume_id, others = _key(volumes)
    lock(session, t.Volume, volume_id)
    row = _stored(session, volumes) or t.ReportDetails(volume_id=volume_id, others=others)
    row.details, row.stated_at = details.model_dump(mode="json"), now()
    session.add(row)
    session.flush()


def _stored(session: Session, volumes: Sequence[t.Volume]) -> t.ReportDetails | None:
    volume_id, others = _key(volumes)
    return session.scalar(select(t.ReportDetails).filter_by(volume_id=volume_id, others=others))


def _key(volumes: Sequence[t.Volume]) -> tuple[int, str]:
    """Collections tell volumes apart on every server, so the key still holds after a restore."""
    keeper, *others = sorted(volumes, key=lambda volume: volume.collection)
    collections = " ".join(volume.collection for volume in others)
    return keeper.id, hashlib.sha256(collections.encode()).hexdigest()
