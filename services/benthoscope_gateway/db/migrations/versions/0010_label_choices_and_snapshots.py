"""The label choices of pushes, and the states of a volume that archives have held"""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    _create(
        "label_choices",
        ["target", "folded_name"],
        sa.Column("remote_label_id", sa.Integer()),
    )
    _create(
        "snapshots",
        ["name"],
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("fingerprints", sa.LargeBinary()),
    )


def _create(table: str, unique_texts: list[str], *columns: sa.Column[Any]) -> None:
    unique = ["volume_id", *unique_texts]
    op.create_table(
        table,
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("volume_id", sa.Integer(), nullable=False),
        *(sa.Column(name, sa.Text(), nullable=False) for name in unique_texts),
        *columns,
        sa.ForeignKeyConstraint(
            ["volume_id"], ["volumes.id"], name=op.f(f"fk_{table}_volume_id"), ondelete="CASCADE"
        ),
        sa.UniqueConstraint(*unique, name=op.f(f"uq_{table}_{'_'.join(unique)}")),
        sa.PrimaryKeyConstraint("id", name=op.f(f"pk_{table}")),
    )
