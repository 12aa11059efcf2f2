"""A video knows its file, and stretches of it can be excluded

The videos that 0.5.0 read were known only by their frames, and get records. Their size is 0 until
they are read again.
"""

import sqlalchemy as sa
from alembic import op

revision = "0039"
down_revision = "0038"

_FRAME_COLUMNS = "volume_id", "filename", "origin", "video_time_s", "frame_interval_s"
_VIDEO_COLUMNS = "volume_id", "filename", "given_name", "origin", "size_bytes", "frame_interval_s"
_images = sa.table("images", *map(sa.column, _FRAME_COLUMNS))
_videos = sa.table("videos", *map(sa.column, (*_VIDEO_COLUMNS, "has_time_zone")))


def upgrade() -> None:
    op.add_column("videos", sa.Column("file_key", sa.Text()))
    op.create_table(
        "video_exclusions",
        sa.Column("id", sa.BigInteger(), nullable=False),
        sa.Column("video_id", sa.BigInteger(), nullable=False),
        sa.Column("start_s", sa.Double(), nullable=False),
        sa.Column("end_s", sa.Double(), nullable=False),
        sa.Column("unusable_before_s", sa.JSON(none_as_null=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["video_id"],
            ["videos.id"],
            name=op.f("fk_video_exclusions_video_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_video_exclusions")),
        sa.UniqueConstraint(
            "video_id", "start_s", "end_s", name=op.f("uq_video_exclusions_video_id_start_s_end_s")
        ),
    )
    _record_videos()


def _record_videos() -> None:
    connection = op.get_bind()
    names = connection.execute(sa.select(_videos.c.volume_id, _videos.c.filename))
    known, rows = {tuple(name) for name in names}, []
    for frame in connection.execute(sa.select(_images).where(_images.c.video_time_s.is_not(None))):
        name = frame.filename.rpartition("/")[0]
        if name and (frame.volume_id, name) not in known:
            known.add((frame.volume_id, name))
            values = frame.volume_id, name, name, frame.origin or "", 0, frame.frame_interval_s or 1
            rows.append(dict(zip(_VIDEO_COLUMNS, values, strict=True), has_time_zone=False))
    if rows:
        connection.execute(_videos.insert(), rows)
