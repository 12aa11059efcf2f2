"""A check for confirming in bulk covers the candidates of one label"""

import sqlalchemy as sa
from alembic import op

revision = "0041"
down_revision = "0040"


def upgrade() -> None:
    # Alembic would rebuild the table on SQLite, which can take a new column's constraint as it is.
    integer = sa.BigInteger().compile(op.get_bind().dialect)
    op.execute(
        f"ALTER TABLE bulk_checks ADD COLUMN label_id {integer} "
        "CONSTRAINT fk_bulk_checks_label_id REFERENCES labels (id)"
    )
