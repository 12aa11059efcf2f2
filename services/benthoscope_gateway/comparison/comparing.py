"""Puts the figures of the chosen volumes together, group by group."""

from sqlalchemy.orm import Session

from benthoscope.api import comparison as api
from benthoscope.storage import ObjectStore


def compare(
    session: Session, store: ObjectStore, project_id: int, selection: api.Selection
) -> api.GroupComparison:
    """Use a snapshot. The volumes are read one at a time."""
    raise NotImplementedError
