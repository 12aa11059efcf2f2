"""Regions get tags, a note and automatic outlines, and a polygon says where it came from"""

import sqlalchemy as sa
from alembic import op

revision = "0030"
down_revision = "0029"

_regions = sa.table(
    "regions", sa.column("corrected", sa.JSON()), *map(sa.column, ("id", "shape", "outline_source"))
)
_verdicts = sa.table("verdicts", *map(sa.column, ("region_id", "agent_id", "circle")))
_agents = sa.table("agents", *map(sa.column, ("id", "kind")))


def upgrade() -> None:
    op.add_column("verdicts", sa.Column("outline_source", sa.String(32)))
    op.add_column("regions", sa.Column("outline_source", sa.String(32)))
    op.add_column(
        "regions",
        sa.Column("outline_tried", sa.Boolean(), nullable=False, server_default=sa.false()),
    )
    _create_table(
        "tag_choices",
        _reference("label_id", "labels"),
        _reference("agent_id", "agents"),
        sa.Column("is_on", sa.Boolean(), nullable=False),
        sa.UniqueConstraint("region_id", "label_id"),
    )
    _create_table("region_tags", _reference("label_id", "labels"), _reference("agent_id", "agents"))
    _create_table(
        "notes",
        _reference("agent_id", "agents"),
        sa.Column("text", sa.Text(), nullable=False),
        sa.UniqueConstraint("region_id"),
    )
    _create_table(
        "automatic_outlines",
        sa.Column("earlier_geometry", sa.JSON(), nullable=False),
        sa.Column("earlier_circle", sa.JSON(), nullable=False),
        sa.Column("geometry", sa.JSON()),
        sa.Column("doubt", sa.Double()),
        sa.Column("state", sa.String(32), nullable=False),
        sa.Column("decided_by_id", sa.BigInteger(), sa.ForeignKey("agents.id")),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
    )
    for table in ("region_tags", "automatic_outlines"):
        op.create_index(op.f(f"ix_{table}_region_id"), table, ["region_id"])
    _say_where_polygons_came_from()


def _reference(name: str, table: str, ondelete: str | None = None) -> sa.Column[int]:
    key = sa.ForeignKey(f"{table}.id", ondelete=ondelete)
    return sa.Column(name, sa.BigInteger(), key, nullable=False)


def _create_table(name: str, *parts: sa.schema.SchemaItem) -> None:
    key = sa.Column("id", sa.BigInteger(), primary_key=True)
    op.create_table(name, key, _reference("region_id", "regions", "CASCADE"), *parts)


def _say_where_polygons_came_from() -> None:
    """A polygon was drawn, unless only models have given its region a shape."""
    shape = sa.func.coalesce(_regions.c.corrected["shape"].as_string(), _regions.c.shape)
    shapers = sa.exists().where(
        _verdicts.c.region_id == _regions.c.id,
        _verdicts.c.circle.is_not(None),
        _verdicts.c.agent_id == _agents.c.id,
    )
    is_model = _agents.c.kind == "model"
    by_models = shapers.where(is_model) & ~shapers.where(~is_model)
    source = sa.case((by_models, "automatic"), else_="drawn")
    op.execute(sa.update(_regions).where(shape == "polygon").values(outline_source=source))
