"""Verdicts and regions hold a corrected geometry, and verdicts say where they came from

A corrected circle used to replace a region's shape, unless it was the very circle of that shape.
Stored corrections keep that meaning, so that they are exported as they were. A verdict's origin
used to be the start of its key.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"

_AT_ONCE = 1000
_JSON = sa.JSON(none_as_null=True)

_regions = sa.table(
    "regions",
    *map(sa.column, ("id", "shape", "x", "y", "r")),
    sa.column("refined", sa.Boolean()),
    *(sa.column(name, _JSON) for name in ("points", "outline", "corrected")),
)
_verdicts = sa.table(
    "verdicts",
    *map(sa.column, ("id", "region_id")),
    *(sa.column(name, _JSON) for name in ("circle", "other_geometry")),
)

# An imported verdict's key is "import-", 16 digits that stand for its source, and more.
_FROM_IMPORTS = """
    UPDATE verdicts SET origin = 'import', source = SUBSTR(key, 1, 23)
    WHERE key LIKE 'import-________________-%' AND SUBSTR(key, 1, 7) = 'import-'
"""
_FROM_TRIAGES = "UPDATE verdicts SET origin = 'triage' WHERE key LIKE 'triage % item %'"


def upgrade() -> None:
    op.add_column("regions", sa.Column("corrected", _JSON))
    op.add_column("verdicts", sa.Column("other_geometry", _JSON))
    op.add_column(
        "verdicts", sa.Column("origin", sa.String(32), nullable=False, server_default="review")
    )
    op.add_column("verdicts", sa.Column("source", sa.Text()))
    op.execute(sa.text(_FROM_IMPORTS))
    op.execute(sa.text(_FROM_TRIAGES))
    _keep_corrected_regions_circles()
    _give_confirming_verdicts_their_shapes()


def _keep_corrected_regions_circles() -> None:
    columns = _regions.c
    refined = sa.select(columns.id, columns.shape, columns.points, columns.x, columns.y, columns.r)
    for rows in _pages(refined.where(columns.refined), columns.id):
        circles = {
            row.id: {"shape": "circle", "points": [row.x, row.y, row.r]}
            for row in rows
            if row.shape == "point" or [row.x, row.y, row.r] != row.points
        }
        _store(_regions, "corrected", circles)


def _give_confirming_verdicts_their_shapes() -> None:
    """A verdict that is left without a geometry stands for its circle."""
    columns = _regions.c
    on_shapes = (
        sa.select(
            _verdicts.c.id, _verdicts.c.circle, columns.shape, columns.points, columns.outline
        )
        .join_from(_verdicts, _regions, columns.id == _verdicts.c.region_id)
        .where(_verdicts.c.circle.is_not(None), columns.shape.not_in(["circle", "point"]))
    )
    for rows in _pages(on_shapes, _verdicts.c.id):
        shapes = {
            row.id: {"shape": row.shape, "points": row.outline}
            for row in rows
            if row.circle and row.outline and [row.circle[name] for name in "xyr"] == row.points
        }
        _store(_verdicts, "other_geometry", shapes)


def _pages(query: Any, id_column: sa.ColumnElement[int]) -> Iterator[Sequence[Any]]:
    first = query.order_by(id_column).limit(_AT_ONCE)
    rows = op.get_bind().execute(first).all()
    while rows:
        yield rows
        rows = op.get_bind().execute(first.where(id_column > rows[-1].id)).all()


def _store(table: sa.TableClause, column: str, values: dict[int, Any]) -> None:
    if values:
        update = table.update().where(table.c.id == sa.bindparam("row_id"))
        rows = [{"row_id": row_id, column: value} for row_id, value in values.items()]
        op.get_bind().execute(update, rows)
