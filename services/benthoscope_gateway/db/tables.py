"""The schema. After a change, add a migration: docs/development.md says how."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import ForeignKey, Index, Text, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from benthoscope.api.accounts import Role
from benthoscope.api.catalogue import AgentKind
from benthoscope.api.jobs import Phase, TaskState
from benthoscope.api.review import Decision, RejectKind, Status
from benthoscope_gateway.db.base import Base, Dated, unique_name

# Programs and open tabs hold ids, so that of a deleted row is never given to another.
_FRESH_IDS = {"sqlite_autoincrement": True}


def _owner(table: str, index: bool = False) -> Mapped[int]:
    return mapped_column(ForeignKey(f"{table}.id", ondelete="CASCADE"), index=index)


def _reference(table: str) -> Mapped[Any]:
    return mapped_column(ForeignKey(f"{table}.id"))


class Project(Dated, Base):
    __tablename__ = "projects"

    name: Mapped[str]
    key: Mapped[str] = mapped_column(default=unique_name)
    sources: Mapped[list[Any]] = mapped_column(default=list)  # where its admins may read images


class Agent(Dated, Base):
    """A person, a model or an outside program that gives verdicts."""

    __tablename__ = "agents"
    __table_args__ = (UniqueConstraint("kind", "name"),)

    name: Mapped[str]
    kind: Mapped[AgentKind]


class Membership(Base):
    __tablename__ = "memberships"
    __table_args__ = (UniqueConstraint("project_id", "agent_id"),)

    project_id: Mapped[int] = _owner("projects")
    agent_id: Mapped[int] = _owner("agents", index=True)
    role: Mapped[Role] = mapped_column(Text)
    level: Mapped[str | None]  # the finest at which she may give labels

    agent: Mapped[Agent] = relationship()


class User(Dated, Base):
    """A person's account. Users are never deleted, since verdicts name them."""

    __tablename__ = "users"
    __table_args__ = (UniqueConstraint("agent_id"),)

    agent_id: Mapped[int] = _owner("agents")
    login: Mapped[str] = mapped_column(unique=True)  # the name, in any letter case
    password_hash: Mapped[str | None]
    is_operator: Mapped[bool]
    is_disabled: Mapped[bool] = mapped_column(default=False)

    agent: Mapped[Agent] = relationship()


class CredentialKind(StrEnum):
    TOKEN = "token"
    SESSION = "session"
    TICKET = "ticket"


class Credential(Dated, Base):
    __tablename__ = "credentials"
    __table_args__ = (_FRESH_IDS,)

    user_id: Mapped[int] = _owner("users", index=True)
    project_id: Mapped[int | None] = _owner("projects")
    # What a ticket was asked for with. None stands for the server's token.
    issuer_id: Mapped[int | None] = _owner("credentials")
    kind: Mapped[CredentialKind]
    digest: Mapped[str] = mapped_column(unique=True)
    name: Mapped[str] = mapped_column(default="")
    expires_at: Mapped[datetime | None]

    user: Mapped[User] = relationship(lazy="joined", innerjoin=True)


class SignInAttempt(Dated, Base):
    """One that has not succeeded."""

    __tablename__ = "sign_in_attempts"

    name: Mapped[str]
    address: Mapped[str]


class Gateway(Base):
    __tablename__ = "gateways"

    executor: Mapped[str] = mapped_column(unique=True)
    workflow_version: Mapped[str]
    alive_until: Mapped[datetime]


# These are the server's own, and go into no project's archive.
OF_THE_SERVER = (User, Credential, SignInAttempt, Gateway)


class LabelTree(Base):
    __tablename__ = "label_trees"

    project_id: Mapped[int] = _owner("projects", index=True)
    name: Mapped[str]


class Label(Base):
    __tablename__ = "labels"
    __table_args__ = (UniqueConstraint("tree_id", "folded_name"),)

    tree_id: Mapped[int] = _owner("label_trees")
    parent_id: Mapped[int | None] = _reference("labels")
    name: Mapped[str]
    folded_name: Mapped[str]  # "Sea pen" and "sea pen" are one label
    colour: Mapped[str | None]
    source_id: Mapped[str | None]
    rank: Mapped[str | None]
    grouping: Mapped[str | None]
    group_ids: Mapped[list[Any]] = mapped_column(default=list)
    # A merged label stays as a synonym, so the verdicts that name it need no change.
    synonym_of_id: Mapped[int | None] = _reference("labels")
    # Files that were written before it, or an ancestor, was moved or renamed still mean this label.
    former_lineages: Mapped[list[Any]] = mapped_column(default=list)


class Volume(Dated, Base):
    __tablename__ = "volumes"
    __table_args__ = (_FRESH_IDS,)

    project_id: Mapped[int] = _owner("projects", index=True)
    name: Mapped[str]
    folder: Mapped[str | None]
    collection: Mapped[str] = mapped_column(default=unique_name)
    remote: Mapped[dict[str, Any] | None]
    ifdo_header: Mapped[dict[str, Any] | None]
    # Set while a push has sent something and had no answer.
    unconfirmed_write_at: Mapped[datetime | None]
    deleted_at: Mapped[datetime | None]

    @property
    def key(self) -> str:
        return f"volumes/{self.collection}"

    def copy_key(self, sha256: str) -> str:
        """Of an image that is not read from a folder."""
        return f"{self.key}/uploads/{sha256}"

    def tiles_key(self, sha256: str) -> str:
        return f"{self.key}/tiles/{sha256}"


class Image(Base):
    __tablename__ = "images"
    __table_args__ = (
        UniqueConstraint("volume_id", "filename"),
        Index(None, "volume_id", "id"),
        Index(None, "volume_id", "sha256"),
        Index(None, "volume_id", "origin"),
        _FRESH_IDS,
    )

    volume_id: Mapped[int] = _owner("volumes")
    filename: Mapped[str]
    key: Mapped[str]
    sha256: Mapped[str]
    width: Mapped[int]
    height: Mapped[int]
    taken_at: Mapped[datetime | None]
    latitude: Mapped[float | None]
    longitude: Mapped[float | None]
    depth_m: Mapped[float | None]
    altitude_m: Mapped[float | None]
    area_m2: Mapped[float | None]
    video_time_s: Mapped[float | None]
    frame_interval_s: Mapped[float | None]
    # Recognises its source without reading all of it: a file's size and time, a video's first
    # bytes, or an id on another server.
    origin: Mapped[str | None]
    is_turned: Mapped[bool | None]  # by an EXIF tag, which we ignore
    url: Mapped[str | None]  # where it is hosted
    uuid: Mapped[str | None]
    metres_per_px: Mapped[float | None]
    transect: Mapped[str | None]
    unusable: Mapped[bool] = mapped_column(default=False)
    fully_searched: Mapped[bool] = mapped_column(default=False)

    volume: Mapped[Volume] = relationship()


class Zone(Base):
    """A part of every frame whose regions nobody is asked about, in shares of the frame."""

    __tablename__ = "zones"
    # Ids tell whether a volume's zones have changed, so none is used twice.
    __table_args__ = (_FRESH_IDS,)

    volume_id: Mapped[int] = _owner("volumes", index=True)
    left: Mapped[float]
    top: Mapped[float]
    right: Mapped[float]
    bottom: Mapped[float]


class SkippedFile(Base):
    __tablename__ = "skipped_files"
    __table_args__ = (UniqueConstraint("volume_id", "filename"),)

    volume_id: Mapped[int] = _owner("volumes")
    filename: Mapped[str]
    reason: Mapped[str]


class Job(Dated, Base):
    __tablename__ = "jobs"
    __table_args__ = (_FRESH_IDS,)

    volume_id: Mapped[int] = _owner("volumes", index=True)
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

    project_id: Mapped[int] = _owner("projects", index=True)
    job_id: Mapped[int | None] = mapped_column(ForeignKey("jobs.id", ondelete="SET NULL"))
    key: Mapped[str] = mapped_column(unique=True)
    kind: Mapped[ModelKind] = mapped_column(default=ModelKind.DETECTOR)
    manifest: Mapped[dict[str, Any]]


class Task(Dated, Base):
    """One stretch of machine work, run by one workflow for each attempt."""

    __tablename__ = "tasks"
    __table_args__ = (_FRESH_IDS,)

    volume_id: Mapped[int] = _owner("volumes", index=True)
    job_id: Mapped[int | None] = _owner("jobs", index=True)
    name: Mapped[str] = mapped_column(default=unique_name)
    round: Mapped[int] = mapped_column(default=0)  # 0 until a detector is involved
    model_id: Mapped[int | None] = _reference("models")
    classifier_id: Mapped[int | None] = _reference("models")
    label_id: Mapped[int | None] = _reference("labels")  # that the classifier looks for
    phases: Mapped[list[Any]]
    phase: Mapped[Phase]
    state: Mapped[TaskState] = mapped_column(default=TaskState.QUEUED, index=True)
    attempt: Mapped[int] = mapped_column(default=1)
    # Tasks of one lane wait for each other: a user's, or the pushes to one target.
    lane: Mapped[str] = mapped_column(default="")
    interruptions: Mapped[int] = mapped_column(default=0)  # since its last progress
    done: Mapped[int] = mapped_column(default=0)
    total: Mapped[int] = mapped_column(default=0)
    seconds_left: Mapped[float | None]
    paces: Mapped[dict[str, Any]] = mapped_column(default=dict)  # seconds a unit, by phase
    losses: Mapped[list[Any]] = mapped_column(default=list)
    error: Mapped[str | None]
    # What it was asked or must remember, until it has succeeded, and what it has to say.
    options: Mapped[dict[str, Any]] = mapped_column(default=dict)
    notes: Mapped[list[Any]] = mapped_column(default=list)

    volume: Mapped[Volume] = relationship()

    @property
    def key(self) -> str:
        return f"{self.volume.key}/tasks/{self.name}"

    @property
    def model_key(self) -> str:
        """An archive chooses a task's name, so a restored one is given another key."""
        return str(self.options.get("model_key") or f"models/{self.name}")


class TaskImage(Base):
    """An image for a task. It is marked done in the transaction that stores its regions."""

    __tablename__ = "task_images"
    __table_args__ = (UniqueConstraint("task_id", "image_id"), Index(None, "task_id", "done", "id"))

    task_id: Mapped[int] = _owner("tasks")
    image_id: Mapped[int] = _owner("images", index=True)
    done: Mapped[bool] = mapped_column(default=False)
    novelty_key: Mapped[str | None]


class Region(Dated, Base):
    __tablename__ = "regions"
    __table_args__ = (
        Index(None, "image_id", "status"),
        Index(None, "status", "image_id"),
        _FRESH_IDS,
    )

    image_id: Mapped[int] = _owner("images")
    # As found or drawn: the kind of shape, its circle as x, y, r, and its outline.
    shape: Mapped[str] = mapped_column(default="circle")
    points: Mapped[list[Any]]
    outline: Mapped[list[Any] | None]
    # These follow from the shape and the verdicts.
    x: Mapped[float]
    y: Mapped[float]
    r: Mapped[float]
    status: Mapped[Status] = mapped_column(default=Status.UNREVIEWED)
    refined: Mapped[bool] = mapped_column(default=False)  # a verdict gave the circle
    # A byte range of an object; none for a region that a person added.
    patch_key: Mapped[str | None]
    patch_offset: Mapped[int | None]
    patch_length: Mapped[int | None]
    patch_side: Mapped[float | None]
    embedding: Mapped[bytes | None] = mapped_column(deferred=True)
    embedding_model: Mapped[str | None]
    track: Mapped[str | None] = mapped_column(index=True)  # shared by one animal's in a video

    image: Mapped[Image] = relationship(lazy="joined", innerjoin=True)
    labels: Mapped[list["RegionLabel"]] = relationship(
        lazy="selectin", order_by="RegionLabel.id", cascade="all, delete-orphan"
    )

    @property
    def label_ids(self) -> list[int]:
        return [label.label_id for label in self.labels]


class RegionLabel(Base):
    """A label that a region's verdicts agree on."""

    __tablename__ = "region_labels"

    region_id: Mapped[int] = _owner("regions", index=True)
    label_id: Mapped[int] = _reference("labels")


class ImageLabel(Base):
    """An agent's label on a whole image."""

    __tablename__ = "image_labels"
    __table_args__ = (UniqueConstraint("image_id", "agent_id", "label_id"),)

    image_id: Mapped[int] = _owner("images")
    agent_id: Mapped[int] = _reference("agents")
    label_id: Mapped[int] = _reference("labels")


class AboutAPlace:
    """It holds for a region while that has this circle. Without a region, for the whole image."""

    image_id: Mapped[int] = _owner("images", index=True)
    region_id: Mapped[int | None] = _owner("regions", index=True)
    x: Mapped[float]
    y: Mapped[float]
    r: Mapped[float]


class Description(AboutAPlace, Base):
    """What a place looks like to a classifier."""

    __tablename__ = "descriptions"

    describer: Mapped[str]
    features: Mapped[bytes]


class Prediction(AboutAPlace, Base):
    """The latest classifier's. For one of its own examples, it is the held-out one."""

    __tablename__ = "predictions"

    model_id: Mapped[int] = _reference("models")
    chances: Mapped[bytes]
    strangeness: Mapped[float]


class RemoteLink(Base):
    """A region is, or once was, an annotation on another server."""

    __tablename__ = "remote_links"
    __table_args__ = (UniqueConstraint("region_id", "target"),)

    region_id: Mapped[int] = _owner("regions")
    target: Mapped[str]
    annotation: Mapped[str]
    remote_label_ids: Mapped[list[Any]]


class Score(Base):
    """A job found a region: as a proposal in round 0, or as a candidate in a later round."""

    __tablename__ = "scores"
    __table_args__ = (
        UniqueConstraint("region_id", "job_id", "round"),
        Index(None, "job_id", "round", "value", "region_id"),
    )

    region_id: Mapped[int] = _owner("regions")
    job_id: Mapped[int] = _owner("jobs")
    round: Mapped[int]
    value: Mapped[float]
    label_id: Mapped[int | None] = _reference("labels")
    model_id: Mapped[int | None] = _reference("models")

    region: Mapped[Region] = relationship()


class Verdict(Dated, Base):
    """Only ever appended. An agent's latest on a region counts."""

    __tablename__ = "verdicts"
    __table_args__ = (
        UniqueConstraint("agent_id", "key", "volume_id"),
        Index(None, "region_id", "id"),
        Index(None, "volume_id", "agent_id", "id"),
    )

    volume_id: Mapped[int] = _owner("volumes")
    region_id: Mapped[int] = _owner("regions")
    agent_id: Mapped[int] = _reference("agents")
    job_id: Mapped[int | None] = mapped_column(ForeignKey("jobs.id", ondelete="SET NULL"))
    key: Mapped[str]
    decision: Mapped[Decision]
    reject_kind: Mapped[RejectKind | None]
    label_ids: Mapped[list[Any]]
    circle: Mapped[dict[str, Any] | None]
    level: Mapped[str | None]  # at which its author saw labels, or was limited to

    agent: Mapped[Agent] = relationship()


class View(Dated, Base):
    """The first time that a region was handed to an agent in a round, with its circle then."""

    __tablename__ = "views"
    __table_args__ = (UniqueConstraint("region_id", "agent_id", "job_id", "round"),)

    region_id: Mapped[int] = _owner("regions")
    agent_id: Mapped[int] = _reference("agents")
    job_id: Mapped[int] = _owner("jobs", index=True)
    round: Mapped[int]
    x: Mapped[float]
    y: Mapped[float]
    r: Mapped[float]
