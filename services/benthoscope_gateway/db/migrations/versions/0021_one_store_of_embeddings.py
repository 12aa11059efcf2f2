"""One table for all embeddings, and the field's names for a prediction's columns"""

import sqlalchemy as sa
from alembic import op

revision = "0021"
down_revision = "0020"


def upgrade() -> None:
    _create_table()
    _move_embeddings_of_crops()
    _move_embeddings_of_patches()
    op.create_index(op.f("ix_embeddings_image_id_embedder"), "embeddings", ["image_id", "embedder"])
    for table in ("predictions", "held_out_predictions"):
        op.execute(f"ALTER TABLE {table} RENAME COLUMN chances TO probabilities")
        op.execute(f"ALTER TABLE {table} RENAME COLUMN strangeness TO outlier_score")


def _create_table() -> None:
    op.create_table(
        "embeddings",
        sa.Column("id", sa.BigInteger(), nullable=False),
        sa.Column("image_id", sa.BigInteger(), nullable=False),
        sa.Column("region_id", sa.BigInteger()),
        sa.Column("embedder", sa.Text(), nullable=False),
        *(sa.Column(name, sa.Double()) for name in ("x", "y", "r")),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["image_id"], ["images.id"], name=op.f("fk_embeddings_image_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["region_id"], ["regions.id"], name=op.f("fk_embeddings_region_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_embeddings")),
        sa.UniqueConstraint("region_id", "embedder", name=op.f("uq_embeddings_region_id_embedder")),
    )


def _move_embeddings_of_crops() -> None:
    # No constraint kept a region from having two. The later one is taken.
    op.execute(
        """
        INSERT INTO embeddings (image_id, region_id, embedder, x, y, r, vector)
        SELECT image_id, region_id, describer, x, y, r, features FROM descriptions
        WHERE id IN (SELECT max(id) FROM descriptions GROUP BY image_id, region_id, describer)
        ORDER BY id
        """
    )
    op.drop_table("descriptions")


def _move_embeddings_of_patches() -> None:
    connection = op.get_bind()
    move = sa.text(
        """
        INSERT INTO embeddings (image_id, region_id, embedder, vector)
        SELECT image_id, id, :embedder, embedding FROM regions
        WHERE embedding_model = :key AND embedding IS NOT NULL
        ORDER BY id
        """
    )
    # A region named the key of the embedder's graph, which ends in the embedder's name.
    keys = sa.text("SELECT DISTINCT embedding_model FROM regions WHERE embedding_model IS NOT NULL")
    for key in connection.scalars(keys).all():
        connection.execute(move, {"key": key, "embedder": key.rpartition("/")[2]})
    op.drop_column("regions", "embedding")
    op.drop_column("regions", "embedding_model")
