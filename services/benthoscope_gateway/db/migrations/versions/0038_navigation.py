"""Navigation logs give images their positions, and crossings of the path are looked for"""

import sqlalchemy as sa
from alembic import op

revision = "0038"
down_revision = "0037"


def upgrade() -> None:
    op.add_column("volumes", sa.Column("segment_size", sa.JSON(none_as_null=True)))
    for name in ("logged_position", "logged_depth", "logged_altitude"):
        op.add_column("images", sa.Column(name, sa.JSON(none_as_null=True)))
    op.add_column("images", sa.Column("crossings_checked", sa.Text()))
    op.add_column("frames", sa.Column("unmatched_id", sa.BigInteger()))
    op.create_table(
        "navigation_logs",
        sa.Column("id", sa.BigInteger(), nullable=False),
        sa.Column("volume_id", sa.BigInteger(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("options", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("is_applied", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["volume_id"],
            ["volumes.id"],
            name=op.f("fk_navigation_logs_volume_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_navigation_logs")),
        sa.UniqueConstraint(
            "volume_id", "sha256", name=op.f("uq_navigation_logs_volume_id_sha256")
        ),
        sqlite_autoincrement=True,
    )
