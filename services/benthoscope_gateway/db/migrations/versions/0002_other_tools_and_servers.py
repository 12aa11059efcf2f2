"""What other tools and servers know about images, labels and annotations"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    for table, column in (
        ("labels", sa.Column("colour", sa.Text())),
        ("labels", sa.Column("source_id", sa.Text())),
        ("volumes", sa.Column("remote", sa.JSON(none_as_null=True))),
        ("volumes", sa.Column("ifdo_header", sa.JSON(none_as_null=True))),
        ("volumes", sa.Column("unconfirmed_write_at", sa.DateTime(timezone=True))),
        ("images", sa.Column("area_m2", sa.Double())),
        ("images", sa.Column("video_time_s", sa.Double())),
        ("images", sa.Column("frame_interval_s", sa.Double())),
        ("images", sa.Column("origin", sa.Text())),
        ("images", sa.Column("is_turned", sa.Boolean())),
        ("images", sa.Column("url", sa.Text())),
        ("images", sa.Column("uuid", sa.Text())),
        ("tasks", sa.Column("options", sa.JSON(), nullable=False, server_default="{}")),
        ("tasks", sa.Column("notes", sa.JSON(), nullable=False, server_default="[]")),
    ):
        op.add_column(table, column)
    for name in ("sha256", "origin"):
        op.create_index(op.f(f"ix_images_volume_id_{name}"), "images", ["volume_id", name])
    op.create_table(
        "remote_links",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("region_id", sa.Integer(), nullable=False),
        sa.Column("target", sa.Text(), nullable=False),
        sa.Column("annotation", sa.Text(), nullable=False),
        sa.Column("remote_label_ids", sa.JSON(none_as_null=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["region_id"],
            ["regions.id"],
            name=op.f("fk_remote_links_region_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_remote_links")),
        sa.UniqueConstraint("region_id", "target", name=op.f("uq_remote_links_region_id_target")),
    )
