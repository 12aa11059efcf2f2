"""Ranks, synonyms and groups, labels of whole images, classifiers, and tracks"""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    for table, column in (
        ("memberships", sa.Column("level", sa.Text())),
        ("labels", sa.Column("rank", sa.Text())),
        ("labels", sa.Column("grouping", sa.Text())),
        ("labels", sa.Column("group_ids", sa.JSON(), nullable=False, server_default="[]")),
        ("labels", sa.Column("former_lineages", sa.JSON(), nullable=False, server_default="[]")),
        ("verdicts", sa.Column("level", sa.Text())),
        ("models", sa.Column("kind", sa.String(32), nullable=False, server_default="detector")),
        ("regions", sa.Column("track", sa.Text())),
    ):
        op.add_column(table, column)
    op.create_index(op.f("ix_regions_track"), "regions", ["track"])
    for table, references in (
        ("labels", {"synonym_of_id": "labels"}),
        ("tasks", {"classifier_id": "models", "label_id": "labels"}),
    ):
        options = {"sqlite_autoincrement": table == "tasks"}
        with op.batch_alter_table(table, table_kwargs=options) as altered:
            for name, target in references.items():
                altered.add_column(sa.Column(name, sa.Integer()))
                altered.create_foreign_key(op.f(f"fk_{table}_{name}"), target, [name], ["id"])

    _create(
        "image_labels",
        _reference("image_labels", "agent_id", "agents"),
        _reference("image_labels", "label_id", "labels"),
        sa.UniqueConstraint(
            "image_id",
            "agent_id",
            "label_id",
            name=op.f("uq_image_labels_image_id_agent_id_label_id"),
        ),
    )
    _create_about_a_place(
        "descriptions",
        sa.Column("describer", sa.Text(), nullable=False),
        sa.Column("features", sa.LargeBinary(), nullable=False),
    )
    _create_about_a_place(
        "predictions",
        _reference("predictions", "model_id", "models"),
        sa.Column("chances", sa.LargeBinary(), nullable=False),
        sa.Column("strangeness", sa.Double(), nullable=False),
    )


def _create_about_a_place(table: str, *columns: Any) -> None:
    region = _reference(table, "region_id", "regions", "CASCADE", nullable=True)
    _create(table, region, *(sa.Column(n, sa.Double(), nullable=False) for n in "xyr"), *columns)
    for name in ("image_id", "region_id"):
        op.create_index(op.f(f"ix_{table}_{name}"), table, [name])


def _create(table: str, *columns: Any) -> None:
    op.create_table(
        table,
        sa.Column("id", sa.Integer(), nullable=False),
        _reference(table, "image_id", "images", "CASCADE"),
        *columns,
        sa.PrimaryKeyConstraint("id", name=op.f(f"pk_{table}")),
    )


def _reference(
    table: str, name: str, target: str, ondelete: str | None = None, nullable: bool = False
) -> sa.Column[int]:
    key = sa.ForeignKey(f"{target}.id", name=op.f(f"fk_{table}_{name}"), ondelete=ondelete)
    return sa.Column(name, sa.Integer(), key, nullable=nullable)
