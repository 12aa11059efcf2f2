"""Overruled overlaps, and measuring again what 0.4.0 measured"""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    references = ("image_id", "earlier_id")
    op.create_table(
        "overlap_rulings",
        *(sa.Column(name, sa.Integer(), nullable=False) for name in ("id", *references)),
        *(
            sa.ForeignKeyConstraint(
                [name], ["images.id"], name=op.f(f"fk_overlap_rulings_{name}"), ondelete="CASCADE"
            )
            for name in references
        ),
        sa.UniqueConstraint(*references, name=op.f("uq_overlap_rulings_image_id_earlier_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_overlap_rulings")),
    )
    op.create_index(op.f("ix_overlap_rulings_earlier_id"), "overlap_rulings", ["earlier_id"])

    # 0.4.0 took animals for laser dots, and a quadrat's frame for shared seabed. The dots that
    # people have drawn stay.
    op.execute('DELETE FROM "overlaps"')
    op.execute(
        "UPDATE images SET measured_after = NULL, spots = NULL, found_dots = NULL"
        " WHERE measured_after IS NOT NULL OR spots IS NOT NULL OR found_dots IS NOT NULL"
    )
