"""Tasks have a declared kind with typed parameters, and may belong to a project alone"""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"

_TASKS = sa.table(
    "tasks",
    *map(sa.column, ("id", "phase", "kind", "title", "series", "retries", "chosen_model_key")),
    *(sa.column(name, sa.JSON()) for name in ("options", "parameters", "checkpoint", "crashes")),
)
# By phase: the kind, its title, and the series that it belongs to.
_KINDS = {
    "ingest": ("ingest", "Reading images", "volume"),
    "relink": ("relink", "Looking for the images", "volume"),
    "pull": ("pull", "Pulling from another server", "volume"),
    "push": ("push", "Pushing to another server", "volume"),
    "measure": ("measure", "Finding lasers and overlap", "volume"),
    **dict.fromkeys(("fit", "propose"), ("propose", "Proposing regions", None)),
    **dict.fromkeys(("locate", "link"), ("locate", "Locating animals with a classifier", None)),
    **dict.fromkeys(("train", "search"), ("detect", "Detecting animals", None)),
    **dict.fromkeys(("describe", "learn", "name"), ("classify", "Classifying", "classifier")),
}
# The new name of each option. No two kinds used one name for different things.
_PARAMETERS = {
    "folder": "folder",
    "granted": "granted",
    "frame_interval_s": "frame_interval_s",
    "had": "images_before",
    "sealed": "encrypted_request",
    "agent_id": "agent_id",
    "describer": "embedder",
    "scope": "scope",
    "seed": "seed",
}
_CHECKPOINT = {
    "prefix": "prefix",
    "found": "has_found_any",
    "is_home": "is_own_folder",
    "has_begun": "has_begun",
}
_CRASHES = {"crashed": "in_a_row", "put_back": "put_back"}


def upgrade() -> None:
    op.drop_column("gateways", "workflow_version")
    for column in (
        sa.Column("project_id", sa.BigInteger()),
        sa.Column("kind", sa.Text(), nullable=False, server_default=""),
        sa.Column("title", sa.Text(), nullable=False, server_default=""),
        sa.Column("series", sa.Text()),
        sa.Column("retries", sa.BigInteger(), nullable=False, server_default="0"),
        sa.Column("chosen_model_key", sa.Text()),
        sa.Column("parameters", sa.JSON(), nullable=False, server_default="{}"),
        sa.Column("checkpoint", sa.JSON(), nullable=False, server_default="{}"),
        sa.Column("crashes", sa.JSON(), nullable=False, server_default="{}"),
        sa.Column("outcome", sa.JSON()),
        sa.Column("ended_at", sa.DateTime(timezone=True)),
    ):
        op.add_column("tasks", column)
    op.execute(
        "UPDATE tasks SET project_id = (SELECT project_id FROM volumes WHERE id = tasks.volume_id)"
    )
    connection = op.get_bind()
    for task in connection.execute(sa.select(_TASKS.c.id, _TASKS.c.phase, _TASKS.c.options)).all():
        values = _converted(task.phase, task.options)
        connection.execute(sa.update(_TASKS).where(_TASKS.c.id == task.id).values(values))

    # SQLite replaces the table, and would then give the ids of deleted tasks to new ones.
    last_id = None
    if connection.dialect.name == "sqlite":
        last_id = connection.scalar(sa.text("SELECT seq FROM sqlite_sequence WHERE name = 'tasks'"))
    with op.batch_alter_table("tasks", table_kwargs={"sqlite_autoincrement": True}) as tasks:
        tasks.drop_column("options")
        tasks.alter_column("phase", type_=sa.Text())
        tasks.alter_column("volume_id", nullable=True)
        tasks.alter_column("project_id", nullable=False)
        tasks.create_foreign_key(
            op.f("fk_tasks_project_id"), "projects", ["project_id"], ["id"], ondelete="CASCADE"
        )
        tasks.create_index(op.f("ix_tasks_project_id"), ["project_id"])
    if last_id:
        op.execute("DELETE FROM sqlite_sequence WHERE name = 'tasks'")
        op.execute(f"INSERT INTO sqlite_sequence VALUES ('tasks', {int(last_id)})")


def _converted(phase: str, options: dict[str, Any]) -> dict[str, Any]:
    def renamed(names: dict[str, str]) -> dict[str, Any]:
        return {new: options[old] for old, new in names.items() if options.get(old) is not None}

    kind, title, series = _KINDS[phase]
    checkpoint = renamed(_CHECKPOINT)
    if "unreadable" in options:
        checkpoint["first_unreadable"], checkpoint["unreadable_count"] = options["unreadable"]
    return {
        "kind": kind,
        "title": title,
        "series": series,
        "retries": options.get("retries", 0),
        "chosen_model_key": options.get("model_key"),
        "parameters": renamed(_PARAMETERS),
        "checkpoint": checkpoint,
        "crashes": renamed(_CRASHES),
    }
