"""An import is recorded from its first batch on, and says whether it is finished

Earlier imports were recorded only at their end, so all of them are finished.
"""

import sqlalchemy as sa
from alembic import op

revision = "0023"
down_revision = "0022"


def upgrade() -> None:
    op.add_column(
        "imports", sa.Column("is_finished", sa.Boolean(), nullable=False, server_default=sa.true())
    )
    op.add_column("imports", sa.Column("task_name", sa.Text()))
    op.add_column(
        "imports",
        sa.Column("was_given_up", sa.Boolean(), nullable=False, server_default=sa.false()),
    )
