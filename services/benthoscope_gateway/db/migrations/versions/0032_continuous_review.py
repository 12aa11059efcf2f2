"""A continuous review discards its older detectors, and may show a region twice in a round"""

import sqlalchemy as sa
from alembic import op

revision = "0032"
down_revision = "0031"


def upgrade() -> None:
    op.add_column(
        "models", sa.Column("is_discarded", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.add_column(
        "views", sa.Column("is_repeated", sa.Boolean(), nullable=False, server_default=sa.false())
    )
