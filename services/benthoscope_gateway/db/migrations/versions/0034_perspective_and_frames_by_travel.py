"""An overlap can have perspective, and a video's frames can go by the camera's travel"""

import sqlalchemy as sa
from alembic import op

revision = "0034"
down_revision = "0033"


def upgrade() -> None:
    op.add_column("overlaps", sa.Column("homography", sa.JSON(none_as_null=True)))
    with op.batch_alter_table("videos") as videos:
        videos.alter_column("frame_interval_s", nullable=True)
        videos.add_column(sa.Column("frame_rate", sa.Double()))
