"""Test sets, their leaderboards, and what models have learnt from"""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0044"
down_revision = "0043"

_JSON = sa.JSON(none_as_null=True)


def upgrade() -> None:
    op.add_column("models", sa.Column("learnt_files", _JSON))
    for name in ("has_whole_record", "is_uploaded"):
        op.add_column(
            "models", sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false())
        )
    op.create_table(
        "test_sets",
        *_id("test_sets"),
        *_owner("test_sets", "volume_id", "volumes"),
        _required("key", sa.Text()),
        _required("name", sa.Text()),
        _required("source", sa.String(32)),
        _required("neighbour_files", _JSON),
        _required("heirs", _JSON),
        _required("created_at", sa.DateTime(timezone=True)),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "test_images",
        *_id("test_images"),
        *_owner("test_images", "test_set_id", "test_sets"),
        *_owner("test_images", "image_id", "images"),
        _required("area", _JSON),
        _required("is_whole", sa.Boolean()),
        _required("block", sa.BigInteger()),
        _required("animals", _JSON),
        _required("ignored", _JSON),
        sa.UniqueConstraint(
            "test_set_id", "image_id", name=op.f("uq_test_images_test_set_id_image_id")
        ),
    )
    op.create_table(
        "leaderboard_entries",
        *_id("leaderboard_entries"),
        *_owner("leaderboard_entries", "test_set_id", "test_sets"),
        sa.Column("model_id", sa.BigInteger()),
        _required("key", sa.Text()),
        _required("name", sa.Text()),
        _required("kind", sa.Text()),
        sa.Column("threshold", sa.Double()),
        sa.Column("has_learnt", sa.Boolean()),
        sa.Column("seconds_an_image", sa.Double()),
        _required("is_finished", sa.Boolean()),
        _required("notes", _JSON),
        _required("created_at", sa.DateTime(timezone=True)),
        sa.ForeignKeyConstraint(
            ["model_id"], ["models.id"], name=op.f("fk_leaderboard_entries_model_id")
        ),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "leaderboard_entry_images",
        *_id("leaderboard_entry_images"),
        *_owner("leaderboard_entry_images", "entry_id", "leaderboard_entries"),
        *_owner("leaderboard_entry_images", "image_id", "images"),
        _required("findings", _JSON),
        sa.Column("seconds", sa.Double()),
        sa.UniqueConstraint(
            "entry_id", "image_id", name=op.f("uq_leaderboard_entry_images_entry_id_image_id")
        ),
    )
    for table, column in (
        ("test_sets", "volume_id"),
        ("test_images", "image_id"),
        ("leaderboard_entries", "test_set_id"),
        ("leaderboard_entry_images", "image_id"),
    ):
        op.create_index(op.f(f"ix_{table}_{column}"), table, [column])


def _required(name: str, kind: sa.types.TypeEngine[Any]) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False)


def _id(table: str) -> tuple[sa.Column[Any], sa.Constraint]:
    return _required("id", sa.BigInteger()), sa.PrimaryKeyConstraint("id", name=op.f(f"pk_{table}"))


def _owner(table: str, column: str, target: str) -> tuple[sa.Column[Any], sa.Constraint]:
    name = op.f(f"fk_{table}_{column}")
    key = sa.ForeignKeyConstraint([column], [f"{target}.id"], name=name, ondelete="CASCADE")
    return _required(column, sa.BigInteger()), key
