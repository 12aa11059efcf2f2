"""Labels have descriptions and starred examples, and can be deleted"""

import sqlalchemy as sa
from alembic import op

revision = "0031"
down_revision = "0030"


def upgrade() -> None:
    op.add_column("labels", sa.Column("description", sa.Text()))
    if op.get_bind().dialect.name == "sqlite":
        # Otherwise a deleted label's id would be given out again.
        options = {"sqlite_autoincrement": True}
        with op.batch_alter_table("labels", recreate="always", table_kwargs=options):
            pass
    op.create_table(
        "examples",
        sa.Column("id", sa.BigInteger(), nullable=False),
        sa.Column("region_id", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["region_id"], ["regions.id"], name=op.f("fk_examples_region_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_examples")),
        sa.UniqueConstraint("region_id", name=op.f("uq_examples_region_id")),
    )
