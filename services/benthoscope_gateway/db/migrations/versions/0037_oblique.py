"""Oblique cameras"""

import sqlalchemy as sa
from alembic import op

revision = "0037"
down_revision = "0036"


def upgrade() -> None:
    op.add_column("volumes", sa.Column("camera_setups", sa.JSON()))
    op.add_column("frames", sa.Column("perspective", sa.JSON()))
    op.add_column("frames", sa.Column("to_metres", sa.JSON()))
