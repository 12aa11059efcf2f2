"""Cover surveys, their sample points and the answers on them"""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0042"
down_revision = "0041"


def upgrade() -> None:
    _create(
        "cover_surveys",
        _reference("volume_id", "volumes", "CASCADE"),
        _required("name", sa.Text()),
        _required("collection", sa.Text()),
        _required("design", sa.String(32)),
        sa.Column("points_per_image", sa.BigInteger()),
        _required("margin", sa.Double()),
        _required("seed", sa.BigInteger()),
        _required("skips_overlap", sa.Boolean()),
        sa.Column("source", sa.Text()),
        _reference("learns_from_id", "cover_surveys", "SET NULL", nullable=True),
        _required("revision", sa.BigInteger()),
        sa.Column("task_id", sa.BigInteger()),
        _required("predicted_from", sa.BigInteger()),
        _required("is_deleted", sa.Boolean()),
        _required("created_at", sa.DateTime(timezone=True)),
        indexes=[["volume_id"]],
        fresh_ids=True,
    )
    _create(
        "survey_images",
        _reference("survey_id", "cover_surveys", "CASCADE"),
        _reference("image_id", "images", "CASCADE"),
        sa.Column("no_points", sa.String(32)),
        sa.Column("cpce_text", sa.Text()),
        unique=["survey_id", "image_id"],
        indexes=[["image_id"]],
    )
    _create(
        "sample_points",
        _reference("survey_id", "cover_surveys", "CASCADE"),
        _reference("image_id", "images", "CASCADE"),
        _required("x", sa.Double()),
        _required("y", sa.Double()),
        sa.Column("number", sa.BigInteger()),
        sa.Column("rank", sa.BigInteger()),
        sa.Column("remote_id", sa.Text()),
        _reference("label_id", "labels", nullable=True),
        sa.Column("is_disputed", sa.Boolean(), nullable=False, server_default=sa.false()),
        _reference("machine_label_id", "labels", nullable=True),
        _reference("predicted_label_id", "labels", "SET NULL", nullable=True),
        sa.Column("confidence", sa.Double()),
        indexes=[
            ["survey_id", "rank"],
            ["survey_id", "label_id", "rank"],
            ["image_id", "survey_id"],
        ],
        fresh_ids=True,
    )
    _create(
        "point_answers",
        _reference("survey_id", "cover_surveys", "CASCADE"),
        _reference("point_id", "sample_points", "CASCADE"),
        _reference("agent_id", "agents"),
        _required("key", sa.Text()),
        _reference("label_id", "labels", nullable=True),
        sa.Column("level", sa.Text()),
        _required("overrules", sa.Boolean()),
        sa.Column("made_at", sa.DateTime(timezone=True)),
        sa.Column("score", sa.Double()),
        _required("created_at", sa.DateTime(timezone=True)),
        unique=["survey_id", "agent_id", "key"],
        indexes=[["point_id"]],
    )
    _create(
        "point_leases",
        _reference("survey_id", "cover_surveys", "CASCADE"),
        _reference("point_id", "sample_points", "CASCADE"),
        _reference("agent_id", "agents", "CASCADE"),
        _required("expires_at", sa.DateTime(timezone=True)),
        unique=["point_id"],
        indexes=[["survey_id"]],
    )
    _create(
        "point_embeddings",
        _reference("point_id", "sample_points", "CASCADE"),
        _required("embedder", sa.Text()),
        _required("vector", sa.LargeBinary()),
        unique=["point_id"],
        indexes=[],
    )
    _create(
        "point_predictions",
        _reference("survey_id", "cover_surveys", "CASCADE"),
        _reference("image_id", "images", "CASCADE"),
        _required("label_ids", sa.LargeBinary()),
        _required("point_ids", sa.LargeBinary()),
        _required("probabilities", sa.LargeBinary()),
        unique=["survey_id", "image_id"],
        indexes=[["image_id"]],
    )
    _create(
        "substrate_maps",
        _reference("survey_id", "cover_surveys", "CASCADE"),
        _reference("image_id", "images", "CASCADE"),
        _required("classifier", sa.Text()),
        _required("label_ids", sa.JSON(none_as_null=True)),
        _required("held_out", sa.JSON(none_as_null=True)),
        unique=["survey_id", "image_id"],
        indexes=[["image_id"]],
    )


def _required(name: str, kind: sa.types.TypeEngine[Any]) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False)


def _reference(
    name: str, target: str, ondelete: str | None = None, nullable: bool = False
) -> sa.Column[Any]:
    return sa.Column(name, sa.BigInteger(), nullable=nullable, info={"key": (target, ondelete)})


def _create(
    table: str,
    *columns: sa.Column[Any],
    indexes: list[list[str]],
    unique: list[str] | None = None,
    fresh_ids: bool = False,
) -> None:
    constraints: list[sa.Constraint] = [sa.PrimaryKeyConstraint("id", name=op.f(f"pk_{table}"))]
    for column in columns:
        if column.info:
            target, ondelete = column.info["key"]
            name = op.f(f"fk_{table}_{column.name}")
            constraints.append(
                sa.ForeignKeyConstraint(
                    [column.name], [f"{target}.id"], name=name, ondelete=ondelete
                )
            )
    if unique:
        constraints.append(
            sa.UniqueConstraint(*unique, name=op.f(f"uq_{table}_{'_'.join(unique)}"))
        )
    key = _required("id", sa.BigInteger())
    op.create_table(table, key, *columns, *constraints, sqlite_autoincrement=fresh_ids)
    for names in indexes:
        op.create_index(op.f(f"ix_{table}_{'_'.join(names)}"), table, names)
