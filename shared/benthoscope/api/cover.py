"""Cover surveys, their sample points, and the answers on them."""

from datetime import datetime
from enum import StrEnum
from typing import Self

from pydantic import Field, model_validator

from benthoscope.api.catalogue import AgentKind
from benthoscope.api.fields import (
    MAX_BATCH,
    MAX_INT32,
    MAX_PAGE,
    MAX_PATCHES,
    Id,
    Level,
    Name,
    Record,
    Request,
)
from benthoscope.api.jobs import Task
from benthoscope.api.naming import Choice
from benthoscope.api.review import LabelCount, Square

MAX_POINTS_PER_IMAGE = 1000
MAX_POINTS = 2_000_000  # that are placed for one survey
MAX_MARGIN = 0.4


class PointDesign(StrEnum):
    """How a survey's points came to lie where they do."""

    RANDOM = "random"
    STRATIFIED = "stratified"  # one at a random place in each cell of a grid
    GRID = "grid"  # evenly spaced
    IMPORTED = "imported"  # another tool placed them


class NewCoverSurvey(Request):
    name: Name = Field(
        default="Cover", description="It gets a number if the volume has it already."
    )
    design: PointDesign = PointDesign.STRATIFIED
    points_per_image: int = Field(default=50, ge=1, le=MAX_POINTS_PER_IMAGE)
    margin: float = Field(
        default=0.05,
        ge=0,
        le=MAX_MARGIN,
        description="The share of the width, and of the height, that stays empty at each edge.",
    )
    seed: int = Field(default=0, ge=0, le=MAX_INT32)
    skips_overlap: bool = Field(
        default=True,
        description="Of frames that show mostly the same seabed, only some get points.",
    )
    learns_from_id: Id | None = Field(
        default=None,
        description="A survey of other images, whose labelled points teach the classifier too.",
    )

    @model_validator(mode="after")
    def _can_be_placed(self) -> Self:
        if self.design == PointDesign.IMPORTED:
            raise ValueError("design must be random, stratified or grid")
        return self


class CoverSurveyChange(Request):
    """What is left out stays as it is."""

    name: Name | None = None
    learns_from_id: Id | None = Field(default=None, description="Null ends learning from another.")


class CoverSurvey(Record):
    id: int
    volume_id: int
    name: str
    design: PointDesign
    points_per_image: int | None = Field(description="Null if the points were imported.")
    margin: float
    seed: int
    skips_overlap: bool
    learns_from_id: int | None
    created_at: datetime
    task: Task | None = Field(description="The latest that describes its points.")


class CoverProgress(Record):
    """How far a survey has got. Points in zones or on unusable images are only in `set_aside`."""

    images: int = Field(description="Those that have points.")
    images_to_place: int = Field(description="Images that are still to get their points.")
    placing: Task | None = Field(description="The task that is placing points, if one is.")
    points: int = Field(description="Without extra points.")
    answered: int = Field(description="Those of `points` that have a person's answer.")
    disputed: int
    extra: int = Field(description="Labelled points that people have placed, which only teach.")
    set_aside: int
    labels: list[LabelCount] = Field(description="People's labels, on extra points too.")
    taught_label_ids: list[int] = Field(
        description="Those of the survey that it learns from, the commonest first."
    )
    notes: list[str] = Field(description="Why some images have no points.")


class OwnPointAnswer(Record):
    label_id: int
    level: str | None


class PointOpinion(Record):
    """What one agent now says of a point."""

    agent_id: int
    name: str
    kind: AgentKind
    label_id: int
    created_at: datetime
    counts: bool = Field(description="False if it is a machine's, or has given way to another's.")
    overrules: bool = Field(description="It is an admin's ruling against others.")


class SamplePoint(Record):
    id: int
    survey_id: int
    image_id: int
    filename: str
    image_width: int
    image_height: int
    x: float
    y: float
    number: int | None = Field(description="Within its image, from 1. Null for an extra point.")
    is_extra: bool = Field(description="A person placed it, so it only teaches the classifier.")
    is_set_aside: bool = Field(description="It lies in a zone or on an unusable image.")
    label_id: int | None = Field(
        description="What people's answers add up to. During a dispute, the earliest of them."
    )
    is_disputed: bool
    machine_label_id: int | None = Field(
        description="The answer of a program, or of another tool's classifier."
    )
    own: OwnPointAnswer | None = Field(description="Your answer, from which an undo can be made.")
    added_by_key: str | None = Field(description="If you placed it: the key of that answer.")
    opinions: list[PointOpinion] = Field(description="Who says what, oldest first.")
    suggestions: list[Choice] = Field(description="The classifier's, if any, best first.")


class ImagePoints(Record):
    items: list[SamplePoint] = Field(description="By number, and then the labelled extra points.")
    previous_image_id: int | None = Field(description="By name, of the images that have points.")
    next_image_id: int | None


class PageKind(StrEnum):
    SAMPLE = "sample"  # the next points of the random sample
    DOUBTFUL = "doubtful"  # unanswered points of which the classifier is least sure
    SUGGESTED = "suggested"  # unanswered points for which it suggests `label_id`
    ANSWERED = "answered"  # points that people have given `label_id`, or any label, latest first
    DISPUTED = "disputed"


class PointPageRequest(Request):
    kind: PageKind = PageKind.SAMPLE
    label_id: Id | None = Field(default=None, description="It includes the labels below it.")
    level: Level = None
    limit: int = Field(default=60, ge=1, le=MAX_PATCHES)
    sort_among: int = Field(
        default=0,
        ge=0,
        le=MAX_PAGE,
        description="Of the sample: after its first two pages, cut it into batches of this many "
        "points, and hand each out by suggested label. With 0 they come in their random order.",
    )
    holding: list[Id] = Field(
        default=[],
        max_length=2 * MAX_PAGE,
        description="Points to leave out: you have skipped them, or their answers are under way.",
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.kind == PageKind.SUGGESTED and self.label_id is None:
            raise ValueError("a page of suggested points needs a label_id")
        if self.label_id and self.kind not in (PageKind.SUGGESTED, PageKind.ANSWERED):
            raise ValueError("only a page of suggested or answered points takes a label_id")
        return self


class PointPage(Record):
    items: list[SamplePoint]
    held_by_others: int = Field(
        description="Unanswered points that colleagues have been handed. If they do not answer "
        "them within ten minutes, anyone gets them."
    )


class PointPatchRequest(Request):
    point_ids: list[Id] = Field(max_length=MAX_PATCHES)
    boost: bool = Field(default=False, description="Raise the contrast.")


class PointPatch(Record):
    point_id: int
    square: Square = Field(description="The part of the image that it shows.")
    jpeg: str | None = Field(description="In base64. Null if its image cannot be read any more.")


class PointPatches(Record):
    items: list[PointPatch]


class NewPointAnswer(Request):
    key: Name = Field(
        description="Your own unique name for this answer. Sending it again changes nothing."
    )
    point_id: Id | None = None
    point_key: Name | None = Field(
        default=None, description="In place of point_id: the key of an earlier answer of yours."
    )
    image_id: Id | None = Field(
        default=None, description="In place of point_id: place an extra point at x and y."
    )
    x: float | None = None
    y: float | None = None
    label_id: Id | None = Field(description="Null takes your answer back.")
    level: Name | None = Field(
        default=None, description="At which you saw labels. A finer imported one then stands."
    )
    overrule: bool | None = Field(
        default=None,
        description="Whether others' answers give way to it. By default they do if you are an "
        "admin and the point would otherwise be disputed. True also replaces finer labels.",
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if [self.point_id, self.point_key, self.image_id].count(None) != 2:
            raise ValueError("give one of point_id, point_key, or image_id with x and y")
        if [self.image_id, self.x, self.y].count(None) not in (0, 3):
            raise ValueError("image_id, x and y go together")
        if self.image_id and not self.label_id:
            raise ValueError("an extra point needs a label_id")
        return self


class PointAnswerBatch(Request):
    """Stored in order, whole or not at all."""

    answers: list[NewPointAnswer] = Field(max_length=MAX_BATCH)


class AnsweredPoints(Record):
    items: list[SamplePoint] = Field(
        description="Each answer's point as it is now, in the answers' order, without suggestions."
    )
