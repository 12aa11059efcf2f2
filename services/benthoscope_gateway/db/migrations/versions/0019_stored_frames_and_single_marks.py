"""Stored frames, and audit marks that have a key and a geometry

The tables of frames start empty. A volume's are filled when they are first asked for.
"""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    _create_derived_tables()
    op.add_column(
        "audit_units", sa.Column("change_keys", sa.JSON(), nullable=False, server_default="[]")
    )
    op.drop_index(op.f("ix_audit_units_audit_id"), "audit_units")
    op.create_index(op.f("ix_audit_units_audit_id_id"), "audit_units", ["audit_id", "id"])
    _convert_marks()


def _create_derived_tables() -> None:
    _create_for_volumes(
        "volume_changes",
        ("topic", "transaction_number"),
        sa.Column("topic", sa.String(32), nullable=False),
        sa.Column("transaction_number", sa.BigInteger(), nullable=False),
        sqlite_autoincrement=True,
    )
    _create_for_volumes(
        "derived_states",
        ("topic",),
        sa.Column("topic", sa.String(32), nullable=False),
        sa.Column("generation", sa.BigInteger(), nullable=False),
        sa.Column("release", sa.Text()),
        sa.Column("value", sa.JSON()),
    )
    _create_for_volumes(
        "frames",
        ("image_id",),
        sa.Column("image_id", sa.BigInteger(), nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.Column("position_by_name", sa.BigInteger(), nullable=False),
        sa.Column("transect", sa.Text()),
        sa.Column("is_measured", sa.Boolean(), nullable=False),
        sa.Column("metres_per_px", sa.Double()),
        sa.Column("scale_source", sa.String(32)),
        sa.Column("scale_hold", sa.String(32)),
        sa.Column("area_m2", sa.Double()),
        sa.Column("is_counted", sa.Boolean(), nullable=False),
        sa.Column("overlaps_id", sa.BigInteger()),
        sa.Column("motion", sa.JSON()),
        sa.Column("distinct_from_ids", sa.JSON()),
        sa.Column("has_pairs", sa.Boolean(), nullable=False),
    )
    for columns in (["volume_id", "position"], ["volume_id", "has_pairs", "position"]):
        op.create_index(op.f(f"ix_frames_{'_'.join(columns)}"), "frames", columns)


def _create_for_volumes(
    table: str, unique: tuple[str, ...], *columns: sa.Column[Any], **options: Any
) -> None:
    op.create_table(
        table,
        sa.Column("id", sa.BigInteger(), nullable=False),
        sa.Column("volume_id", sa.BigInteger(), nullable=False),
        *columns,
        sa.ForeignKeyConstraint(
            ["volume_id"], ["volumes.id"], name=op.f(f"fk_{table}_volume_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f(f"pk_{table}")),
        sa.UniqueConstraint(
            "volume_id", *unique, name=op.f(f"uq_{table}_volume_id_{'_'.join(unique)}")
        ),
        **options,
    )


def _convert_marks() -> None:
    """A mark was x, y, r and its label ids."""
    units = sa.table("audit_units", sa.column("id"), sa.column("marks", sa.JSON()))
    marked = sa.select(units).where(sa.cast(units.c.marks, sa.Text()) != "[]")
    for unit_id, marks in op.get_bind().execute(marked).all():
        converted = [
            {
                "key": f"mark-{number}",
                "geometry": {"shape": "circle", "points": [x, y, r]},
                "label_ids": [int(label_id) for label_id in label_ids],
                "author": None,
            }
            for number, (x, y, r, *label_ids) in enumerate(marks, start=1)
        ]
        op.execute(sa.update(units).where(units.c.id == unit_id).values(marks=converted))
