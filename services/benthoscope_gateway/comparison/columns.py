"""The columns by which images can be grouped."""

from collections.abc import Sequence

from sqlalchemy.orm import Session

from benthoscope.api import comparison as api
from benthoscope_gateway.db import tables as t


def groupings(session: Session, volumes: Sequence[t.Volume]) -> api.GroupingColumns:
    raise NotImplementedError
