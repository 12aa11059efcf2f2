"""Checked scales, surround, time zones, published names and held-out predictions"""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    _add_checks_on_frames()
    _add_what_is_published()
    _keep_held_out_predictions()
    op.add_column(
        "regions",
        sa.Column("on_annotation", sa.Boolean(), nullable=False, server_default=sa.false()),
    )
    index = op.f("ix_regions_on_annotation_image_id")
    op.create_index(index, "regions", ["on_annotation", "image_id"])


def _add_checks_on_frames() -> None:
    op.add_column("volumes", sa.Column("frame_rules", sa.JSON()))
    op.add_column("images", sa.Column("dot_ruling", sa.String(32)))
    op.add_column("images", sa.Column("confirmed_scale", sa.Double()))
    op.add_column("images", sa.Column("seabed_share", sa.Double()))
    op.add_column("images", sa.Column("seabed_map", sa.Text()))
    op.add_column(
        "images",
        sa.Column("review_withdrawn", sa.Boolean(), nullable=False, server_default=sa.false()),
    )


def _add_what_is_published() -> None:
    op.add_column("volumes", sa.Column("time_zone", sa.Text()))
    op.add_column("images", sa.Column("has_time_zone", sa.Boolean()))
    op.add_column("images", sa.Column("clock_time", sa.DateTime(timezone=True)))
    op.add_column("labels", sa.Column("first_name", sa.Text()))
    op.add_column("labels", sa.Column("worms_record", sa.JSON()))
    # Occurrences keep the ids that 0.4.0 gave them, which followed from the label's name.
    op.execute("UPDATE labels SET first_name = name")


def _keep_held_out_predictions() -> None:
    table = "held_out_predictions"
    references = {"image_id": "images", "region_id": "regions", "model_id": "models"}
    op.create_table(
        table,
        sa.Column("id", sa.Integer(), nullable=False),
        *(sa.Column(name, sa.Integer(), nullable=name == "region_id") for name in references),
        *(sa.Column(name, sa.Double(), nullable=False) for name in ("x", "y", "r", "strangeness")),
        sa.Column("chances", sa.LargeBinary(), nullable=False),
        *(
            sa.ForeignKeyConstraint(
                [name],
                [f"{target}.id"],
                name=op.f(f"fk_{table}_{name}"),
                ondelete=None if target == "models" else "CASCADE",
            )
            for name, target in references.items()
        ),
        sa.PrimaryKeyConstraint("id", name=op.f(f"pk_{table}")),
    )
    for name in ("image_id", "region_id"):
        op.create_index(op.f(f"ix_{table}_{name}"), table, [name])
    # Where a classifier learnt, its predictions for its own examples are the held-out ones.
    op.execute(
        """
        INSERT INTO held_out_predictions
            (image_id, region_id, x, y, r, model_id, chances, strangeness)
        SELECT p.image_id, p.region_id, p.x, p.y, p.r, p.model_id, p.chances, p.strangeness
        FROM predictions p JOIN images i ON i.id = p.image_id
        WHERE EXISTS (
            SELECT 1 FROM tasks k
            WHERE k.volume_id = i.volume_id AND k.classifier_id = p.model_id
                AND CAST(k.phases AS TEXT) LIKE '%"learn"%'
        ) AND (
            p.region_id IS NULL
            OR EXISTS (SELECT 1 FROM region_labels l WHERE l.region_id = p.region_id)
        )
        """
    )
