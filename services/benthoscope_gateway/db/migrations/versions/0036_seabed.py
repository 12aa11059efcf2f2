"""Frames own parts of the seabed, and audits work on those"""

import sqlalchemy as sa
from alembic import op

revision = "0036"
down_revision = "0035"


def upgrade() -> None:
    # Stored frames are computed again, since no release uses those of another.
    op.execute("DELETE FROM frames")
    op.execute("UPDATE derived_states SET release = NULL")
    op.add_column(
        "frames", sa.Column("is_usable", sa.Boolean(), nullable=False, server_default=sa.true())
    )
    op.add_column(
        "frames", sa.Column("owned_share", sa.Double(), nullable=False, server_default="1")
    )
    op.add_column("frames", sa.Column("whole_area_m2", sa.Double()))
    op.add_column("frames", sa.Column("station_id", sa.BigInteger()))
    op.add_column("frames", sa.Column("fingerprint", sa.Text()))
    for name in ("owned_outline", "to_station", "nearby"):
        op.add_column("frames", sa.Column(name, sa.JSON()))
    op.create_index(op.f("ix_frames_volume_id_station_id"), "frames", ["volume_id", "station_id"])

    op.add_column(
        "audit_units", sa.Column("elsewhere", sa.JSON(), nullable=False, server_default="[]")
    )
    op.add_column("audit_units", sa.Column("owned_share", sa.Double()))
    op.add_column(
        "audit_units", sa.Column("weight", sa.Double(), nullable=False, server_default="1")
    )
    op.add_column("audit_units", sa.Column("searched_outline", sa.JSON()))
