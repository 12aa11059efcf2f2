"""A link to a video annotation on another server notes which key frames were sent from here"""

import sqlalchemy as sa
from alembic import op

revision = "0040"
down_revision = "0039"


def upgrade() -> None:
    op.add_column("remote_links", sa.Column("sent_key_frames", sa.JSON(), nullable=True))
