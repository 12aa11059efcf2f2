"""Whether a label is an organism, a trace, a substrate or an artefact"""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("labels", sa.Column("kind", sa.String(32)))
