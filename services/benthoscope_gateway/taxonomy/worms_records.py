"""Stored WoRMS records. They give the scientific name of a label such as "sea star"."""

from collections.abc import Iterable

from sqlalchemy.orm import Session

from benthoscope.api.labels import WormsRecord
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import visible


def known_records(session: Session, project_id: int) -> dict[int, WormsRecord]:
    """Return the stored records by AphiaID, not by label, since a label's AphiaID may change."""
    stored = visible(project_id, t.Label).with_only_columns(t.Label.worms_record)
    rows = session.scalars(stored.where(t.Label.worms_record.is_not(None)))
    return {record.aphia_id: record for record in map(WormsRecord.model_validate, rows)}


def remember(session: Session, project_id: int, records: Iterable[WormsRecord]) -> None:
    """Store each record with the labels that have its AphiaID, for use without a network."""
    by_id = {str(record.aphia_id): record for record in records}
    tied = visible(project_id, t.Label).where(t.Label.source_id.in_(by_id))
    for label in session.scalars(tied.order_by(t.Label.id)):
        label.worms_record = by_id[str(label.source_id)].model_dump()
