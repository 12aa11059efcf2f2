"""A detector's surest candidates can be accepted in bulk, after a check of a sample"""

import sqlalchemy as sa
from alembic import op

revision = "0033"
down_revision = "0032"


def _reference(table: str, column: str, target: str, ondelete: str | None) -> sa.Constraint:
    name = op.f(f"fk_{table}_{column}")
    return sa.ForeignKeyConstraint([column], [f"{target}.id"], name=name, ondelete=ondelete)


def upgrade() -> None:
    op.add_column(
        "regions", sa.Column("is_bulk", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.create_table(
        "bulk_checks",
        sa.Column("id", sa.BigInteger(), nullable=False),
        sa.Column("volume_id", sa.BigInteger(), nullable=False),
        sa.Column("job_id", sa.BigInteger(), nullable=True),
        sa.Column("round", sa.BigInteger(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("detector_id", sa.BigInteger(), nullable=False),
        sa.Column("min_score", sa.Double(), nullable=False),
        sa.Column("precision", sa.Double(), nullable=False),
        sa.Column("confidence", sa.Double(), nullable=False),
        sa.Column("stake", sa.Double(), nullable=False),
        sa.Column("seed", sa.BigInteger(), nullable=False),
        sa.Column("state", sa.String(32), nullable=False),
        sa.Column("is_walk_over", sa.Boolean(), nullable=False),
        sa.Column("sampled", sa.BigInteger(), nullable=False),
        sa.Column("wrong", sa.BigInteger(), nullable=False),
        sa.Column("length", sa.BigInteger(), nullable=False),
        sa.Column("most_wrong", sa.BigInteger(), nullable=False),
        sa.Column("accepted", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        _reference("bulk_checks", "volume_id", "volumes", "CASCADE"),
        _reference("bulk_checks", "job_id", "jobs", "SET NULL"),
        _reference("bulk_checks", "detector_id", "agents", None),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_bulk_checks")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_bulk_checks_volume_id"), "bulk_checks", ["volume_id"])
    op.create_table(
        "bulk_members",
        sa.Column("id", sa.BigInteger(), nullable=False),
        sa.Column("check_id", sa.BigInteger(), nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.Column("region_id", sa.BigInteger(), nullable=True),
        sa.Column("x", sa.Double(), nullable=False),
        sa.Column("y", sa.Double(), nullable=False),
        sa.Column("r", sa.Double(), nullable=False),
        sa.Column("chance", sa.Double(), nullable=False),
        sa.Column("is_drawn", sa.Boolean(), nullable=False),
        _reference("bulk_members", "check_id", "bulk_checks", "CASCADE"),
        _reference("bulk_members", "region_id", "regions", "SET NULL"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_bulk_members")),
        sa.UniqueConstraint("check_id", "position", name=op.f("uq_bulk_members_check_id_position")),
    )
    op.create_index(op.f("ix_bulk_members_region_id"), "bulk_members", ["region_id"])
