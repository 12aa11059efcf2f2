"""Ids, references and all other integers have 64 bits on PostgreSQL, as they have on SQLite"""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"

# They are named, because the database may also hold the tables of other programs.
_TABLES = (
    *("projects", "agents", "memberships", "users", "credentials", "sign_in_attempts", "gateways"),
    *("label_trees", "labels", "volumes", "images", "zones", "skipped_files"),
    *("merges", "kept_apart", "overlaps", "overlap_rulings", "lengths", "audits", "audit_units"),
    *("label_choices", "snapshots", "imports", "import_images"),
    *("regions", "region_labels", "image_labels", "remote_links", "scores", "verdicts", "views"),
    *("descriptions", "predictions", "held_out_predictions"),
    *("triages", "triage_items", "seats", "triage_leases", "triage_answers"),
    *("jobs", "models", "tasks", "task_images"),
)


def upgrade() -> None:
    connection = op.get_bind()
    if connection.dialect.name == "sqlite":
        return
    inspector = sa.inspect(connection)
    for table in _TABLES:
        changes = [
            f'ALTER COLUMN "{column["name"]}" TYPE bigint'
            for column in inspector.get_columns(table)
            if isinstance(column["type"], sa.Integer)
        ]
        # One statement for all columns, since each statement rewrites the table.
        op.execute(f'ALTER TABLE "{table}" {", ".join(changes)}')
        sequence = connection.scalar(sa.select(sa.func.pg_get_serial_sequence(table, "id")))
        op.execute(f"ALTER SEQUENCE {sequence} AS bigint")
