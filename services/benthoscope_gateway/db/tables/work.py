"""Jobs, their models, and the machine's tasks."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import ColumnElement, ForeignKey, Index, UniqueConstraint, false
from sqlalchemy.ext.hybrid import hybrid_property
from sqlalchemy.orm import Mapped, mapped_column, relationship

from benthoscope.api.jobs import TaskState
from benthoscope.models.detector_folder import Manifest
from benthoscope_gateway.db.base import FRESH_IDS, Base, Dated, owner, reference, unique_name
from benthoscope_gateway.db.tables.catalogue import Volume


class Job(Dated, Base):
    __tablename__ = "jobs"
    __table_args__ = (FRESH_IDS,)

    volume_id: Mapped[int] = owner("volumes", index=True)
    settings: Mapped[dict[str, Any]]
    round: Mapped[int] = mapped_column(default=0)
    background_key: Mapped[str | None]
    embedder_key: Mapped[str | None]
    source_volume_id: Mapped[int | None] = mapped_column(
        ForeignKey("volumes.id", ondelete="SET NULL")
    )
    height_ratio: Mapped[float] = mapped_column(default=1.0)

    volume: Mapped[Volume] = relationship(foreign_keys=volume_id)


class ModelKind(StrEnum):
    DETECTOR = "detector"
    CLASSIFIER = "classifier"


class Model(Dated, Base):
    __tablename__ = "models"

    project_id: Mapped[int] = owner("projects", index=True)
    job_id: Mapped[int | None] = mapped_column(ForeignKey("jobs.id", ondelete="SET NULL"))
    key: Mapped[str] = mapped_column(unique=True)
    kind: Mapped[ModelKind] = mapped_column(default=ModelKind.DETECTOR)
    manifest: Mapped[dict[str, Any]]
    # Its files are deleted, since a later round has replaced it. Its detections still name it.
    is_discarded: Mapped[bool] = mapped_column(default=False, server_default=false())
    # The `models.kept_out.file_mark` of each image that it has learnt from, also through the model
    # that it started from. Null if it was trained elsewhere, or by a release before 0.9.0.
    learnt_files: Mapped[list[Any] | None] = mapped_column(deferred=True)
    has_whole_record: Mapped[bool] = mapped_column(default=False, server_default=false())
    is_uploaded: Mapped[bool] = mapped_column(default=False, server_default=false())

    @property
    def description(self) -> str:
        """Such as "RetinaNet, uploaded"."""
        network = "ResNet-50"
        if self.kind == ModelKind.DETECTOR:
            network = Manifest.model_validate(self.manifest).detector.traits.title
        return f"{network}, uploaded" if self.is_uploaded else network


class Task(Dated, Base):
    """One stretch of machine work, run by one workflow for each attempt."""

    __tablename__ = "tasks"
    __table_args__ = (FRESH_IDS,)

    project_id: Mapped[int] = owner("projects", index=True)
    volume_id: Mapped[int | None] = owner("volumes", index=True)
    job_id: Mapped[int | None] = owner("jobs", index=True)
    kind: Mapped[str]
    title: Mapped[str]
    series: Mapped[str | None]  # A volume has one active task of each series at most.
    name: Mapped[str] = mapped_column(default=unique_name)
    round: Mapped[int] = mapped_column(default=0)  # 0 until a detector is involved
    model_id: Mapped[int | None] = reference("models")
    classifier_id: Mapped[int | None] = reference("models")
    label_id: Mapped[int | None] = reference("labels")  # that the classifier looks for
    phases: Mapped[list[Any]]
    phase: Mapped[str]
    state: Mapped[TaskState] = mapped_column(default=TaskState.QUEUED, index=True)
    attempt: Mapped[int] = mapped_column(default=1)
    # Tasks of one lane wait for each other: a user's, or the pushes to one target.
    lane: Mapped[str] = mapped_column(default="")
    interruptions: Mapped[int] = mapped_column(default=0)  # since its last progress
    retries: Mapped[int] = mapped_column(default=0)
    done: Mapped[int] = mapped_column(default=0)
    total: Mapped[int] = mapped_column(default=0)
    seconds_left: Mapped[float | None]
    paces: Mapped[dict[str, Any]] = mapped_column(default=dict)  # seconds a unit, by phase
    losses: Mapped[list[Any]] = mapped_column(default=list)
    error: Mapped[str | None]
    notes: Mapped[list[Any]] = mapped_column(default=list)
    # The task's kind declares the types of these two. They are cleared when it has succeeded.
    parameters: Mapped[dict[str, Any]] = mapped_column(default=dict)
    checkpoint: Mapped[dict[str, Any]] = mapped_column(default=dict)
    crashes: Mapped[dict[str, Any]] = mapped_column(default=dict)  # see volumes.image_results
    outcome: Mapped[dict[str, Any] | None]  # see tasks.states.Outcome
    ended_at: Mapped[datetime | None]
    # An archive chooses a task's name, so a restored task stores its model under another key.
    chosen_model_key: Mapped[str | None]

    volume_or_none: Mapped[Volume | None] = relationship()

    @property
    def volume(self) -> Volume:
        """Return the volume, for kinds of task that always have one."""
        if self.volume_or_none is None:
            raise LookupError(f"The task {self.id} belongs to no volume")
        return self.volume_or_none

    @property
    def key(self) -> str:
        return f"{self.volume.key}/tasks/{self.name}"

    @property
    def model_key(self) -> str:
        return self.chosen_model_key or f"models/{self.name}"


class TaskImage(Base):
    """An image for a task. It is marked done in the transaction that stores its regions."""

    __tablename__ = "task_images"
    __table_args__ = (UniqueConstraint("task_id", "image_id"), Index(None, "task_id", "done", "id"))

    task_id: Mapped[int] = owner("tasks")
    image_id: Mapped[int] = owner("images", index=True)
    done: Mapped[bool] = mapped_column(default=False)
    novelty_key: Mapped[str | None]
    # Why an image that is done was not searched, such as a drive that was not connected.
    skipped_reason: Mapped[str | None]
    # Who finished the review of the candidates that a detector found in this search.
    reviewed_by_id: Mapped[int | None] = reference("agents")

    @hybrid_property
    def was_searched(self) -> bool:
        return self.done and self.skipped_reason is None

    @was_searched.inplace.expression
    @classmethod
    def _was_searched_in_sql(cls) -> ColumnElement[bool]:
        return cls.done & cls.skipped_reason.is_(None)
