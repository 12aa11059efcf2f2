"""Tracks link all kinds of regions, and pass verdicts on"""

import sqlalchemy as sa
from alembic import op

revision = "0035"
down_revision = "0034"


def upgrade() -> None:
    for name in ("is_linked", "is_doubtful", "is_inherited"):
        op.add_column("regions", _flag(name))
    for name in ("clarity", "persistence"):
        op.add_column("regions", sa.Column(name, sa.Double(), nullable=False, server_default="0"))
    op.add_column("regions", sa.Column("arranged_at", sa.DateTime(timezone=True), nullable=True))
    op.add_column("region_changes", _flag("changes_tracks"))
    op.create_index(
        op.f("ix_region_changes_volume_id_changes_tracks_id"),
        "region_changes",
        ["volume_id", "changes_tracks", "id"],
    )
    op.create_table(
        "unlinked_images",
        sa.Column("id", sa.BigInteger(), nullable=False),
        sa.Column("volume_id", sa.BigInteger(), nullable=False),
        sa.Column("image_id", sa.BigInteger(), nullable=False),
        sa.Column("cuts", sa.Boolean(), nullable=False),
        _owner("volume_id", "volumes"),
        _owner("image_id", "images"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_unlinked_images")),
    )
    for column in ("volume_id", "image_id"):
        op.create_index(op.f(f"ix_unlinked_images_{column}"), "unlinked_images", [column])


def _flag(name: str) -> sa.Column[bool]:
    return sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false())


def _owner(column: str, target: str) -> sa.ForeignKeyConstraint:
    name = op.f(f"fk_unlinked_images_{column}")
    return sa.ForeignKeyConstraint([column], [f"{target}.id"], name=name, ondelete="CASCADE")
