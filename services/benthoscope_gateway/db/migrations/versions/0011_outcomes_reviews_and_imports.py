"""Each image's outcome in a search, finished reviews, and the images that an import covers"""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"

_UNKNOWN_OUTCOME = "An earlier release did not record whether this image could be read"

# An image that gave a job's task a score or a novelty map was certainly read.
_LEFT_NO_TRACE = """
    done AND novelty_key IS NULL
    AND task_id IN (SELECT id FROM tasks WHERE job_id IS NOT NULL)
    AND NOT EXISTS (
        SELECT 1 FROM regions
        JOIN scores ON scores.region_id = regions.id
        JOIN tasks ON tasks.job_id = scores.job_id AND tasks.round = scores.round
        WHERE regions.image_id = task_images.image_id AND tasks.id = task_images.task_id
    )
"""
# The list of skipped files holds only the outcome of the last task that read an image.
_WAS_READ_AGAIN = """
    EXISTS (
        SELECT 1 FROM task_images AS later
        WHERE later.image_id = task_images.image_id AND later.task_id > task_images.task_id
            AND later.done
    ) OR EXISTS (
        SELECT 1 FROM tasks AS own JOIN tasks AS later ON later.volume_id = own.volume_id
        WHERE own.id = task_images.task_id AND later.id > own.id
            AND later.phase IN ('ingest', 'relink', 'pull')
    )
"""
_LISTED_REASON = """
    SELECT reason FROM skipped_files JOIN images
        ON images.volume_id = skipped_files.volume_id AND images.filename = skipped_files.filename
    WHERE images.id = task_images.image_id
"""
# Each search by a detector whose candidates have all been answered, with a person who answered.
_ANSWERED_SEARCHES = """
    SELECT tasks.id, MIN(verdicts.agent_id) FROM tasks
    JOIN scores ON scores.job_id = tasks.job_id AND scores.round = tasks.round
    JOIN verdicts ON verdicts.region_id = scores.region_id
    JOIN agents ON agents.id = verdicts.agent_id
    WHERE agents.kind = 'person' AND verdicts.created_at >= tasks.created_at AND tasks.id IN (
        SELECT id FROM tasks AS own
        WHERE round > 0 AND state = 'succeeded' AND NOT EXISTS (
            SELECT 1 FROM scores JOIN regions ON regions.id = scores.region_id
            WHERE scores.job_id = own.job_id AND scores.round = own.round
                AND regions.status = 'unreviewed'
        ) AND NOT EXISTS (
            SELECT 1 FROM tasks JOIN task_images ON task_images.task_id = tasks.id
            WHERE tasks.job_id = own.job_id AND tasks.round = own.round
                AND task_images.skipped_reason = :unknown
        )
    )
    GROUP BY tasks.id
"""
# An imported verdict's key is "import-", 16 digits that stand for its source, and more.
_EARLIER_IMPORTS = """
    INSERT INTO imports (volume_id, source, name, created_at)
    SELECT volume_id, SUBSTR(verdicts.key, 1, 23), MIN(agents.name), MAX(verdicts.created_at)
    FROM verdicts JOIN agents ON agents.id = verdicts.agent_id
    WHERE verdicts.key LIKE 'import-________________-%'
    GROUP BY volume_id, SUBSTR(verdicts.key, 1, 23)
"""
_NAME_THEM = """
    UPDATE imports SET name = CASE
        WHEN name LIKE 'import of %' THEN SUBSTR(name, 11) ELSE 'annotations by ' || name END
"""
_THEIR_IMAGES = """
    INSERT INTO import_images (import_id, image_id, is_listed)
    SELECT imports.id, images.id, EXISTS (
        SELECT 1 FROM regions JOIN verdicts ON verdicts.region_id = regions.id
        WHERE regions.image_id = images.id AND SUBSTR(verdicts.key, 1, 23) = imports.source
    )
    FROM imports JOIN images ON images.volume_id = imports.volume_id
"""
# The app never let an auditor skip a counted frame, so these were not counted at the time.
_PASSED_OVER = """
    UPDATE audit_units SET passed_over = TRUE
    WHERE audit_id = :audit_id AND id < :last_done AND done_by_id IS NULL
"""


def upgrade() -> None:
    _change_the_schema()
    _find_skipped_images()
    _finish_answered_searches()
    for statement in (_EARLIER_IMPORTS, _NAME_THEM, _THEIR_IMAGES):
        op.execute(sa.text(statement))
    _find_units_passed_over()


def _change_the_schema() -> None:
    with op.batch_alter_table("task_images") as altered:
        altered.add_column(sa.Column("skipped_reason", sa.Text()))
        altered.add_column(sa.Column("reviewed_by_id", sa.Integer()))
        name = op.f("fk_task_images_reviewed_by_id")
        altered.create_foreign_key(name, "agents", ["reviewed_by_id"], ["id"])
    op.add_column(
        "audit_units",
        sa.Column("passed_over", sa.Boolean(), nullable=False, server_default=sa.false()),
    )
    op.create_table(
        "imports",
        sa.Column("id", sa.Integer(), nullable=False),
        _owner("imports", "volume_id", "volumes"),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("searched", sa.String(32)),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_imports")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_imports_volume_id"), "imports", ["volume_id"])
    op.create_table(
        "import_images",
        sa.Column("id", sa.Integer(), nullable=False),
        _owner("import_images", "import_id", "imports"),
        _owner("import_images", "image_id", "images"),
        sa.Column("is_listed", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_import_images")),
        sa.UniqueConstraint(
            "import_id", "image_id", name=op.f("uq_import_images_import_id_image_id")
        ),
    )
    op.create_index(op.f("ix_import_images_image_id"), "import_images", ["image_id"])


def _owner(table: str, name: str, target: str) -> sa.Column[int]:
    key = sa.ForeignKey(f"{target}.id", name=op.f(f"fk_{table}_{name}"), ondelete="CASCADE")
    return sa.Column(name, sa.Integer(), key, nullable=False)


def _find_skipped_images() -> None:
    """Where the records cannot tell an empty image from an unread one, it counts as unread."""
    reason = f"CASE WHEN {_WAS_READ_AGAIN} THEN :unknown ELSE ({_LISTED_REASON}) END"
    statement = f"UPDATE task_images SET skipped_reason = {reason} WHERE {_LEFT_NO_TRACE}"
    op.get_bind().execute(sa.text(statement), {"unknown": _UNKNOWN_OUTCOME})


def _finish_answered_searches() -> None:
    connection = op.get_bind()
    finish = sa.text(
        "UPDATE task_images SET reviewed_by_id = :agent_id "
        "WHERE task_id = :task_id AND done AND skipped_reason IS NULL"
    )
    answered = connection.execute(sa.text(_ANSWERED_SEARCHES), {"unknown": _UNKNOWN_OUTCOME})
    for task_id, agent_id in answered.all():
        connection.execute(finish, {"task_id": task_id, "agent_id": agent_id})


def _find_units_passed_over() -> None:
    connection = op.get_bind()
    latest = sa.text(
        "SELECT audit_id, MAX(id) FROM audit_units WHERE done_by_id IS NOT NULL GROUP BY audit_id"
    )
    for audit_id, last_done in connection.execute(latest).all():
        connection.execute(sa.text(_PASSED_OVER), {"audit_id": audit_id, "last_done": last_done})
