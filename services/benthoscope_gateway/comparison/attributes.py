"""Giving a whole volume a value, such as its site, without a file."""

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from benthoscope.api.comparison import AttributeChange
from benthoscope.labels.lineages import folded
from benthoscope.metadata.attributes import merged, within_limits
from benthoscope_gateway.db import tables as t


def set_attribute(session: Session, volume: t.Volume, change: AttributeChange) -> None:
    """It becomes an attribute of each image, so exports and archives have it like any other."""
    images = select(t.Image.id, t.Image.attributes).filter_by(volume_id=volume.id)
    name, rows = folded(change.name), []
    for image_id, earlier in session.execute(images):
        if change.value is None:
            later = {key: text for key, text in (earlier or {}).items() if folded(key) != name}
        else:
            later = within_limits(merged(earlier, {change.name: change.value}))
        if later != (earlier or {}):
            rows.append({"id": image_id, "attributes": later or None})
    if rows:
        session.execute(update(t.Image), rows)
