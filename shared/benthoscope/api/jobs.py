"""Jobs, and the long tasks that they run."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from benthoscope.api.fields import MAX_INT32, Id, Level, Record, Request
from benthoscope.api.geometry import Geometry
from benthoscope.api.paper import PAPER_DEFAULTS, PaperSettings
from benthoscope.models.cues import Cue
from benthoscope.models.detectors import BACKBONES, MOBILENET, Detector, is_mobilenet


class TaskState(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"


ACTIVE_STATES = (TaskState.QUEUED, TaskState.RUNNING)


class Phase(StrEnum):
    """The phases of jobs, classifiers and volumes. Other kinds of task name their own."""

    INGEST = "ingest"
    RELINK = "relink"
    PULL = "pull"
    PUSH = "push"
    MEASURE = "measure"
    FIT = "fit"
    PROPOSE = "propose"
    TRAIN = "train"
    SEARCH = "search"
    PLAN = "plan"  # the end of each task of a continuous review, which may start the next
    LOCATE = "locate"
    LINK = "link"
    DESCRIBE = "describe"
    LEARN = "learn"
    NAME = "name"


AnyPhase = Annotated[Phase | str, Field(union_mode="left_to_right")]


class Loss(Record):
    step: int
    loss: float


class Task(Record):
    id: int
    kind: str = Field(description="Such as ingest, detect or import.")
    title: str = Field(description="What it does, in words for people.")
    volume_id: int | None = Field(description="Null if it concerns the whole project.")
    created_at: datetime
    state: TaskState
    phases: list[AnyPhase]
    phase: AnyPhase
    done: int = Field(description="Progress within the phase: images, or training steps.")
    total: int
    seconds_left: float | None = Field(description="In this phase, at its pace so far.")
    losses: list[Loss] = Field(description="The training curve.")
    error: str | None
    notes: list[str] = Field(default=[], description="What it did, and what it left out.")
    classifier_id: int | None = Field(default=None, description="That it has trained, or uses.")


_SIZES_PX = 20, 400

Aim = Annotated[
    float,
    Field(ge=0.5, le=0.99, description="The share of the animals to find in a continuous review."),
]


class JobSettings(Request):
    seed: int = Field(default=0, ge=0, le=MAX_INT32)
    continuous: bool = Field(
        default=False,
        description="Train and search in the background as answers come in, and offer one queue.",
    )
    aim: Aim = 0.9
    subset_size: int = Field(
        default=500, ge=1, le=MAX_INT32, description="Images that Stage I looks at."
    )
    min_size_px: float = Field(
        default=_SIZES_PX[0], ge=8, le=4000, description="The smallest diameter of interest."
    )
    max_size_px: float = Field(
        default=_SIZES_PX[1], ge=8, le=4000, description="The largest diameter of interest."
    )
    clusters: int = Field(default=5, ge=1, le=100, description="Kinds of background, at most.")
    training_steps: int = Field(
        default=1200,
        ge=1,
        le=100_000,
        description="Of the first round. Later ones take two thirds. A round of a continuous "
        "review takes from a fifth to a half.",
    )
    single_class: bool = Field(default=False, description="Learn all labels as one class.")
    level: Level = None
    embed: bool = Field(
        default=True,
        description="Embed each region, so that the queue learns and regions can be compared.",
    )
    link_tracks: bool = Field(
        default=True,
        description="Link what is found in a video or in overlapping stills into tracks.",
    )
    min_score: float | None = Field(
        default=None,
        ge=0,
        le=1,
        description="The lowest score of a candidate. Null: it follows from the model's threshold.",
    )

    detector: Detector = Field(
        default=Detector.MASKRCNN,
        # The app's form lists the detectors from this.
        json_schema_extra={"x-titles": {kind.value: kind.traits.title for kind in Detector}},
    )
    backbone: str = Field(
        default=MOBILENET,
        pattern=BACKBONES,
        description="The pretrained MobileNetV3-Large or ResNet, by its name on the model hub. "
        "RetinaNet needs a ResNet, and has ResNet-18 unless told otherwise.",
    )
    paper: PaperSettings | None = Field(
        default=None,
        description="Run the published method. This also changes the defaults of other settings.",
    )

    @model_validator(mode="before")
    @classmethod
    def _dependent_defaults(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        if given.get("paper") is not None:
            return PAPER_DEFAULTS | given
        for kind in Detector:
            if kind == given.get("detector") and kind.traits.backbone != MOBILENET:
                return {"backbone": kind.traits.backbone} | given
        return given

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.min_size_px > self.max_size_px:
            raise ValueError("the smallest size must not exceed the largest")
        if self.paper and (self.min_size_px, self.max_size_px) != _SIZES_PX:
            raise ValueError("the paper's method has no size range; its patch_px sets the scale")
        if self.paper and self.continuous:
            raise ValueError("the paper's method goes in stages, and is not continuous")
        if self.paper and not self.detector.traits.in_paper:
            raise ValueError(f"the paper's method has no {self.detector.traits.title}")
        if is_mobilenet(self.backbone) and self.paper:
            raise ValueError("the paper's method needs a ResNet as its backbone")
        if is_mobilenet(self.backbone) and not is_mobilenet(self.detector.traits.backbone):
            raise ValueError(f"{self.detector.traits.title} needs a ResNet as its backbone")
        return self


class NewJob(Request):
    volume_id: Id
    start: Literal["novelty", "annotations", "model", "saliency"] = Field(
        default="novelty",
        description="Propose regions, train on existing annotations, search with the detector "
        "`model_id`, or propose from the Grad-CAM++ maps of the classifier `model_id`.",
    )
    model_id: Id | None = None
    label_id: Id | None = Field(
        default=None, description="With `saliency`: what to look for. Null: the dominant class."
    )
    source_volume_id: Id | None = Field(
        default=None, description="With `annotations`: learn from that volume's too."
    )
    height_ratio: float = Field(
        default=1,
        ge=0.2,
        le=5,
        description="The camera's height above the seabed in this volume, over that in the volume "
        "which the model or the annotations come from.",
    )
    search: bool = Field(default=True, description="With `annotations`: search after training.")
    settings: JobSettings = JobSettings()

    @model_validator(mode="after")
    def _model_fits_start(self) -> Self:
        if (self.start in ("model", "saliency")) != (self.model_id is not None):
            raise ValueError('model_id and start "model" or "saliency" go together')
        if self.label_id is not None and self.start != "saliency":
            raise ValueError('label_id needs start "saliency"')
        if self.source_volume_id is not None and self.start != "annotations":
            raise ValueError('source_volume_id needs start "annotations"')
        if self.settings.continuous and not self.search:
            raise ValueError("a continuous review needs a search")
        if self.height_ratio != 1 and not (self.start == "model" or self.source_volume_id):
            raise ValueError("height_ratio needs a detector's model_id or a source_volume_id")
        return self


class JobChange(Request):
    aim: Aim


class Extension(Request):
    images: int = Field(default=500, ge=1, le=MAX_INT32, description="Further images for Stage I.")


class Detection(Record):
    """What one model found, as it said it. Review changes its region, and never the detection."""

    id: int
    job_id: int
    round: int = Field(description="0 for a proposal.")
    model_id: int | None = Field(description="A detector or classifier. Null: novelty detection.")
    image_id: int
    filename: str
    region_id: int = Field(description="The region under which people review it.")
    geometry: Geometry | None = Field(
        description="Null if a release before 0.5.0 found it, and did not keep the model's shape."
    )
    label_id: int | None
    label: str | None
    score: float
    cue: Cue | None = Field(default=None, description="What made a proposal stand out.")


class Estimate(Record):
    images: int
    seconds: float = Field(description="At the pace last measured here, else that of two cores.")
    views: int | None = Field(description="The review load, if earlier review tells it.")


class Forecast(Record):
    """What each long step would take if it were started now."""

    propose: Estimate
    sweep: Estimate = Field(description="Stage I on all the images that it has not seen.")
    train: Estimate
    search: Estimate


class Job(Record):
    id: int
    volume_id: int
    created_at: datetime
    settings: JobSettings
    stage: int = Field(
        description="1 proposing, 2 reviewing proposals, 3 detecting, 4 reviewing candidates."
    )
    round: int = Field(description="How many detectors have been started.")
    model_id: int | None = Field(description="The latest detector.")
    classifier_id: int | None = Field(default=None, description="That its proposals come from.")
    proposed_images: int = Field(description="How many images Stage I has been through.")
    searched_images: int = Field(description="How many the latest detector has searched.")
    skipped_images: int = Field(default=0, description="How many usable ones it could not read.")
    unsearched_images: int = Field(
        default=0, description="How many usable ones it has not searched, the skipped included."
    )
    reviewed_images: int = Field(
        default=0, description="How many of the searched ones a finished review covers."
    )
    round_is_quick: bool = Field(description="Whether another round would search only a subset.")
    queue_learns: bool = Field(
        default=True, description="Whether answers reorder its queues, which offer unusual patches."
    )
    task: Task = Field(description="The latest task.")
