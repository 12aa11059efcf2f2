"""A log of changed regions, and checkpoints of the review queues"""

import sqlalchemy as sa
from alembic import op

revision = "0022"
down_revision = "0021"


def upgrade() -> None:
    op.create_table(
        "region_changes",
        sa.Column("id", sa.BigInteger(), nullable=False),
        sa.Column("volume_id", sa.BigInteger(), nullable=False),
        sa.Column("region_ids", sa.JSON(), nullable=False),
        _owner("region_changes", "volume_id", "volumes"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_region_changes")),
    )
    op.create_index(op.f("ix_region_changes_volume_id_id"), "region_changes", ["volume_id", "id"])
    op.create_table(
        "queue_checkpoints",
        sa.Column("id", sa.BigInteger(), nullable=False),
        sa.Column("job_id", sa.BigInteger(), nullable=False),
        sa.Column("round", sa.BigInteger(), nullable=False),
        sa.Column("agent_id", sa.BigInteger(), nullable=False),
        sa.Column("summary_version", sa.Text(), nullable=False),
        sa.Column("pool_version", sa.Text(), nullable=False),
        sa.Column("last_change_id", sa.BigInteger(), nullable=False),
        sa.Column("arrays", sa.LargeBinary(), nullable=False),
        _owner("queue_checkpoints", "job_id", "jobs"),
        _owner("queue_checkpoints", "agent_id", "agents"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_queue_checkpoints")),
        sa.UniqueConstraint(
            "job_id", "round", "agent_id", name=op.f("uq_queue_checkpoints_job_id_round_agent_id")
        ),
    )


def _owner(table: str, column: str, target: str) -> sa.ForeignKeyConstraint:
    name = op.f(f"fk_{table}_{column}")
    return sa.ForeignKeyConstraint([column], [f"{target}.id"], name=name, ondelete="CASCADE")
