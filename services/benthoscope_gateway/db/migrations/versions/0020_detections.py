"""Each model's detections are kept as it made them

Every stored score becomes a detection. Its geometry is known only if the region still has the very
shape that this search gave it. The others stay null: a region that was found again kept its earlier
shape, and one that was resized or replaced lost the model's.
"""

from collections import defaultdict
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"

_AT_ONCE = 2000
_JSON = sa.JSON(none_as_null=True)
# A patch was cut with a side of three radii, or of this many pixels if that was more.
_PATCH_SIDE_IN_RADII, _MIN_PATCH_SIDE = 3.0, 48.0

_SCORES = """
    SELECT s.id, s.region_id, s.job_id, s.round, s.model_id, s.label_id, s.value,
        r.shape, r.points, r.outline, r.patch_key, r.patch_side
    FROM scores s JOIN regions r ON r.id = s.region_id
    WHERE s.id > :after ORDER BY s.id LIMIT :limit
"""
_TASKS = "SELECT job_id, round, name, classifier_id FROM tasks WHERE job_id IS NOT NULL"


def upgrade() -> None:
    detections = op.create_table(
        "detections",
        sa.Column("id", sa.BigInteger(), primary_key=True),
        _foreign_key("region_id", "regions", is_owner=True),
        _foreign_key("job_id", "jobs", is_owner=True),
        sa.Column("round", sa.BigInteger(), nullable=False),
        _foreign_key("model_id", "models"),
        sa.Column("geometry", _JSON),
        _foreign_key("label_id", "labels"),
        sa.Column("score", sa.Double(), nullable=False),
        sa.UniqueConstraint(
            "region_id", "job_id", "round", name="uq_detections_region_id_job_id_round"
        ),
    )
    op.create_index("ix_detections_job_id_id", "detections", ["job_id", "id"])
    op.create_index("ix_detections_model_id_id", "detections", ["model_id", "id"])
    _copy_scores(detections)


def _foreign_key(name: str, table: str, is_owner: bool = False) -> sa.Column[int]:
    key = sa.ForeignKey(
        f"{table}.id", name=f"fk_detections_{name}", ondelete="CASCADE" if is_owner else None
    )
    return sa.Column(name, sa.BigInteger(), key, nullable=not is_owner)


def _copy_scores(detections: sa.Table) -> None:
    db = op.get_bind()
    task_names, classifiers = defaultdict(list), {}
    for task in db.execute(sa.text(_TASKS)):
        task_names[task.job_id, task.round].append(task.name)
        if task.classifier_id:
            classifiers[task.job_id, task.round] = task.classifier_id
    jobs = db.execute(sa.text("SELECT id, settings FROM jobs").columns(settings=_JSON))
    # Only a job that embedded its regions could resize them.
    resizing_jobs = {job.id for job in jobs if job.settings.get("embed", True)}

    def detection_of(score: Any) -> dict[str, Any]:
        search = score.job_id, score.round
        # Whatever gave a region its shape also stored its patch, under the key of its task.
        gave_shape = any(
            f"/tasks/{name}/" in (score.patch_key or "") for name in task_names[search]
        )
        is_kept = gave_shape and (score.job_id not in resizing_jobs or _has_first_radius(score))
        return {
            "region_id": score.region_id,
            "job_id": score.job_id,
            "round": score.round,
            "model_id": score.model_id or classifiers.get(search),
            "geometry": _geometry(score) if is_kept else None,
            "label_id": score.label_id,
            "score": score.value,
        }

    page, after = sa.text(_SCORES).columns(points=_JSON, outline=_JSON), 0
    while scores := db.execute(page, {"after": after, "limit": _AT_ONCE}).all():
        db.execute(detections.insert(), [detection_of(score) for score in scores])
        after = scores[-1].id


def _has_first_radius(region: Any) -> bool:
    """Resizing rounded the radius to a tenth of a pixel, and left the patch as it was."""
    radius = region.points[2]
    is_unrounded = radius != round(radius, 1)
    fits_patch = _MIN_PATCH_SIDE < _PATCH_SIDE_IN_RADII * radius == region.patch_side
    return bool(is_unrounded or fits_patch)


def _geometry(region: Any) -> dict[str, Any]:
    if not region.outline:
        return {"shape": "circle", "points": region.points}
    shape = "rectangle" if region.shape == "rectangle" else "polygon"
    return {"shape": shape, "points": region.outline}
