"""Automatic outlines that a test chooses, stored as the segmenter's task stores them."""

from benthoscope.geometry.shapes import Geometry, Shape
from benthoscope.settings import Settings
from benthoscope_gateway.annotations.automatic_outlines import Outlined, store_outlines
from benthoscope_gateway.db.database import Database, database_url


def diamond(x, y, across=20, down=10):
    return {"shape": "polygon", "points": [x - across, y, x, y - down, x + across, y, x, y + down]}


def give_outline(server, project_id, region, polygon, doubt=0.5):
    """`region` is as the segmenter has read it. Returns whether it got the outline."""
    db = Database(database_url(Settings(data_dir=server.data, database_url=server.database_url)))
    outline = polygon and Geometry(Shape.POLYGON, tuple(polygon["points"]))
    try:
        with db.writing() as session:
            answer = Outlined(region.id, region.geometry.checked(), outline, doubt)
            return bool(store_outlines(session, project_id, [answer]))
    finally:
        db.engine.dispose()
