"""Verdicts that settle a dispute, and what separating a merged label gives back"""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column(
        "verdicts", sa.Column("overrules", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.add_column("labels", sa.Column("short_name", sa.Text()))
    op.add_column("labels", sa.Column("lent", sa.JSON(), nullable=False, server_default="[]"))
