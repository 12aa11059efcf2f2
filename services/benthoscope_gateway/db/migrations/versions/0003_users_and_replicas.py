"""Users and their credentials, several gateways, and volumes that can be deleted"""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    for table, column in (
        ("projects", sa.Column("sources", sa.JSON(), nullable=False, server_default="[]")),
        ("volumes", sa.Column("deleted_at", sa.DateTime(timezone=True))),
        ("tasks", sa.Column("lane", sa.Text(), nullable=False, server_default="")),
        ("tasks", sa.Column("interruptions", sa.Integer(), nullable=False, server_default="0")),
    ):
        op.add_column(table, column)
    # Only the one admin could sign in. The others are programs and imported authors.
    op.execute("UPDATE memberships SET role = 'credited' WHERE role != 'admin'")
    if op.get_bind().dialect.name == "sqlite":
        # Otherwise a deleted volume's ids would be given out again.
        for table in ("volumes", "images", "jobs", "tasks", "regions"):
            options = {"sqlite_autoincrement": True}
            with op.batch_alter_table(table, recreate="always", table_kwargs=options):
                pass
    # A program's name is the same in every project, and its keys must not meet there.
    with op.batch_alter_table("verdicts") as verdicts:
        verdicts.drop_constraint(op.f("uq_verdicts_agent_id_key"), type_="unique")
        verdicts.create_unique_constraint(
            op.f("uq_verdicts_agent_id_key_volume_id"), ["agent_id", "key", "volume_id"]
        )
    op.create_index(op.f("ix_regions_status_image_id"), "regions", ["status", "image_id"])
    op.create_index(op.f("ix_memberships_agent_id"), "memberships", ["agent_id"])

    op.create_table(
        "users",
        _id(),
        _owner("users", "agent_id", "agents"),
        sa.Column("login", sa.Text(), nullable=False),
        sa.Column("password_hash", sa.Text()),
        sa.Column("is_operator", sa.Boolean(), nullable=False),
        sa.Column("is_disabled", sa.Boolean(), nullable=False),
        _created_at(),
        sa.UniqueConstraint("agent_id", name=op.f("uq_users_agent_id")),
        sa.UniqueConstraint("login", name=op.f("uq_users_login")),
    )
    op.create_table(
        "credentials",
        _id(),
        _owner("credentials", "user_id", "users"),
        _owner("credentials", "project_id", "projects", nullable=True),
        _owner("credentials", "issuer_id", "credentials", nullable=True),
        sa.Column("kind", sa.String(32), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True)),
        _created_at(),
        sa.UniqueConstraint("digest", name=op.f("uq_credentials_digest")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_credentials_user_id"), "credentials", ["user_id"])
    op.create_table(
        "sign_in_attempts",
        _id(),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("address", sa.Text(), nullable=False),
        _created_at(),
    )
    op.create_table(
        "gateways",
        _id(),
        sa.Column("executor", sa.Text(), nullable=False),
        sa.Column("workflow_version", sa.Text(), nullable=False),
        sa.Column("alive_until", sa.DateTime(timezone=True), nullable=False),
        sa.UniqueConstraint("executor", name=op.f("uq_gateways_executor")),
    )


def _id() -> sa.Column[int]:
    return sa.Column("id", sa.Integer(), primary_key=True)


def _created_at() -> sa.schema.SchemaItem:
    return sa.Column("created_at", sa.DateTime(timezone=True), nullable=False)


def _owner(table: str, column: str, target: str, nullable: bool = False) -> sa.Column[int]:
    key = sa.ForeignKey(f"{target}.id", name=op.f(f"fk_{table}_{column}"), ondelete="CASCADE")
    return sa.Column(column, sa.Integer(), key, nullable=nullable)
